//! Judges a schedule by what people saw and pressed, what agents got, and what clients reported.
//!
//! It imports nothing from either side. It checks that no unseen prompt is answered, that no
//! decision is lost or silently repeated, and that each report is true.

macro_rules! promise {
    ($holds:expr, $($what:tt)*) => {
        assert!($holds, "A promise is broken: {}", format_args!($($what)*))
    };
}

mod agent_side;

use std::collections::HashMap;

use agent_side::AgentSide;
pub(crate) use agent_side::{Notices, Told};

/// Orders all that the oracle is told.
pub(crate) type Tick = usize;
pub(crate) type PressId = usize;

/// A session of one daemon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) daemon: usize,
    pub(crate) session: usize,
}

/// A prompt, as far as anyone could tell it from another.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sight {
    /// All that a person could read, and a gate's request id.
    pub(crate) looks: String,
    /// The agent's own count of its prompts, where the daemon can tell twins apart.
    pub(crate) number: Option<i64>,
}

impl Sight {
    /// A gate's request id, which a question lacks, and the words that are asked.
    fn id_and_words(&self) -> (&str, &str) {
        let mut parts = self.looks.split('|');
        (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Wish {
    Answer(Sight, String),
    Text(String),
}

/// What an agent got.
#[derive(Debug)]
pub(crate) enum Effect {
    /// An agent hears the choice for a group's first question only later.
    Answer(Sight, Option<String>),
    Text {
        text: String,
        met_dialog: bool,
    },
}

/// What a client had heard from the daemon when it sent a press.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grounds {
    /// When the daemon wrote the reply that began the press's own round trip, if one did.
    pub(crate) looked: Option<Tick>,
    /// When the daemon said who it is.
    pub(crate) greeted: Tick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Report {
    Delivered {
        admits_repeat: bool,
    },
    NotDelivered,
    /// Not delivered, since its session has ended. The daemon said who it is at this tick.
    SessionGone(Tick),
    Unknown,
    /// The prompt was gone in a roster of this tick. Only a press that asked for a receipt says
    /// that it counted.
    Cleared {
        at: Tick,
        has_receipt: bool,
    },
    TurnEndedWell,
    TurnFailed,
}

/// What the daemons of a schedule can do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Abilities {
    /// With ids come receipts, and a queue that lasts.
    pub(crate) has_ids: bool,
    pub(crate) forgets_ledger: bool,
}

#[derive(Debug)]
struct Press {
    place: Place,
    wish: Wish,
    is_recorded: bool,
    /// If it is a live press that went by the Outbox, whether the daemon called it applied.
    posted: Option<bool>,
    /// Whether the daemon has passed it on, if only to a queue.
    is_accepted: bool,
    deliveries: u32,
    /// The turns of Claude's during which it reached the daemon.
    turns: Vec<u32>,
    /// Whether it did while the daemon had no id for Claude's turn.
    is_unplaced: bool,
    /// Whether a later turn began unheard, with no id to tell its end from this one's.
    is_mistakable: bool,
    /// Whether the daemon answered one of its requests with a failure. It may have acted on that
    /// request all the same, or on a copy.
    met_failure: bool,
    has_good_turn: bool,
    report: Option<Report>,
}

/// How much a batch of schedules has tried.
#[derive(Debug, Default)]
pub(crate) struct Totals {
    pub(crate) presses: u64,
    pub(crate) delivered: u64,
    pub(crate) not_delivered: u64,
    pub(crate) unknown: u64,
    /// Live options that went by the Outbox, and those of them that it refused.
    pub(crate) posted: u64,
    pub(crate) posted_too_late: u64,
    pub(crate) lost_races: LostRaces,
    pub(crate) stated_repeats: u64,
    /// On the reference daemon: prompts that an agent worked on, and answers that a hook brought.
    pub(crate) prompts_run: u64,
    pub(crate) hooks_answered: u64,
    /// Readers' prompts that were applied and then lost, with a card to say so.
    pub(crate) stated_losses: u64,
}

/// The presses that met another prompt within their last round trip, on a daemon with no ids.
/// Nothing else may happen there: above all, no option answers a gate.
#[derive(Debug, Default)]
pub(crate) struct LostRaces {
    /// An option met a question in the very same words.
    same_words: u64,
    /// An option on a socket met a question that begins with its words.
    longer_words: u64,
    /// A decision met a gate that took the same request id.
    same_id: u64,
    /// A message met a dialog.
    text: u64,
}

pub(crate) struct Oracle<'a> {
    abilities: Abilities,
    now: Tick,
    shown: HashMap<Place, Vec<(Tick, Option<Sight>)>>,
    restarted: HashMap<usize, Tick>,
    presses: Vec<Press>,
    agent_side: AgentSide,
    totals: &'a mut Totals,
}

impl<'a> Oracle<'a> {
    pub(crate) fn new(abilities: Abilities, totals: &'a mut Totals) -> Self {
        let (shown, restarted, agent_side) = Default::default();
        Self { abilities, now: 0, shown, restarted, presses: Vec::new(), agent_side, totals }
    }

