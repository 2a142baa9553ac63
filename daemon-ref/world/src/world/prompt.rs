//! Prompts: raised by an asker, held on a session's row, and ended exactly once.

use std::collections::HashSet;
use std::fmt;
use std::time::Duration;

use deckwire_protocol::{Decision, OptionKind, PromptOption, PromptType, Session, SessionState};
use serde::Serialize;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::history::{Status, Trace};
use super::{Size, Taking, Witness, World, digest, taking};
use crate::Error;

const MAX_QUEUED_PROMPTS: usize = 8;
const MAX_GROUP: usize = 4;
const MAX_OPTIONS: usize = 32;
const MAX_QUESTION_CHARS: usize = 4096;
const MAX_LABEL_CHARS: usize = 4096;
/// The longest that an Outbox can send back.
const MAX_REQUEST_ID_CHARS: usize = 160;

/// How long after a prompt's end a press that would have fitted it is taken to be meant for it.
/// Nobody reads and answers another prompt in that time.
pub(super) const LATE_PRESS: Duration = Duration::from_millis(400);

/// One question, with or without options.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Question {
    /// What is asked.
    pub text: String,
    /// Lines of context.
    pub detail: Option<String>,
    /// The possible answers. Their indexes need not be their positions.
    pub options: Vec<PromptOption>,
    /// The row's state while it is shown, where that is not the usual one.
    pub state: Option<SessionState>,
    /// The row's `promptType`.
    pub prompt_type: Option<PromptType>,
}

impl Question {
    /// A question whose options are numbered from 0.
    pub fn new(text: &str, labels: &[&str]) -> Self {
        Self::indexed(text, &(0..).zip(labels.iter().copied()).collect::<Vec<_>>())
    }

    /// A question whose options have wire indexes of your choice.
    pub fn indexed(text: &str, options: &[(u32, &str)]) -> Self {
        let option = |&(index, label): &(u32, &str)| {
            let mut option = PromptOption::default();
            (option.index, option.label) = (index, label.to_owned());
            option
        };
        let options = options.iter().map(option).collect();
        Self { text: text.to_owned(), detail: None, options, state: None, prompt_type: None }
    }

    /// Adds the option under which a person types an answer.
    #[doc(hidden)]
    pub fn or_text(mut self, label: &str) -> Self {
        let mut option = PromptOption::default();
        option.index = self.options.iter().map(|it| it.index.saturating_add(1)).max().unwrap_or(0);
        (option.label, option.kind) = (label.to_owned(), Some(OptionKind::FreeformInput));
        self.options.push(option);
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Gate,
    Options,
    Terminal,
}

type Deliver = Box<dyn FnMut(&Answer) -> Result<(), String> + Send>;

/// A prompt to raise with [`World::ask`].
pub struct Ask {
    pub(super) form: Form,
    pub(super) questions: Vec<Question>,
    pub(super) request_id: Option<String>,
    pub(super) deliver: Option<Deliver>,
    pub(super) taking: Option<Taking>,
    replace: bool,
    is_also_gate: bool,
}

impl Ask {
    fn new(form: Form, questions: Vec<Question>) -> Self {
        Self {
            form,
            questions,
            request_id: None,
            deliver: None,
            taking: None,
            replace: false,
            is_also_gate: false,
        }
    }

    /// An Allow or Deny gate.
    pub fn gate(question: &str) -> Self {
        Self::new(Form::Gate, vec![Question::new(question, &[])])
    }

    /// One question whose options are numbered from 0.
    pub fn question(text: &str, labels: &[&str]) -> Self {
        Self::group(vec![Question::new(text, labels)])
    }

    /// One to four questions, which are shown one at a time and answered together.
    pub fn group(questions: Vec<Question>) -> Self {
        Self::new(Form::Options, questions)
    }

    /// A prompt that only the agent's terminal can answer. Surfaces see it, and can only escape.
    pub fn terminal(question: &str) -> Self {
        Self::new(Form::Terminal, vec![Question::new(question, &[])])
    }

