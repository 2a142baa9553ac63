//! When a weather cue is shown, and when it may ask for attention (spec §6).
//!
//! Cues are read from the saved Glance each time, so a full feed cancels those that it lacks.

use deckwire_protocol::Capability;
use deckwire_protocol::portable::WeatherCue;
use serde::{Deserialize, Serialize};

use super::clock::whole_seconds;
use super::settings::invalid;
use super::{Memory, Reading, Settings};
use crate::error::Error;

/// How late a timer may fire before its `notifyAt` counts as missed.
const GRACE_MS: i64 = 60_000;
const MAX_REMEMBERED: usize = 256;
const MAX_CUES: usize = 64;
const DAY_MINUTES: u32 = 24 * 60;

records! {
    /// The part of each day in which nothing asks for attention. It may span midnight.
    #[derive(Default, Deserialize)]
    pub struct QuietHours {
        /// When it begins, in minutes after local midnight.
        pub start_minute: u32,
        /// When it ends, in minutes after local midnight.
        pub end_minute: u32,
        /// How far local time is ahead of UTC now, in minutes.
        pub utc_offset_minutes: i64,
    }

    /// What the person allows. The default allows no notification.
    #[derive(Default, Deserialize)]
    #[serde(default)]
    pub struct CuePolicy {
        /// Whether cues may ask for attention.
        pub notify: bool,
        /// When they may not.
        pub quiet_hours: Option<QuietHours>,
    }

    /// What the weather cues call for now.
    pub struct Cues {
        /// The cues to show.
        pub showing: Vec<WeatherCue>,
        /// The cues to ask for attention for. Each id and revision is given once only.
        pub notify: Vec<WeatherCue>,
        /// When to ask again, if any cue has a moment still ahead.
        pub next_sec: Option<u32>,
    }
}

impl QuietHours {
    /// From one local minute of the day to another, at an offset from UTC.
    pub fn new(start_minute: u32, end_minute: u32, utc_offset_minutes: i64) -> Self {
        Self { start_minute, end_minute, utc_offset_minutes }
    }

    fn is_sound(&self) -> bool {
        self.start_minute.max(self.end_minute) <= DAY_MINUTES
            && self.utc_offset_minutes.unsigned_abs() <= DAY_MINUTES.into()
    }

    fn covers(&self, time: i64) -> bool {
        let local = time.div_euclid(60_000) + self.utc_offset_minutes;
        let minute = local.rem_euclid(DAY_MINUTES.into());
        let (start, end) = (i64::from(self.start_minute), i64::from(self.end_minute));
        if start <= end { (start..end).contains(&minute) } else { !(end..start).contains(&minute) }
    }
}

impl CuePolicy {
    /// Allows notifications, outside the quiet hours if there are any.
    pub fn notifying(quiet_hours: Option<QuietHours>) -> Self {
        Self { notify: true, quiet_hours }
    }
}

/// The ids and revisions whose moment has been used or missed, oldest first. They outlive their
/// cues, since a cancelled cue may come back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct CueLog(Vec<(String, u32)>);

impl CueLog {
    /// A cue that arrives after its moment has missed it.
    pub(super) fn handle_feed(&mut self, known: &[WeatherCue], cues: &[WeatherCue], time: i64) {
        for cue in cues.iter().filter(|cue| cue.notify_at.is_some_and(|at| at < time)) {
            if !known.iter().any(|old| (&old.id, old.revision) == (&cue.id, cue.revision)) {
                self.spend(cue);
            }
        }
    }

    /// Gives `false` if it was spent before.
    fn spend(&mut self, cue: &WeatherCue) -> bool {
        let key = (cue.id.clone(), cue.revision);
        if self.0.contains(&key) {
            return false;
        }
        if self.0.len() >= MAX_REMEMBERED {
            self.0.remove(0);
        }
        self.0.push(key);
        true
    }
}

impl Memory {
    /// Gives what is due, and marks it as given.
    pub fn take_cues(
        &mut self,
        settings: &Settings,
        policy: &CuePolicy,
        now: &Reading,
    ) -> Result<Cues, Error> {
        if policy.quiet_hours.as_ref().is_some_and(|quiet| !quiet.is_sound()) {
            return Err(invalid("Quiet hours and their offset are minutes. Give at most 1440."));
        }
        let showing = self.showing_cues(settings, self.time(now));
        let mut due = Cues { showing, notify: Vec::new(), next_sec: None };
        let Some(time) = self.time(now) else { return Ok(due) };
        let may_notify = policy.notify && settings.offers(&Capability::WeatherCuesNotify);
        let is_quiet = |time| policy.quiet_hours.as_ref().is_some_and(|quiet| quiet.covers(time));
        let mut moments = Vec::new();
        for cue in self.all_cues().into_iter().filter(|cue| time < cue.expires_at) {
            moments.extend([cue.display_at, cue.expires_at]);
            moments.extend(cue.notify_at.filter(|_| may_notify));
            // A moment that passes in silence is spent too, so that it is not replayed later.
            if let Some(at) = cue.notify_at.filter(|at| *at <= time)
                && self.notes.cues.spend(&cue)
                && may_notify
                && time - at <= GRACE_MS
                && !is_quiet(at)
                && !is_quiet(time)
            {
                due.notify.push(cue);
            }
        }
        let next = moments.into_iter().filter(|moment| *moment > time).min();
        due.next_sec = next.map(|moment| whole_seconds(moment - time));
        Ok(due)
    }

    pub(super) fn showing_cues(&self, settings: &Settings, time: Option<i64>) -> Vec<WeatherCue> {
        let time = time.filter(|_| settings.offers(&Capability::WeatherCuesDisplay));
        let mut cues = self.all_cues();
        cues.retain(|cue| {
            time.is_some_and(|time| (cue.display_at..cue.expires_at).contains(&time))
        });
        cues
    }

    /// The saved cues that can be scheduled, each id in its highest revision.
    pub(super) fn all_cues(&self) -> Vec<WeatherCue> {
        let listed = self.deck.glance().and_then(|glance| glance.weather?.cues).unwrap_or_default();
        let is_sound = |cue: &WeatherCue| (1..=640).contains(&cue.id.len()) && cue.display_at > 0;
        let mut cues: Vec<WeatherCue> = Vec::new();
        for cue in listed.into_iter().filter(is_sound).take(MAX_CUES) {
            match cues.iter_mut().find(|kept| kept.id == cue.id) {
                Some(kept) if kept.revision < cue.revision => *kept = cue,
                Some(_) => {}
                None => cues.push(cue),
            }
        }
        cues
    }
}
