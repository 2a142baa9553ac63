//! Applying one decision at most once.
//!
//! A card's answer lives in the store, so it commits in one transaction with its ledger entry.
//! An agent cannot join a transaction. For it, a claim is committed first, the decision is
//! delivered, and then the outcome is committed. A claim that a crash left open is settled by who
//! the agent was: one that left no trace when the daemon died gets the decision afresh, as does
//! one whose prompt was still queued; any other may have it,
//! so the reader is told "unconfirmed" and nothing is sent again.

use std::time::Duration;

use deckwire_protocol::TimelineKind;
use deckwire_protocol::portable::OutboxStatus::{Applied, Error, Expired, Rejected, UnknownCard};
use deckwire_world::{Action, Press, Refusal, Stage, Taking, Verdict};
use rusqlite::Connection;

use super::answer::{answer, decide};
use super::decision::{Pushed, Wish};
use super::ledger::{self, Outcome};
use crate::Portable;
use crate::cards::feedback::{self, Answered};

/// Limit (serving readers): After a restart, how long a message for a missing hooked session gets
/// 503 `daemon_starting`.
const RETURN_WITHIN: Duration = Duration::from_secs(120);

/// How to learn whether an agent took an answer.
pub(crate) type Wait<'a> = &'a mut dyn FnMut(Taking) -> Verdict;

enum Step {
    Done(Outcome),
    Deliver(Press),
    Wait,
}

/// `None` leaves the decision undecided, and out of the ledger.
pub(super) fn apply(
    portable: &Portable,
    db: &mut Connection,
    pushed: &Pushed<'_>,
    wait: Wait<'_>,
) -> rusqlite::Result<Option<Outcome>> {
    let Portable { backend, imitation, .. } = portable;
    let (digest, now) = (pushed.digest(), backend.world.now().ms);
    let mut change = db.transaction()?;
    // Past the ledger, from which such a device could otherwise push others' decisions.
    if pushed.by.only_views {
        let earlier = ledger::recall(&change, &digest)?;
        return Ok(earlier.or_else(|| {
            backend.record(pushed.by, pushed.json, Some(&Refusal::OnlyViews));
            Some(refused(portable, &Refusal::OnlyViews))
        }));
    }
    // With no nonce, a second press looks like a replay. After a failure, either may be tried.
    if !imitation.knows_replays || imitation.checks_decisions && !pushed.has_nonce() {
        ledger::forget(&change, &digest, imitation.knows_replays)?;
    }
    if let Some(earlier) = ledger::recall(&change, &digest)? {
        return change.commit().map(|()| Some(loss_of(portable, &digest).unwrap_or(earlier)));
    }
    let outcome = match plan(portable, &change, pushed, now)? {
        Step::Wait => return Ok(None),
        Step::Done(outcome) => {
            ledger::claim(&change, &digest, pushed, false, now)?;
            outcome
        }
        Step::Deliver(press) => {
            let is_kept = imitation.checks_decisions && outlives_daemon(portable, &press);
            ledger::claim(&change, &digest, pushed, is_kept, now)?;
            change.commit()?;
            let (by, decision) = (Some(pushed.by.clone()), Some(digest.clone()));
            let delivery = backend.world.press(&Press { by, decision, ..press });
            backend.record(pushed.by, pushed.json, delivery.as_ref().err());
            let verdict = match delivery {
                Ok(Some(taking)) => wait(taking),
                delivery => Some(delivery.map(drop)),
            };
            // The claim stays open, so a replay is told the same.
            let Some(delivery) = verdict else { return Ok(Some(unconfirmed())) };
            change = db.transaction()?;
            delivery.map_or_else(|refusal| refused(portable, &refusal), |()| Outcome::EFFECT)
        }
    };
    ledger::settle(&change, &digest, pushed, &outcome, imitation.ledger_entries, now)?;
    change.commit().map(|()| Some(outcome))
}

/// What a replay is told, if its prompt was queued and then lost.
fn loss_of(portable: &Portable, digest: &str) -> Option<Outcome> {
    let lost = portable.backend.world.lost_prompts();
    let prompt = lost.iter().find(|it| it.sent.decision.as_deref() == Some(digest))?;
    Some(match prompt.stage {
        Stage::Unsent => Outcome::no_effect(Expired, "it was queued, and then not delivered"),
        _ => unconfirmed(),
    })
}

