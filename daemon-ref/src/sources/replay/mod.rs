//! Recordings of a daemon's traffic: one JSON object a line, with `t_ms`, `dir` and `frame`.
//! A frame that is not JSON is a string under `text`.
//!
//! Frames stay the text that they were, because a parser would mend what makes them worth
//! replaying, such as half an emoji.

mod recorder;

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::limits::MAX_MESSAGE_BYTES;

pub use recorder::{RecordError, Recorder};

use super::check_speed;
use crate::world::{Class, Frame, Recording};
use crate::{Error, folder};

const MAX_FILE_MIB: u64 = 64;
const MAX_FRAMES: usize = 500_000;
const MAX_TIME_MS: f64 = 30.0 * 86_400_000.0;

impl Recording {
    /// Reads a file of up to 64 MiB. Only the frames whose `dir` is `in` are played.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut frames = Vec::new();
        let mut first_ms = None;
        for (number, line) in (1..).zip(folder::read_text(path, MAX_FILE_MIB)?.lines()) {
            if line.trim().is_empty() {
                continue;
            }
            let (ms, inward, text) = parse(line).map_err(|cause| {
                Error::Invalid(format!(
                    r#"{}:{number}: a line must be {{"t_ms": NUMBER, "dir": "in" or "out", "frame": …}}, but {cause}; mend or delete it"#,
                    path.display()
                ))
            })?;
            if inward {
                let text = &*text;
                let problem = match text {
                    _ if frames.len() == MAX_FRAMES => {
                        Some("a recording has at most 500,000 frames")
                    }
                    _ if text.len() > MAX_MESSAGE_BYTES || json::is_crowded(text.as_bytes()) => {
                        Some("no client takes a frame over 4 MiB or 250,000 JSON values")
                    }
                    _ => None,
                };
                if let Some(problem) = problem {
                    let place = path.display();
                    return Err(Error::Invalid(format!("{place}:{number}: {problem}; shorten it")));
                }
                let after =
                    Duration::from_secs_f64((ms - *first_ms.get_or_insert(ms)).max(0.0) / 1000.0);
                frames.push(Frame { after, class: Class::of(text), text: text.into() });
            }
        }
        if frames.is_empty() {
            let name = path.display();
            return Err(Error::Invalid(format!(
                "{name} has no frame from a daemon; make one with `deckwire record`"
            )));
        }
        Ok(Self { frames: frames.into(), speed: 1.0 })
    }

    /// The same recording, played `speed` times as fast: from 0.01 to 1,000.
    pub fn with_speed(self, speed: f64) -> Result<Self, Error> {
        Ok(Self { speed: check_speed(speed)?, ..self })
    }
}

fn parse(line: &str) -> Result<(f64, bool, Cow<'_, str>), &'static str> {
    let (mut ms, mut direction, mut frame) = (None, None, None);
    let read = json::fields(line, |key, value| match key {
        "t_ms" => ms = f64::from_wire(value),
        "dir" => direction = json::text(value),
        "frame" => frame = Some(value.into()),
        "text" if frame.is_none() => frame = json::text(value),
        _ => {}
    });
    read.ok_or(match line.trim() {
        line if line.contains('\r') => "this file's lines end in CR alone",
        line if line.starts_with('[') => "this file is one JSON list",
        _ => "this one is not a plain JSON object",
    })?;
    let ms = ms.filter(|ms| (0.0..=MAX_TIME_MS).contains(ms));
    let ms = ms.ok_or("its `t_ms` is no number of milliseconds within 30 days")?;
    let inward = match direction.as_deref() {
        Some("in") => true,
        Some("out") => false,
        _ => return Err("its `dir` is neither of these"),
    };
    Ok((ms, inward, frame.ok_or("it has no `frame`")?))
}
