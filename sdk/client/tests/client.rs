//! The clients over real sockets, against the reference daemon and against mocks.

#![allow(clippy::unwrap_used, reason = "test helpers fail by panicking")]

mod live;
#[cfg(feature = "reader")]
mod reader;
