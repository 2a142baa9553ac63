//! Following one prompt to the end of its own turn.
//!
//! The reference daemon reports on a prompt by the name that it was sent under. Other daemons show
//! only a session's state and the length of its queue. From those the client infers that the turn
//! ran and ended, or says that it cannot tell. They never show that a turn failed.

use std::time::Duration;

use deckwire_protocol::{Session, SessionState, TurnState};

use crate::control::route::is_observed;
use crate::error::{Error, ErrorCode};

/// Real daemons repeat the roster every 10 s, and their rows lag by as much.
const NEXT_TURN_WITHIN: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    /// The daemon reports on it under this name.
    Named {
        turn_id: String,
        was_listed: bool,
    },
    /// It was sent during another turn.
    Behind,
    /// The next turn is its own. After a turn that it was behind, that one must begin in time,
    /// or else the two were shown as one.
    Next {
        by: Option<Duration>,
    },
    /// It is in the daemon's queue.
    Queued {
        /// Whether a turn has been shown since, whose end could take it out.
        saw_turn: bool,
    },
    /// The end of a turn took it from an observed session's queue. The row is idle until the agent
    /// uses a tool, so a turn without one is never shown.
    Handed,
    Running,
    /// Someone asked the session to stop, which also empties its queue.
    Stopping,
}

impl Progress {
    /// The progress of a prompt that leaves now, under a name if the daemon takes one.
    pub(crate) fn start(session: &Session, turn_id: Option<String>) -> Self {
        match turn_id {
            Some(turn_id) => Self::Named { turn_id, was_listed: false },
            None if is_at_rest(session) => Self::Next { by: None },
            None => Self::Behind,
        }
    }

    /// Follows the session's row. Gives the end, once it has come.
    pub(crate) fn follow(&mut self, session: &Session, now: Duration) -> Option<Result<(), Error>> {
        let is_busy = session.state != Some(SessionState::Idle);
        *self = match self {
            Self::Named { turn_id, was_listed } => return reported(session, turn_id, was_listed),
            Self::Stopping if is_at_rest(session) => {
                return Some(Err(untold("The session was asked to stop meanwhile")));
            }
            Self::Stopping => return None,
            _ if session.stop_requested == Some(true) => Self::Stopping,
            _ if session.queued_directives.unwrap_or(0) > 0 => {
                Self::Queued { saw_turn: is_busy || *self == Self::Queued { saw_turn: true } }
            }
            // An observed session's queue is delivered only as a turn ends. It is thrown away as
            // soon as someone types in the terminal, which makes the row busy.
            Self::Queued { saw_turn: true } if is_observed(session) && !is_busy => Self::Handed,
            Self::Queued { .. } if !is_observed(session) && is_busy => Self::Running,
            Self::Queued { .. } => {
                return Some(Err(untold("The prompt left the queue with no turn shown for it")));
            }
            Self::Behind if !is_busy => Self::Next { by: Some(now + NEXT_TURN_WITHIN) },
            Self::Next { .. } | Self::Handed if is_busy => Self::Running,
            Self::Running if !is_busy => return Some(Ok(())),
            Self::Behind | Self::Next { .. } | Self::Handed | Self::Running => return None,
        };
        None
    }

    /// This client has sent the session an interrupt or an escape, which no row may ever show.
    pub(crate) fn handle_stop(&mut self) {
        if !matches!(self, Self::Named { .. }) {
            *self = Self::Stopping;
        }
    }

    /// Whether the daemon has shown that it has the prompt, so that a new connection can follow it.
    pub(crate) fn is_taken(&self) -> bool {
        matches!(self, Self::Named { was_listed: true, .. } | Self::Running)
    }

    pub(crate) fn deadline(&self) -> Option<Duration> {
        match self {
            Self::Next { by } => *by,
            _ => None,
        }
    }

    /// Why a wait that has run out did not succeed.
    pub(crate) fn overdue(&self) -> Error {
        let message = match self {
            Self::Next { by: Some(_) } => {
                return untold("The prompt was sent during a turn, and no other turn was shown");
            }
            Self::Handed => {
                return untold("The prompt left the queue, and a turn with no tool is never shown");
            }
            _ if self.is_taken() => "The prompt's turn had not ended by the deadline.",
            _ => {
                "The prompt was sent, but the daemon showed no turn for it by the deadline. \
                 Look at the session before sending it again."
            }
        };
        Error::new(ErrorCode::Timeout, message)
    }
}

pub(crate) fn is_at_rest(session: &Session) -> bool {
    session.state == Some(SessionState::Idle) && session.queued_directives.unwrap_or(0) == 0
}

fn reported(session: &Session, turn_id: &str, was_listed: &mut bool) -> Option<Result<(), Error>> {
    let Some(turn) = session.turns.iter().flatten().find(|turn| turn.turn_id == turn_id) else {
        return was_listed.then(|| Err(untold("The daemon no longer lists the prompt")));
    };
    *was_listed = true;
    let failed = |message| Err(Error::new(ErrorCode::TurnFailed, message));
    Some(match turn.state {
        TurnState::Pending => return None,
        TurnState::Completed => Ok(()),
        TurnState::Failed => failed("The prompt's turn failed. The session's timeline says why."),
        TurnState::Stopped => failed("The prompt's turn was interrupted."),
        TurnState::Dropped => failed("The daemon dropped the prompt, and the agent never got it."),
        TurnState::Unconfirmed => Err(untold("The agent did not report the end of its turn")),
        _ => Err(untold("The turn ended in a way that this version does not know")),
    })
}

fn untold(what: &str) -> Error {
    let message = format!(
        "{what}, so whether it ran is not known. Look at the session before sending it again."
    );
    Error::new(ErrorCode::TurnUnconfirmed, message)
}
