//! What serves the world.

mod backend;
pub(crate) mod console;
pub(crate) mod http;
pub(crate) mod keys;
pub(crate) mod lan;
pub(crate) mod live;
pub(crate) mod operator;
pub(crate) mod portable;
mod traffic;
pub(crate) mod visitor;

pub(crate) use backend::Backend;
