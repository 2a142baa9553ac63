//! The live commands, as processes, against a daemon in this one.

mod control;
mod network;
mod pairings;
mod rig;
mod scripts;
mod show;
mod soak;
