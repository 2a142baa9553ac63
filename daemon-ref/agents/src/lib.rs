//! The reference daemon's real agents: those that it drives, and Claude Code by its hooks.
//!
//! This is a part of `deckwire-daemon`. Only what that crate re-exports is stable.
#![allow(missing_docs, reason = "most of what is public here is so only for the other parts")]

mod common;
pub mod driven;
pub mod hooks;
