//! Commands that were accepted and have not yet reached the socket.

use std::collections::VecDeque;

use deckwire_protocol::Command;

use crate::{Error, ErrorCode};

const MAX_QUEUED: usize = 256;

/// Names a call until its reply comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub(crate) u64);

/// Lives for one connection, so that no command is ever sent on a later one.
#[derive(Debug, Default)]
pub(crate) struct Outgoing(VecDeque<(CallId, String)>);

impl Outgoing {
    pub(crate) fn push(&mut self, call: CallId, command: &Command) -> Result<(), Error> {
        if self.0.len() >= MAX_QUEUED {
            let message = format!(
                "{MAX_QUEUED} commands already wait for the daemon to read them. Try again later."
            );
            return Err(Error::new(ErrorCode::Busy, message));
        }
        self.0.push_back((call, command.to_json()));
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn pop(&mut self) -> Option<(CallId, String)> {
        self.0.pop_front()
    }

    /// Takes a command back. Gives `false` if it has already left.
    pub(crate) fn withdraw(&mut self, call: CallId) -> bool {
        let at = self.0.iter().position(|(queued, _)| *queued == call);
        at.and_then(|at| self.0.remove(at)).is_some()
    }

    pub(crate) fn withdraw_all(&mut self) -> Vec<CallId> {
        self.0.drain(..).map(|(call, _)| call).collect()
    }
}
