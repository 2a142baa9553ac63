//! The client that answers prompts and steers sessions.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use deckwire_core::{Action, Answer, Reply};
use deckwire_protocol::Decision;

use crate::{Error, LiveClient, Options, Outcome, Profile, Session, Ticket};

/// A `companion-control/v1` client: the roster and usage, and control of sessions.
///
/// An error of kind [`Refused`](crate::ErrorKind::Refused) means that nothing was sent. No command
/// waits for a later connection, and none is sent twice. Cancelling a call does not recall its
/// command. The daemon acknowledges nothing, so `Ok(())` means only that the command was written.
#[derive(Clone, Debug)]
pub struct Controller(LiveClient);

impl Controller {
    /// Starts connecting, and returns without waiting for the daemon.
    pub fn new(options: Options) -> Result<Self, Error> {
        let profile = Profile::CompanionControl;
        LiveClient::start(profile.clone(), profile.capabilities(), options).map(Self)
    }

    /// Allows the gate that `ticket` was shown with. Needs `permission.decide`.
    pub async fn allow(&self, ticket: Ticket) -> Result<Outcome, Error> {
        self.answer(ticket, Answer::Decide(Decision::Allow)).await
    }

    /// Denies the gate that `ticket` was shown with. Needs `permission.decide`.
    pub async fn deny(&self, ticket: Ticket) -> Result<Outcome, Error> {
        self.answer(ticket, Answer::Decide(Decision::Deny)).await
    }

    /// Chooses an option by its [`index`](crate::PromptOption::index), which need not be its
    /// position in the list. Needs `prompt.select`.
    pub async fn select(&self, ticket: Ticket, index: u32) -> Result<Outcome, Error> {
        self.answer(ticket, Answer::Select(index)).await
    }

    /// Sends up to 4,096 characters to a session. Needs `session.prompt`.
    pub async fn prompt(&self, session_id: &str, text: &str) -> Result<(), Error> {
        self.send(Action::Prompt(session_id, text)).await
    }

    /// Sends text, waits until the session has been busy and is idle again, and gives its row.
    ///
    /// The wait goes on while the session asks something. A daemon may never show a very short
    /// turn, so a timeout does not prove that the prompt was lost.
    pub async fn prompt_and_wait(
        &self,
        session_id: &str,
        text: &str,
        timeout: Duration,
    ) -> Result<Arc<Session>, Error> {
        self.call_for_session(Action::PromptAndWait(session_id, text, timeout)).await
    }

    /// Stops a session's turn. Needs `session.interrupt`.
    pub async fn interrupt(&self, session_id: &str) -> Result<(), Error> {
        self.send(Action::Interrupt(session_id)).await
    }

    /// Presses Escape in a session. Needs `session.escape`.
    pub async fn escape(&self, session_id: &str) -> Result<(), Error> {
        self.send(Action::Escape(session_id)).await
    }

    /// Moves the focus that all of the daemon's clients share. Needs `session.focus`.
    pub async fn focus(&self, session_id: &str) -> Result<(), Error> {
        self.send(Action::Focus(session_id)).await
    }

    /// Clears that focus. Needs `session.focus`.
    pub async fn clear_focus(&self) -> Result<(), Error> {
        self.send(Action::ClearFocus).await
    }

    /// Starts an independent review, whose news comes through [`events`](LiveClient::events) and in
    /// the session's row. Needs `review.run`.
    pub async fn review(&self, session_id: &str) -> Result<(), Error> {
        self.send(Action::Review(session_id)).await
    }

    async fn answer(&self, ticket: Ticket, answer: Answer) -> Result<Outcome, Error> {
        match self.call(Action::Answer(ticket, answer)).await? {
            Reply::Outcome(outcome) => Ok(outcome),
            _ => unreachable!("an answer ends in an outcome"),
        }
    }
}

impl Deref for Controller {
    type Target = LiveClient;

    fn deref(&self) -> &LiveClient {
        &self.0
    }
}
