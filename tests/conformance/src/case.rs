//! What a case is, how it ends, and the frames that it leaves behind.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use serde::Serialize;

use crate::profile::Profile;
use crate::secrets::Secrets;

/// A failure shows at most this many of its last frames, each cut to this many characters.
const SHOWN_FRAMES: usize = 40;
const SHOWN_CHARS: usize = 2000;

/// Why a case did not pass.
pub(crate) enum Stop {
    Failed(String),
    Skipped(String),
}

pub(crate) type Check<T = ()> = Result<T, Stop>;

/// One rule of the spec, checked by `run`.
pub(crate) struct Case<Run> {
    pub(crate) id: &'static str,
    pub(crate) section: u8,
    pub(crate) rule: &'static str,
    pub(crate) run: Run,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Passed,
    Failed,
    Skipped,
}

#[derive(Serialize)]
pub(crate) struct Outcome {
    pub(crate) id: &'static str,
    pub(crate) profile: Option<&'static str>,
    pub(crate) section: String,
    pub(crate) rule: &'static str,
    pub(crate) result: Verdict,
    /// Why it failed or was skipped.
    pub(crate) detail: Option<String>,
    pub(crate) frames: Vec<Frame>,
}

impl<Run> Case<Run> {
    pub(crate) fn outcome(&self, profile: Option<Profile>, check: Check, trace: &Trace) -> Outcome {
        let (result, detail) = match check {
            Ok(()) => (Verdict::Passed, None),
            Err(Stop::Failed(why)) => (Verdict::Failed, Some(why)),
            Err(Stop::Skipped(why)) => (Verdict::Skipped, Some(why)),
        };
        Outcome {
            id: self.id,
            profile: profile.map(Profile::id),
            section: format!("§{}", self.section),
            rule: self.rule,
            result,
            detail: detail.map(|why| {
                why.lines().map(|line| trace.showable(line)).collect::<Vec<_>>().join("\n")
            }),
            frames: if result == Verdict::Failed { trace.frames() } else { Vec::new() },
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Frame {
    /// Who sent it: `runner`, `daemon`, `client`, `adapter` or `driver`, with a socket's number.
    pub(crate) from: String,
    pub(crate) text: String,
}

/// The last frames of one case. They are redacted on the way out, when every token is known.
#[derive(Clone)]
pub(crate) struct Trace {
    frames: Rc<RefCell<VecDeque<Frame>>>,
    secrets: Secrets,
}

impl Trace {
    pub(crate) fn new(secrets: &Secrets) -> Self {
        Self { frames: Rc::default(), secrets: secrets.clone() }
    }

    fn frames(&self) -> Vec<Frame> {
        self.frames
            .take()
            .into_iter()
            .map(|frame| Frame { text: self.showable(&frame.text), ..frame })
            .collect()
    }

    /// One line with no token and nothing that a terminal would obey.
    pub(crate) fn showable(&self, text: &str) -> String {
        let text = self.secrets.redact(text);
        let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        let shown: String = letters.by_ref().take(SHOWN_CHARS).collect();
        if letters.next().is_some() { shown + "…" } else { shown }
    }
}
