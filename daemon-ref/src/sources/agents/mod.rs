//! What the sources of real agents share.

pub(crate) mod approval;
pub(crate) mod change;
pub(crate) mod detail;
mod diff;
pub(crate) mod form;
#[cfg(unix)]
mod group;
#[cfg(windows)]
mod job;
pub(crate) mod mask;
pub(crate) mod meter;
pub(crate) mod narrator;
pub(crate) mod process;
pub(crate) mod request;
pub(crate) mod review;
#[cfg(test)]
mod wording_tests;

/// All that a source of real agents needs of the daemon.
#[derive(Clone)]
pub(crate) struct Host {
    pub(crate) world: crate::World,
    pub(crate) tasks: crate::tasks::Tasks,
    /// The shell command that reviews a session.
    pub(crate) review_command: Option<String>,
}
