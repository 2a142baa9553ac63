//! What a row proves about its prompt.
//!
//! Rows are read tolerantly for display. The fields that an answer depends on are read again here,
//! strictly: a coerced index or a repaired id could name another prompt.

use deckwire_protocol::json::{self, FromWire, Verbatim};
use deckwire_protocol::{OptionKind, Session, SessionState};
use foldhash::HashSet;

use crate::control::route::{Route, has_dead_plugin};
use crate::roster::state::PromptBlock;

/// All the fields that a proof depends on.
pub(crate) const KEYS: [&str; 15] = [
    "id",
    "requestId",
    "promptId",
    "alive",
    "liveAnswerable",
    "state",
    "question",
    "askGroupIndex",
    "options",
    "agentType",
    "controlMode",
    "controllerInput",
    "port",
    "tty",
    "appName",
];

/// The ways in which a waiting row can be answered. At least one is present.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Proof {
    /// The id of a gate that the daemon holds.
    pub(crate) gate: Option<String>,
    /// An open question that the daemon can deliver an answer to.
    pub(crate) question: Option<Question>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Question {
    pub(crate) echo: Verbatim,
    /// The wire indexes that may be sent.
    pub(crate) indexes: Vec<u32>,
    pub(crate) route: Route,
}

/// Whether a row waits for a person, in a known way or not.
pub(crate) fn is_waiting(session: &Session) -> bool {
    session.state.as_ref().is_some_and(|state| state.as_str().starts_with("awaiting"))
}

pub(crate) fn is_living(session: &Session) -> bool {
    session.alive != Some(false) && session.state != Some(SessionState::Disconnected)
}

/// Judges a waiting row from its JSON and the record that was read from it.
pub(crate) fn prove(row: &str, session: &Session) -> Result<Proof, PromptBlock> {
    if !is_living(session) {
        return Err(PromptBlock::SessionDead);
    }
    if !is_waiting(session) || !session.state.as_ref().is_some_and(SessionState::is_known) {
        return Err(PromptBlock::UnknownState);
    }
    if !is_well_formed(row) {
        return Err(PromptBlock::Malformed);
    }
    let proof = Proof { gate: session.request_id.clone(), question: open_question(row, session) };
    if (proof.gate.is_none() && proof.question.is_none()) || has_dead_plugin(session) {
        return Err(PromptBlock::TerminalOnly);
    }
    Ok(proof)
}

fn open_question(row: &str, session: &Session) -> Option<Question> {
    if session.live_answerable != Some(true) || session.question.as_ref()?.is_empty() {
        return None;
    }
    let indexes: Vec<u32> = (session.options.iter().flatten())
        .filter(|option| option.kind.as_ref().is_none_or(OptionKind::is_known))
        .map(|option| option.index)
        .collect();
    let echo = Verbatim::from_wire(json::field(row, "question")?)?;
    (!indexes.is_empty()).then_some(Question { echo, indexes, route: Route::of(session)? })
}

fn is_well_formed(row: &str) -> bool {
    let mut seen = [false; KEYS.len()];
    let mut sound = true;
    let is_object = json::fields(row, |key, value| {
        let Some(place) = KEYS.iter().position(|judged| *judged == key) else { return };
        let check: fn(&str) -> bool = match key {
            "id" | "requestId" | "promptId" => is_exact_id,
            "alive" | "liveAnswerable" => |value| bool::from_wire(value).is_some(),
            "state" | "question" => |value| json::text(value).is_some(),
            "askGroupIndex" => |value| exact_index(value).is_some(),
            "options" => are_sound_options,
            "tty" | "appName" => |value| json::text(value).is_some(),
            _ => |_| true,
        };
        // With a repeated key, parsers disagree on which value counts.
        sound &= !std::mem::replace(&mut seen[place], true) && (value == "null" || check(value));
    });
    sound && is_object.is_some()
}

fn is_exact_id(value: &str) -> bool {
    json::text(value).is_some_and(|id| !id.is_empty() && !id.contains(char::REPLACEMENT_CHARACTER))
}

fn exact_index(value: &str) -> Option<u32> {
    f64::from_wire(value).filter(|number| number.fract() == 0.0).and(u32::from_wire(value))
}

fn are_sound_options(options: &str) -> bool {
    let mut indexes = HashSet::default();
    json::items(options).is_some_and(|options| {
        options.into_iter().all(|option| {
            json::field(option, "label").and_then(json::text).is_some()
                && json::field(option, "index")
                    .and_then(exact_index)
                    .is_some_and(|i| indexes.insert(i))
        })
    })
}
