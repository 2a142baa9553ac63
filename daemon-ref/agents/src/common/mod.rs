//! What the sources of real agents share.

pub(crate) mod approval;
pub(crate) mod change;
pub(crate) mod detail;
mod diff;
mod family;
pub(crate) mod form;
pub(crate) mod meter;
pub(crate) mod process;
pub(crate) mod request;
pub(crate) mod review;
#[cfg(test)]
mod wording_tests;
