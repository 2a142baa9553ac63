//! What the language bindings share. It is private to them, and knows none of their languages.
//!
//! `table.rs` lists the calls and options, for every language.
//!
//! Everything here returns at once. What happens later rings a [`Bell`], and the language then
//! fetches it on its own thread: [`Client::state`], [`EventQueue::take`] or [`Call::result`].
//! Nothing travels with the ring, so a wait that is cancelled loses nothing.

#[macro_use]
pub mod kind;

#[macro_use]
mod args;
mod bell;
mod call;
mod client;
mod dispatch;
mod fork;
mod functions;
mod lazy;
mod live;
mod mirror;
mod patch;
mod push;
mod reader;
mod runtime;
mod subscribe;
mod table;
pub mod text;

pub use bell::Bell;
pub use call::Call;
pub use client::Client;
pub use deckwire::{Error, ErrorCode, ErrorKind};
pub use functions::call_function;
pub use live::Live;
pub use mirror::Mirror;
pub use push::push_daemon;
pub use reader::Reader;
pub use runtime::Runtime;
pub use subscribe::{EventQueue, Watch};

/// An error as `{"code", "kind", "message"}`.
pub fn error_json(error: &Error) -> String {
    to_json(&serde_json::json!({
        "code": error.code(),
        "kind": error.kind(),
        "message": error.message(),
    }))
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("records have only text keys")
}

/// No lock here guards anything that a panic could leave half done.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
