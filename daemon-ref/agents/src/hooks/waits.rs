//! What a session waits for a person to answer: on a surface while its hook is held, and otherwise
//! in Claude's terminal.

use std::time::Duration;

use deckwire_world::Question;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::calls::CallKey;

const MAX_WAITS: usize = 32;

/// Nothing may ever tell that a dialog has closed.
/// Limit (Claude Code): How long a prompt is shown that only the terminal can answer.
const TERMINAL_WAIT_LASTS: Duration = Duration::from_secs(30 * 60);

pub(super) struct Wait {
    serial: u64,
    /// `None` if all that is known is a notification.
    call: Option<CallKey>,
    question: Question,
    /// Dropping it ends the hold with no opinion.
    hold: Option<oneshot::Sender<()>>,
    /// Whether the terminal is known to ask once the hook has ended.
    terminal_asks: bool,
    since: Instant,
}

impl Wait {
    pub(super) fn is_held(&self) -> bool {
        self.hold.is_some()
    }

    pub(super) fn is_about(&self, call: &CallKey) -> bool {
        self.call.as_ref().is_some_and(|own| own.matches(call))
    }

    pub(super) fn is_only_a_notice(&self) -> bool {
        self.call.is_none()
    }

    /// The subagent that asks, or `None` for Claude itself.
    pub(super) fn asker(&self) -> Option<&str> {
        self.call.as_ref()?.subagent.as_deref()
    }
}

#[derive(Default)]
pub(super) struct Waits {
    waits: Vec<Wait>,
    last_serial: u64,
}

impl Waits {
    fn add(&mut self, call: Option<CallKey>, question: Question) -> &mut Wait {
        if self.waits.len() >= MAX_WAITS
            && let Some(oldest) = self.waits.iter().position(|wait| !wait.is_held())
        {
            self.waits.remove(oldest);
        }
        self.last_serial += 1;
        let (serial, since, position) = (self.last_serial, Instant::now(), self.waits.len());
        self.waits.push(Wait { serial, call, question, hold: None, terminal_asks: true, since });
        &mut self.waits[position]
    }

    pub(super) fn add_in_terminal(&mut self, call: CallKey, question: Question) {
        self.add(Some(call), question);
    }

    /// Gives the wait's serial, and what ends when a later hook shows that the wait is over.
    pub(super) fn add_held(
        &mut self,
        call: CallKey,
        question: Question,
        terminal_asks: bool,
    ) -> (u64, oneshot::Receiver<()>) {
        let (sender, overtaken) = oneshot::channel();
        let wait = self.add(Some(call), question);
        (wait.hold, wait.terminal_asks) = (Some(sender), terminal_asks);
        (wait.serial, overtaken)
    }

    /// Claude says that a dialog is open, and not which.
    pub(super) fn notice(&mut self, question: Question) {
        match self.waits.first_mut() {
            Some(first) => first.terminal_asks = true,
            None => drop(self.add(None, question)),
        }
    }

    /// A hold ends unanswered, and leaves its question to the terminal.
    pub(super) fn release(&mut self, serial: u64) {
        self.waits.retain(|wait| wait.serial != serial || wait.terminal_asks);
        if let Some(wait) = self.waits.iter_mut().find(|wait| wait.serial == serial) {
            (wait.hold, wait.since) = (None, Instant::now());
        }
    }

    pub(super) fn is_open(&self, serial: u64) -> bool {
        self.any(|wait| wait.serial == serial)
    }

    pub(super) fn end_one(&mut self, serial: u64) {
        self.end(|wait| wait.serial == serial);
    }

    pub(super) fn end(&mut self, is_over: impl Fn(&Wait) -> bool) {
        self.waits.retain(|wait| !is_over(wait));
    }

    pub(super) fn any(&self, test: impl Fn(&Wait) -> bool) -> bool {
        self.waits.iter().any(test)
    }

    pub(super) fn expire(&mut self) {
        self.end(|wait| !wait.is_held() && wait.since.elapsed() >= TERMINAL_WAIT_LASTS);
    }

    /// The question that only the terminal can answer. A held one is a prompt, and covers it.
    pub(super) fn in_terminal(&self) -> Option<&Question> {
        self.waits.iter().find(|wait| !wait.is_held()).map(|wait| &wait.question)
    }
}
