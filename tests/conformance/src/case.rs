//! What a case is, how it ends, and the frames that it leaves behind.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt::Display;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde_json::Value;

use crate::profile::Profile;
use crate::schema::Schema;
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

/// Fails the case with a message.
macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::case::Stop::Failed(format!($($message)+)))
    };
}

/// Fails the case unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            $crate::case::fail!($($message)+);
        }
    };
}

/// Ends a case that cannot be tested here.
macro_rules! skip {
    ($($message:tt)+) => {
        return Err($crate::case::Stop::Skipped(format!($($message)+)))
    };
}

/// A table of [`Script`]s: id, spec section, profiles, capabilities needed, function and rule.
macro_rules! scripts {
    ($($id:literal, $section:literal, $profiles:expr, [$($need:literal),*], $run:ident, $rule:literal;)+) => {
        &[$($crate::case::Script {
            case: $crate::case::Case { id: $id, section: $section, rule: $rule, run: |stage| Box::pin($run(stage)) },
            profiles: $profiles,
            needs: &[$($need),*],
        }),+]
    };
}

pub(crate) use {ensure, fail, scripts, skip};

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(format!("the runner itself failed: {error}"))
    }
}

pub(crate) fn ensure_fits(schema: &Schema, document: &Value, what: &str) -> Check {
    match schema.problems(document).first() {
        Some(problem) => fail!("{what} does not fit the schema: {problem}"),
        None => Ok(()),
    }
}

/// A case that talks to a peer, once for each of its profiles.
pub(crate) struct Script<Stage> {
    pub(crate) case: Case<Play<Stage>>,
    pub(crate) profiles: &'static [Profile],
    /// It is skipped when the peer lacks one of these capabilities.
    pub(crate) needs: &'static [&'static str],
}

type Play<Stage> = for<'a> fn(&'a mut Stage) -> LocalBoxFuture<'a, Check>;

/// Which cases to run.
#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Test only this profile (repeatable)
    #[arg(long = "profile", value_name = "ID")]
    profiles: Vec<Profile>,
    /// Run only the cases whose id starts with this (repeatable)
    #[arg(long = "case", value_name = "PREFIX")]
    pub(crate) prefixes: Vec<String>,
}

impl Selection {
    pub(crate) fn has_profile(&self, profile: Profile) -> bool {
        self.profiles.is_empty() || self.profiles.contains(&profile)
    }

    pub(crate) fn pick<Stage>(
        &self,
        tables: &[&'static [Script<Stage>]],
    ) -> Vec<(&'static Script<Stage>, Profile)> {
        let is_named = |id: &str| {
            self.prefixes.is_empty() || self.prefixes.iter().any(|prefix| id.starts_with(prefix))
        };
        let scripts = tables.iter().copied().flatten().filter(|script| is_named(script.case.id));
        let runs = scripts
            .flat_map(|script| script.profiles.iter().map(move |&profile| (script, profile)));
        runs.filter(|&(_, profile)| self.has_profile(profile)).collect()
    }
}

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

    pub(crate) fn note(&self, from: &str, text: impl Display) {
        let mut frames = self.frames.borrow_mut();
        if frames.len() == SHOWN_FRAMES {
            frames.pop_front();
        }
        frames.push_back(Frame { from: from.to_owned(), text: text.to_string() });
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
