//! Subscriptions. A slow subscriber never holds up the socket or another subscriber.

use std::fmt;
use std::sync::Arc;

use tokio::sync::watch;

use crate::shared::{Published, Shared};
use crate::{DeckEvent, DeckState};

/// The current state, and then each change. A slow reader gets the latest, never a backlog.
pub struct States {
    published: watch::Receiver<Published>,
    last: Option<Arc<DeckState>>,
}

impl States {
    pub(crate) fn new(shared: &Shared) -> Self {
        Self { published: shared.published.subscribe(), last: None }
    }

    /// The next state, or `None` once the client is closed and its last state was given.
    ///
    /// Cancelling this loses nothing.
    pub async fn next(&mut self) -> Option<Arc<DeckState>> {
        self.ready().await;
        self.try_next()
    }

    /// Waits until there is a state to take, and gives `false` if there never will be.
    pub async fn ready(&mut self) -> bool {
        let last = &self.last;
        let waited = self.published.wait_for(|now| now.closed || is_new(last, now)).await;
        waited.is_ok_and(|now| is_new(last, &now))
    }

    /// The latest state, if it has not been given yet.
    pub fn try_next(&mut self) -> Option<Arc<DeckState>> {
        let now = self.published.borrow();
        is_new(&self.last, &now).then(|| self.last.insert(now.state.clone()).clone())
    }
}

fn is_new(last: &Option<Arc<DeckState>>, now: &Published) -> bool {
    last.as_ref().is_none_or(|last| !Arc::ptr_eq(last, &now.state))
}

/// Timeline rows and review news from the moment of subscribing, in order.
///
/// It holds 256. A reader that falls further behind gets [`DeckEvent::Dropped`] for the oldest.
pub struct Events {
    shared: Arc<Shared>,
    subscriber: u32,
}

impl Events {
    pub(crate) fn new(shared: &Arc<Shared>) -> Self {
        let mut inner = shared.lock();
        let subscriber = inner.last_subscriber.wrapping_add(1);
        inner.last_subscriber = subscriber;
        inner.deck.subscribe(subscriber);
        Self { shared: shared.clone(), subscriber }
    }

    /// The next event, or `None` once the client is closed and all were given.
    ///
    /// Cancelling this loses nothing.
    pub async fn next(&mut self) -> Option<DeckEvent> {
        self.ready().await;
        self.try_next()
    }

    /// Waits until there is an event to take, and gives `false` if there never will be.
    pub async fn ready(&mut self) -> bool {
        loop {
            // It hears of all that happens from here on, though it is not awaited yet.
            let news = self.shared.has_events.notified();
            {
                let deck = &self.shared.lock().deck;
                let has_one = deck.with_events().any(|it| it == self.subscriber);
                if has_one || deck.is_closed() {
                    return has_one;
                }
            }
            news.await;
        }
    }

    /// The next event, if one is waiting.
    pub fn try_next(&mut self) -> Option<DeckEvent> {
        self.shared.lock().deck.poll_event(self.subscriber)
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        self.shared.lock().deck.unsubscribe(self.subscriber);
    }
}

impl fmt::Debug for States {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("States").finish_non_exhaustive()
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}
