//! How an option can reach a row's question without answering anything else.
//!
//! AgentDeck applies an option from a socket to whatever the session shows when it arrives. On
//! some rows that can be a request to run a tool, which option 0 allows.

use deckwire_protocol::{AgentType, ControlMode, Session};

use crate::roster::state::PromptBlock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// The daemon checks the prompt's id, or else the echo against whatever is open.
    Socket,
    /// The socket, on a daemon that holds no gate of Claude's. Only the socket reaches a question
    /// that the Node daemon holds, and its older builds take an option for a held gate's answer.
    SocketWithoutGates,
    /// `POST /outbox`, which compares the whole question and dispatches in one step. From the
    /// socket, an option for Claude is typed even into a permission dialog, and one for OpenClaw
    /// also allows any command that begins with the one that was shown.
    Outbox,
}

impl Route {
    /// There is none where an option would vanish, or nothing would check it.
    pub(crate) fn of(row: &Session) -> Option<Self> {
        if row.prompt_id.is_some() {
            return Some(Self::Socket);
        }
        // A gate is answered by its id. A session with a bridge of its own is typed into unchecked.
        if row.request_id.is_some() || row.port.is_some_and(|port| port > 0) {
            return None;
        }
        if row.agent_type == Some(AgentType::Openclaw) || row.id == "openclaw-gateway" {
            return Some(Self::Outbox);
        }
        let is_claude = row.agent_type == Some(AgentType::ClaudeCode) && is_observed(row);
        if !is_claude && !is_nodes_claude(row) {
            return Some(Self::Socket);
        }
        match terminal(row) {
            Some(name) if name.trim_matches('?').is_empty() => None,
            Some(_) => Some(Self::Outbox),
            None if is_nodes_claude(row) => Some(Self::SocketWithoutGates),
            None => Some(Self::Socket),
        }
    }
}

/// What closes each route on one connection, if anything does.
#[derive(Debug)]
pub(crate) struct Closures {
    pub(crate) outbox: Option<PromptBlock>,
    pub(crate) without_gates: Option<PromptBlock>,
}

impl Closures {
    pub(crate) fn of(&self, route: Route) -> Option<PromptBlock> {
        match route {
            Route::Socket => None,
            Route::SocketWithoutGates => self.without_gates.clone(),
            Route::Outbox => self.outbox.clone(),
        }
    }
}

/// Whether a question on this row would go by [`Route::SocketWithoutGates`].
pub(crate) fn holds_questions(row: &Session) -> bool {
    is_nodes_claude(row) && terminal(row).is_none()
}

/// AgentDeck drops every answer for an OpenCode whose plugin has stopped asking for commands.
pub(crate) fn has_dead_plugin(row: &Session) -> bool {
    row.prompt_id.is_none()
        && row.controller_input == Some(false)
        && (row.agent_type == Some(AgentType::Opencode) || is_opencodes_gate(row))
}

pub(crate) fn is_opencodes_gate(row: &Session) -> bool {
    row.request_id.as_ref().is_some_and(|id| id.starts_with("ocperm:"))
}

pub(crate) fn is_observed(row: &Session) -> bool {
    row.control_mode == Some(ControlMode::Observed) || row.id.starts_with("observed:")
}

/// The Swift daemon's ids for Claude are bare.
fn is_nodes_claude(row: &Session) -> bool {
    row.id.starts_with("observed:claude:")
}

fn terminal(row: &Session) -> Option<&String> {
    [&row.app_name, &row.tty].into_iter().flatten().find(|name| !name.is_empty())
}
