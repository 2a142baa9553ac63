//! The deck, behind the lock that the caller's handles and the driver share.
//!
//! A press is checked and queued under this lock, against the same state that frames change, so
//! nothing can come between the check and the queueing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use deckwire_core::{CallId, ConnectionId, Deck, Now, Reply};
use tokio::sync::{Notify, oneshot, watch};

use crate::clock::Clock;
use crate::{DeckState, Error};

/// How to reach the task of one connection.
pub(crate) struct Wire {
    pub(crate) connection: ConnectionId,
    pub(crate) has_output: Arc<Notify>,
    /// The task ends when this is dropped.
    pub(crate) _wanted: oneshot::Sender<()>,
}

pub(crate) struct Inner {
    pub(crate) deck: Deck,
    pub(crate) wires: Vec<Wire>,
    pub(crate) callers: HashMap<CallId, oneshot::Sender<Result<Reply, Error>>>,
    pub(crate) last_subscriber: u32,
    /// The time that the driver's timer is set to.
    pub(crate) alarm: Option<Duration>,
}

/// What can be read and waited for without the lock.
pub(crate) struct Published {
    pub(crate) state: Arc<DeckState>,
    pub(crate) closed: bool,
    pub(crate) feed_hints: u64,
}

pub(crate) struct Shared {
    inner: Mutex<Inner>,
    pub(crate) clock: Clock,
    pub(crate) published: watch::Sender<Published>,
    pub(crate) has_events: Notify,
    pub(crate) alarm_too_late: Notify,
}

impl Shared {
    pub(crate) fn new(deck: Deck) -> Self {
        let first = Published { state: deck.state().clone(), closed: false, feed_hints: 0 };
        let (wires, callers) = Default::default();
        Self {
            inner: Mutex::new(Inner { deck, wires, callers, last_subscriber: 0, alarm: None }),
            clock: Clock::new(),
            published: watch::Sender::new(first),
            has_events: Notify::new(),
            alarm_too_late: Notify::new(),
        }
    }

    /// For what moves no link, and so gives the deck nothing to pass on.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `act` on the deck, then passes on everything that it produced.
    pub(crate) fn deck<T>(&self, act: impl FnOnce(&mut Deck, Now) -> T) -> T {
        self.with(|inner, now| act(&mut inner.deck, now))
    }

    /// The same, for what also needs the driver's own state.
    pub(crate) fn with<T>(&self, act: impl FnOnce(&mut Inner, Now) -> T) -> T {
        let mut inner = self.lock();
        let result = act(&mut inner, self.clock.now());
        self.pass_on(&mut inner);
        result
    }

    fn pass_on(&self, Inner { deck, wires, callers, alarm, .. }: &mut Inner) {
        // The state goes first, so that whoever gets an event or a reply also sees what led to it.
        let (state, closed, feed_hints) = (deck.state(), deck.is_closed(), deck.feed_hints());
        self.published.send_if_modified(|old| {
            let is_same = Arc::ptr_eq(&old.state, state)
                && (old.closed, old.feed_hints) == (closed, feed_hints);
            if !is_same {
                *old = Published { state: state.clone(), closed, feed_hints };
            }
            !is_same
        });
        if closed || deck.with_events().next().is_some() {
            self.has_events.notify_waiters();
        }
        while let Some((call, reply)) = deck.poll_reply() {
            if let Some(caller) = callers.remove(&call) {
                // A caller that has gone needs no reply.
                let _ = caller.send(reply);
            }
        }
        wires.retain(|wire| deck.wants(wire.connection));
        for wire in wires.iter().filter(|wire| deck.has_output(wire.connection)) {
            wire.has_output.notify_one();
        }
        if closed || deck.deadline().is_some_and(|due| alarm.is_none_or(|alarm| due < alarm)) {
            self.alarm_too_late.notify_one();
        }
    }
}
