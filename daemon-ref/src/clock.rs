//! The wall clock, in the forms that the wire uses. Deadlines use tokio's clock instead.

use jiff::{Timestamp, ZonedDateTime};

pub(crate) fn epoch_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

pub(crate) fn iso() -> String {
    format!("{:.3}", Timestamp::now())
}

/// The host's local time, as `HH:MM`.
pub(crate) fn host_hm() -> String {
    ZonedDateTime::now().strftime("%H:%M").to_string()
}
