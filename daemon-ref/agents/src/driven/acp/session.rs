//! What an ACP agent's messages mean for its session.

use std::time::Duration;

use agent_client_protocol::UntypedMessage;
use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    ContentBlock, PlanEntryStatus, SessionUpdate, UsageUpdate,
};
use deckwire_protocol::TimelineKind;
use deckwire_world::Answer;
use serde_json::{Value, json};

use super::calls::{Amendment, Calls};
use super::link::{Event, Link, Purpose, Trouble, cancel_form, message};
use super::opening::Opening;
use super::permission::{self, Permission};
use crate::common::form::Form;
use crate::common::meter::Spent;
use crate::driven::Launch;
use crate::driven::driver::Dialect;
use crate::driven::stage::Turn;
use crate::driven::transcript::{AT_ITS_LIMIT, End};

/// OpenCode may give a command's folder just after it asks, so such a request is shown this late.
const SETTLE: Duration = Duration::from_millis(100);

/// How long an agent gets to wind up its turn, and then its session, before it is ended.
const WIND_UP: Duration = Duration::from_secs(2);

type Stage = crate::driven::stage::Stage<Request>;

pub(in crate::driven) enum Request {
    Permission(Box<Permission>),
    Form(Form, Box<Responder>),
    SignIn,
}

pub(super) struct Session {
    link: Link,
    launch: Launch,
    opening: Opening,
    /// The reply to the first request for a session, until there is a row to show it on.
    first_reply: Option<Result<Value, Trouble>>,
    /// The agent's id for the session, once that is open.
    id: Option<String>,
    is_signing_in: bool,
    /// Why the session is given up, though its agent runs.
    given_up: Option<String>,
    calls: Calls,
}

impl Dialect for Session {
    type Event = Event;
    type Request = Request;

    fn begin(&mut self, stage: &mut Stage) {
        if let Some(reply) = self.first_reply.take() {
            self.opened(reply, stage);
        }
    }

    fn is_ready(&self) -> bool {
        self.id.is_some() && !self.is_signing_in
    }

    async fn next(&mut self) -> Option<Event> {
        if self.given_up.is_some() { None } else { self.link.next().await }
    }

    fn hear(&mut self, event: Event, stage: &mut Stage) {
        let is_ours = |id: &str| self.id.as_deref() == Some(id);
        match event {
            Event::Update(update) if is_ours(&update.session_id.0) => {
                self.update(update.update, stage)
            }
            Event::Reply(Purpose::Turn, reply) => self.end_turn(reply, stage),
            Event::Reply(Purpose::Open, reply) => self.opened(self.opening.check(reply), stage),
            Event::Reply(Purpose::SignIn, reply) => self.signed_in(reply, stage),
            event if stage.turn == Turn::Cancelling => event.turn_away(),
            Event::Permission(request, reply) if is_ours(&request.session_id.0) => {
                let call = self.calls.ask(request.tool_call, &mut stage.transcript);
                let approval = call.approval(&self.launch.cwd);
                ask_permission(
                    Permission { call, approval, options: request.options, reply },
                    stage,
                );
            }
            Event::Elicitation(request, reply)
                if request["sessionId"].as_str().is_none_or(is_ours) =>
            {
                let text = request["message"].as_str().unwrap_or_default();
                let form = match request["mode"].as_str() {
                    None | Some("form") => Form::read(text, &request["requestedSchema"]),
                    Some(_) => Err("it is not a form".to_owned()),
                };
                match form {
                    Ok(form) => ask_form(form, reply, stage),
                    Err(why) => {
                        stage.prompts.cannot_show(&why);
                        cancel_form(reply);
                    }
                }
            }
            event => event.turn_away(),
        }
    }

    fn prompt(&mut self, text: String) {
        let params = json!({ "sessionId": self.id, "prompt": [{ "type": "text", "text": text }] });
        self.link.send(Purpose::Turn, message("session/prompt", params));
    }

    fn confirms_prompt(event: &Event) -> bool {
        use SessionUpdate::{AgentMessageChunk, AgentThoughtChunk, Plan, ToolCall};
        match event {
            Event::Update(news) => matches!(
                news.update,
                AgentMessageChunk(_) | AgentThoughtChunk(_) | ToolCall(_) | Plan(_)
            ),
            event => matches!(event, Event::Reply(Purpose::Turn, _) | Event::Permission(..)),
        }
    }

    fn cancel(&mut self, is_in_turn: bool) {
        if is_in_turn {
            self.link.notify(self.about_session("session/cancel"));
        } else if self.is_signing_in {
            self.give_up_signing_in();
        }
    }