fn unconfirmed() -> Outcome {
    Outcome::no_effect(Error, "unconfirmed: the agent did not say that it has this")
}

/// An answer may go to someone outside who asked, and a lasting session saves what it was told.
fn outlives_daemon(portable: &Portable, press: &Press) -> bool {
    let Press { action: Action::Prompt { session_id, .. }, prompt_id: None, .. } = press else {
        return true;
    };
    !portable.backend.world.is_transient(session_id)
}

/// Whether a session that only its hooks announce has yet to be heard from since a restart.
fn may_return(portable: &Portable, session_id: &str) -> bool {
    let world = &portable.backend.world;
    portable.restarted.is_some_and(|restarted| restarted.elapsed() < RETURN_WITHIN)
        && session_id.starts_with("observed:claude:")
        && world.session(session_id).is_none()
        // The daemon's own word on a lost prompt is no sign of the session.
        && (world.rows_of(session_id, 0.0, true, usize::MAX).iter())
            .all(|row| row.kind == TimelineKind::UserAction)
}

fn plan(
    portable: &Portable,
    db: &Connection,
    pushed: &Pushed<'_>,
    now: i64,
) -> rusqlite::Result<Step> {
    let world = &portable.backend.world;
    let bounds = if portable.imitation.checks_decisions { pushed.check_bounds() } else { Ok(()) };
    let press = match bounds.and_then(|()| pushed.wish()) {
        Err(problem) => return Ok(Step::Done(Outcome::no_effect(Rejected, problem))),
        Ok(Wish::Dismiss) => return Ok(Step::Done(Outcome::EFFECT)),
        Ok(Wish::Choose { choice_id }) => {
            return choose(db, &pushed.card_id, &choice_id, now).map(Step::Done);
        }
        Ok(Wish::Prompt { session_id, .. })
            if pushed.prompt_id.is_none() && may_return(portable, &session_id) =>
        {
            return Ok(Step::Wait);
        }
        Ok(Wish::Prompt { session_id, text }) => {
            Ok(pushed.press(Action::Prompt { session_id, text }))
        }
        Ok(Wish::Decide { session_id, request_id, decision }) => {
            let gate = world.session_with_gate(&request_id);
            decide(portable, pushed, gate, Action::Decide { session_id, request_id, decision })
        }
        Ok(Wish::Answer { session_id, pick }) => answer(portable, pushed, session_id, &pick),
    };
    Ok(match press.and_then(|press| world.check_press(&press).map(|()| press)) {
        Ok(press) => Step::Deliver(press),
        Err(refusal) => {
            portable.backend.record(pushed.by, pushed.json, Some(&refusal));
            Step::Done(refused(portable, &refusal))
        }
    })
}

fn choose(db: &Connection, card_id: &str, choice_id: &str, now: i64) -> rusqlite::Result<Outcome> {
    Ok(match feedback::answer(db, card_id, choice_id, now)? {
        Answered::Now => Outcome::EFFECT,
        Answered::Before => Outcome::no_effect(Applied, "the card was answered already"),
        Answered::UnknownCard => Outcome::no_effect(UnknownCard, "no module card has that id"),
        Answered::UnknownChoice => Outcome::no_effect(Rejected, "the card has no such choice"),
    })
}

fn refused(portable: &Portable, refusal: &Refusal) -> Outcome {
    let status = match refusal {
        Refusal::UnknownSession => UnknownCard,
        Refusal::UnknownRequest
        | Refusal::NotWaiting
        | Refusal::WrongQuestion
        | Refusal::WrongPrompt => Expired,
        Refusal::TooSoon if portable.imitation.checks_decisions => Expired,
        Refusal::OnlyViews | Refusal::InsideAgent => Rejected,
        // The real daemons answer before they know whether anything was delivered.
        _ if !portable.imitation.checks_decisions => {
            return Outcome { took_effect: false, ..Outcome::EFFECT };
        }
        Refusal::Undelivered(_) => Error,
        _ => Rejected,
    };
    Outcome::no_effect(status, crate::text::line(&refusal.to_string(), 512))
}
