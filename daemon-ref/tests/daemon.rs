//! The daemon, as clients that know nothing of the SDK meet it.

#![allow(clippy::unwrap_used, reason = "test helpers fail by panicking")]

mod live;
#[cfg(feature = "portable")]
mod portable;
