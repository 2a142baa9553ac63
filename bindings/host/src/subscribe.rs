//! Subscriptions, which ring a bell and end when they are dropped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use deckwire::{Events, States};
use deckwire_core::Mailbox;

use crate::fork::ProcessBound;
use crate::mirror::Mirror;
use crate::runtime::Task;
use crate::{Bell, Error, Runtime, lock, to_json};

/// A task that rings a last time when it ends, however it ends.
struct Feed {
    over: Arc<AtomicBool>,
    _task: Option<Task>,
}

struct RingOnExit(Arc<AtomicBool>, Bell);

impl Drop for RingOnExit {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
        self.1.ring();
    }
}

impl Feed {
    fn start(
        runtime: &Runtime,
        bell: &Bell,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Self {
        let over = Arc::<AtomicBool>::default();
        let guard = RingOnExit(over.clone(), bell.clone());
        // On a stopped runtime the guard is dropped here, and the feed is over from the start.
        let task = runtime.spawn(async move {
            let _guard = guard;
            work.await;
        });
        Self { over, _task: task.ok() }
    }

    fn is_over(&self) -> bool {
        self.over.load(Ordering::SeqCst)
    }
}

/// Rings at once, after each change of [`Client::state`](crate::Client::state), and at the close.
pub struct Watch(ProcessBound<Feed>);

impl Watch {
    /// Before a ring, it writes the patch that `mirror` will be asked for.
    pub fn start(
        runtime: &Runtime,
        mut states: States,
        mirror: Arc<Mutex<Mirror>>,
        bell: &Bell,
    ) -> Self {
        let own_bell = bell.clone();
        let work = async move {
            while let Some(state) = states.next().await {
                // A language that is still busy will want a later state than this one.
                if !own_bell.is_rung() {
                    lock(&mirror).prepare(state);
                }
                own_bell.ring();
            }
        };
        Self(ProcessBound::new(Feed::start(runtime, bell, work)))
    }

    /// Whether the client has closed. Ask before reading the state, which is then the last one.
    pub fn is_over(&self) -> bool {
        self.0.get().map_or(true, Feed::is_over)
    }
}

/// The newest 256 events since it was made. It rings for each, and at the close.
pub struct EventQueue(ProcessBound<(Feed, Arc<Mutex<Mailbox>>)>);

impl EventQueue {
    pub(crate) fn start(runtime: &Runtime, mut events: Events, bell: &Bell) -> Self {
        let mailbox = Arc::<Mutex<Mailbox>>::default();
        let (own_mailbox, own_bell) = (mailbox.clone(), bell.clone());
        let work = async move {
            while let Some(event) = events.next().await {
                lock(&own_mailbox).push(event);
                own_bell.ring();
            }
        };
        Self(ProcessBound::new((Feed::start(runtime, bell, work), mailbox)))
    }

    /// Takes the oldest event, as JSON.
    pub fn take(&self) -> Result<Option<String>, Error> {
        let event = lock(&self.0.get()?.1).pop();
        Ok(event.as_ref().map(to_json))
    }

    /// Whether the client has closed. Ask before taking: what is there then is the last.
    pub fn is_over(&self) -> bool {
        self.0.get().map_or(true, |(feed, _)| feed.is_over())
    }
}
