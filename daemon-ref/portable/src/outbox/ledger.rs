//! The ledger of decisions, and the record of their effects.

use std::path::Path;

use deckwire_protocol::limits::MAX_PROMPT_CHARS;
use deckwire_protocol::portable::{OutboxAction, OutboxStatus};
use deckwire_world::{Error, World, timeline_id};
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use super::decision::Pushed;
use crate::{store, text};

/// Limit (serving readers): Decisions in the ledger. The oldest go.
const MAX_EFFECTS: u32 = 20_000;
const MAX_LABEL_BYTES: usize = 800;

/// What became of a decision.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Outcome {
    pub(super) status: OutboxStatus,
    pub(super) reason: Option<String>,
    /// False for a refusal, and for an `applied` that changed nothing.
    pub(super) took_effect: bool,
}

impl Outcome {
    pub(super) const EFFECT: Self =
        Self { status: OutboxStatus::Applied, reason: None, took_effect: true };

    pub(super) fn no_effect(status: OutboxStatus, reason: impl ToString) -> Self {
        Self { status, reason: Some(reason.to_string()), took_effect: false }
    }
}

/// The outcome of a decision that was seen before.
pub(super) fn recall(db: &Connection, digest: &str) -> rusqlite::Result<Option<Outcome>> {
    let replay =
        "UPDATE ledger SET replays = replays + 1 WHERE digest = ?1 RETURNING status, reason";
    let row = db
        .prepare_cached(replay)?
        .query_row([digest], |row| <(Option<String>, Option<String>)>::try_from(row));
    Ok(row.optional()?.map(|(status, reason)| match status {
        Some(status) => Outcome { status: status.as_str().into(), reason, took_effect: false },
        None => Outcome::no_effect(
            OutboxStatus::Error,
            "unconfirmed: its delivery was cut short, so it may have reached the agent",
        ),
    }))
}

/// Lets a decision be applied afresh: always, or only if its delivery is known to have failed.
pub(super) fn forget(db: &Connection, digest: &str, only_failed: bool) -> rusqlite::Result<()> {
    let delete = "DELETE FROM ledger WHERE digest = ?1 AND (status = 'error' OR NOT ?2)";
    db.prepare_cached(delete)?.execute(params![digest, only_failed]).map(drop)
}

/// Enters a decision that has no outcome yet. `outlives` is whether its effect could survive this
/// process.
pub(super) fn claim(
    db: &Connection,
    digest: &str,
    pushed: &Pushed<'_>,
    outlives: bool,
    now: i64,
) -> rusqlite::Result<()> {
    let label = |text: &str| text::line(text, MAX_LABEL_BYTES);
    let (card_id, action) = (label(&pushed.card_id), label(pushed.action.as_str()));
    let (detail, session_id) = (label(&pushed.detail()), pushed.session_id().map(|id| label(&id)));
    db.prepare_cached(
        "INSERT INTO ledger (digest, at, card_id, action, outlives, detail, session_id)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
    )?
    .execute(params![digest, now, card_id, action, outlives, detail, session_id])
    .map(drop)
}

