//! The daemon's time, carried forward from the last `serverTime` (spec §6).
//!
//! A reader's own date may be anything, so only differences between its readings are used.

use serde::{Deserialize, Serialize};

/// A wall clock before 2020 was never set. It starts again at each boot, and measures nothing.
const FIRST_SET_MS: i64 = 1_577_836_800_000;

/// One reading of the device's clocks, in a form that another process can compare with its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    /// Epoch milliseconds. It runs while the device sleeps or is off, but it may step.
    pub wall_ms: i64,
    /// Milliseconds on a clock that never steps, but may pause.
    pub steady_ms: i64,
    /// Names that clock's run: a boot, or else a process.
    pub steady_id: String,
}

impl Reading {
    pub(super) fn is_same_run(&self, other: &Self) -> bool {
        self.steady_id == other.steady_id && self.steady_ms >= other.steady_ms
    }

    /// The time since `earlier`, by the steady clock if both share it.
    pub(super) fn since(&self, earlier: &Self) -> Option<i64> {
        if self.is_same_run(earlier) {
            return Some(self.steady_ms.saturating_sub(earlier.steady_ms));
        }
        (FIRST_SET_MS..=self.wall_ms)
            .contains(&earlier.wall_ms)
            .then(|| self.wall_ms.saturating_sub(earlier.wall_ms))
    }
}

/// What the daemon's clock said at one reading of ours.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Anchor {
    pub(super) server_ms: i64,
    pub(super) at: Reading,
}

impl Anchor {
    /// The daemon's time, or `None` if nothing tells how long ago the anchor was.
    /// In doubt it runs ahead, so that things expire early rather than late.
    pub(super) fn time(&self, now: &Reading) -> Option<i64> {
        let Some(elapsed) = now.since(&self.at) else {
            // The device has learnt the date since.
            let was_unset = self.at.wall_ms < FIRST_SET_MS;
            return Some(now.wall_ms)
                .filter(|wall| was_unset && *wall >= self.server_ms.max(FIRST_SET_MS));
        };
        let measured = self.server_ms.saturating_add(elapsed);
        // A wall clock that gained on the steady one shows a sleep, unless it was put right.
        let was_corrected =
            now.wall_ms.abs_diff(measured) < self.at.wall_ms.abs_diff(self.server_ms) / 2;
        let by_wall = self.server_ms.saturating_add(now.wall_ms.saturating_sub(self.at.wall_ms));
        Some(if was_corrected { measured } else { measured.max(by_wall) })
    }
}

/// A wait in whole seconds, rounded up so that whoever sleeps for it does not wake early.
pub(super) fn whole_seconds(ms: i64) -> u32 {
    u64::try_from(ms).unwrap_or(0).div_ceil(1000).try_into().unwrap_or(u32::MAX)
}
