//! What waits for the next request of the same hook.

use std::collections::HashMap;
use std::time::Duration;

use deckwire_world::tasks::{Tasks, lock};
use deckwire_world::text;
use serde::Deserialize;

use super::Shared;

/// Beyond this many, a hook is taken to have given up.
const MAX_KEPT: usize = 1024;

#[derive(Deserialize)]
pub(super) struct Ticket {
    pub(super) ticket: String,
}

impl Ticket {
    pub(super) fn new() -> Self {
        Self { ticket: text::random_hex(16) }
    }
}

pub(super) struct Tickets<T> {
    tasks: Tasks,
    lasts: Duration,
    kept: Shared<HashMap<String, T>>,
}

impl<T: Send + 'static> Tickets<T> {
    pub(super) fn new(tasks: Tasks, lasts: Duration) -> Self {
        Self { tasks, lasts, kept: Shared::default() }
    }

    /// Drops `item` unless it is taken in time.
    pub(super) fn keep(&self, Ticket { ticket }: &Ticket, item: T) {
        if lock(&self.kept).len() >= MAX_KEPT {
            return;
        }
        lock(&self.kept).insert(ticket.clone(), item);
        let (kept, ticket, lasts) = (self.kept.clone(), ticket.clone(), self.lasts);
        self.tasks.spawn(async move {
            tokio::time::sleep(lasts).await;
            lock(&kept).remove(&ticket);
        });
    }

    pub(super) fn take(&self, Ticket { ticket }: &Ticket) -> Option<T> {
        lock(&self.kept).remove(ticket)
    }
}