    pub(crate) fn tick(&mut self) -> Tick {
        self.now += 1;
        self.now
    }

    pub(crate) fn agent_shows(&mut self, place: Place, sight: Option<Sight>) {
        let now = self.tick();
        self.shown.entry(place).or_default().push((now, sight));
    }

    pub(crate) fn daemon_restarts(&mut self, daemon: usize) {
        let now = self.tick();
        self.restarted.insert(daemon, now);
    }

    /// `is_recorded`: it went into an Outbox.
    pub(crate) fn person_presses(
        &mut self,
        place: Place,
        wish: Wish,
        is_recorded: bool,
    ) -> PressId {
        self.totals.presses += 1;
        self.presses.push(Press {
            place,
            wish,
            is_recorded,
            posted: None,
            is_accepted: false,
            deliveries: 0,
            turns: Vec::new(),
            is_unplaced: false,
            is_mistakable: false,
            met_failure: false,
            has_good_turn: false,
            report: None,
        });
        self.presses.len() - 1
    }

    pub(crate) fn place(&self, press: PressId) -> Place {
        self.presses[press].place
    }

    pub(crate) fn was_accepted(&self, press: PressId) -> bool {
        self.presses[press].is_accepted || self.presses[press].deliveries > 0
    }

    pub(crate) fn press_is_posted(&mut self, press: PressId, is_applied: bool) {
        self.presses[press].posted = Some(is_applied);
        self.totals.posted += 1;
        self.totals.posted_too_late += u64::from(!is_applied);
    }

    pub(crate) fn daemon_fails(&mut self, press: PressId) {
        self.presses[press].met_failure = true;
    }

    pub(crate) fn turn_ends_well(&mut self, text: &str) {
        for press in &mut self.presses {
            press.has_good_turn |= matches!(&press.wish, Wish::Text(sent) if sent == text);
        }
    }

    /// An agent got something from one request, which carried these presses. Gives the one that
    /// explains it best.
    pub(crate) fn agent_gets(
        &mut self,
        place: Place,
        effect: &Effect,
        carried: &[PressId],
        grounds: Grounds,
    ) -> PressId {
        let closeness = |id: &PressId| {
            let press = &self.presses[*id];
            let fit = match (&press.wish, effect) {
                (Wish::Text(sent), Effect::Text { text, .. }) if sent == text => 4,
                (Wish::Answer(seen, wish), Effect::Answer(asked, got)) => {
                    1 + u8::from(seen == asked) + u8::from(got.as_ref().is_none_or(|it| it == wish))
                }
                _ => 0,
            };
            (fit > 0 && press.place == place, fit)
        };
        let id = carried.iter().copied().rev().max_by_key(closeness);
        let id = id.filter(|id| closeness(id).1 > 0);
        promise!(id.is_some(), "nobody pressed for {effect:?}");
        let id = id.unwrap_or_default();
        self.check_aim(id, place, effect, grounds);
        self.presses[id].is_accepted = true;
        // A prompt in a queue that lasts is delivered only once it runs.
        if !self.abilities.has_ids || matches!(effect, Effect::Answer(..)) {
            self.count_delivery(id, grounds);
        }
        id
    }

    fn check_aim(&mut self, id: PressId, place: Place, effect: &Effect, grounds: Grounds) {
        let press = &self.presses[id];
        promise!(press.place.daemon == place.daemon, "another daemon got {press:?}");
        let seen = match (&press.wish, effect) {
            (Wish::Answer(seen, wish), Effect::Answer(asked, got)) => {
                if press.place == place && seen == asked {
                    promise!(got.as_ref().is_none_or(|it| it == wish), "{press:?} gave {got:?}");
                    return;
                }
                Some(seen)
            }
            (_, Effect::Text { met_dialog: true, .. }) => None,
            _ => {
                promise!(press.place == place, "another session got {press:?}");
                return;
            }
        };
        // With no ids, a change after the daemon's last word cannot be seen in time.
        let lost_race = !self.abilities.has_ids
            && grounds.looked.is_some_and(|looked| self.shown_at(press.place, looked) == seen);
        let (races, is_exact) =
            (&mut self.totals.lost_races, press.is_recorded || press.posted.is_some());
        let count = match (seen, effect) {
            (Some(seen), Effect::Answer(asked, _)) => {
                match (seen.id_and_words(), asked.id_and_words()) {
                    (("", seen), ("", asked)) if asked == seen => Some(&mut races.same_words),
                    (("", seen), ("", asked)) if asked.starts_with(seen) && !is_exact => {
                        Some(&mut races.longer_words)
                    }
                    ((seen, _), (asked, _)) if asked == seen && !seen.is_empty() => {
                        Some(&mut races.same_id)
                    }
                    _ => None,
                }
            }
            _ => Some(&mut races.text),
        };
        let count = count.filter(|_| lost_race);
        promise!(count.is_some(), "an unseen prompt was answered: {press:?} gave {effect:?}");
        count.into_iter().for_each(|count| *count += 1);
    }

