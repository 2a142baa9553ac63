//! Time, as an argument.

use std::time::Duration;

/// One reading of both clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    /// Time since any fixed start. It never steps, but it may stop while the device sleeps.
    pub mono: Duration,
    /// Epoch milliseconds. It runs during sleep, but it may step either way.
    pub wall_ms: i64,
}

impl Now {
    /// How far the two clocks have moved apart since `earlier`: a sleep, or a step.
    pub(crate) fn drift_since(self, earlier: Self) -> Duration {
        let wall = i128::from(self.wall_ms) - i128::from(earlier.wall_ms);
        let mono = self.mono.saturating_sub(earlier.mono).as_millis() as i128;
        Duration::from_millis(wall.abs_diff(mono).try_into().unwrap_or(u64::MAX))
    }
}
