//! The two clocks that core is given.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use deckwire_core::Now;
use tokio::time::Instant;

#[derive(Debug)]
pub(crate) struct Clock {
    start: Instant,
}

impl Clock {
    pub(crate) fn new() -> Self {
        Self { start: Instant::now() }
    }

    pub(crate) fn now(&self) -> Now {
        let mono = Instant::now();
        // Zero, unless a test has moved tokio's clock on. That must not look like a clock step.
        let skipped = mono.into_std().saturating_duration_since(std::time::Instant::now());
        let wall = (SystemTime::now() + skipped).duration_since(UNIX_EPOCH).unwrap_or_default();
        Now { mono: self.mono_at(mono), wall_ms: wall.as_millis().try_into().unwrap_or(i64::MAX) }
    }

    pub(crate) fn mono_at(&self, then: Instant) -> Duration {
        then.saturating_duration_since(self.start)
    }

    /// Waits until a monotonic time, or for ever without one.
    pub(crate) async fn sleep_until(&self, mono: Option<Duration>) {
        match mono {
            Some(mono) => tokio::time::sleep(mono.saturating_sub(self.start.elapsed())).await,
            None => std::future::pending().await,
        }
    }
}
