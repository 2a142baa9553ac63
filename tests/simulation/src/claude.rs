//! Claude Code, whose hooks reach the daemon's own code, and are late, give up or die on the way.

use std::any::Any;
use std::collections::VecDeque;
use std::pin::Pin;

use deckwire_daemon::{HookOffer, HookReply, Unplugged};
use deckwire_protocol::SessionState;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::host::{CLAUDE, SESSIONS, at_once};
use crate::oracle::Oracle;

/// How many `Stop` hooks in a row it lets keep a turn going. The usual 8 would seldom be reached.
pub(crate) const BLOCK_CAP: u32 = 2;
const SESSION_ID: &str = "real";
/// How long the daemon keeps what a hook has not come back for.
const CLAIM_WITHIN_MS: u64 = 3_000;
const CONFIRM_WITHIN_MS: u64 = 5_000;

/// What Claude needs of the schedule.
pub(crate) struct Around<'a, 'b> {
    pub(crate) daemon: &'a Unplugged,
    pub(crate) rng: &'a mut Rng,
    pub(crate) oracle: &'a mut Oracle<'b>,
    pub(crate) now_ms: u64,
    pub(crate) is_calm: bool,
}

impl Around<'_, '_> {
    fn mishap(&mut self, odds: u32) -> bool {
        !self.is_calm && self.rng.u32(..odds) == 0
    }
}

struct Turn {
    number: u32,
    blocks: u32,
    /// The surface's prompt that it works on.
    text: Option<String>,
    /// Whether the daemon heard it begin.
    is_heard: bool,
    has_met_restart: bool,
}

/// The hooks whose replies count.
#[derive(Clone, Copy, PartialEq)]
enum Hook {
    Stop,
    Tool,
    Gate,
}

enum Request {
    Offered(HookOffer),
    Claiming(Pin<Box<dyn Future<Output = Option<HookReply>>>>),
}

pub(crate) struct Claude {
    /// Older ones give no `prompt_id`, and keep no report of their own.
    has_ids: bool,
    has_report: bool,
    /// Whether it is mostly at a gate, or else mostly free to end its turn.
    asks_much: bool,
    /// Whether this run of the daemon has heard the id of any turn.
    pub(crate) has_told_id: bool,
    turns: u32,
    calls: u32,
    turn: Option<Turn>,
    /// The hook that it waits for. That has no request if the daemon has died.
    waits_for: Option<(Hook, Option<Request>)>,
    /// Hooks that gave up on a suspended daemon, which reads them when it wakes.
    unread: VecDeque<(&'static str, Value, u32)>,
    /// What the daemon keeps for hooks that are gone, and until when.
    abandoned: Vec<(u64, Box<dyn Any>)>,
}

impl Claude {
    pub(crate) fn start(around: &mut Around<'_, '_>) -> Self {
        let mut claude = Self {
            has_ids: around.rng.u8(..3) > 0,
            has_report: around.rng.bool(),
            asks_much: around.rng.u8(..3) == 0,
            has_told_id: false,
            turns: 0,
            calls: 0,
            turn: None,
            waits_for: None,
            unread: VecDeque::new(),
            abandoned: Vec::new(),
        };
        around.daemon.hook("SessionStart", &claude.body(json!({ "source": "startup" })));
        claude.begin_turn(around);
        claude
    }

    pub(crate) fn turn(&self) -> Option<u32> {
        self.turn.as_ref().map(|turn| turn.number)
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        self.turn.is_none() && self.unread.is_empty() && self.abandoned.is_empty()
    }

    /// The person types a task of their own.
    pub(crate) fn begin_turn(&mut self, around: &mut Around<'_, '_>) {
        self.turns += 1;
        let number = self.turns;
        self.turn =
            Some(Turn { number, blocks: 0, text: None, is_heard: false, has_met_restart: false });
        self.report(around, "busy");
        self.post(around, "UserPromptSubmit", json!({ "prompt": "my own work" }));
    }

