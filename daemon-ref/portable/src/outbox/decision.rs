//! One decision of a push, read so that a bad one costs only itself.

use deckwire_protocol::Decision;
use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::limits::MAX_PROMPT_CHARS;
use deckwire_protocol::portable::OutboxAction;
use deckwire_world::{Action, Origin, Press};

use crate::digest::sha256_hex;

/// The fields that make two decisions the same one, with the schema's bound on each string.
const IDENTITY: [(&str, usize); 10] = [
    ("cardId", 192),
    ("sessionId", 160),
    ("requestId", 160),
    ("action", 64),
    ("choiceId", 96),
    ("decision", 64),
    ("index", 0),
    ("value", 512),
    ("text", MAX_PROMPT_CHARS),
    ("question", 4096),
];

/// A decision as it was sent.
pub(super) struct Pushed<'a> {
    pub(super) json: &'a str,
    pub(super) by: &'a Origin,
    pub(super) card_id: String,
    pub(super) action: OutboxAction,
    /// A value that is not a string becomes one that matches no prompt.
    pub(super) prompt_id: Option<String>,
}

/// What a well-formed decision asks for.
pub(super) enum Wish {
    Dismiss,
    Choose { choice_id: String },
    Decide { session_id: Option<String>, request_id: String, decision: Decision },
    Answer { session_id: String, pick: Pick },
    Prompt { session_id: String, text: String },
}

pub(super) enum Pick {
    Index(u32),
    /// What a person would type: a label, a shortcut, or yes or no.
    Value(String),
}

impl<'a> Pushed<'a> {
    pub(super) fn new(json: &'a str, by: &'a Origin, reads_prompt_id: bool) -> Self {
        let text = |name| json::field(json, name).and_then(json::text).unwrap_or_default();
        let has_id =
            reads_prompt_id && json::field(json, "promptId").is_some_and(|id| id != "null");
        let prompt_id = has_id.then(|| text("promptId").into_owned());
        Self {
            json,
            by,
            prompt_id,
            card_id: text("cardId").into_owned(),
            action: (&*text("action")).into(),
        }
    }

    pub(super) fn get<T: FromWire>(&self, name: &str) -> Option<T> {
        T::from_wire(json::field(self.json, name)?)
    }

    /// The same for a replay, however it is spaced, ordered or escaped. Stored, so it never changes.
    pub(super) fn digest(&self) -> String {
        let content = IDENTITY.map(|(name, _)| match self.get::<String>(name) {
            Some(text) => serde_json::Value::from(text),
            None => self.get::<f64>(name).map(|number| number.to_string()).into_iter().collect(),
        });
        let content = content.into_iter().chain(self.prompt_id.clone().map(Into::into));
        sha256_hex(content.collect::<serde_json::Value>().to_string().as_bytes())
    }

    /// Whether a field that its action has no use for tells it from the same press made again.
    pub(super) fn has_nonce(&self) -> bool {
        let is_gate = self.action == OutboxAction::PermissionDecision;
        self.get::<String>(if is_gate { "choiceId" } else { "requestId" }).is_some()
    }

    pub(super) fn press(&self, action: Action) -> Press {
        Press { prompt_id: self.prompt_id.clone(), ..action.into() }
    }

    /// Names a field that is longer than the schema allows.
    pub(super) fn check_bounds(&self) -> Result<(), String> {
        for (name, max) in IDENTITY.into_iter().filter(|(_, max)| *max > 0) {
            if self.get::<String>(name).is_some_and(|text| text.chars().count() > max) {
                return Err(format!("{name} is longer than {max} characters"));
            }
        }
        Ok(())
    }

    pub(super) fn session_id(&self) -> Option<String> {
        let named = self.get::<String>("sessionId").filter(|id| !id.is_empty());
        named.or_else(|| self.card_id.strip_prefix("session:").map(str::to_owned))
    }

    pub(super) fn wish(&self) -> Result<Wish, String> {
        let action = &self.action;
        let text = |name: &str| {
            let found = self.get::<String>(name).filter(|text| !text.is_empty());
            found.ok_or_else(|| format!("{action} needs {name}"))
        };
        let session_id = || self.session_id().ok_or_else(|| format!("{action} needs sessionId"));
        if self.card_id.is_empty() {
            return Err("a decision needs cardId".to_owned());
        }
        Ok(match action {
            OutboxAction::Dismiss => Wish::Dismiss,
            OutboxAction::CardChoice => Wish::Choose { choice_id: text("choiceId")? },
            OutboxAction::PermissionDecision => Wish::Decide {
                session_id: session_id().ok(),
                request_id: text("requestId")?,
                decision: match text("decision")?.as_str() {
                    "allow" => Decision::Allow,
                    "deny" => Decision::Deny,
                    _ => return Err("decision must be allow or deny".to_owned()),
                },
            },
            OutboxAction::SelectOption => {
                // A fraction is refused, not rounded to some option.
                let is_index = |index: &f64| index.fract() == 0.0 && (0.0..=255.0).contains(index);
                let index = self.get::<f64>("index").filter(is_index);
                let index = index.ok_or("select_option needs an index from 0 to 255")?;
                Wish::Answer { session_id: session_id()?, pick: Pick::Index(index as u32) }
            }
            OutboxAction::Respond => {
                Wish::Answer { session_id: session_id()?, pick: Pick::Value(text("value")?) }
            }
            OutboxAction::SendPrompt => {
                Wish::Prompt { session_id: session_id()?, text: text("text")? }
            }
            _ => return Err("the action is not one of the six".to_owned()),
        })
    }

    /// What it says, for people who read the ledger.
    pub(super) fn detail(&self) -> String {
        let field = match self.action {
            OutboxAction::PermissionDecision => "decision",
            OutboxAction::SelectOption => "index",
            OutboxAction::Respond => "value",
            OutboxAction::SendPrompt => "text",
            OutboxAction::CardChoice => "choiceId",
            _ => return String::new(),
        };
        let number = || self.get::<u32>(field).map(|index| index.to_string());
        self.get(field).or_else(number).unwrap_or_default()
    }
}
