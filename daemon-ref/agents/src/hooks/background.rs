//! The work that goes on after a turn has ended: subagents, and commands such as a server.

use std::time::Duration;

use deckwire_protocol::Session;
use deckwire_world::narrator::count;
use serde_json::Value;
use tokio::time::Instant;

use super::fields::{label, short};

const MAX_TASKS: usize = 64;

/// Claude starts a turn on the news of a subagent's end. The row is not idle in between.
const NEWS_WITHIN: Duration = Duration::from_secs(2);

pub(super) struct Task {
    id: String,
    is_subagent: bool,
    description: Option<String>,
    must_stop: bool,
    ended_at: Option<Instant>,
}

impl Task {
    fn new(id: &Value, is_subagent: bool, description: &Value) -> Option<Self> {
        let (id, description) = (short(id, 128)?, label(description));
        Some(Self { id, is_subagent, description, must_stop: false, ended_at: None })
    }

    /// From a `Stop`'s `background_tasks`, which an older Claude lacks.
    pub(super) fn listed(tasks: &Value) -> Option<Vec<Self>> {
        let read = |it: &Value| Self::new(&it["id"], it["type"] == "subagent", &it["description"]);
        Some(tasks.as_array()?.iter().filter_map(read).take(MAX_TASKS).collect())
    }

    /// From the result of a tool call that started a subagent and did not wait for it.
    pub(super) fn launched(result: &Value) -> Option<Self> {
        Self::new(&result["agentId"], true, &result["description"])
            .filter(|_| result["status"] == "async_launched")
    }
}

#[derive(Default)]
pub(super) struct Background(Vec<Task>);

impl Background {
    pub(super) fn add(&mut self, task: Task) {
        if self.0.len() < MAX_TASKS && self.0.iter().all(|known| known.id != task.id) {
            self.0.push(task);
        }
    }

    pub(super) fn replace(&mut self, mut tasks: Vec<Task>) {
        tasks.iter_mut().for_each(|task| task.must_stop = self.must_stop(&task.id));
        self.0 = tasks;
    }

    pub(super) fn end(&mut self, id: &str) {
        let its = self.0.iter_mut().filter(|task| task.id == id);
        its.for_each(|task| (task.ended_at, task.must_stop) = (Some(Instant::now()), false));
    }

    pub(super) fn end_subagents(&mut self) {
        self.0.retain(|task| !task.is_subagent);
    }

    /// Forgets what has ended, once its news has come or is overdue.
    pub(super) fn expire(&mut self, has_news: bool) {
        self.0.retain(|it| it.ended_at.is_none_or(|at| !has_news && at.elapsed() < NEWS_WITHIN));
    }

    /// Only a subagent runs hooks, so nothing else can be stopped.
    pub(super) fn request_stop(&mut self) {
        self.0.iter_mut().for_each(|it| it.must_stop = it.is_subagent && it.ended_at.is_none());
    }

    pub(super) fn must_stop(&self, id: &str) -> bool {
        self.0.iter().any(|task| task.id == id && task.must_stop)
    }

    pub(super) fn has_subagents(&self) -> bool {
        self.0.iter().any(|task| task.is_subagent)
    }

    pub(super) fn show(&self, row: &mut Session) {
        row.background_task_count = count(self.0.len());
        let names: Vec<_> = self.0.iter().filter_map(|it| it.description.as_deref()).collect();
        row.activity = match names.as_slice() {
            [] => None,
            [only] => Some(format!("In the background: {only}")),
            [first, ..] => {
                Some(format!("In the background: {first}, and {} more", self.0.len() - 1))
            }
        };
        if self.0.iter().any(|task| task.must_stop) {
            row.stop_requested = Some(true);
        }
    }
}
