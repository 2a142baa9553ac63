//! The wall clock, in the forms that the wire uses. Deadlines use tokio's clock instead.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use tokio::time::Instant;

use crate::Error;

pub const MINUTE_MS: i64 = 60_000;
pub const HOUR_MS: i64 = 60 * MINUTE_MS;
pub const DAY_MS: i64 = 24 * HOUR_MS;

/// How many times as fast a scenario or a recording may be played.
pub const SPEEDS: RangeInclusive<f64> = 0.01..=1000.0;

pub fn check_speed(speed: f64) -> Result<f64, Error> {
    let speed = Some(speed).filter(|speed| SPEEDS.contains(speed));
    speed.ok_or_else(|| Error::Invalid("the speed must be a number from 0.01 to 1000".to_owned()))
}

pub fn epoch_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn iso() -> String {
    LocalTime::now().iso()
}

/// Where a world's time of day comes from.
#[derive(Clone, Copy, Default)]
pub enum Clock {
    #[default]
    System,
    /// Tokio's clock, which a test can pause. It showed noon on 1 January 2026, UTC, at this instant.
    Virtual(Instant),
}

impl Clock {
    pub fn now(self) -> LocalTime {
        const NOON_MS: i64 = 1_767_268_800_000;
        match self {
            Self::System => LocalTime::now(),
            Self::Virtual(noon) => {
                LocalTime { ms: NOON_MS + noon.elapsed().as_millis() as i64, zone: TimeZone::UTC }
            }
        }
    }
}

/// One reading of the clock, with the time zone that it is shown in.
#[derive(Clone, Debug)]
pub struct LocalTime {
    /// Epoch milliseconds.
    pub ms: i64,
    pub zone: TimeZone,
}

impl LocalTime {
    pub fn now() -> Self {
        Self { ms: epoch_ms(), zone: TimeZone::system() }
    }

    pub fn iso(&self) -> String {
        format!("{:.3}", Timestamp::from_millisecond(self.ms).unwrap_or_default())
    }

    pub fn local(&self, ms: i64) -> DateTime {
        self.zone.to_datetime(Timestamp::from_millisecond(ms).unwrap_or_default())
    }

    pub fn today(&self) -> Date {
        self.local(self.ms).date()
    }

    /// `ms` as local `HH:MM`.
    pub fn hm(&self, ms: i64) -> String {
        self.local(ms).strftime("%H:%M").to_string()
    }

    pub fn present_hm(&self) -> String {
        self.hm(self.ms)
    }
}

pub(crate) fn host_hm() -> String {
    LocalTime::now().present_hm()
}