    /// Adds lines of context to the first question.
    pub fn detail(mut self, detail: &str) -> Self {
        if let Some(first) = self.questions.first_mut() {
            first.detail = Some(detail.to_owned());
        }
        self
    }

    /// Gives a gate a request id of your choice instead of a random one.
    pub fn request_id(mut self, id: &str) -> Self {
        self.request_id = Some(id.to_owned());
        self
    }

    /// Lets a question with options be answered by Allow or Deny too.
    #[doc(hidden)]
    pub fn also_gate(mut self) -> Self {
        self.is_also_gate = true;
        self
    }

    /// Withdraws the session's open prompts in the same step, instead of queueing behind them.
    pub fn replacing(mut self) -> Self {
        self.replace = true;
        self
    }

    /// Hands the answer to the agent before the prompt ends. If `deliver` fails, the press is
    /// refused and the prompt stays answerable. It must neither block nor call the world.
    pub fn delivered_by(
        mut self,
        deliver: impl FnMut(&Answer) -> Result<(), String> + Send + 'static,
    ) -> Self {
        self.deliver = Some(Box::new(deliver));
        self
    }

    /// Has a press reported as taken only once the witness has said that the agent has the answer.
    #[doc(hidden)]
    pub fn witnessed(&mut self) -> Witness {
        let (witness, taking) = taking::pair();
        self.taking = Some(taking);
        witness
    }

    /// Says what is wrong with the prompt and how to mend it, if anything is.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), String> {
        if !(1..=MAX_GROUP).contains(&self.questions.len()) {
            return Err(format!("a group has 1 to {MAX_GROUP} questions"));
        }
        if self.request_id.as_ref().is_some_and(|id| self.form != Form::Gate || id.is_empty()) {
            return Err("only a gate has a request id, and it is not empty".to_owned());
        }
        if self.request_id.as_ref().is_some_and(|id| id.chars().count() > MAX_REQUEST_ID_CHARS) {
            return Err(format!("a request id has at most {MAX_REQUEST_ID_CHARS} characters"));
        }
        for Question { text, options, .. } in &self.questions {
            if text.trim().is_empty() || text.chars().count() > MAX_QUESTION_CHARS {
                return Err(format!("a question has 1 to {MAX_QUESTION_CHARS} characters"));
            }
            if self.form == Form::Options && !(1..=MAX_OPTIONS).contains(&options.len()) {
                return Err(format!("a question has 1 to {MAX_OPTIONS} options"));
            }
            if options.iter().any(|option| option.label.trim().is_empty()) {
                return Err("an option has no label; give each one some text".to_owned());
            }
            if options.iter().any(|option| option.label.chars().count() > MAX_LABEL_CHARS) {
                return Err(format!("an option's label has at most {MAX_LABEL_CHARS} characters"));
            }
            let mut indexes = HashSet::new();
            if let Some(again) = options.iter().find(|option| !indexes.insert(option.index)) {
                return Err(format!("two options have the index {}; change one", again.index));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Ask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ask").field("questions", &self.questions).finish_non_exhaustive()
    }
}

/// The option that was chosen for one question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// Its wire index.
    pub index: u32,
    /// Its label.
    pub label: String,
    /// What was typed, if the option is one that takes text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// How a prompt ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// A gate was allowed or denied.
    Decided(Decision),
    /// Each question got a choice, in order.
    Chosen(Vec<Choice>),
    /// A surface sent an interrupt or an escape.
    Dismissed,
    /// The prompt was replaced or withdrawn, or its session or the daemon ended.
    Withdrawn,
    /// Nobody answered in time.
    TimedOut,
}

impl Answer {
    /// As the operator's routes give it.
    #[doc(hidden)]
    pub fn describe(&self) -> serde_json::Value {
        match self {
            Self::Decided(decision) => {
                serde_json::json!({ "status": "answered", "answer": decision })
            }
            Self::Chosen(choices) => {
                let labels: Vec<_> = choices
                    .iter()
                    .map(|choice| choice.text.as_deref().unwrap_or(&choice.label))
                    .collect();
                serde_json::json!({ "status": "answered", "answer": labels.join("\n"), "choices": choices })
            }
            Self::Dismissed => serde_json::json!({ "status": "dismissed" }),
            Self::Withdrawn => serde_json::json!({ "status": "withdrawn" }),
            Self::TimedOut => serde_json::json!({ "status": "timed_out" }),
        }
    }
}

pub(super) struct Held {
    serial: u64,
    /// Names the question that is on show.
    pub(super) prompt_id: Option<String>,
    raised: Instant,
    pub(super) ask: Ask,
    /// The choices for the group's earlier questions.
    pub(super) choices: Vec<Choice>,
    /// The question that was answered just before this one came up, and when.
    pub(super) follows: Option<(String, Instant)>,
    pub(super) size: Size,
    pub(super) asker: oneshot::Sender<Answer>,
    pub(super) trace: Trace,
}

/// A prompt that left unanswered. A press for it may still be on its way.
pub(super) struct Withdrawn {
    pub(super) session_id: String,
    pub(super) request_id: Option<String>,
    pub(super) question: String,
    /// All that a person could read of it.
    pub(super) looks: u64,
    at: Instant,
}

impl Withdrawn {
    pub(super) fn is_recent(&self) -> bool {
        self.at.elapsed() < LATE_PRESS
    }
}

impl Held {
    pub(super) fn looks(&self, session_id: &str) -> u64 {
        let shown = (session_id, self.question(), self.choices.len(), self.ask.questions.len());
        digest(&serde_json::to_string(&shown).expect("questions have only string keys"))
    }

