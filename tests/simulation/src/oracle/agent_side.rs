//! What must be true where the agent is, on a daemon that keeps a queue and gives receipts.

use super::{Oracle, Press, PressId, Report, Wish};

/// What a daemon's timeline says.
#[derive(Debug)]
pub(crate) enum Told {
    Began(String),
    NotSent(String),
    StoppedFromASurface,
}

/// How many cards of the last feed say that a prompt was not delivered, and that it may not be.
#[derive(Clone, Copy, Default)]
pub(crate) struct Notices {
    pub(crate) sure: usize,
    pub(crate) unsure: usize,
}

#[derive(Default)]
pub(super) struct AgentSide {
    told: Vec<Told>,
    /// Each gate's command, and the word that Claude got for it.
    rulings: Vec<(String, String)>,
    stops: usize,
}

impl Press {
    fn is_text(&self, text: &str) -> bool {
        matches!(&self.wish, Wish::Text(sent) if sent == text)
    }

    fn is_success(&self) -> bool {
        matches!(
            self.report,
            Some(Report::Delivered { .. } | Report::Cleared { has_receipt: true, .. })
        )
    }
}

impl Oracle<'_> {
    /// A request with these presses has reached the daemon, during this turn of Claude's.
    pub(crate) fn presses_arrive(&mut self, carried: &[PressId], turn: Option<u32>, has_id: bool) {
        for id in carried {
            self.presses[*id].turns.extend(turn);
            self.presses[*id].is_unplaced |= !has_id;
        }
    }

    /// The hook for a new turn has died, and Claude gives no ids.
    pub(crate) fn turn_begins_unheard(&mut self) {
        self.presses.iter_mut().for_each(|press| press.is_mistakable |= press.has_good_turn);
    }

    /// An agent begins to work on a surface's text. Claude gives its turn, and whether the daemon
    /// heard that begin.
    pub(crate) fn agent_runs(&mut self, text: &str, turn: Option<(u32, bool)>) {
        let press = self.presses.iter_mut().find(|press| press.is_text(text));
        promise!(press.is_some(), "nobody sent {text:?}");
        let Some(press) = press else { return };
        promise!(press.deliveries == 0, "it ran twice: {press:?}");
        promise!(!text.starts_with('/'), "a command came as prose: {press:?}");
        let is_in_time = turn.is_none_or(|(turn, is_heard)| {
            press.turns.contains(&turn) || press.is_unplaced && !is_heard
        });
        promise!(is_in_time, "it ran after another task, in turn {turn:?}: {press:?}");
        press.deliveries += 1;
        self.totals.prompts_run += 1;
    }

    pub(crate) fn claude_hears(&mut self, command: &str, word: &str) {
        self.agent_side.rulings.push((command.to_owned(), word.to_owned()));
        self.totals.hooks_answered += 1;
    }

    pub(crate) fn claude_is_stopped(&mut self) {
        self.agent_side.stops += 1;
    }

    /// Claude is in a turn whose beginning the daemon heard, or slept through.
    pub(crate) fn claude_works(&self, is_listed: bool, is_shown_idle: bool) {
        promise!(is_listed, "a session did not come back");
        promise!(!is_shown_idle, "Claude works, and its row is idle");
    }

    pub(crate) fn daemon_tells(&mut self, told: Told) {
        self.agent_side.told.push(told);
    }

    /// Gives each answer that a hook brought to the press with the best claim to it.
    fn credit_rulings(&mut self) {
        for (command, word) in &self.agent_side.rulings {
            let is_it = |press: &&mut Press| match &press.wish {
                Wish::Answer(seen, wish) => seen.looks.contains(command) && wish == word,
                Wish::Text(_) => false,
            };
            let claim =
                |it: &&mut Press| (it.is_success(), it.report != Some(Report::NotDelivered));
            let press = self.presses.iter_mut().filter(is_it).max_by_key(claim);
            promise!(press.is_some(), "nobody pressed {word} for {command}");
            press.into_iter().for_each(|press| press.deliveries += 1);
        }
    }

    /// Every agent has run out of work.
    pub(super) fn check_agent_side(&mut self, notices: Notices) {
        self.credit_rulings();
        let has_run = |text| self.presses.iter().any(|it| it.is_text(text) && it.deliveries > 0);
        let mut stops = 0;
        for told in &self.agent_side.told {
            let is_true = match told {
                Told::Began(text) => has_run(text),
                Told::NotSent(text) => !has_run(text),
                Told::StoppedFromASurface => {
                    stops += 1;
                    stops <= self.agent_side.stops
                }
            };
            promise!(is_true, "the timeline is untrue: {told:?}");
        }

        let (mut lost, mut unrun) = (Vec::new(), 0);
        for press in self.presses.iter().filter(|press| press.deliveries == 0) {
            match press.wish {
                Wish::Answer(..) => {
                    promise!(!press.is_success(), "its agent never got it: {press:?}");
                }
                Wish::Text(_) => {
                    lost.extend(press.is_success().then_some(press));
                    unrun += usize::from(press.is_recorded);
                }
            }
        }
        let Notices { sure, unsure } = notices;
        promise!(lost.len() <= sure + unsure, "it was applied, and lost in silence: {lost:?}");
        promise!(sure <= unrun, "a card calls a prompt undelivered that ran");
        self.totals.stated_losses += lost.len() as u64;
    }
}
