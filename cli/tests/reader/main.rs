//! The reader's commands, as processes, against a daemon process.

#![allow(clippy::unwrap_used)]

mod commands;
#[cfg(target_os = "linux")]
mod disk;
#[cfg(unix)]
mod kill;
mod rig;
#[allow(dead_code)]
#[path = "../portable_daemon/served.rs"]
mod served;
