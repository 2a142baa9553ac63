//! The daemon's commands, as processes. Each test has its own home folder and ports.

#![allow(clippy::unwrap_used)]

mod attaching;
mod devices;
mod home;
mod serving;
mod tools;
