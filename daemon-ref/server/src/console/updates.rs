//! One page's stream. Each update has only the parts that changed, and a slow page gets the latest.

use std::sync::Arc;
use std::time::Duration;

use deckwire_world::{History, Journal, Switches};
use serde_json::{Map, Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::{COMMANDS_AT_ONCE, Console, shown};
use crate::traffic::Watcher;
use crate::visitor::Visitor;

const LOOK_EVERY: Duration = Duration::from_millis(150);

/// An empty update comes this often, so that the page can tell a quiet daemon from a stopped one.
const HEARTBEAT: Duration = Duration::from_secs(1);

pub(super) struct Updates {
    console: Arc<Console>,
    world: watch::Receiver<()>,
    journal: watch::Receiver<Journal>,
    switches: watch::Receiver<Switches>,
    history: watch::Receiver<History>,
    traffic: Option<Watcher>,
    visitor: Visitor,
    last_command: u64,
    history_revision: u64,
    last_sent: Option<Instant>,
    is_over: bool,
}

/// Whether there is a change that was not taken before.
fn take_change<T>(signal: &mut watch::Receiver<T>) -> bool {
    signal.borrow_and_update().has_changed()
}

impl Updates {
    pub(super) fn new(console: Arc<Console>, visitor: Visitor, wants_traffic: bool) -> Self {
        let backend = &console.backend;
        Self {
            world: backend.world.changes(),
            journal: backend.journal.subscribe(),
            switches: backend.world.switches(),
            history: backend.world.history(),
            traffic: wants_traffic.then(|| backend.traffic.watch()),
            visitor,
            last_command: 0,
            history_revision: 0,
            last_sent: None,
            is_over: false,
            console,
        }
    }

    pub(super) async fn next(&mut self) -> Option<Value> {
        while !self.is_over {
            if self.last_sent.is_some() {
                sleep(LOOK_EVERY).await;
            }
            let update = self.gather();
            // Asked last, so that nothing from after a rotation reaches the old token's page.
            self.is_over = self.visitor.is_shut_out();
            if self.is_over {
                return Some(json!({ "cutOff": true }));
            }
            if !update.is_empty() || self.last_sent.is_none_or(|at| at.elapsed() >= HEARTBEAT) {
                self.last_sent = Some(Instant::now());
                return Some(update.into());
            }
        }
        None
    }

    fn gather(&mut self) -> Map<String, Value> {
        let (console, is_first) = (&*self.console, self.last_sent.is_none());
        let mut update = Map::new();
        let mut add = |part: &str, value| drop(update.insert(part.to_owned(), value));
        if is_first {
            add("daemon", shown::daemon(console));
        }
        // A command may move the focus, which is no change that the world signals.
        let has_news_of_surfaces = take_change(&mut self.journal) || is_first;
        if take_change(&mut self.world) || has_news_of_surfaces {
            add("world", shown::world(console));
        }
        if take_change(&mut self.switches) || is_first {
            add("faults", console.backend.world.faults().listed().into());
        }
        if has_news_of_surfaces {
            let journal = self.journal.borrow();
            let open: Vec<_> = journal.surfaces.values().collect();
            add("surfaces", json!({ "open": open, "gone": journal.departures }));
            let after = self.last_command.max(journal.last_seq().saturating_sub(COMMANDS_AT_ONCE));
            add("commands", json!(journal.commands_after(after)));
            self.last_command = journal.last_seq();
        }
        if take_change(&mut self.history) || is_first {
            let (revision, prompts) = shown::prompts(console, &self.history, self.history_revision);
            self.history_revision = revision;
            add("prompts", prompts);
        }
        if let Some(batch) = self.traffic.as_mut().and_then(Watcher::take) {
            add("traffic", json!(batch));
        }
        update
    }
}
