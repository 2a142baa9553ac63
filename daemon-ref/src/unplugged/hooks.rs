//! Claude Code's hooks as plain calls: the three requests of `deckwire hooks forward`.

use std::sync::Arc;
use std::time::Duration;

use deckwire_agents::hooks::{Handover, Offer, Origin, Settings, Source};
use deckwire_server::Backend;
use deckwire_world::Host;
use deckwire_world::tasks::{Tasks, lock};
use serde_json::{Value, json};

use super::Unplugged;
use super::disk::Disk;

const HOOK_WAIT: Duration = Duration::from_secs(25);

pub(super) struct Hooks {
    source: Source,
    tasks: Tasks,
    block_cap: u32,
    origin: Origin,
}

/// The daemon has something for a hook. Dropping it is the hook's giving up.
pub struct HookOffer(Offer);

/// A reply that a hook has claimed. Dropping it is the hook's silence.
pub struct HookReply(Handover);

impl Hooks {
    fn start(backend: &Backend, disk: &Disk, block_cap: u32) -> Self {
        let tasks = Tasks::on_this_runtime();
        let host =
            Host { world: backend.world.clone(), tasks: tasks.clone(), review_command: None };
        let settings = Settings {
            is_on: true,
            takes_remote: false,
            wait: HOOK_WAIT,
            holds_open_dialogs: false,
            is_agentdeck: backend.world.agents().is_current,
        };
        let source =
            Source::new(host, backend.journal.subscribe(), settings, Arc::new(disk.clone()));
        let space = std::fs::read_link("/proc/self/ns/pid").ok();
        let origin =
            json!({ "pid": 1, "pidSpace": space, "claudeFolder": "", "blockCap": block_cap });
        let origin = serde_json::from_value(origin).expect("those are an origin's fields");
        Self { source, tasks, block_cap, origin }
    }

    pub(super) fn restarted(&self, backend: &Backend, disk: &Disk) -> Self {
        Self::start(backend, disk, self.block_cap)
    }
}

impl Drop for Hooks {
    fn drop(&mut self) {
        drop(self.tasks.take());
    }
}

impl Unplugged {
    /// Takes hooks until it is reset, from a Claude that obeys `block_cap` of its `Stop` hooks in
    /// a row. It needs a runtime.
    pub fn take_hooks(&mut self, block_cap: u32) {
        self.hooks = Some(Hooks::start(&self.door.backend, &self.disk, block_cap));
    }

    /// Posts a hook. `None` is no opinion.
    pub fn hook(&self, event: &str, body: &Value) -> Option<HookOffer> {
        let Hooks { source, origin, .. } = self.hooks.as_ref()?;
        source.hear(event, body.to_string().as_bytes(), origin).ok()?.map(HookOffer)
    }

    /// Writes Claude's own `sessions/PID.json`.
    pub fn write_claudes_report(&self, report: Value) {
        lock(&self.disk.0).report = serde_json::from_value(report).ok();
    }
}

impl HookOffer {
    /// Waits for the reply. Dropping the future hangs up.
    pub async fn claim(self) -> Option<HookReply> {
        self.0.claim().await.map(HookReply)
    }
}

impl HookReply {
    /// What the hook is to print.
    pub fn body(&self) -> &Value {
        &self.0.body
    }

    /// Says that it has.
    pub fn confirm(self) {
        self.0.confirm();
    }
}