    fn answer(&mut self, request: Request, answer: Answer, stage: &mut Stage) {
        match (request, &answer) {
            (Request::Permission(permission), _) => permission.respond(&answer),
            (Request::Form(form, reply), Answer::Chosen(choices)) => match form.fill(choices) {
                Ok(Some(content)) => {
                    drop(reply.respond(json!({ "action": "accept", "content": content })))
                }
                Ok(None) => drop(reply.respond(json!({ "action": "decline" }))),
                Err(why) => {
                    stage.narrator.say(TimelineKind::UserAction, &format!("Asked again: {why}"));
                    ask_form(form, *reply, stage);
                }
            },
            (Request::Form(_, reply), _) => cancel_form(*reply),
            (Request::SignIn, _) => match self.opening.sign_in(&answer) {
                Some(request) => {
                    stage.transcript.show(Some("Signing in"));
                    self.link.send(Purpose::SignIn, request);
                }
                None => self.give_up_signing_in(),
            },
        }
    }

    async fn leave(mut self, is_in_turn: bool, open: Vec<Request>) {
        self.cancel(is_in_turn);
        let is_waiting = is_in_turn || !open.is_empty();
        open.into_iter().for_each(Request::cancel);
        if is_waiting {
            self.wind_up(Purpose::Turn).await;
        }
        if self.opening.can_close && self.id.is_some() {
            self.link.send(Purpose::Close, self.about_session("session/close"));
            self.wind_up(Purpose::Close).await;
        }
        self.link.close().await;
    }

    async fn last_words(mut self) -> String {
        let reason = match self.given_up.take() {
            Some(reason) => reason,
            None => self.link.why_ended().await,
        };
        self.link.close_with(&reason).await
    }
}

impl Session {
    pub(super) fn new(
        link: Link,
        launch: Launch,
        opening: Opening,
        first_reply: Result<Value, Trouble>,
    ) -> Self {
        Self {
            link,
            launch,
            opening,
            first_reply: Some(first_reply),
            id: None,
            is_signing_in: false,
            given_up: None,
            calls: Calls::default(),
        }
    }

    fn about_session(&self, method: &str) -> UntypedMessage {
        message(method, json!({ "sessionId": self.id }))
    }

    async fn wind_up(&mut self, awaited: Purpose) {
        let replied = async {
            while let Some(event) = self.link.next().await {
                match event {
                    Event::Reply(purpose, _) if purpose == awaited => break,
                    event => event.turn_away(),
                }
            }
        };
        let _ = tokio::time::timeout(WIND_UP, replied).await;
    }

    fn opened(&mut self, reply: Result<Value, Trouble>, stage: &mut Stage) {
        stage.transcript.show(None);
        match reply {
            Ok(reply) => {
                self.opening.note_session(&reply, &self.launch);
                (self.id, self.is_signing_in) = (self.launch.session_id(), false);
                stage.name(|row| &mut row.model_name, reply["models"]["currentModelId"].as_str());
                stage
                    .name(|row| &mut row.permission_mode, reply["modes"]["currentModeId"].as_str());
                show_settings(&reply["configOptions"], stage);
            }
            Err(trouble) if self.opening.can_mend(&trouble) => {
                self.offer_sign_in(&trouble.text, stage)
            }
            Err(trouble) => {
                self.given_up = Some(format!("No session was opened: {}", trouble.text))
            }
        }
    }

    fn offer_sign_in(&mut self, why: &str, stage: &mut Stage) {
        self.is_signing_in = true;
        stage.prompts.raise(Request::SignIn, self.opening.ask_how_to_sign_in(why));
    }

    fn signed_in(&mut self, reply: Result<Value, Trouble>, stage: &mut Stage) {
        if reply.is_ok() && self.id.is_none() {
            return self.link.send(Purpose::Open, self.opening.request.clone());
        }
        stage.transcript.show(None);
        match reply {
            Err(trouble) if self.is_signing_in => {
                let why = format!("Signing in failed: {}", trouble.text);
                stage.narrator.say(TimelineKind::Error, &why);
                self.offer_sign_in(&why, stage);
            }
            _ => self.is_signing_in = false,
        }
    }

    fn give_up_signing_in(&mut self) {
        self.is_signing_in = false;
        if self.id.is_none() {
            self.given_up =
                Some("The agent was not signed in; reopen the session to try again".to_owned());
        }
    }