    /// Takes one step. While it is calm, that is towards the end of its turn.
    pub(crate) fn act(&mut self, around: &mut Around<'_, '_>) {
        self.abandoned.retain(|(until, _)| *until > around.now_ms);
        if around.is_calm || around.rng.bool() {
            self.wake_daemon(around);
        }
        let patience = if self.asks_much { 16 } else { 2 };
        match self.waits_for.take() {
            Some((hook, Some(Request::Offered(offer)))) if !around.mishap(8) => {
                self.waits_for = Some((hook, Some(Request::Claiming(Box::pin(offer.claim())))));
                self.listen(around);
            }
            Some((hook, Some(Request::Offered(offer)))) => {
                self.abandon(around, CLAIM_WITHIN_MS, offer);
                self.obey(around, hook, &Value::Null);
            }
            Some(held @ (_, Some(_))) if !around.is_calm && around.rng.u8(..patience) > 0 => {
                self.waits_for = Some(held);
                self.listen(around);
            }
            // The daemon has died, or the terminal answers and the hook hangs up.
            Some((hook, request)) => {
                drop(request);
                self.obey(around, hook, &Value::Null);
            }
            None if self.turn.is_some() => self.think(around),
            None if around.mishap(2) => self.begin_turn(around),
            None => {}
        }
    }

    /// Takes a reply, if the hook that waits has one.
    pub(crate) fn listen(&mut self, around: &mut Around<'_, '_>) {
        let Some((hook, Some(Request::Claiming(claim)))) = &mut self.waits_for else { return };
        let (hook, Some(reply)) = (*hook, at_once(claim)) else { return };
        self.waits_for = None;
        let Some(reply) = reply else { return self.obey(around, hook, &Value::Null) };
        let dies_first = around.mishap(8);
        let printed = if dies_first { Value::Null } else { reply.body().clone() };
        if dies_first || around.mishap(8) {
            self.abandon(around, CONFIRM_WITHIN_MS, reply);
        } else {
            reply.confirm();
        }
        self.obey(around, hook, &printed);
    }

    pub(crate) fn daemon_restarts(&mut self) {
        self.waits_for.iter_mut().for_each(|(_, request)| *request = None);
        self.turn.iter_mut().for_each(|turn| turn.has_met_restart = true);
        self.has_told_id = false;
        self.unread.clear();
        self.abandoned.clear();
    }

    /// Shows the oracle its row, whenever the daemon has no excuse for calling it idle.
    pub(crate) fn check_row(&self, around: &Around<'_, '_>) {
        let is_ending = matches!(self.waits_for, Some((Hook::Stop, _)));
        let is_known = self.turn.as_ref().is_some_and(|turn| turn.is_heard || turn.has_met_restart);
        if is_known && !is_ending && self.unread.is_empty() {
            let state = around.daemon.world().session(SESSIONS[CLAUDE]).map(|row| row.state);
            around.oracle.claude_works(state.is_some(), state == Some(Some(SessionState::Idle)));
        }
    }

    fn think(&mut self, around: &mut Around<'_, '_>) {
        match if around.is_calm { 0 } else { around.rng.u8(..16) } {
            0..=3 => {
                let turn = self.turn.as_mut().unwrap();
                turn.text.take().iter().for_each(|text| around.oracle.turn_ends_well(text));
                let fields = json!({ "stop_hook_active": turn.blocks > 0 });
                self.ask(around, Hook::Stop, "Stop", fields);
            }
            roll if roll < 6 || roll > 10 && self.asks_much => {
                self.calls += 1;
                self.ask(around, Hook::Tool, "PreToolUse", self.call(json!({})));
            }
            // Escape, of which a hook tells only if a tool was running.
            8 => {
                if around.rng.bool() {
                    let fields = self.call(json!({ "is_interrupt": true }));
                    self.post(around, "PostToolUseFailure", fields);
                }
                self.end_turn(around);
            }
            9 if around.rng.bool() => {
                self.post(around, "StopFailure", json!({ "error": "overloaded" }));
                self.end_turn(around);
            }
            10 => drop(self.post(around, "statusLine", json!({}))),
            _ => {}
        }
    }

