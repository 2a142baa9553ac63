//! The live client, of one daemon or of several.

pub(crate) mod merge;
mod news;
pub(crate) mod view;
