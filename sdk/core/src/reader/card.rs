//! One card, and what it proves about how it can be answered.

use std::collections::HashSet;

use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::limits::MAX_PROMPT_CHARS;
use deckwire_protocol::portable::{ActionClass, FeedCard, ModuleCard};
use deckwire_protocol::{Session, open_enum};

use crate::control::fingerprint;
use crate::control::proof::{self, Proof};
use crate::control::route::{Route, is_observed, is_opencodes_gate};
use crate::error::{Error, ErrorCode};
use crate::roster::state::PromptBlock;

/// The Outbox's bounds, in characters.
pub(super) const MAX_CARD_ID: usize = 192;
pub(super) const MAX_REFERENCE: usize = 160;
const MAX_CHOICE_ID: usize = 96;
const MAX_INDEX: u32 = 255;

open_enum! {
    /// Why a card has no ticket.
    pub enum CardBlock {
        /// It only informs.
        Info = "info",
        /// It is `live`, and its time has passed. A sync renews it if it is still open.
        Expired = "expired",
        /// It is `live`, and the device has lost track of time since the last sync.
        ClockUnknown = "clock_unknown",
        /// The reader does not offer `outbox.push`.
        NotGranted = "not_granted",
        /// Only the agent's own terminal can answer it.
        TerminalOnly = "terminal_only",
        /// Its session no longer answers the daemon.
        SessionDead = "session_dead",
        /// Its class, or the way in which its session waits, is unknown to this version.
        UnknownState = "unknown_state",
        /// A field that an answer depends on is unreadable, ambiguous or too long to send back.
        Malformed = "malformed",
    }
}

records! {
    /// A card to show. It has a `session` or a `module`. Clean its text before printing it.
    pub struct Card {
        /// The daemon's id. A session's card keeps it from one question to the next.
        pub card_id: String,
        /// When it can be answered.
        pub action_class: ActionClass,
        /// When a `live` card stops being answerable, in the daemon's epoch milliseconds.
        pub expires_at: Option<i64>,
        /// A row of the roster.
        pub session: Option<Session>,
        /// A card that the daemon wrote.
        pub module: Option<ModuleCard>,
        /// What to answer it with, if it can be answered now. It is opaque, names the card as it
        /// is shown here, and survives a restart.
        pub ticket: Option<String>,
        /// Why there is no ticket.
        pub reason: Option<CardBlock>,
        /// Whether the ticket can allow and deny.
        pub can_decide: bool,
        /// Whether the ticket can select one of the session's options, or respond with text.
        pub can_select: bool,
        /// Whether the ticket can choose one of the module's choices.
        pub can_choose: bool,
        /// Whether a prompt can be sent to its session.
        pub can_prompt: bool,
        /// Names what it asks, if it has a ticket. Unlike the ticket, it is the same in every
        /// store, and for a session it is the one that a live client gives that prompt.
        pub fingerprint: Option<String>,
    }
}

impl CardBlock {
    /// The error with which an attempt to answer such a card is refused.
    pub fn refusal(&self) -> Error {
        let (code, why) = match self {
            Self::Info => (ErrorCode::NotAnswerable, "only informs. It can be dismissed"),
            Self::Expired => (ErrorCode::Expired, "has expired. Sync to see if it is still open"),
            Self::ClockUnknown => {
                (ErrorCode::Expired, "may have expired, as this device lost the time. Sync first")
            }
            Self::NotGranted => (ErrorCode::NotGranted, "needs outbox.push. Add that capability"),
            Self::SessionDead => (ErrorCode::SessionDead, "is of a session that no longer answers"),
            _ => {
                (ErrorCode::NotAnswerable, "proves no open prompt. Answer in the agent's terminal")
            }
        };
        Error::new(code, format!("Nothing was recorded: the card {why}."))
    }
}

/// How a card can be answered, time aside.
pub(super) enum Ways {
    Session(Proof),
    Choices,
}

/// Judges a card from its JSON and the record that was read from it.
pub(super) fn prove(json: &str, card: &FeedCard) -> Result<Ways, CardBlock> {
    match card.action_class {
        ActionClass::Live | ActionClass::Day => {}
        ActionClass::Info => return Err(CardBlock::Info),
        _ => return Err(CardBlock::UnknownState),
    }
    if !is_sendable(&card.card_id, MAX_CARD_ID) {
        return Err(CardBlock::Malformed);
    }
    match (&card.session, &card.module) {
        (Some(session), None) => prove_session(json, &card.card_id, session).map(Ways::Session),
        (None, Some(module)) => prove_choices(module),
        _ => Err(CardBlock::Malformed),
    }
}

