//! The account's five-hour and seven-day limits. Each Claude repeats what its own last reply said,
//! however long ago that was, so readings come in any order.

use std::time::Duration;

use deckwire_world::World;
use deckwire_world::clock::{DAY_MS, HOUR_MS, MINUTE_MS};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;

const NAMES_AND_LENGTHS: [(&str, i64); 2] = [("five_hour", 5 * HOUR_MS), ("seven_day", 7 * DAY_MS)];

/// Two readings whose ends are this close are of one window.
const SAME_END_MS: u64 = 5 * MINUTE_MS as u64;

/// A timer stops while the machine sleeps.
const LOOK_EVERY_MS: i64 = MINUTE_MS;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Window {
    percent: f64,
    /// In epoch milliseconds. If Claude did not tell, it is the latest that the window can end.
    ends_at: i64,
    is_end_told: bool,
}

pub(super) type Windows = [Option<Window>; 2];

pub(super) fn read(rate_limits: &Value, now_ms: i64) -> Windows {
    NAMES_AND_LENGTHS.map(|(name, length)| {
        let percent = rate_limits[name]["used_percentage"].as_f64()?.clamp(0.0, 100.0);
        let told = rate_limits[name]["resets_at"].as_i64().map(jiff::Timestamp::from_second);
        let told = told.and_then(Result::ok).map(|at| at.as_millisecond());
        let latest = (now_ms / HOUR_MS + 1) * HOUR_MS + length;
        Some(Window { percent, ends_at: told.unwrap_or(latest), is_end_told: told.is_some() })
    })
}

impl Window {
    /// Within one window, use only grows.
    fn is_newer_than(self, other: Self) -> bool {
        let are_ends_told = self.is_end_told && other.is_end_told;
        if are_ends_told && self.ends_at.abs_diff(other.ends_at) > SAME_END_MS {
            return self.ends_at > other.ends_at;
        }
        self.percent > other.percent
    }
}

#[derive(Clone)]
pub(super) struct Limits {
    world: World,
    shown: watch::Sender<Windows>,
}

impl Limits {
    pub(super) fn new(world: World) -> Self {
        Self { world, shown: watch::Sender::default() }
    }

    /// Shows what is newer in `readings`, and no window that has ended.
    pub(super) fn take(&self, readings: Windows) {
        let now = self.world.now().ms;
        self.shown.send_if_modified(|shown| {
            let before = *shown;
            for (shown, read) in shown.iter_mut().zip(readings) {
                shown.take_if(|window| window.ends_at <= now);
                let is_news = |it: &Window| shown.is_none_or(|old| it.is_newer_than(old));
                *shown = read.filter(|it| it.ends_at > now && is_news(it)).or(*shown);
            }
            (*shown != before).then(|| self.show(*shown)).is_some()
        });
    }

    fn show(&self, windows: Windows) {
        let [five_hour, seven_day] = windows.map(|window| {
            let end = window.filter(|it| it.is_end_told);
            let end = end.and_then(|it| jiff::Timestamp::from_millisecond(it.ends_at).ok());
            (window.map(|it| it.percent), end.map(|at| format!("{at:.3}")))
        });
        self.world.update_usage(|usage| {
            (usage.five_hour_percent, usage.five_hour_resets_at) = five_hour;
            (usage.seven_day_percent, usage.seven_day_resets_at) = seven_day;
            (usage.claude_usage_snapshot, usage.usage_stale) = (Some(true), Some(false));
        });
    }

    /// Takes each window away at its end, also when no Claude is left to tell of the next.
    pub(super) async fn expire(self) {
        let mut shown = self.shown.subscribe();
        loop {
            let first_end = shown.borrow_and_update().iter().flatten().map(|it| it.ends_at).min();
            let left = first_end.map_or(0, |end| end.saturating_sub(self.world.now().ms));
            let pause = Duration::from_millis(left.clamp(1, LOOK_EVERY_MS).unsigned_abs());
            tokio::select! {
                biased;
                _ = shown.changed() => {}
                () = tokio::time::sleep(pause), if first_end.is_some() => self.take([None; 2]),
            }
        }
    }
}