/// Gives a claim its outcome, and records the effect if there was one.
pub(super) fn settle(
    db: &Connection,
    digest: &str,
    pushed: &Pushed<'_>,
    outcome: &Outcome,
    capacity: u32,
    now: i64,
) -> rusqlite::Result<()> {
    let update = "UPDATE ledger SET status = ?2, reason = ?3 WHERE digest = ?1";
    db.prepare_cached(update)?.execute(params![digest, outcome.status.as_str(), outcome.reason])?;
    db.prepare_cached("DELETE FROM ledger WHERE seq <= (SELECT max(seq) FROM ledger) - ?1")?
        .execute([capacity])?;
    if outcome.took_effect {
        let bounded = |mut text: String| {
            deckwire_world::text::shorten(&mut text, MAX_PROMPT_CHARS);
            text
        };
        let (card_id, detail) = (bounded(pushed.card_id.clone()), bounded(pushed.detail()));
        let request_id = pushed.get("requestId").map(bounded);
        let session_id = pushed.session_id().map(bounded);
        db.prepare_cached(
            "INSERT INTO effects (at, card_id, action, request_id, detail, session_id)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        )?
        .execute(params![
            now,
            card_id,
            pushed.action.as_str(),
            request_id,
            detail,
            session_id
        ])?;
        db.prepare_cached("DELETE FROM effects WHERE seq <= (SELECT max(seq) FROM effects) - ?1")?
            .execute([MAX_EFFECTS])?;
    }
    Ok(())
}

/// Removes what people wrote to a session. Its digests stay, so a replay is still known.
pub(crate) fn erase(db: &Connection, session_id: &str) -> rusqlite::Result<()> {
    // An older entry may name no session, and so may be this one's.
    let its = "action IN ('send_prompt', 'respond') AND coalesce(session_id, ?1) IN (?1, ?2, ?3)";
    let names = [session_id, timeline_id(session_id), &text::line(session_id, MAX_LABEL_BYTES)];
    let entries = db.execute(&format!("UPDATE ledger SET detail = NULL WHERE {its}"), names)?;
    let effects = db.execute(&format!("UPDATE effects SET detail = '' WHERE {its}"), names)?;
    if entries + effects > 0 { store::scrub(db) } else { Ok(()) }
}

/// Forgets the open claims whose effect, if there was one, died with the last process or is a
/// prompt that can be taken back. Their replays are then applied afresh.
pub(crate) fn recover(db: &Connection, world: &World) -> rusqlite::Result<()> {
    let mut open = db.prepare_cached("SELECT digest FROM ledger WHERE status ISNULL")?;
    let open: Vec<String> = open.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    for digest in open.iter().filter(|digest| world.take_back(digest)) {
        forget(db, digest, false)?;
    }
    db.execute("DELETE FROM ledger WHERE status ISNULL AND NOT outlives", []).map(drop)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    seq: i64,
    at: i64,
    card_id: String,
    action: String,
    status: String,
    reason: Option<String>,
    replays: i64,
    pub(crate) detail: Option<String>,
}

/// The newest entries, newest first.
pub(crate) fn latest(db: &Connection, limit: u32) -> rusqlite::Result<Vec<Entry>> {
    let mut rows = db.prepare(
        "SELECT seq, at, card_id, action, coalesce(status, 'unconfirmed'), reason, replays, detail
         FROM ledger ORDER BY seq DESC LIMIT ?1",
    )?;
    let entry = |row: &rusqlite::Row<'_>| {
        let (seq, at, card_id, action, status, reason, replays, detail) = row.try_into()?;
        Ok(Entry { seq, at, card_id, action, status, reason, replays, detail })
    };
    rows.query_map([limit], entry)?.collect()
}

/// One time that an Outbox decision took effect.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct OutboxEffect {
    /// When, in epoch milliseconds.
    pub at: i64,
    /// The card that was answered.
    pub card_id: String,
    /// What the decision did.
    pub action: OutboxAction,
    /// The gate's id, or the reader's nonce.
    pub request_id: Option<String>,
    /// The decision's text, value, choice id, index, or `allow` or `deny`. A text or a value is
    /// empty once its session has been deleted.
    pub detail: String,
}

/// The last 20,000 Outbox effects in a daemon's folder, in the order in which they were applied.
///
/// The daemon may be running, stopped or killed. A replay adds nothing here.
pub fn outbox_effects(data_dir: &Path) -> Result<Vec<OutboxEffect>, Error> {
    let db = store::open_existing(data_dir)?;
    let effect = |row: &rusqlite::Row<'_>| {
        let (at, card_id, action, request_id, detail): (_, _, String, _, _) = row.try_into()?;
        Ok(OutboxEffect { at, card_id, action: action.as_str().into(), request_id, detail })
    };
    let select = "SELECT at, card_id, action, request_id, detail FROM effects ORDER BY seq";
    let effects = db.prepare(select).and_then(|mut rows| rows.query_map([], effect)?.collect());
    effects.map_err(|error| store::unusable(data_dir, &error))
}
