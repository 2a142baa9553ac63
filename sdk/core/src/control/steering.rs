//! Which sessions take a prompt, an interrupt or an escape.
//!
//! Daemons drop what they cannot deliver without a word, and their Outbox calls it `applied`.

use deckwire_protocol::limits::MAX_QUEUED_DIRECTIVES;
use deckwire_protocol::{AgentType, ControlMode, Session};
use foldhash::HashMap;

use crate::control::proof::is_waiting;
use crate::error::{Error, ErrorCode};
use crate::roster::Rows;

/// Refuses a session that the daemon has no way to reach.
pub(crate) fn check_steerable(session: &Session) -> Result<(), Error> {
    if session.takes_input() {
        return Ok(());
    }
    let message = "The daemon only watches that session, and would drop this. \
                   Use the agent's own terminal.";
    Err(Error::new(ErrorCode::NotSteerable, message))
}

/// Refuses a session where a prompt would be dropped, or would answer a dialog. `unlisted` prompts
/// are on their way to it, which its row does not count yet.
pub(crate) fn check_takes_text(session: &Session, unlisted: u32) -> Result<(), Error> {
    check_steerable(session)?;
    // A daemon queues text for an observed session, but types it into any other's terminal.
    let is_observed = session.control_mode == Some(ControlMode::Observed);
    if is_waiting(session) && !is_observed {
        let message =
            "The session shows a prompt, which this text would answer. Answer that first.";
        return Err(Error::new(ErrorCode::SessionWaiting, message));
    }
    let is_queued = is_observed
        && !matches!(session.agent_type, Some(AgentType::Opencode | AgentType::Openclaw));
    let unlisted = if is_queued { unlisted } else { 0 };
    if session.queued_directives.unwrap_or(0).saturating_add(unlisted) >= MAX_QUEUED_DIRECTIVES {
        let message = format!(
            "{MAX_QUEUED_DIRECTIVES} prompts already wait for that session, and the daemon would \
             drop another. Send it once a turn has ended."
        );
        return Err(Error::new(ErrorCode::Busy, message));
    }
    Ok(())
}

/// The prompts that were sent to each session since its queue last stood still, beside the length
/// that the queue had. Without this count, four quick prompts would all seem to have room.
#[derive(Debug, Default)]
pub(crate) struct Unlisted(HashMap<String, (u32, u32)>);

impl Unlisted {
    pub(crate) fn count(&self, session: &Session) -> u32 {
        self.0.get(&session.id).map_or(0, |(unlisted, _)| *unlisted)
    }

    pub(crate) fn add(&mut self, session: &Session) {
        let unlisted = self.count(session).saturating_add(1);
        self.0.insert(session.id.clone(), (unlisted, session.queued_directives.unwrap_or(0)));
    }

    pub(crate) fn handle_roster(&mut self, rows: &Rows) {
        self.0.retain(|id, (unlisted, listed)| {
            let now = rows.session(id).and_then(|session| session.queued_directives).unwrap_or(0);
            let growth = now.saturating_sub(std::mem::replace(listed, now));
            *unlisted = unlisted.saturating_sub(growth);
            growth > 0
        });
    }
}
