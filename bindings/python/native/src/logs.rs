//! Holds the SDK's log lines until a Python thread takes them to `logging`.

use std::collections::VecDeque;
use std::fmt::{Debug, Write};
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use pyo3::prelude::*;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

const MAX_LINES: usize = 128;

/// A level of `logging`, the time in epoch seconds, and the text.
type Line = (u8, f64, String);

/// Only ever tried, never waited for: a forked child may find it locked for good.
static LINES: Mutex<VecDeque<Line>> = Mutex::new(VecDeque::new());

pub(crate) fn collect() {
    // It fails only if the module is initialised a second time.
    let _ = tracing::subscriber::set_global_default(Collector);
}

#[pyfunction]
pub(crate) fn take_logs() -> Vec<Line> {
    LINES.try_lock().map(|mut lines| lines.drain(..).collect()).unwrap_or_default()
}

struct Collector;

impl Subscriber for Collector {
    /// A dependency's lines may hold a URL, and with it the token.
    fn enabled(&self, source: &Metadata<'_>) -> bool {
        source.is_event()
            && source.target().starts_with("deckwire")
            && *source.level() <= Level::DEBUG
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let level = match *event.metadata().level() {
            Level::ERROR => 40,
            Level::WARN => 30,
            Level::INFO => 20,
            _ => 10,
        };
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        if let Ok(mut lines) = LINES.try_lock() {
            if lines.len() == MAX_LINES {
                lines.pop_front();
            }
            lines.push_back((level, time.as_secs_f64(), text));
        }
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