    fn obey(&mut self, around: &mut Around<'_, '_>, hook: Hook, reply: &Value) {
        let decision = &reply["hookSpecificOutput"]["decision"];
        if reply["continue"] == false || decision["interrupt"] == true {
            around.oracle.claude_is_stopped();
            return self.end_turn(around);
        }
        let (command, turn) = (self.command(), self.turn.as_mut().unwrap());
        match (hook, reply["reason"].as_str()) {
            (Hook::Stop, Some(reason)) if turn.blocks < BLOCK_CAP => {
                let text = reason.lines().last().unwrap();
                around.oracle.agent_runs(text, Some((turn.number, turn.is_heard)));
                (turn.text, turn.blocks) = (Some(text.to_owned()), turn.blocks + 1);
            }
            (Hook::Stop, _) => self.end_turn(around),
            (Hook::Tool, _) => {
                self.report(around, "waiting");
                self.ask(around, Hook::Gate, "PermissionRequest", self.call(json!({})));
            }
            (Hook::Gate, _) => {
                let word = decision["behavior"].as_str();
                word.into_iter().for_each(|word| around.oracle.claude_hears(&command, word));
                self.report(around, "busy");
                if word != Some("deny") {
                    self.post(around, "PostToolUse", self.call(json!({})));
                }
            }
        }
    }

    fn end_turn(&mut self, around: &Around<'_, '_>) {
        self.turn = None;
        self.report(around, "idle");
    }

    fn ask(&mut self, around: &mut Around<'_, '_>, hook: Hook, event: &'static str, fields: Value) {
        match self.post(around, event, fields) {
            Some(offer) => self.waits_for = Some((hook, Some(Request::Offered(offer)))),
            None => self.obey(around, hook, &Value::Null),
        }
    }

    fn post(
        &mut self,
        around: &mut Around<'_, '_>,
        event: &'static str,
        fields: Value,
    ) -> Option<HookOffer> {
        let (body, dies) = (self.body(fields), around.mishap(16));
        if dies && event == "UserPromptSubmit" && !self.has_ids {
            around.oracle.turn_begins_unheard();
        }
        if !dies && (!self.unread.is_empty() || around.mishap(16)) {
            self.unread.push_back((event, body, self.turns));
            return None;
        }
        (!dies).then(|| self.deliver(around, event, &body, self.turns))?
    }

    fn wake_daemon(&mut self, around: &Around<'_, '_>) {
        while let Some((event, body, turn)) = self.unread.pop_front() {
            if let Some(offer) = self.deliver(around, event, &body, turn) {
                self.abandon(around, CLAIM_WITHIN_MS, offer);
            }
        }
    }

    fn deliver(
        &mut self,
        around: &Around<'_, '_>,
        event: &str,
        body: &Value,
        of_turn: u32,
    ) -> Option<HookOffer> {
        if let Some(turn) = self.turn.as_mut().filter(|turn| turn.number == of_turn) {
            turn.is_heard |= event == "UserPromptSubmit";
        }
        self.has_told_id |= self.has_ids && matches!(event, "UserPromptSubmit" | "PreToolUse");
        around.daemon.hook(event, body)
    }

    fn abandon(&mut self, around: &Around<'_, '_>, for_ms: u64, kept: impl Any) {
        self.abandoned.push((around.now_ms + for_ms, Box::new(kept)));
    }

    fn report(&self, around: &Around<'_, '_>, status: &str) {
        if self.has_report {
            around
                .daemon
                .write_claudes_report(json!({ "sessionId": SESSION_ID, "status": status }));
        }
    }

    fn command(&self) -> String {
        format!("make-{}-now", self.calls)
    }

    fn call(&self, mut fields: Value) -> Value {
        (fields["tool_name"], fields["tool_use_id"]) = ("Bash".into(), self.command().into());
        fields["tool_input"] = json!({ "command": self.command() });
        fields
    }

    /// Its folder is its daemon's number, as on the other sessions' rows.
    fn body(&self, mut fields: Value) -> Value {
        (fields["session_id"], fields["cwd"]) = (SESSION_ID.into(), "0".into());
        if let Some(turn) = self.turn().filter(|_| self.has_ids) {
            fields["prompt_id"] = turn.to_string().into();
        }
        fields
    }
}
