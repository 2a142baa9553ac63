//! The native library under the Swift and Kotlin packages. It translates, and decides nothing.
//!
//! Nothing here is public in those languages: callers meet the hand-written classes in `swift/`
//! and `kotlin/`, and the SDK's own records.

mod call;
mod functions;
mod live;
mod reader;
mod settings;
mod subscribe;

uniffi::setup_scaffolding!();
