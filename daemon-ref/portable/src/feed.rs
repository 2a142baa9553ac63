//! `GET /feed`.

use std::io;

use axum::http::header::{CACHE_CONTROL, CONNECTION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use deckwire_protocol::Capability;
use deckwire_protocol::portable::{CardFeed, FirmwareAdvert, Weather};
use deckwire_server::imitation::FeedParts;
use deckwire_world::clock::LocalTime;
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};

use super::activity::{Activity, Phase};
use super::caller::Caller;
use super::cards::{Sources, feedback};
use super::deck::Deck;
use super::identity::Identity;
use super::packs::{FONT, LEARNING, PackKind};
use super::products::POCKET;
use super::refusal::Refusal;
use super::store::off_thread;
use super::view::Form;

pub(super) async fn feed(caller: Caller) -> Result<Response, Refusal> {
    let identity = caller.identity(&Capability::FeedPull)?;
    if let Some(redirect) = identity.as_ref().and_then(|_| caller.redirect()) {
        return Ok(redirect);
    }
    let weather = caller.portable.forecast(&LocalTime::now()).await;
    let body = off_thread(move || write(&caller, identity.as_ref(), weather.as_ref())).await?;
    let headers =
        [(CONTENT_TYPE, "application/json"), (CONNECTION, "close"), (CACHE_CONTROL, "no-store")];
    Ok((headers, body).into_response())
}

pub(super) fn write(
    caller: &Caller,
    identity: Option<&Identity>,
    weather: Option<&Weather>,
) -> Result<String, Refusal> {
    caller.portable.readers.note_pull(caller, identity);
    let mut body = Vec::new();
    build(caller, identity, weather)?
        .serialize(&mut Serializer::with_formatter(&mut body, WholeNumbers))
        .expect("a feed has only string keys");
    Ok(String::from_utf8(body).expect("serde writes UTF-8"))
}

/// Writes 14 for 14.0, as the real daemons do: a firmware's parser may not take that for an integer.
struct WholeNumbers;

impl Formatter for WholeNumbers {
    fn write_f64<W: io::Write + ?Sized>(&mut self, to: &mut W, number: f64) -> io::Result<()> {
        match number as i64 {
            whole if whole as f64 == number => self.write_i64(to, whole),
            _ => CompactFormatter.write_f64(to, number),
        }
    }
}

fn build(
    caller: &Caller,
    identity: Option<&Identity>,
    weather: Option<&Weather>,
) -> rusqlite::Result<CardFeed> {
    let (portable, now) = (&caller.portable, &caller.portable.backend.world.now());
    let form = match identity {
        Some(identity) => Form::Negotiated(&identity.grant),
        None if caller.params.get("surface") == Some("pocket-reader") => Form::Pocket,
        None => Form::Plain,
    };
    let view = super::view::parts(form, portable.imitation);
    let activity = &Activity::of(&portable.backend.world);
    let sources = Sources { activity, weather, scripted: &portable.scripted_cards, now };
    let deck = Deck::build(&portable.store.lock(), &view, &sources)?;
    let is_busy = activity.sessions.iter().any(|session| Phase::of(session) <= Phase::Working);

    let mut feed = CardFeed::default();
    feed.kind = "card_feed".to_owned();
    feed.rev = 1;
    feed.server_time = now.ms;
    feed.server_hm = now.present_hm();
    feed.next_pull_sec = if is_busy { view.busy_sec } else { view.quiet_sec };
    feed.fw = firmware_advert(caller, identity, &view)?;

    // Firmware comes before all else: a small reader needs its memory for the download.
    let is_current = view.conditional && caller.params.get("sig") == Some(&deck.signature);
    if feed.fw.is_some() || is_current {
        feed.unchanged = Some(true);
    } else {
        feedback::remember(&portable.store.lock(), &deck.drafts)?;
        (feed.cards, feed.glance) = (deck.cards, deck.glance);
    }
    feed.deck_sig = Some(deck.signature);
    if let Some(identity) =
        identity.filter(|it| feed.fw.is_none() && it.target.product_id == POCKET)
    {
        let advert = |kind: &PackKind| {
            let pack = portable.packs.get(kind).filter(|_| identity.grant.contains(&kind.update));
            pack.map(|pack| pack.advert.clone())
        };
        (feed.learning_pack, feed.font_pack) = (advert(&LEARNING), advert(&FONT));
    }
    Ok(feed)
}

fn firmware_advert(
    caller: &Caller,
    identity: Option<&Identity>,
    view: &FeedParts,
) -> rusqlite::Result<Option<FirmwareAdvert>> {
    let Some(target) = caller.update_target(identity)?.filter(|_| view.firmware) else {
        return Ok(None);
    };
    let installed = identity.map(|identity| identity.client_version.as_str());
    Ok(caller.portable.stages.advertise(&target, installed)?.map(|stage| {
        let mut advert = FirmwareAdvert::default();
        (advert.size, advert.md5) = (stage.size, stage.md5);
        if identity.is_some() {
            advert.product_id = Some(target.product_id);
            advert.board = Some(target.board);
            advert.update_channel = Some(target.update_channel);
        }
        advert
    }))
}
