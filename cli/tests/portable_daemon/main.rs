//! The portable half of `deckwire serve`, and `deckwire stage`, as processes.
#![allow(clippy::unwrap_used, reason = "test helpers fail by panicking")]

mod commands;
mod kill;
#[cfg(target_os = "linux")]
mod netns;
mod served;
mod weather;
