//! The portable half of `deckwire serve`, and `deckwire stage`, as processes.

mod commands;
mod kill;
#[cfg(target_os = "linux")]
mod netns;
mod weather;
