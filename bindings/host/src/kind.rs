//! The kinds of argument that the table may name, as they arrive from another language.
//!
//! `bindings/typegen/src/kind.rs` says how each language spells them.

pub use deckwire::reader::{CuePolicy, FrameRequest as Frame, ReaderIdentity};
pub use deckwire::{Answer, Identity, ScreenButton as Button};

/// Any text.
pub type Text = String;
/// An agent's text that is to be drawn. A lone surrogate in it is replaced, not refused.
pub type Drawn = String;
/// Such text, or none.
pub type MaybeDrawn = Option<String>;
/// A live prompt's ticket. It arrives as text, so that a damaged one is a refusal like any other.
pub type Ticket = String;
/// A card's ticket or a fingerprint. What cannot be answered has none, which is a refusal too.
pub type Shown = String;
/// A pairing token.
pub type Token = String;
/// A folder's path.
pub type Folder = String;
/// Such a path, or none for Deckwire's own data folder.
pub type MaybeFolder = Option<String>;
/// Several daemons.
pub type Names = Vec<String>;
/// A kind of agent, or none.
pub type MaybeAgent = Option<deckwire::AgentFamily>;
/// A number of steps, forwards or backwards.
pub type Steps = i32;
/// A daemon's addresses.
pub type Urls = Vec<String>;
/// The capabilities to offer.
pub type Capabilities = Vec<deckwire::Capability>;
/// A switch. As an option, it is off unless it is given.
pub type Flag = bool;
/// A whole number from 0.
pub type Count = u32;
/// A decision's id, or the number of a showing.
pub type Id = i64;
/// A size on a screen, in cells or lines.
pub type Cells = u32;
/// Such a size, or none.
pub type MaybeCells = Option<u32>;
/// A length of time. It arrives in milliseconds.
pub type Span = u64;
/// How long to wait. Node and Python may leave it out, for no limit.
pub type Timeout = u64;

/// Turns a value of a kind into what the SDK takes.
#[macro_export]
#[rustfmt::skip]
macro_rules! pass {
    (Text, $value:ident) => { &$value };
    (Drawn, $value:ident) => { &$value };
    (MaybeDrawn, $value:ident) => { $value.as_deref() };
    (MaybeFolder, $value:ident) => { $value.as_deref().map(std::path::Path::new) };
    (Ticket, $value:ident) => { $value.parse()? };
    (Shown, $value:ident) => { &$value };
    (Token, $value:ident) => { &$value };
    (Cells, $value:ident) => { $value as usize };
    (Span, $value:ident) => { std::time::Duration::from_millis($value) };
    (Timeout, $value:ident) => { std::time::Duration::from_millis($value) };
    (Answer, $value:ident) => { $value.into() };
    (Identity, $value:ident) => { $value.into() };
    ($other:ident, $value:ident) => { $value };
}
