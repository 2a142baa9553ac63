//! The reader's commands, as processes, against a daemon process.

mod commands;
#[cfg(target_os = "linux")]
mod disk;
#[cfg(unix)]
mod kill;
mod rig;
