//! The right to sync a store, which runs out by itself when its holder dies or is suspended.
//!
//! It keeps two processes from doing the same work. Safety does not rest on it: the second finds
//! the first one's attempts counted, as after a lost reply.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Reading;

/// Limit (portable readers): How long a killed sync holds up the next.
const LASTS_MS: i64 = 10_000;

/// Who syncs a store now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    /// Names one sync.
    pub holder: String,
    /// Names its process, if the system lets others see whether that still runs.
    pub process: Option<String>,
    /// When it was taken or last renewed.
    pub renewed: Reading,
}

impl Lease {
    /// How often its holder renews it.
    pub const RENEW_EVERY: Duration = Duration::from_secs(3);
    /// Limit (portable readers): How long a sync waits for another process's.
    pub const WAIT_AT_MOST: Duration = Duration::from_secs(14);

    /// Whether another sync may take it.
    pub fn has_run_out(&self, now: &Reading) -> bool {
        now.since(&self.renewed).is_none_or(|age| age >= LASTS_MS)
    }
}