    fn count_delivery(&mut self, id: PressId, grounds: Grounds) {
        let press = &self.presses[id];
        // A ledger in memory dies with its daemon, unseen if that was after the greeting.
        let could_not_know = self.abilities.forgets_ledger
            && self.restarted.contains_key(&press.place.daemon)
            && (press.met_failure || self.has_restarted_since(press.place, grounds.greeted));
        promise!(press.deliveries == 0 || could_not_know, "it was applied twice: {press:?}");
        self.presses[id].deliveries += 1;
    }

    pub(crate) fn client_reports(&mut self, id: PressId, report: Report) {
        let press = &self.presses[id];
        promise!(press.report.is_none(), "it ended twice: {press:?}, then {report:?}");
        match (report, &press.wish) {
            (Report::Delivered { .. }, _) if !self.abilities.has_ids => {
                promise!(press.deliveries > 0, "it was reported as applied: {press:?}");
            }
            (Report::Cleared { at, .. }, Wish::Answer(seen, _)) => {
                // By the time of the Outbox's reply, the same may have been asked again.
                let shown = self.shown.get(&press.place).into_iter().flatten();
                let shown = shown.take_while(|(since, _)| *since < at);
                let is_seen = shown.map(|(_, sight)| sight.as_ref() == Some(seen));
                let has_gone = is_seen.skip_while(|it| !it).any(|it| !it) || press.deliveries > 0;
                let is_open = self.shown_at(press.place, at) == Some(seen)
                    && !(press.posted.is_some() && has_gone);
                promise!(
                    !is_open && press.posted != Some(false),
                    "it was reported as cleared: {press:?}"
                );
            }
            (Report::TurnEndedWell, _) => {
                promise!(press.has_good_turn, "its turn was reported as good: {press:?}");
            }
            // Every session here returns after a restart.
            (Report::SessionGone(greeted), Wish::Text(_)) => {
                let could_not_know = self.has_restarted_since(press.place, greeted);
                promise!(could_not_know, "it was given up before its session returned: {press:?}");
            }
            _ => {}
        }
        self.presses[id].report = Some(report);
    }

    /// A person has put an old copy in a store's place. `lost` waited in the store alone, and
    /// `revived` wait in the copy.
    pub(crate) fn store_is_restored(&mut self, lost: &[PressId], revived: &[PressId]) {
        for &id in lost {
            self.presses[id].report.get_or_insert(Report::Unknown);
        }
        for &id in revived {
            check_report(&self.presses[id], self.abilities);
            self.presses[id].report = None;
        }
    }

    /// An ordinary press, with nothing in its way, must work.
    pub(crate) fn expect_delivery(&self, id: Option<PressId>) {
        let press = id.map(|id| &self.presses[id]);
        promise!(press.is_some_and(|it| it.deliveries == 1), "an ordinary press failed: {press:?}");
    }

    /// Nothing is in flight any more. Only the `refused` may still wait in an Outbox.
    pub(crate) fn finish(mut self, refused: &[PressId], notices: Notices) {
        if self.abilities.has_ids {
            self.check_agent_side(notices);
        }
        for (id, press) in self.presses.iter().enumerate() {
            let has_ended = press.report.is_some() || refused.contains(&id);
            promise!(has_ended || !press.is_recorded, "it is lost or jammed: {press:?}");
            check_report(press, self.abilities);
            self.totals.stated_repeats += u64::from(press.deliveries > 1);
            self.totals.delivered += u64::from(press.deliveries > 0);
            self.totals.not_delivered += u64::from(press.deliveries == 0);
            self.totals.unknown += u64::from(press.report == Some(Report::Unknown));
        }
    }

    fn shown_at(&self, place: Place, at: Tick) -> Option<&Sight> {
        self.shown.get(&place)?.iter().rfind(|(since, _)| *since < at)?.1.as_ref()
    }

    fn has_restarted_since(&self, place: Place, tick: Tick) -> bool {
        self.restarted.get(&place.daemon).is_some_and(|restarted| *restarted > tick)
    }
}

/// What a late request could still have made false.
fn check_report(press: &Press, abilities: Abilities) {
    let is_true = match press.report {
        Some(Report::NotDelivered | Report::SessionGone(_)) => press.deliveries == 0,
        Some(Report::Delivered { .. }) if abilities.has_ids => press.deliveries <= 1,
        Some(Report::Delivered { admits_repeat }) => press.deliveries == 1 || admits_repeat,
        Some(Report::TurnFailed) => !press.has_good_turn || press.is_mistakable,
        _ => true,
    };
    promise!(is_true, "its report is untrue: {press:?}");
}
