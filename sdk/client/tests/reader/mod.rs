//! The reader with its store and sockets, against mocks and against the reference daemon.

mod daemon;
mod downloads;
#[allow(dead_code)]
#[path = "../../../../daemon-ref/tests/portable/pack_files.rs"]
mod pack_files;
mod rig;
mod routes;
mod schemas;
mod store;
mod syncing;
