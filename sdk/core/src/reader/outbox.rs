//! A decision's life: recorded, sent with the same content each time, and ended once.
//!
//! An attempt is counted on disk before its request leaves, and taken back only if the request
//! surely reached no daemon. So a decision that ends here, with no word from the daemon, is
//! `expired` or `withdrawn` only if it was never delivered, and otherwise `unconfirmed`.

use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::open_enum;
use deckwire_protocol::portable::{
    MAX_BATCH_BYTES, MAX_BATCH_DECISIONS, OutboxAction, OutboxResult, OutboxStatus,
};
use serde::{Deserialize, Serialize};

use super::clock::Anchor;
use super::{Fresh, Memory, Reading, Reply, Request, Settings};
use crate::error::{Error, ErrorCode};
use crate::text::quote_daemon;

/// Limit (portable readers): How long a recorded message waits to be sent, by default.
const PROMPT_LIFETIME_MS: i64 = 3_600_000;
const MAX_AGE_SEC: i64 = 2_592_000;
const MAX_REPLY_BYTES: usize = 1024 * 1024;

open_enum! {
    /// How a decision ended.
    pub enum DecisionStatus {
        /// The daemon handed it on for delivery.
        Applied = "applied",
        /// It was not delivered: its prompt was over, or it grew too old.
        Expired = "expired",
        /// The daemon knows no such card or session.
        UnknownCard = "unknown_card",
        /// The daemon refused it, or would have dropped it.
        Rejected = "rejected",
        /// The daemon failed while handling it.
        Error = "error",
        /// Nothing shows whether it was delivered, and it is not sent again.
        Unconfirmed = "unconfirmed",
        /// The caller took it back before it was sent.
        Withdrawn = "withdrawn",
    }
}

records! {
    /// A decision that waits in the Outbox. Times are the daemon's epoch milliseconds.
    pub struct PendingDecision {
        /// Rises in the order of recording. Its result has the same id.
        pub id: i64,
        /// The card that was pressed.
        pub card_id: String,
        /// What it does.
        pub action: OutboxAction,
        /// What the card asked.
        pub question: Option<String>,
        /// The answer in words: `allow`, `deny`, a label, or the text.
        pub answer: Option<String>,
        /// When it was recorded.
        pub recorded_at: i64,
        /// When it will no longer be sent, if ever.
        pub expires_at: Option<i64>,
        /// How many requests may have delivered it.
        pub attempts: u32,
    }

    /// A decision that has ended. Times are the daemon's epoch milliseconds.
    #[derive(Deserialize)]
    pub struct DecisionResult {
        /// The id that it had in the Outbox.
        pub id: i64,
        /// The card that was pressed.
        pub card_id: String,
        /// What it does.
        pub action: OutboxAction,
        /// What the card asked.
        pub question: Option<String>,
        /// The answer in words: `allow`, `deny`, a label, or the text.
        pub answer: Option<String>,
        /// How it ended.
        pub status: DecisionStatus,
        /// Why, in words that are safe to print.
        pub reason: Option<String>,
        /// When it was recorded.
        pub recorded_at: i64,
        /// When it ended.
        pub ended_at: i64,
        /// How many requests may have delivered it.
        pub attempts: u32,
    }
}

/// A decision as it is saved. Only its history changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The JSON object to send, without `ageSec`. Daemons know a replay by this content.
    pub(super) body: String,
    pub(super) card_id: String,
    pub(super) action: OutboxAction,
    /// The ticket of the card that it hides.
    pub(super) ticket: Option<String>,
    pub(super) question: Option<String>,
    pub(super) answer: Option<String>,
    pub(super) recorded: Anchor,
    /// When its `live` card expires.
    pub(super) expires_at: Option<i64>,
    /// The prompt lifetime that was set when it was recorded.
    pub(super) lifetime_ms: Option<i64>,
    #[serde(default)]
    pub(super) history: History,
}

impl Entry {
    pub(super) fn field(&self, name: &str) -> Option<String> {
        String::from_wire(json::field(&self.body, name)?)
    }
}

/// What became of the requests that carried a decision.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    /// The daemon's process at the first attempt, or until then at the press.
    pub(super) run: Option<u32>,
    /// How many of the attempts the daemon answered with 500 or 503.
    pub(super) failures: u32,
    /// How many pushes were refused, for it or for another decision in them.
    pub(super) refusals: u32,
}