fn prove_session(json: &str, card_id: &str, session: &Session) -> Result<Proof, CardBlock> {
    let row = json::field(json, "session").ok_or(CardBlock::Malformed)?;
    let mut proof = proof::prove(row, session).map_err(|block| match block {
        PromptBlock::TerminalOnly => CardBlock::TerminalOnly,
        PromptBlock::SessionDead => CardBlock::SessionDead,
        PromptBlock::UnknownState => CardBlock::UnknownState,
        _ => CardBlock::Malformed,
    })?;
    // AgentDeck's Outbox knows no gate of OpenCode's, and passes an option on without its echo,
    // which an observed session needs unless the option is typed.
    if session.prompt_id.is_none() {
        proof.gate.take_if(|_| is_opencodes_gate(session));
        proof.question.take_if(|it| is_observed(session) && it.route != Route::Outbox);
        if proof.gate.is_none() && proof.question.is_none() {
            return Err(CardBlock::TerminalOnly);
        }
    }
    let is_sound = is_sendable(&session.id, MAX_REFERENCE)
        && card_id.strip_prefix("session:").is_none_or(|id| id == session.id)
        && session.prompt_id.as_ref().is_none_or(|id| is_sendable(id, MAX_REFERENCE))
        && proof.gate.as_ref().is_none_or(|gate| is_sendable(gate, MAX_REFERENCE))
        && proof.question.as_ref().is_none_or(|question| {
            question.echo.text().chars().count() <= MAX_PROMPT_CHARS
                && question.indexes.iter().all(|index| *index <= MAX_INDEX)
        });
    if is_sound { Ok(proof) } else { Err(CardBlock::Malformed) }
}

fn prove_choices(module: &ModuleCard) -> Result<Ways, CardBlock> {
    let choices = module.choices.as_deref().unwrap_or_default();
    let mut ids = HashSet::new();
    let is_sound =
        choices.iter().all(|it| is_sendable(&it.id, MAX_CHOICE_ID) && ids.insert(&it.id));
    match choices {
        [] => Err(CardBlock::Info),
        _ if is_sound => Ok(Ways::Choices),
        _ => Err(CardBlock::Malformed),
    }
}

/// A module's card is named as if it were a prompt, with its id for the prompt's.
pub(super) fn fingerprint(daemon: &str, card: &FeedCard, seen_ms: i64) -> String {
    let as_row = || {
        let mut row = Session::default();
        row.prompt_id = Some(card.card_id.clone());
        row.question = serde_json::to_string(&card.module).ok();
        row
    };
    fingerprint::of(daemon, &card.session.clone().unwrap_or_else(as_row), seen_ms)
}

/// Whether an id would reach the daemon as the daemon wrote it.
pub(super) fn is_sendable(id: &str, max_chars: usize) -> bool {
    (1..=max_chars).contains(&id.chars().count()) && !id.contains(char::REPLACEMENT_CHARACTER)
}

/// The session's question, unit for unit, if the Outbox can carry all of it.
pub(super) fn whole_question(json: &str) -> Option<json::Verbatim> {
    let question =
        json::Verbatim::from_wire(json::field(json::field(json, "session")?, "question")?);
    question.filter(|question| (1..=MAX_PROMPT_CHARS).contains(&question.text().chars().count()))
}

/// Whether a person would have read the same thing. If not, the ticket is void.
pub(super) fn looks_the_same(old: &FeedCard, new: &FeedCard) -> bool {
    use crate::control::{is_same_prompt, looks_the_same};
    let same_session = match (&old.session, &new.session) {
        (Some(old), Some(new)) => {
            (&old.id, &old.project_name, &old.agent_type)
                == (&new.id, &new.project_name, &new.agent_type)
                && is_same_prompt(old, new)
                && looks_the_same(old, new)
                && (proof::is_waiting(new) || old.last_event_text == new.last_event_text)
        }
        (old, new) => old.is_none() && new.is_none(),
    };
    same_session && old.action_class == new.action_class && old.module == new.module
}
