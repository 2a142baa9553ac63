//! What surfaces have asked of a Claude that only its next hook can tell it.

use std::collections::VecDeque;
use std::time::Duration;

use deckwire_protocol::Session;
use deckwire_world::narrator::{Narrator, count};
use tokio::time::Instant;

/// Limit (Claude Code): How long an interrupt waits for a tool call.
const STOP_LASTS: Duration = Duration::from_secs(10 * 60);
/// Limit (Claude Code): How long a message waits for its turn's end.
const PROMPT_LASTS: Duration = Duration::from_secs(60 * 60);

#[derive(Default)]
pub(super) struct Steering {
    queued: VecDeque<(String, Instant)>,
    stop_requested: Option<Instant>,
}

impl Steering {
    pub(super) fn queue(&mut self, prompt: String) {
        self.queued.push_back((prompt, Instant::now()));
    }

    pub(super) fn queued(&self) -> usize {
        self.queued.len()
    }

    pub(super) fn next_prompt(&mut self) -> Option<String> {
        self.queued.pop_front().map(|(prompt, _)| prompt)
    }

    pub(super) fn drop_queue(&mut self, narrator: &Narrator, why: &str) {
        self.queued.drain(..).for_each(|(prompt, _)| narrator.drop_prompt(why, &prompt));
    }

    pub(super) fn wants_stop(&self) -> bool {
        self.stop_requested.is_some()
    }

    pub(super) fn set_stop(&mut self, is_wanted: bool) {
        self.stop_requested = is_wanted.then(Instant::now);
    }

    pub(super) fn expire(&mut self, narrator: &Narrator) {
        self.stop_requested.take_if(|since| since.elapsed() >= STOP_LASTS);
        while let Some((prompt, _)) =
            self.queued.pop_front_if(|(_, at)| at.elapsed() >= PROMPT_LASTS)
        {
            narrator.drop_prompt("as no turn ended within an hour", &prompt);
        }
    }

    pub(super) fn show(&self, row: &mut Session) {
        row.stop_requested = self.stop_requested.map(|_| true);
        row.queued_directives = count(self.queued.len());
    }
}
