//! What becomes of the prompts that surfaces send, for a sender that waits on its own.

use std::collections::VecDeque;

use deckwire_protocol::limits::MAX_NAME_CHARS;
use deckwire_protocol::{Turn, TurnState};

use super::{INBOX_CAPACITY, Size, Stage, World, digest};

/// Limit (the daemon's sessions): Messages that a row's `turns` reports on.
const MAX_LISTED: usize = 16;

/// The most that one listed turn adds to a row's JSON.
pub(super) const TURN_SIZE: Size = Size { bytes: 6 * MAX_NAME_CHARS + 40, values: 3 };

struct Sent {
    name: Option<String>,
    /// Sources know a prompt only by its text, so unnamed ones are kept until they begin, too.
    text: u64,
    has_begun: bool,
    state: TurnState,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Turns(VecDeque<Sent>);

impl Turns {
    pub(super) fn add(&mut self, name: Option<&str>, text: &str, state: TurnState) {
        let name = name.map(str::to_owned);
        self.0.push_back(Sent { name, text: digest(text), has_begun: false, state });
        self.0.retain(|sent| sent.name.is_some() || sent.is_queued());
        if self.named() > MAX_LISTED {
            let ended = self.0.iter().position(|sent| sent.state != TurnState::Pending);
            let oldest = ended.or_else(|| self.0.iter().position(|sent| sent.name.is_some()));
            oldest.into_iter().for_each(|oldest| self.0[oldest].name = None);
        }
        if self.0.len() > 2 * INBOX_CAPACITY {
            self.0.pop_front();
        }
    }

    pub(super) fn named(&self) -> usize {
        self.0.iter().filter(|sent| sent.name.is_some()).count()
    }

    pub(super) fn listed(&self) -> Vec<Turn> {
        let listed = |sent: &Sent| {
            let mut turn = Turn::default();
            (turn.turn_id, turn.state) = (sent.name.clone()?, sent.state.clone());
            Some(turn)
        };
        self.0.iter().filter_map(listed).collect()
    }

    /// The agent is gone.
    pub(super) fn abandon(&mut self) {
        for sent in self.0.iter_mut().filter(|sent| sent.state == TurnState::Pending) {
            sent.state = if sent.has_begun { TurnState::Failed } else { TurnState::Dropped };
        }
    }

    fn queued(&mut self, text: &str) -> Option<&mut Sent> {
        let text = digest(text);
        self.0.iter_mut().find(|sent| sent.is_queued() && sent.text == text)
    }
}

impl Sent {
    fn is_queued(&self) -> bool {
        !self.has_begun && self.state == TurnState::Pending
    }
}

impl World {
    /// Promises to tell the world of each prompt's turn. Only then does the row have `turns`.
    #[doc(hidden)]
    pub fn report_turns(&self, session_id: &str) {
        let mut turns = Turns::default();
        for (name, text) in self.queued_turns(session_id) {
            turns.add(name.as_deref(), &text, TurnState::Pending);
        }
        self.change(|state| {
            if let Ok(position) = state.roster.position(session_id) {
                state.roster.edit(position).turns = state.is_strict.then_some(turns);
            }
        });
    }

    pub(super) fn reports_turns(&self, session_id: &str) -> bool {
        self.read(|state| state.roster.get(session_id).is_some_and(|entry| entry.turns.is_some()))
    }

    /// Asks to send a surface's prompt to the agent. Follow it with [`Self::confirm_turn`].
    #[must_use = "after false, the prompt must not be sent"]
    #[doc(hidden)]
    pub fn begin_turn(&self, session_id: &str, text: &str) -> bool {
        self.begin(session_id, text, Some(Stage::Handed))
    }

    /// The same for an agent inside this process, which has the prompt at once.
    #[must_use = "after false, the prompt must not be sent"]
    #[doc(hidden)]
    pub fn take_turn(&self, session_id: &str, text: &str) -> bool {
        self.begin(session_id, text, None)
    }

    fn begin(&self, session_id: &str, text: &str, to: Option<Stage>) -> bool {
        let may = self.release(session_id, text, to);
        self.edit_turns(session_id, |turns| {
            turns.queued(text).into_iter().for_each(|sent| sent.has_begun = may)
        });
        may
    }

    /// A surface's prompt will not be sent. False if a later run of the daemon may still send it,
    /// or if its loss has been reported already.
    #[doc(hidden)]
    pub fn drop_turn(&self, session_id: &str, text: &str) -> bool {
        let is_dropped = self.give_up(session_id, text);
        self.edit_turns(session_id, |turns| {
            let sent = turns.queued(text).filter(|_| is_dropped);
            sent.into_iter().for_each(|sent| sent.state = TurnState::Dropped)
        });
        is_dropped
    }

    /// Ends the turn of every prompt that has begun.
    #[doc(hidden)]
    pub fn end_turn(&self, session_id: &str, end: TurnState) {
        match end {
            TurnState::Completed => self.confirm_turn(session_id),
            _ => self.doubt_turn(session_id),
        }
        self.edit_turns(session_id, |turns| {
            let running = turns
                .0
                .iter_mut()
                .filter(|sent| sent.has_begun && sent.state == TurnState::Pending);
            running.for_each(|sent| sent.state = end.clone());
        });
    }

    fn edit_turns(&self, session_id: &str, edit: impl FnOnce(&mut Turns)) {
        self.change(|state| {
            let position = state.roster.position(session_id).ok()?;
            state.roster.edit(position).turns.as_mut().map(edit)
        });
    }
}