    pub(super) fn withdrawn_from(&self, session_id: &str) -> Withdrawn {
        Withdrawn {
            session_id: session_id.to_owned(),
            request_id: self.ask.request_id.clone(),
            question: self.question().text.clone(),
            looks: self.looks(session_id),
            at: Instant::now(),
        }
    }

    pub(super) fn question(&self) -> &Question {
        &self.ask.questions[self.choices.len()]
    }

    /// Puts the prompt on a row, in place of whatever prompt fields the row had.
    pub(super) fn cover(&self, row: &mut Session) {
        let question = self.question();
        let has_options = self.ask.form == Form::Options;
        let usual = if has_options {
            SessionState::AwaitingOption
        } else {
            SessionState::AwaitingPermission
        };
        row.state = Some(question.state.clone().unwrap_or(usual));
        row.question = Some(question.text.clone());
        row.question_detail.clone_from(&question.detail);
        row.prompt_id.clone_from(&self.prompt_id);
        row.request_id.clone_from(&self.ask.request_id);
        row.options = has_options.then(|| question.options.clone());
        row.prompt_type.clone_from(&question.prompt_type);
        row.live_answerable = Some(has_options);
        let in_group =
            |number: usize| u32::try_from(number).ok().filter(|_| self.ask.questions.len() > 1);
        row.ask_group_index = in_group(self.choices.len());
        row.ask_group_count = in_group(self.ask.questions.len());
    }
}

/// An open prompt. Dropping it withdraws the prompt.
#[derive(Debug)]
#[must_use = "dropping a pending prompt withdraws it"]
pub struct Pending {
    world: World,
    session_id: String,
    serial: u64,
    request_id: Option<String>,
    receiver: oneshot::Receiver<Answer>,
    ended: Option<Answer>,
}

impl Pending {
    /// The request id, if the prompt is a gate.
    pub fn request_id(&self) -> Option<&str> {
        self.request_id.as_deref()
    }

    /// Waits for the prompt to end. Safe to cancel, and to call again.
    pub async fn answer(&mut self) -> Answer {
        if let Some(answer) = &self.ended {
            return answer.clone();
        }
        let answer = (&mut self.receiver).await.unwrap_or(Answer::Withdrawn);
        self.ended.insert(answer).clone()
    }

    /// Waits for the prompt to end, and withdraws it if that takes longer than `limit`.
    pub async fn answer_within(&mut self, limit: Duration) -> Answer {
        // A press that comes between the deadline and the withdrawal was accepted, so it counts.
        if tokio::time::timeout(limit, self.answer()).await.is_err()
            && self.withdraw(Status::TimedOut)
        {
            self.ended = Some(Answer::TimedOut);
        }
        self.answer().await
    }

