//! The daemon's `portable-reader/v1` routes, over real HTTP.

mod feed;
mod folder;
#[cfg(feature = "frames")]
mod frames;
mod identity;
mod imitation;
mod inbox;
mod ota;
mod outbox;
mod pack_files;
mod packs;
mod released;
mod rig;
mod upstream;
