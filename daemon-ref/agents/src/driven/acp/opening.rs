//! Opening a session, and signing in where the agent wants that first.

use agent_client_protocol::UntypedMessage;
use agent_client_protocol::v1::schema::{AuthMethod, AuthMethodAgent, InitializeResponse};
use deckwire_world::{Answer, Ask, mask};
use serde_json::{Value, json};

use super::link::{Trouble, message};
use crate::common::approval::option_label;
use crate::driven::Launch;

pub(super) struct Opening {
    pub(super) agent_name: Option<String>,
    pub(super) can_close: bool,
    /// Opens the saved session, or else a new one.
    pub(super) request: UntypedMessage,
    is_new: bool,
    /// The ways to sign in that need no terminal.
    methods: Vec<AuthMethodAgent>,
}

impl Opening {
    pub(super) fn new(hello: InitializeResponse, launch: &Launch) -> Result<Self, String> {
        let (can, saved) = (hello.agent_capabilities, launch.session_id());
        let mut params = json!({ "cwd": launch.cwd.to_string_lossy(), "mcpServers": [] });
        let method = match saved {
            None => "session/new",
            Some(_) if can.session_capabilities.resume.is_some() => "session/resume",
            Some(_) if can.load_session => "session/load",
            Some(_) => return Err("The agent cannot reopen a session; create a new one".to_owned()),
        };
        if let Some(id) = &saved {
            params["sessionId"] = id.as_str().into();
        }
        let methods = hello.auth_methods.into_iter().filter_map(|method| match method {
            AuthMethod::Agent(method) => Some(method),
            _ => None,
        });
        Ok(Self {
            agent_name: hello.agent_info.map(|agent| agent.name),
            can_close: can.session_capabilities.close.is_some(),
            request: message(method, params),
            is_new: saved.is_none(),
            methods: methods.take(32).collect(),
        })
    }

    /// A reply to [`request`](Self::request) is of use only if the session's id is then known.
    pub(super) fn check(&self, reply: Result<Value, Trouble>) -> Result<Value, Trouble> {
        match reply {
            Ok(reply) if self.is_new && !reply["sessionId"].is_string() => {
                Err(Trouble::other("The agent gave its new session no id".to_owned()))
            }
            reply => reply,
        }
    }

    pub(super) fn note_session(&self, reply: &Value, launch: &Launch) {
        if self.is_new {
            launch.memo().session_id = reply["sessionId"].as_str().map(str::to_owned);
        }
    }

    pub(super) fn can_mend(&self, trouble: &Trouble) -> bool {
        trouble.wants_sign_in && !self.methods.is_empty()
    }

    pub(super) fn ask_how_to_sign_in(&self, why: &str) -> Ask {
        let labels: Vec<_> = self.methods.iter().map(|method| option_label(&method.name)).collect();
        let explained = self.methods.iter().filter_map(|method| {
            Some(mask::line(&format!("{}: {}", method.name, method.description.as_ref()?), 200))
        });
        let detail: Vec<_> = [why.to_owned()].into_iter().chain(explained).collect();
        let labels: Vec<_> = labels.iter().map(String::as_str).collect();
        Ask::question("How should the agent sign in?", &labels).detail(&detail.join("\n"))
    }

    pub(super) fn sign_in(&self, answer: &Answer) -> Option<UntypedMessage> {
        let Answer::Chosen(choices) = answer else { return None };
        let method = self.methods.get(choices.first()?.index as usize)?;
        Some(message("authenticate", json!({ "methodId": method.id })))
    }
}
