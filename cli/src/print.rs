//! Standard output, and the log on standard error.

use std::io::{self, Write};
use std::sync::OnceLock;

use deckwire::display_text;
use serde::Serialize;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::exit::{Done, Exit, Failure};

/// The first failure to write. It must not end a command, whose own status says more.
static BROKEN: OnceLock<io::Error> = OnceLock::new();

/// Prints one line, or nothing once the output is broken.
pub(crate) fn line(text: &str) -> Done {
    let mut stdout = io::stdout().lock();
    if let Err(error) = writeln!(stdout, "{text}").and_then(|()| stdout.flush()) {
        BROKEN.get_or_init(|| error);
    }
    Ok(())
}

/// Whether there is no point in printing more, as when `head` has gone.
pub(crate) fn is_broken() -> bool {
    BROKEN.get().is_some()
}

/// Ends when the other end of the output is closed, without waiting for a write to fail.
#[cfg(unix)]
pub(crate) async fn reader_gone() {
    use rustix::event::{PollFd, PollFlags, poll};
    let (tell, told) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        let stdout = io::stdout();
        // Nothing ever has this event, but macOS reports a closed end only if one is asked for.
        let mut output = [PollFd::new(&stdout, PollFlags::RDBAND)];
        let polled = rustix::io::retry_on_intr(|| poll(&mut output, None));
        if polled.is_ok() && output[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            let _ = tell.send(());
        }
    });
    if told.await.is_err() {
        std::future::pending().await
    }
}

/// Windows tells only at the next write.
#[cfg(windows)]
pub(crate) async fn reader_gone() {
    std::future::pending().await
}

/// Fails if output was lost that somebody still wanted, as on a full disk.
pub(crate) fn check_written() -> Done {
    match BROKEN.get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        Some(error) => Err(Failure::new(Exit::Failed, format!("Cannot write the output: {error}"))),
        None => Ok(()),
    }
}

/// A line of a listing: its kind, then the parts that are not empty, cleaned for a terminal.
pub(crate) fn columns(kind: &str, parts: &[&str]) -> String {
    cleaned_columns(kind, parts.iter().map(|part| display_text(part)))
}

/// [`columns`] that start with an id.
pub(crate) fn named_columns(kind: &str, id: &str, parts: &[&str]) -> String {
    let parts = parts.iter().map(|part| display_text(part));
    cleaned_columns(kind, [display_id(id)].into_iter().chain(parts))
}

/// An id to copy into another command. A harmless one keeps its bytes, and is not composed.
pub(crate) fn display_id(id: &str) -> String {
    let is_harmless = |c: char| !display_text(c.encode_utf8(&mut [0; 4])).is_empty();
    let is_kept = !id.is_ascii()
        && id.split(' ').all(|word| !word.is_empty() && word.chars().all(is_harmless));
    if is_kept { id.to_owned() } else { display_text(id) }
}

/// [`columns`] for parts that are already safe, such as those from `prompt_text`.
pub(crate) fn cleaned_columns(kind: &str, parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    format!("{kind:<8} {}", parts.join("  "))
}

/// Prints a remark for a person on standard error, where it disturbs no script.
pub(crate) fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints a value as one line of JSON that is safe in a terminal.
pub(crate) fn json(value: &impl Serialize) -> Done {
    let text = serde_json::to_string(value).map_err(io::Error::other)?;
    // serde_json escapes C0 controls, but terminals also act on DEL, C1 and direction controls.
    let is_obeyed =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_obeyed) {
        return line(&text);
    }
    let escape = |c: char| if is_obeyed(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    line(&text.chars().map(escape).collect::<String>())
}

/// Logs at the level in `DECKWIRE_LOG`. Dependencies stay silent, because they log tokens.
pub(crate) fn start_log() {
    let named = std::env::var("DECKWIRE_LOG").ok().and_then(|level| level.parse().ok());
    let ours = Targets::new().with_target("deckwire", named.unwrap_or(LevelFilter::WARN));
    let format = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    tracing_subscriber::registry().with(format.with_filter(ours)).init();
}
