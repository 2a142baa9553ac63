//! The reference daemon.