    /// Whether the prompt was still open.
    fn withdraw(&self, status: Status) -> bool {
        let withdrawn = self.world.change(|state| {
            let position = state.roster.position(&self.session_id).ok()?;
            let prompts = &state.roster.entries()[position].prompts;
            let place = prompts.iter().position(|held| held.serial == self.serial)?;
            if place == 0 {
                state.roster.note_withdrawal(position);
            }
            state.roster.edit(position).prompts.remove(place)
        });
        withdrawn.inspect(|held| held.trace.end(status)).is_some()
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.ended.is_none() {
            self.withdraw(Status::Withdrawn);
        }
    }
}

impl World {
    /// Raises a prompt on a session. If one is open there, the new one waits behind it.
    pub fn ask(&self, session_id: &str, mut ask: Ask) -> Result<Pending, Error> {
        ask.validate().map_err(Error::Invalid)?;
        if ask.form == Form::Gate || ask.is_also_gate {
            ask.request_id.get_or_insert_with(|| self.read(|state| state.roster.ids.request_id()));
        }
        let request_id = ask.request_id.clone();
        let size = Size::of(&(&ask.questions, &request_id));
        let (asker, receiver) = oneshot::channel();
        let serial = self.change(|state| {
            let position = state.roster.position(session_id)?;
            let entries = state.roster.entries();
            let staying = entries.iter().filter(|entry| !ask.replace || entry.row.id != session_id);
            let mut gates =
                staying.flat_map(|entry| &entry.prompts).map(|held| &held.ask.request_id);
            if let Some(id) = request_id.as_ref().filter(|_| gates.any(|id| *id == request_id)) {
                return Err(Error::Invalid(format!(
                    "an open gate has the id {id:?}; choose another"
                )));
            }
            if !ask.replace && entries[position].prompts.len() == MAX_QUEUED_PROMPTS {
                return Err(Error::Invalid(format!(
                    "{MAX_QUEUED_PROMPTS} prompts wait on this session; answer one first"
                )));
            }
            state.roster.make_room(size)?;
            state.prompts_raised += 1;
            let serial = state.prompts_raised;
            let prompt_id = state.roster.ids.prompt_id();
            if ask.replace {
                state.roster.withdraw_prompts(position);
            }
            let trace = state.trace(session_id, &ask, prompt_id.as_deref());
            state.roster.edit(position).prompts.push_back(Held {
                serial,
                prompt_id,
                raised: Instant::now(),
                ask,
                choices: Vec::new(),
                follows: None,
                size,
                asker,
                trace,
            });
            Ok(serial)
        })?;
        let (world, session_id) = (self.clone(), session_id.to_owned());
        Ok(Pending { world, session_id, serial, request_id, receiver, ended: None })
    }

    /// Withdraws a session's open prompts, as if they were answered in its terminal.
    pub fn withdraw_prompts(&self, session_id: &str) -> Result<(), Error> {
        self.change(|state| {
            let position = state.roster.position(session_id)?;
            state.roster.withdraw_prompts(position);
            Ok(())
        })
    }

    /// The row that shows this gate.
    #[doc(hidden)]
    pub fn session_with_gate(&self, request_id: &str) -> Option<Session> {
        self.read(|state| state.gate(request_id).map(|at| state.roster.entries()[at].shown()))
    }

    /// The longest that a session's present question can have been on show.
    #[doc(hidden)]
    pub fn prompt_age(&self, session_id: &str) -> Option<Duration> {
        self.read(|state| {
            let held = state.roster.get(session_id)?.prompts.front()?;
            Some(held.follows.as_ref().map_or(held.raised, |(_, since)| *since).elapsed())
        })
    }

    #[doc(hidden)]
    pub fn withdraw_all(&self) {
        self.change(|state| {
            for position in 0..state.roster.entries().len() {
                state.roster.edit(position).prompts.clear();
            }
        });
    }
}
