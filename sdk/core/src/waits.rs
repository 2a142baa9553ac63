//! Calls that wait for the daemon's state to come round, each until a deadline.
//!
//! They are judged on every roster, because a subscriber that sees only the latest state can miss
//! a whole turn.

use std::time::Duration;

use deckwire_protocol::{Session, SessionState};

use crate::proof::is_living;
use crate::roster::Rows;
use crate::{CallId, Error, ErrorCode, Reply};

const MAX_WAITS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Awaited {
    /// A sign that a prompt was taken up. It then becomes a wait for `Idle`.
    TurnStart,
    Idle,
    History,
}

#[derive(Debug)]
pub(crate) struct Wait {
    pub(crate) call: CallId,
    pub(crate) session_id: String,
    pub(crate) awaited: Awaited,
    pub(crate) due: Duration,
}

#[derive(Debug, Default)]
pub(crate) struct Waits(Vec<Wait>);

impl Waits {
    pub(crate) fn check_room(&self) -> Result<(), Error> {
        if self.0.len() < MAX_WAITS {
            return Ok(());
        }
        let message = format!("{MAX_WAITS} calls already wait. Let some of them end first.");
        Err(Error::new(ErrorCode::Busy, message))
    }

    pub(crate) fn add(&mut self, wait: Wait) {
        self.0.push(wait);
    }

    /// Ends and gives the waits for which `over` holds.
    pub(crate) fn end(&mut self, over: impl Fn(&Wait) -> bool) -> Vec<Wait> {
        self.0.extract_if(.., |wait| over(wait)).collect()
    }

    /// Ends the waits that these rows decide.
    pub(crate) fn handle_roster(&mut self, rows: &Rows) -> Vec<(CallId, Result<Reply, Error>)> {
        let mut ended = Vec::new();
        self.0.retain_mut(|wait| {
            let session = rows.session(&wait.session_id).filter(|session| is_living(session));
            let result = match (wait.awaited, session) {
                (Awaited::History, _) => None,
                (_, None) => {
                    let message = "The session ended, or is not in the roster.";
                    Some(Err(Error::new(ErrorCode::SessionEnded, message)))
                }
                (_, Some(session)) if !is_at_rest(session) => {
                    wait.awaited = Awaited::Idle;
                    None
                }
                (Awaited::Idle, Some(session)) => Some(Ok(Reply::Session(session.clone()))),
                (Awaited::TurnStart, Some(_)) => None,
            };
            let goes_on = result.is_none();
            ended.extend(result.map(|result| (wait.call, result)));
            goes_on
        });
        ended
    }

    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.0.iter().map(|wait| wait.due).min()
    }
}

fn is_at_rest(session: &Session) -> bool {
    session.state == Some(SessionState::Idle) && session.queued_directives.unwrap_or(0) == 0
}
