//! A session's recent tool calls, and their rows on the timeline.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use deckwire_protocol::{TimelineEntry, TimelineKind};
use deckwire_world::narrator::Narrator;
use deckwire_world::{text, timeline_id};
use serde_json::Value;

use super::site::Site;
use crate::common::request::subject_of;

const MAX_CALLS: usize = 128;

pub(super) struct Call {
    pub(super) tool: String,
    pub(super) input: Value,
    pub(super) key: CallKey,
    pub(super) site: Site,
}

/// Which tool call a hook is about.
#[derive(Clone)]
pub(super) struct CallKey {
    pub(super) id: Option<String>,
    /// Of the subagent, the tool and its input, since `PermissionRequest` has no id.
    fingerprint: u64,
    pub(super) subagent: Option<String>,
}

impl CallKey {
    pub(super) fn new(
        id: Option<String>,
        subagent: Option<String>,
        tool: &str,
        input: &Value,
    ) -> Self {
        let mut hasher = DefaultHasher::new();
        (&subagent, tool, input).hash(&mut hasher);
        Self { id, fingerprint: hasher.finish(), subagent }
    }

    /// Stands for whatever an MCP server asks.
    pub(super) fn of_server(server: &str) -> Self {
        Self::new(None, None, "", &server.into())
    }

    pub(super) fn matches(&self, other: &Self) -> bool {
        match (&self.id, &other.id) {
            (Some(id), Some(other_id)) => id == other_id,
            _ => self.fingerprint == other.fingerprint,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Running,
    /// Its turn ended, and its result may yet come.
    Left,
    /// It is logged as failed on our word, which Claude's may overrule.
    Presumed,
    Reported,
}

struct Logged {
    key: CallKey,
    tool: String,
    progress: Progress,
    /// Claude asked for permission, and no surface gave it.
    is_disputed: bool,
}

pub(super) struct CallLog {
    narrator: Narrator,
    calls: VecDeque<Logged>,
}

impl CallLog {
    pub(super) fn new(narrator: Narrator) -> Self {
        Self { narrator, calls: VecDeque::new() }
    }

    fn running(&self) -> impl DoubleEndedIterator<Item = &Logged> {
        self.calls.iter().filter(|call| call.progress == Progress::Running)
    }

    pub(super) fn current_tool(&self) -> Option<String> {
        self.running().next_back().map(|call| call.tool.clone())
    }

    pub(super) fn knows(&self, key: &CallKey) -> bool {
        key.id.is_some() && self.calls.iter().any(|call| call.key.id == key.id)
    }

    /// The id of the latest running call that `key` fits, and that `is_taken` does not rule out.
    pub(super) fn id_for(
        &self,
        key: &CallKey,
        is_taken: impl Fn(&CallKey) -> bool,
    ) -> Option<String> {
        self.running().rfind(|call| call.key.matches(key) && !is_taken(&call.key))?.key.id.clone()
    }

    /// The subagent whose call an MCP server is serving, if it is a subagent's.
    pub(super) fn caller_of(&self, server: &str) -> Option<String> {
        let prefix = format!("mcp__{server}__");
        self.running().rfind(|call| call.tool.starts_with(&prefix))?.key.subagent.clone()
    }

    /// Logs a call, and gives its key with an id.
    pub(super) fn begin(&mut self, call: &Call) -> CallKey {
        let id = call.key.id.clone().unwrap_or_else(|| text::random_hex(8));
        let subject = subject_of(&call.input).unwrap_or_default();
        self.narrator.tool_requested(&id, &call.tool, &subject);
        if self.calls.len() == MAX_CALLS {
            self.calls.pop_front();
        }
        let key = CallKey { id: Some(id), ..call.key.clone() };
        let (tool, progress) = (call.tool.clone(), Progress::Running);
        self.calls.push_back(Logged { key: key.clone(), tool, progress, is_disputed: false });
        key
    }

    /// Logs the result that Claude reports.
    pub(super) fn finish(&mut self, call: &Call, failed: bool, outcome: Option<String>) {
        let is_it = |logged: &Logged| {
            logged.key.matches(&call.key)
                && (logged.progress == Progress::Running || call.key.id.is_some())
        };
        let position = self.calls.iter().position(is_it).unwrap_or_else(|| {
            self.begin(call);
            self.calls.len() - 1
        });
        let detail = outcome.or_else(|| subject_of(&call.input)).unwrap_or_default();
        let logged = &mut self.calls[position];
        let id = logged.key.id.as_deref().unwrap_or_default();
        match std::mem::replace(&mut logged.progress, Progress::Reported) {
            Progress::Reported => {}
            Progress::Presumed if amend(&self.narrator, id, &logged.tool, failed) => {}
            _ => self.narrator.tool_resolved(id, &logged.tool, failed, &detail),
        }
    }

    /// Logs running calls as failed. No hook follows a denial or an interrupt.
    pub(super) fn presume_failed(&mut self, why: &str, which: impl Fn(&CallKey) -> bool) {
        for call in &mut self.calls {
            if call.progress == Progress::Running && which(&call.key) {
                call.progress = Progress::Presumed;
                let id = call.key.id.as_deref().unwrap_or_default();
                self.narrator.tool_resolved(id, &call.tool, true, why);
            }
        }
    }

    pub(super) fn set_disputed(&mut self, key: &CallKey, is_disputed: bool) {
        let found = self.calls.iter_mut().rfind(|call| call.key.id == key.id);
        found.into_iter().for_each(|call| call.is_disputed = is_disputed);
    }

    /// Logs as failed the calls of a finished turn that were asked about and never ran.
    pub(super) fn presume_refused(&mut self, is_still_asked: impl Fn(&CallKey) -> bool) {
        let disputed =
            self.running().filter(|call| call.is_disputed && call.key.subagent.is_none());
        let refused: Vec<_> = disputed
            .filter(|call| !is_still_asked(&call.key))
            .map(|it| it.key.id.clone())
            .collect();
        self.presume_failed("it was not allowed", |call| refused.contains(&call.id));
    }

    /// Subagents may work on in the background.
    pub(super) fn end_turn(&mut self) {
        for call in &mut self.calls {
            if call.progress == Progress::Running && call.key.subagent.is_none() {
                call.progress = Progress::Left;
            }
        }
    }
}

/// Corrects a call's result row in place. An upsert goes to the newest row of its kind within a
/// second, so this gives false, and changes nothing, if that is another call's.
fn amend(narrator: &Narrator, call_id: &str, tool: &str, failed: bool) -> bool {
    let session = Some(timeline_id(&narrator.id));
    let mut results = narrator.world.timeline();
    results.retain(|row| {
        row.kind == TimelineKind::ToolResolved && row.session_id.as_deref() == session
    });
    let is_it = |row: &&TimelineEntry| row.tool_use_id.as_deref() == Some(call_id);
    let hit = results.iter().rfind(is_it).and_then(|wrong| {
        results.iter().rfind(|row| row.ts.abs_diff(wrong.ts) < 1000).filter(is_it)
    });
    let Some(mut row) = hit.cloned() else { return false };
    row.raw = format!("{tool} {}", if failed { "failed" } else { "completed" });
    row.detail = Some("it ran after all, by Claude's own report".to_owned());
    narrator.world.upsert_row(row);
    true
}
