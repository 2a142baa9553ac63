//! Whether one decision may be sent now, given what this sync has learnt.

use std::collections::{HashMap, HashSet};

use deckwire_protocol::Session;
use deckwire_protocol::portable::OutboxAction;

use super::daemon::Daemon;
use super::{DecisionStatus, Entry, Memory, Queued, Reading, Settings};
use crate::control::proof::is_living;
use crate::control::route::is_observed;
use crate::control::steering::check_takes_text;
use crate::error::ErrorCode;

/// How long one look serves further pushes of prompts, to sessions that have had none.
const LOOK_SERVES_MS: i64 = 1_000;
/// A 500 or 503 from a daemon with no ledger precedes any delivery, so it is tried this often.
const MAX_FAILED_ATTEMPTS: u32 = 3;

/// A pull that was made in order to judge decisions.
#[derive(Clone, Debug)]
pub(super) struct Look {
    pub(super) asked: Reading,
    /// False if the daemon withheld its cards.
    pub(super) is_current: bool,
    /// The sessions by id, unless this reader's form of the feed leaves them out.
    pub(super) rows: Option<HashMap<String, Session>>,
    /// Whether a push has followed it.
    pub(super) is_used: bool,
    /// The sessions that those pushes may have changed.
    pub(super) touched: HashSet<String>,
}

#[derive(Debug)]
pub(super) enum Verdict {
    Send,
    /// The daemon will say `applied`, whether or not it delivers such an answer.
    SendUnsure,
    /// It waits for a later sync, and others pass it.
    Hold,
    End(DecisionStatus, &'static str),
    Needs(Need),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Need {
    Ledger,
    Look,
    Roster,
}

pub(super) struct Judge<'a> {
    pub(super) memory: &'a Memory,
    pub(super) settings: &'a Settings,
    pub(super) now: &'a Reading,
    pub(super) daemon: &'a Daemon,
    pub(super) has_ledger: Option<bool>,
    pub(super) look: Option<&'a Look>,
}

impl Judge<'_> {
    pub(super) fn verdict(&self, queued: &Queued) -> Verdict {
        let entry = &queued.entry;
        if let Some(why) = self.memory.overdue(self.settings, queued, self.now) {
            return Verdict::End(DecisionStatus::Expired, why);
        }
        // Across a reboot the time is a guess: a board with no battery resumes where it stopped.
        if entry.expires_at.is_some() && !self.memory.has_measured_time(self.now) {
            return Verdict::Needs(Need::Look);
        }
        match entry.action {
            // A daemon keeps the first choice on a card, so a repeat of these does nothing.
            OutboxAction::Dismiss | OutboxAction::CardChoice => Verdict::Send,
            OutboxAction::SendPrompt => self.repeat(queued).unwrap_or_else(|| self.prompt(queued)),
            _ => self.repeat(queued).unwrap_or_else(|| self.answer(entry)),
        }
    }

    /// What stands against sending a decision that may have been delivered.
    fn repeat(&self, queued: &Queued) -> Option<Verdict> {
        let is_in_doubt = queued.has_lost_reply() || queued.attempts >= MAX_FAILED_ATTEMPTS;
        let why = match self.has_ledger {
            _ if !is_in_doubt || self.daemon.id.is_some() => return None,
            None => return Some(Verdict::Needs(Need::Ledger)),
            Some(false) => "No result came, and this daemon would not notice a repeat.",
            Some(true) if self.has_restarted(&queued.entry) => {
                "No result came, and the daemon has restarted, so it might not notice a repeat."
            }
            Some(true) => return None,
        };
        Some(Verdict::End(DecisionStatus::Unconfirmed, why))
    }

    fn answer(&self, entry: &Entry) -> Verdict {
        if self.daemon.id.is_some() && entry.field("promptId").is_some() {
            return Verdict::Send;
        }
        let Some(look) = self.look.filter(|look| !look.is_used) else {
            return Verdict::Needs(Need::Look);
        };
        if !look.is_current {
            return Verdict::Hold;
        }
        let Some(row) = self.memory.deck.still_open(entry) else {
            return Verdict::End(DecisionStatus::Expired, "Its prompt has changed or gone.");
        };
        // AgentDeck replies before it types, also where it cannot reach the terminal, and drops a
        // press that closely follows another in a group.
        let may_drop = (is_observed(row) || row.ask_group_count > Some(1))
            && entry.action != OutboxAction::PermissionDecision;
        if may_drop && self.daemon.id.is_none() { Verdict::SendUnsure } else { Verdict::Send }
    }

    fn prompt(&self, queued: &Queued) -> Verdict {
        let (entry, is_checked_there) = (&queued.entry, self.daemon.id.is_some());
        let id = entry.field("sessionId").unwrap_or_default();
        let serves = |look: &&Look| {
            let is_recent = self.now.since(&look.asked).is_some_and(|age| age < LOOK_SERVES_MS);
            !look.is_used || is_checked_there || (is_recent && !look.touched.contains(&id))
        };
        let Some(look) = self.look.filter(serves) else { return Verdict::Needs(Need::Look) };
        let Some(rows) = &look.rows else { return Verdict::Needs(Need::Roster) };
        let Some(row) = rows.get(&id).filter(|row| is_living(row)) else {
            // The Swift daemon's feed never has sessions, so there is nothing to wait for.
            if rows.is_empty() && !entry.card_id.starts_with("session:") {
                return Verdict::Send;
            }
            return match (rows.is_empty() || self.has_restarted(entry), is_checked_there) {
                (true, _) => Verdict::Hold,
                (_, true) => Verdict::Send,
                _ => Verdict::End(DecisionStatus::UnknownCard, "Its session has ended."),
            };
        };
        let Err(refusal) = check_takes_text(row, 0) else { return Verdict::Send };
        match refusal.code() {
            // The ledger has the result, or else the daemon refuses it too.
            _ if is_checked_there && queued.attempts > 0 => Verdict::Send,
            ErrorCode::SessionWaiting => Verdict::End(
                DecisionStatus::Expired,
                "Its session opened a dialog, which this text would answer.",
            ),
            ErrorCode::NotSteerable => {
                Verdict::End(DecisionStatus::Rejected, "The daemon only watches its session.")
            }
            _ => Verdict::End(DecisionStatus::Rejected, "Its session's queue of prompts is full."),
        }
    }

    fn has_restarted(&self, entry: &Entry) -> bool {
        entry.history.run.is_some() && entry.history.run != self.daemon.run
    }
}
