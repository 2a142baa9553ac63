//! Standard output, and the log on standard error.

use std::io::{self, Write};

use deckwire::display_text;
use serde::Serialize;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::exit::{Done, Exit, Failure};

/// Prints one line. A reader that has gone, such as `head`, ends the command quietly.
pub(crate) fn line(text: &str) -> Done {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{text}").and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::new(Exit::Done, "standard output was closed"),
        _ => error.into(),
    })
}

/// A line of a listing: its kind, then the parts that are not empty, cleaned for a terminal.
pub(crate) fn columns(kind: &str, parts: &[&str]) -> String {
    let parts: Vec<_> =
        parts.iter().map(|part| display_text(part)).filter(|part| !part.is_empty()).collect();
    format!("{kind:<8} {}", parts.join("  "))
}

/// Prints a remark for a person on standard error, where it disturbs no script.
pub(crate) fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints a value as one line of JSON that is safe in a terminal.
pub(crate) fn json(value: &impl Serialize) -> Done {
    let text = serde_json::to_string(value).map_err(io::Error::other)?;
    // serde_json escapes C0 controls, but terminals also act on DEL and C1 ones.
    if !text.contains(char::is_control) {
        return line(&text);
    }
    let escape = |c: char| if c.is_control() { format!("\\u{:04x}", c as u32) } else { c.into() };
    line(&text.chars().map(escape).collect::<String>())
}

/// Logs at the level in `DECKWIRE_LOG`. Dependencies stay silent, because they log tokens.
pub(crate) fn start_log() {
    let named = std::env::var("DECKWIRE_LOG").ok().and_then(|level| level.parse().ok());
    let ours = Targets::new().with_target("deckwire", named.unwrap_or(LevelFilter::WARN));
    let format = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    tracing_subscriber::registry().with(format.with_filter(ours)).init();
}