impl History {
    pub(super) fn new(run: Option<u32>) -> Self {
        Self { run, ..Self::default() }
    }
}

/// An entry in its place in the Outbox.
#[derive(Clone, Debug)]
pub struct Queued {
    /// Its place.
    pub id: i64,
    /// How many requests may have delivered it.
    pub attempts: u32,
    /// The decision.
    pub entry: Entry,
}

impl Queued {
    /// What the caller sees of it.
    pub fn pending(self, settings: &Settings) -> PendingDecision {
        let recorded_at = self.entry.recorded.server_ms;
        let too_old_at = self.lifetime_ms(settings).map(|ms| recorded_at.saturating_add(ms));
        let Entry { card_id, action, question, answer, expires_at, .. } = self.entry;
        let (id, attempts, expires_at) = (self.id, self.attempts, expires_at.or(too_old_at));
        PendingDecision { id, card_id, action, question, answer, recorded_at, expires_at, attempts }
    }

    pub(super) fn has_lost_reply(&self) -> bool {
        self.attempts > self.entry.history.failures
    }

    /// Counts a request that this store has no record of.
    pub(super) fn doubt(&mut self) {
        self.attempts += u32::from(!self.has_lost_reply());
    }

    pub(super) fn count_attempt(&mut self, run: Option<u32>) {
        if self.attempts == 0 {
            self.entry.history.run = run;
        }
        self.attempts += 1;
    }

    pub(super) fn take_back_attempt(&mut self) {
        self.attempts = self.attempts.saturating_sub(1);
    }

    /// The shorter of the lifetimes that were set for recording and for sending.
    fn lifetime_ms(&self, settings: &Settings) -> Option<i64> {
        let set = self.entry.lifetime_ms.into_iter().chain(settings.prompt_lifetime_ms).min();
        (self.entry.action == OutboxAction::SendPrompt).then(|| set.unwrap_or(PROMPT_LIFETIME_MS))
    }
}

/// The decisions of one push.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The decisions, in order.
    pub decisions: Vec<Queued>,
    /// The request that carries them.
    pub request: Request,
    /// The ids of those that this daemon calls `applied` and may not deliver.
    pub(super) unsure: Vec<i64>,
}

