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
pub(crate) mod meter;
pub(crate) mod process;
pub(crate) mod request;
pub(crate) mod review;
#[cfg(test)]
mod wording_tests;
