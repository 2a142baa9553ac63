//! The reader with its store and sockets, against mocks and against the reference daemon.

#![allow(clippy::unwrap_used)]

mod daemon;
mod downloads;
mod rig;
mod routes;
mod schemas;
mod store;
mod syncing;
