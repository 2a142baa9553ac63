//! Real agents behind the daemon: Claude Code's hooks, ACP, and the commands that connect them.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod acp;
mod hooks;
mod install;
mod npm;
mod review;
mod rig;
