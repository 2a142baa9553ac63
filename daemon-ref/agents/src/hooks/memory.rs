//! What the daemon keeps of each session, so that it comes back after a restart. What a session
//! was doing is not kept: that may have changed meanwhile.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use deckwire_world::tasks::lock;

use super::machine::{Known, Machine};

pub(super) struct Memory {
    pub(super) machine: Arc<dyn Machine>,
    sessions: Mutex<BTreeMap<String, Known>>,
}

impl Memory {
    pub(super) fn new(machine: Arc<dyn Machine>) -> Self {
        Self { machine, sessions: Mutex::default() }
    }

    /// Gives the stored sessions that `renew` gives back, and keeps only those.
    pub(super) fn recall(&self, renew: impl Fn(Known) -> Option<Known>) -> Vec<Known> {
        let stored = self.machine.load().unwrap_or_else(|error| {
            tracing::warn!("Claude's sessions come back only with their next hooks: {error}");
            Vec::new()
        });
        let mut living: Vec<_> = stored.into_iter().filter_map(renew).collect();
        living.sort_by(|one, other| one.started_at.cmp(&other.started_at));
        *lock(&self.sessions) = living.iter().map(|it| (it.id.clone(), it.clone())).collect();
        living
    }

    pub(super) fn keep(&self, known: &Known) {
        let mut sessions = lock(&self.sessions);
        if sessions.get(&known.id) != Some(known) {
            sessions.insert(known.id.clone(), known.clone());
            self.save(&sessions);
        }
    }

    pub(super) fn forget(&self, id: &str) {
        let mut sessions = lock(&self.sessions);
        if sessions.remove(id).is_some() {
            self.save(&sessions);
        }
    }

    fn save(&self, sessions: &BTreeMap<String, Known>) {
        if let Err(error) = self.machine.save(sessions.values().cloned().collect()) {
            tracing::warn!("Claude's sessions may not come back after a restart: {error}");
        }
    }
}
