//! The reader's rules, on a virtual clock.

#![allow(clippy::unwrap_used)]

mod cards;
mod clock;
mod downloads;
mod feed;
mod identity;
mod outbox;
mod replies;
mod sim;
mod weather;
