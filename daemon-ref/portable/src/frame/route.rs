//! `GET /glance-frame`.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use deckwire_protocol::Capability;
use deckwire_protocol::portable::{Glance, Weather, reply_header};
use deckwire_world::clock::LocalTime;
use tokio::sync::Mutex;

use super::{Content, Panel};
use crate::activity::Activity;
use crate::caller::Caller;
use crate::refusal::Refusal;
use crate::store::off_thread;

/// More than a frame has room for: it shortens a line by its width.
const FRAME_LINE_BYTES: usize = 240;

/// One at a time: a large frame takes megabytes and a core.
static DRAWING: Mutex<()> = Mutex::const_new(());

pub(crate) async fn glance_frame(caller: Caller) -> Result<Response, Refusal> {
    let identity = caller.identity(&Capability::GlanceRead)?;
    if let Some(redirect) = identity.as_ref().and_then(|_| caller.redirect()) {
        return Ok(redirect);
    }
    let panel = Panel::asked(caller.board(identity.as_ref()), &caller.params);
    let weather = caller.portable.forecast(&LocalTime::now()).await;
    let is_night = caller.portable.weather.is_night(&LocalTime::now()).await;
    let turn = DRAWING.lock().await;
    Ok(off_thread(move || {
        let _turn = turn;
        draw(&caller, panel, weather, is_night)
    })
    .await)
}

fn draw(caller: &Caller, panel: Panel, weather: Option<Weather>, is_night: bool) -> Response {
    let now = LocalTime::now();
    let activity = Activity::of(&caller.portable.backend.world);
    let mut glance = Glance::default();
    glance.weather = weather;
    glance.usage = Some(activity.quotas(&now));
    glance.wrapup = Some(activity.wrapup(FRAME_LINE_BYTES));
    let (tally, clock) = (&activity.tally(), &now.present_hm());
    let in_fahrenheit = caller.portable.imperial_units;
    let (date, is_late) = (now.today(), now.local(now.ms).hour() >= 12);
    let content = Content { glance: &glance, tally, date, clock, in_fahrenheit, is_night, is_late };
    let signature = panel.signature(&content);
    let is_current = caller.params.get("sig") == Some(&signature);
    let headers = [
        (reply_header::FRAME_WIDTH, panel.width.to_string()),
        (reply_header::FRAME_HEIGHT, panel.height.to_string()),
        (reply_header::FRAME_SIG, signature),
        ("cache-control", "no-store".to_owned()),
    ];
    if is_current {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    let frame = panel.render(&content);
    let (content_type, body) = match caller.params.get("format") {
        Some("png") => ("image/png", frame.png()),
        _ => ("application/octet-stream", frame.packed()),
    };
    (headers, [(CONTENT_TYPE, content_type)], body).into_response()
}
