//! Commands that were accepted and have not yet reached the socket. They leave in order.
//!
//! A daemon that gives no prompt id applies a selection to whatever is open when it arrives, and a
//! decision to whichever gate has that request id by then. So such an answer waits for the pong of
//! a ping that was sent after the press. Frames keep their order, so by then the client has read
//! every roster from before that ping, and a changed prompt has withdrawn the answer.

use std::collections::VecDeque;
use std::time::Duration;

use deckwire_protocol::Command;

use crate::error::{Error, ErrorCode};
use crate::http::Request;
use crate::link::Output;
use crate::link::receipts::Receipts;

/// Limit (live clients): Commands not yet written. More fail as `busy`.
const MAX_QUEUED: usize = 256;
/// How long after a ping its pong still vouches for the view.
const FRESH_FOR: Duration = Duration::from_secs(2);

/// Names a call until its reply comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub(crate) u64);

/// What a command still waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hold {
    Nothing,
    /// This time, and then a fresh view.
    Until(Duration),
    /// Its turn to ping.
    Ping,
    Pong {
        ping: u64,
        sent_at: Duration,
    },
    /// Only the socket, for as long as the view stays fresh.
    Fresh {
        as_of: Duration,
    },
}

#[derive(Debug)]
struct Queued {
    call: CallId,
    command: Command,
    hold: Hold,
    /// What leaves in place of its frame.
    request: Option<Request>,
}

/// Lives for one connection, so that no command is ever sent on a later one.
#[derive(Debug, Default)]
pub(crate) struct Outgoing {
    queue: VecDeque<Queued>,
    last_ping: u64,
    /// For commands that are queued, and for those that have left.
    pub(crate) receipts: Receipts,
}

impl Outgoing {
    pub(crate) fn push(&mut self, call: CallId, command: Command, hold: Hold) -> Result<(), Error> {
        if self.queue.len() >= MAX_QUEUED {
            let message = format!(
                "{MAX_QUEUED} commands already wait for the daemon to read them. Try again later."
            );
            return Err(Error::new(ErrorCode::Busy, message));
        }
        self.queue.push_back(Queued { call, command, hold, request: None });
        Ok(())
    }

    /// The press that was just pushed leaves as a request, whose reply is its receipt.
    pub(crate) fn post(
        &mut self,
        call: CallId,
        now: Duration,
        request: impl FnOnce(&Command) -> Option<Request>,
    ) {
        let Some(last) = self.queue.back_mut() else { return };
        last.request = request(&last.command);
        if last.request.is_some() && !self.receipts.is_owed(call) {
            self.receipts.expect(call, true, now);
        }
    }

    pub(crate) fn has_output(&self) -> bool {
        let is_held = |next: &Queued| matches!(next.hold, Hold::Until(_) | Hold::Pong { .. });
        self.queue.front().is_some_and(|next| !is_held(next))
    }

    /// The next frame with its call, or the ping that must go before it.
    pub(crate) fn pop(&mut self, now: Duration) -> Option<(Option<CallId>, Output)> {
        let next = self.queue.front_mut()?;
        match next.hold {
            Hold::Until(_) | Hold::Pong { .. } => return None,
            Hold::Nothing => {}
            Hold::Fresh { as_of } if now <= as_of + FRESH_FOR => {}
            Hold::Ping | Hold::Fresh { .. } => {
                next.hold = Hold::Pong { ping: self.last_ping + 1, sent_at: now };
                return Some((None, self.ping()));
            }
        }
        let next = self.queue.pop_front()?;
        if let Some(request) = next.request {
            return Some((None, Output::Request(next.call.0, request)));
        }
        let frame = match self.receipts.is_owed(next.call) {
            true => next.command.to_json_with_id(next.call.0),
            false => next.command.to_json(),
        };
        Some((Some(next.call), Output::Text(frame)))
    }

    pub(crate) fn ping(&mut self) -> Output {
        self.last_ping += 1;
        Output::Ping(self.last_ping)
    }

    /// A peer may answer only the latest of several pings, so a later one's pong counts too.
    pub(crate) fn handle_pong(&mut self, pong: u64) {
        if let Some(next) = self.queue.front_mut()
            && let Hold::Pong { ping, sent_at } = next.hold
            && (ping..=self.last_ping).contains(&pong)
        {
            next.hold = Hold::Fresh { as_of: sent_at };
        }
    }

    pub(crate) fn handle_time(&mut self, now: Duration) {
        if self.held_until().is_some_and(|due| due <= now) {
            self.queue[0].hold = Hold::Ping;
        }
    }

    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.held_until().into_iter().chain(self.receipts.deadline()).min()
    }

    fn held_until(&self) -> Option<Duration> {
        match self.queue.front()?.hold {
            Hold::Until(due) => Some(due),
            _ => None,
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (CallId, &Command)> {
        self.queue.iter().map(|queued| (queued.call, &queued.command))
    }

    pub(crate) fn is_queued(&self, call: CallId) -> bool {
        self.queue.iter().any(|queued| queued.call == call)
    }

    /// Takes a command back. Gives `false` if it has already left.
    pub(crate) fn withdraw(&mut self, call: CallId) -> bool {
        let at = self.queue.iter().position(|queued| queued.call == call);
        let was_queued = at.and_then(|at| self.queue.remove(at)).is_some();
        if was_queued {
            self.receipts.take(call);
        }
        was_queued
    }
}