impl Memory {
    /// Why a decision has grown too old to send, if it has.
    pub(super) fn overdue(
        &self,
        settings: &Settings,
        queued: &Queued,
        now: &Reading,
    ) -> Option<&'static str> {
        let has_reached = |value: Option<i64>, limit: Option<i64>| {
            value.zip(limit).is_some_and(|(value, limit)| value >= limit)
        };
        if has_reached(self.time(now), queued.entry.expires_at) {
            return Some("Its card expired.");
        }
        has_reached(self.age_ms(&queued.entry, now), queued.lifetime_ms(settings))
            .then_some("The prompt grew too old.")
    }

    /// As many of the first `waiting` decisions as one request may carry.
    pub fn batch(&self, settings: &Settings, waiting: Vec<Queued>, now: &Reading) -> Option<Batch> {
        const END: &str = "]}";
        let board = settings.identity.as_ref().map(|it| format!(r#""board":"{}","#, it.board));
        let mut body = format!(r#"{{{}"decisions":["#, board.unwrap_or_default());
        let mut decisions = Vec::new();
        for queued in waiting.into_iter().take(MAX_BATCH_DECISIONS) {
            let comma = if decisions.is_empty() { "" } else { "," };
            let age = (self.age_ms(&queued.entry, now))
                .map(|ms| format!(r#","ageSec":{}"#, (ms / 1000).clamp(0, MAX_AGE_SEC)));
            let fields = queued.entry.body.strip_suffix('}').unwrap_or_default();
            let item = format!("{comma}{fields}{}}}", age.unwrap_or_default());
            if !decisions.is_empty() && body.len() + item.len() + END.len() > MAX_BATCH_BYTES {
                break;
            }
            body.push_str(&item);
            decisions.push(queued);
        }
        let request =
            Request { body: Some(body + END), ..settings.request("/outbox", MAX_REPLY_BYTES) };
        (!decisions.is_empty()).then_some(Batch { decisions, request, unsure: Vec::new() })
    }

    /// Ends the decisions that a reply acknowledges: those before the first result that does not
    /// match by position and card, or has an unknown status. Gives an error too if any is left.
    pub fn handle_push(
        &mut self,
        batch: &Batch,
        reply: &Reply,
        now: &Reading,
        fresh: Fresh<'_>,
    ) -> (Vec<DecisionResult>, Result<(), Error>) {
        let body = reply.text().unwrap_or_default();
        let listed = json::field(&body, "results").and_then(json::items);
        let Some(listed) = listed else { return (Vec::new(), Err(reply.not_a_daemon())) };
        let trusted = if listed.len() > batch.decisions.len() { &[] } else { &listed[..] };
        let mut ended = Vec::new();
        for (queued, result) in batch.decisions.iter().zip(trusted) {
            let fits =
                |it: &OutboxResult| it.card_id == queued.entry.card_id && it.status.is_known();
            let Some(result) = OutboxResult::from_wire(result).filter(fits) else { break };
            let said = result.reason.map(|said| quote_daemon(&said, reply.from.token()));
            let is_unsure = batch.unsure.contains(&queued.id);
            let (status, reason) = what_is_known(&result.status, said, queued.attempts, is_unsure);
            ended.push(self.end(queued, status, reason, now, fresh));
            if is_unsure && result.status == OutboxStatus::Applied {
                // The next feed comes before the keys are typed, and must not bring the card back.
                let time = self.earliest_time(now);
                self.deck.settle(&queued.entry, &DecisionStatus::Applied, time, fresh);
            }
        }
        let outcome = match batch.decisions.len() - ended.len() {
            0 => Ok(()),
            left => Err(Error::new(
                ErrorCode::Unacknowledged,
                format!(
                    "The daemon's reply has no matching result for {left} of the decisions. They \
                     stay in the Outbox; sync again."
                ),
            )),
        };
        (ended, outcome)
    }

    fn age_ms(&self, entry: &Entry, now: &Reading) -> Option<i64> {
        let recorded = &entry.recorded;
        let time = if now.is_same_run(&recorded.at) { recorded.time(now) } else { self.time(now) };
        Some(time?.saturating_sub(recorded.server_ms))
    }

    pub(super) fn end(
        &mut self,
        queued: &Queued,
        status: DecisionStatus,
        reason: Option<String>,
        now: &Reading,
        fresh: Fresh<'_>,
    ) -> DecisionResult {
        let ended_at = self.earliest_time(now);
        self.deck.settle(&queued.entry, &status, ended_at, fresh);
        let Entry { card_id, action, question, answer, recorded, .. } = queued.entry.clone();
        DecisionResult {
            id: queued.id,
            card_id,
            action,
            question,
            answer,
            status,
            reason,
            recorded_at: recorded.server_ms,
            ended_at,
            attempts: queued.attempts,
        }
    }
}

/// A daemon's result speaks of the last request alone, and `applied` only means handed on.
fn what_is_known(
    status: &OutboxStatus,
    said: Option<String>,
    attempts: u32,
    is_unsure: bool,
) -> (DecisionStatus, Option<String>) {
    let aside = said.as_ref().map(|said| format!(" ({said})")).unwrap_or_default();
    let (status, reason) = match status {
        OutboxStatus::Applied if is_unsure => (
            DecisionStatus::Unconfirmed,
            "The daemon took it, but does not say whether it reached the terminal. If it did \
             not, the card returns."
                .to_owned(),
        ),
        OutboxStatus::Applied if attempts > 1 => (
            DecisionStatus::Applied,
            format!("It may have been sent {attempts} times, so a repeat is possible{aside}."),
        ),
        // The reference daemon says so when it was killed in the middle of a delivery.
        OutboxStatus::Error if aside.starts_with(" (unconfirmed") => {
            return (DecisionStatus::Unconfirmed, said);
        }
        _ if attempts > 1 => (
            DecisionStatus::Unconfirmed,
            format!("An earlier request may have delivered it. The last one failed{aside}."),
        ),
        _ => return (status.as_str().into(), said),
    };
    (status, Some(reason))
}
