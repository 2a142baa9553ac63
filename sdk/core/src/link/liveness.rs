//! Whether an open socket still has a daemon behind it.
//!
//! The client pings, because one real daemon never does. Silence is measured on the monotonic
//! clock alone. That clock stops while a device sleeps, so a gap between it and the wall clock
//! starts a probe: the gap may be a night's sleep or only a clock correction.

use std::time::Duration;

use crate::time::Now;

/// Limit (a client's link): Silence before a ping.
const PING_AFTER: Duration = Duration::from_secs(10);
/// Limit (a client's link): Silence before the link is `stale`.
const STALE_AFTER: Duration = Duration::from_secs(20);
/// Limit (a client's link): Silence before the client dials again.
const DEAD_AFTER: Duration = Duration::from_secs(30);
const HEARD_LATELY_WITHIN: Duration = Duration::from_secs(12);
/// Limit (a client's link): A sleep or clock step that goes unnoticed. After a longer one the
/// client pings at once.
const CLOCK_GAP: Duration = Duration::from_secs(2);
/// Limit (a client's link): Silence after a sleep, before the link is `stale`.
const PROBE_STALE_AFTER: Duration = Duration::from_secs(1);
/// Limit (a client's link): Silence after a sleep, before the client dials again.
const PROBE_DEAD_AFTER: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Sound,
    /// What the client knows may be out of date.
    InDoubt,
    Dead,
}

#[derive(Debug)]
pub(crate) struct Liveness {
    checked: Now,
    ping_at: Option<Duration>,
    /// `None` once the link is stale.
    stale_at: Option<Duration>,
    dead_at: Duration,
    ping_wanted: bool,
}

impl Liveness {
    /// Counts from a sign of life at `now`.
    pub(crate) fn heard_at(now: Now) -> Self {
        Self {
            checked: now,
            ping_at: Some(now.mono + PING_AFTER),
            stale_at: Some(now.mono + STALE_AFTER),
            dead_at: now.mono + DEAD_AFTER,
            ping_wanted: false,
        }
    }

    pub(crate) fn handle_activity(&mut self, now: Now) {
        *self = Self { ping_wanted: self.ping_wanted, ..Self::heard_at(now) };
    }

    pub(crate) fn handle_time(&mut self, now: Now) -> Verdict {
        let gap = now.drift_since(std::mem::replace(&mut self.checked, now)) > CLOCK_GAP;
        if gap {
            self.stale_at = self.stale_at.map(|at| at.min(now.mono + PROBE_STALE_AFTER));
            self.dead_at = self.dead_at.min(now.mono + PROBE_DEAD_AFTER);
        }
        let quiet = self.ping_at.take_if(|at| *at <= now.mono).is_some();
        let went_stale = self.stale_at.take_if(|at| *at <= now.mono).is_some();
        self.ping_wanted |= gap || quiet || went_stale;
        if self.dead_at <= now.mono {
            Verdict::Dead
        } else if gap || went_stale {
            Verdict::InDoubt
        } else {
            Verdict::Sound
        }
    }

    /// Whether a daemon that repeats its roster every 10 s has missed no turn.
    pub(crate) fn was_heard_lately(&self, now: Now) -> bool {
        self.stale_at.is_some_and(|at| now.mono + STALE_AFTER <= at + HEARD_LATELY_WITHIN)
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.stale_at.is_none()
    }

    pub(crate) fn wants_ping(&self) -> bool {
        self.ping_wanted
    }

    pub(crate) fn take_ping(&mut self) -> bool {
        std::mem::take(&mut self.ping_wanted)
    }

    pub(crate) fn deadline(&self) -> Duration {
        self.ping_at.into_iter().chain(self.stale_at).fold(self.dead_at, Duration::min)
    }
}
