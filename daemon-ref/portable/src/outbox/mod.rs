//! `POST /outbox`: decisions that a reader recorded, applied in order and answered in order.

mod answer;
mod apply;
mod decision;
pub(super) mod ledger;

use std::sync::atomic::Ordering;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::response::{IntoResponse, Response};
use deckwire_protocol::portable::{MAX_BATCH_DECISIONS, OutboxReply, OutboxResult, OutboxStatus};
use deckwire_protocol::{Capability, json};
use deckwire_server::http;
use deckwire_server::imitation::Readers;
use deckwire_world::tasks::lock;
use deckwire_world::{Fault, Origin, Taking};
use serde_json::{Value, json};

use super::Portable;
use super::caller::Caller;
use super::identity::Identity;
use super::refusal::Refusal;
use super::store::off_thread;
pub(crate) use apply::Wait;
use decision::Pushed;

pub(super) async fn push(mut caller: Caller, body: Body) -> Result<Response, Refusal> {
    let identity = caller.identity(&Capability::OutboxPush)?;
    caller.inside = caller.visitor.agents_above(&caller.portable.backend.world).await;
    let body = to_bytes(body, caller.portable.imitation.max_push_bytes).await.ok();
    // Once begun, a push is finished even if its reader hangs up.
    off_thread(move || {
        let (status, reply) =
            answer(&caller, identity.as_ref(), body.as_deref(), &mut Taking::wait)?;
        if status.is_success() && drops_reply(&caller.portable) {
            return Ok(http::hang_up());
        }
        Ok((status, Json(reply)).into_response())
    })
    .await
}

/// `body` is `None` if it did not arrive whole.
pub(super) fn answer(
    caller: &Caller,
    identity: Option<&Identity>,
    body: Option<&[u8]>,
    wait: Wait<'_>,
) -> Result<(StatusCode, Value), Refusal> {
    let imitation = caller.portable.imitation;
    let body = match read_body(body, caller.headers.contains_key(CONTENT_LENGTH), imitation) {
        Err(refusal) if imitation.reads_pushes_loosely => {
            return Ok((StatusCode::INTERNAL_SERVER_ERROR, json!({ "error": refusal.message })));
        }
        body => body?,
    };
    let results = apply_all(
        &caller.portable,
        &origin(caller, identity),
        &decisions(&body, identity, imitation)?,
        wait,
    )?;
    let failed = results.iter().any(|result| result.status == OutboxStatus::Error);
    Ok((StatusCode::OK, json!(OutboxReply { ok: !failed || imitation.is_always_ok, results })))
}

fn origin(caller: &Caller, identity: Option<&Identity>) -> Origin {
    let board = identity.map_or("a reader", |identity| identity.target.board.as_str());
    let name = Some(format!("{board} at {}", caller.address()));
    Origin { inside: caller.inside.clone(), ..caller.visitor.origin(None, name) }
}

fn invalid(status: u16, message: impl Into<String>) -> Refusal {
    Refusal::new(status, "invalid_outbox_request", message)
}

fn read_body(
    body: Option<&[u8]>,
    has_length: bool,
    imitation: &Readers,
) -> Result<String, Refusal> {
    let limit = imitation.max_push_bytes;
    let bytes = body.filter(|body| body.len() <= limit).ok_or_else(|| {
        invalid(413, format!("A push must arrive whole and hold at most {limit} bytes. Split it."))
    })?;
    if !has_length && !imitation.reads_pushes_loosely {
        return Err(invalid(411, "Send a Content-Length: the macOS daemon reads no chunked body."));
    }
    let text = deckwire_world::text::undamaged(bytes)
        .ok()
        .filter(|text| json::fields(text, |_, _| {}).is_some());
    text.ok_or_else(|| invalid(400, "The body must be one JSON object, in UTF-8."))
}

fn decisions<'a>(
    body: &'a str,
    identity: Option<&Identity>,
    imitation: &Readers,
) -> Result<Vec<&'a str>, Refusal> {
    let board = json::field(body, "board").and_then(json::text);
    if let Some(declared) = identity.map(|identity| identity.target.board.as_str())
        && board.as_deref() != Some(declared)
    {
        let message = format!("The body's board must be that of the header, {declared}.");
        return Err(Refusal::new(409, "surface_outbox_board_mismatch", message));
    }
    match json::field(body, "decisions").and_then(json::items) {
        Some(all) if all.len() > MAX_BATCH_DECISIONS && imitation.checks_decisions => Err(invalid(
            400,
            format!("A push holds at most {MAX_BATCH_DECISIONS} decisions. Split it."),
        )),
        Some(all) => Ok(all),
        None if imitation.reads_pushes_loosely => Ok(Vec::new()),
        None => Err(invalid(400, "The body needs an array named decisions.")),
    }
}

/// A failure part of the way gives no results. The ledger makes the reader's replay safe.
fn apply_all(
    portable: &Portable,
    by: &Origin,
    decisions: &[&str],
    wait: Wait<'_>,
) -> Result<Vec<OutboxResult>, Refusal> {
    // Held throughout, so that two pushes cannot interleave or claim one decision together.
    let mut db = portable.store.lock();
    let mut results = Vec::new();
    for json in decisions {
        if portable.is_closed.load(Ordering::Relaxed) {
            return Err(Refusal::new(503, "daemon_stopping", "The daemon is stopping. Try again."));
        }
        let pushed = Pushed::new(json, by, portable.imitation.checks_decisions);
        let Some(outcome) = apply::apply(portable, &mut db, &pushed, wait)? else { continue };
        let mut result = OutboxResult::default();
        (result.card_id, result.status, result.reason) =
            (pushed.card_id, outcome.status, outcome.reason);
        results.push(result);
    }
    portable.changes.send_replace(());
    if results.len() < decisions.len() {
        let message =
            "The daemon has just restarted, and a prompt's session may yet return. Try again.";
        return Err(Refusal::new(503, "daemon_starting", message));
    }
    Ok(results)
}

fn drops_reply(portable: &Portable) -> bool {
    portable.backend.world.faults().has(Fault::DropOutboxReply)
        && lock(&portable.reply_dice).as_mut().is_none_or(fastrand::Rng::bool)
}