    fn update(&mut self, update: SessionUpdate, stage: &mut Stage) {
        let transcript = &mut stage.transcript;
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(content) = chunk.content {
                    transcript.continue_message(chunk.message_id.as_ref().map(|id| &*id.0));
                    transcript.write(&content.text);
                }
            }
            SessionUpdate::AgentThoughtChunk(_) => transcript.show(Some("Thinking")),
            SessionUpdate::ToolCall(call) => self.calls.announce(call.into(), transcript),
            SessionUpdate::ToolCallUpdate(update) => {
                if let Some(amendment) = self.calls.update(update, transcript) {
                    self.amend(&amendment, stage);
                }
            }
            SessionUpdate::Plan(plan) => {
                let step =
                    plan.entries.iter().find(|step| step.status == PlanEntryStatus::InProgress);
                transcript.follow_plan(step.map(|step| step.content.as_str()));
            }
            SessionUpdate::CurrentModeUpdate(mode) => {
                stage.name(|row| &mut row.permission_mode, Some(&mode.current_mode_id.0));
            }
            SessionUpdate::ConfigOptionUpdate(update) => {
                show_settings(&json!(update.config_options), stage)
            }
            SessionUpdate::SessionInfoUpdate(info) => {
                stage.name(|row| &mut row.display_name, info.title.value().map(String::as_str));
            }
            SessionUpdate::UsageUpdate(usage) => self.show_usage(&usage, stage),
            _ => {}
        }
    }

    /// A prompt whose words would now be different gives way to a new one, which no earlier press fits.
    fn amend(&self, amendment: &Amendment, stage: &mut Stage) {
        let reworded = |permission: &Permission| {
            let call = permission.call.amended(amendment)?;
            let approval = call.approval(&self.launch.cwd);
            (approval != permission.approval).then_some((call, approval))
        };
        let is_outdated = |request: &Request| matches!(request, Request::Permission(permission) if reworded(permission).is_some());
        for request in stage.prompts.withdraw(is_outdated) {
            if let Request::Permission(permission) = request
                && let Some((call, approval)) = reworded(&permission)
            {
                ask_permission(Permission { call, approval, ..*permission }, stage);
            }
        }
    }

    fn show_usage(&self, usage: &UsageUpdate, stage: &Stage) {
        if usage.size > 0 {
            stage.narrator.update(|row| {
                row.context_percent =
                    Some((100.0 * usage.used as f64 / usage.size as f64).min(100.0));
                row.total_tokens = i64::try_from(usage.used).ok();
            });
        }
        if let Some(cost) = usage.cost.as_ref().filter(|cost| cost.currency == "USD") {
            self.launch.memo().meter.report_cost(&stage.narrator.world, cost.amount);
        }
        // Claude's setting says only `default`.
        let model = usage.meta.as_ref().and_then(|meta| meta.get("_claude/model")?.as_str());
        stage.name(|row| &mut row.model_name, model);
    }

    fn end_turn(&mut self, reply: Result<Value, Trouble>, stage: &mut Stage) {
        stage.prompts.withdraw(|_| true).into_iter().for_each(Request::cancel);
        self.calls.clear();
        let end = match reply {
            Ok(reply) => {
                let tokens = |name: &str| reply["usage"][name].as_u64().unwrap_or(0);
                let (input_tokens, output_tokens) = (tokens("inputTokens"), tokens("outputTokens"));
                Spent { input_tokens, output_tokens, cost_usd: 0.0 }.add_to(&stage.narrator.world);
                match reply["stopReason"].as_str() {
                    Some("end_turn") => End::Completed,
                    Some("cancelled") => End::Cancelled,
                    Some("refusal") => End::CutShort("The agent refused to go on"),
                    Some("max_tokens" | "max_turn_requests") => AT_ITS_LIMIT,
                    _ => End::Failed("the agent gave no known reason for stopping".to_owned()),
                }
            }
            Err(trouble) if self.opening.can_mend(&trouble) => {
                self.offer_sign_in(&trouble.text, stage);
                End::Failed(trouble.text)
            }
            Err(trouble) => End::Failed(trouble.with_mend()),
        };
        stage.end_turn(&end);
    }
}

impl Request {
    fn cancel(self) {
        match self {
            Self::Permission(request) => permission::cancel(request.reply),
            Self::Form(_, reply) => cancel_form(*reply),
            Self::SignIn => {}
        }
    }
}

fn ask_permission(permission: Permission, stage: &mut Stage) {
    let (ask, taken_back) = (permission.ask(), permission.reply.cancellation());
    let after = if permission.call.is_early { SETTLE } else { Duration::ZERO };
    let until = async move { taken_back.cancelled().await };
    stage.prompts.raise_between(Request::Permission(Box::new(permission)), ask, after, until);
}

fn ask_form(form: Form, reply: Responder, stage: &mut Stage) {
    let (ask, taken_back) = (form.ask(), reply.cancellation());
    let until = async move { taken_back.cancelled().await };
    stage.prompts.raise_between(Request::Form(form, Box::new(reply)), ask, Duration::ZERO, until);
}

fn show_settings(options: &Value, stage: &Stage) {
    let current = |category: &str| {
        let option = options.as_array()?.iter().find(|option| option["category"] == category)?;
        option["currentValue"].as_str()
    };
    let chosen = |category| current(category).filter(|value| *value != "default");
    stage.name(|row| &mut row.model_name, chosen("model"));
    stage.name(|row| &mut row.effort_level, chosen("thought_level"));
    stage.name(|row| &mut row.permission_mode, current("mode"));
}
