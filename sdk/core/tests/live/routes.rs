//! On AgentDeck, an option goes only where a late one cannot allow a tool.

use deckwire_core::http::{self, Failure, Request};
use deckwire_core::{
    CallId, Config, Disconnect, Error, ErrorCode, LinkState, Outcome, Output, PromptBlock, Reply,
};
use deckwire_protocol::{Capability, Profile};
use serde_json::{Value, json};

use crate::sim::{Sim, config, gate, question, row, with};

const CLAUDE: &str = "observed:claude:ab12";
const TODAY: &str = r#"{"status":"ok","deviceSecurity":{"version":1}}"#;

fn typed() -> Value {
    with(question(CLAUDE, "Which DB?"), json!({ "tty": "pts/3" }))
}

fn showing(has_http: bool, row: Value) -> Sim {
    let mut sim = Sim::configured(Config { has_http, ..config(Profile::CompanionControl) });
    sim.connect();
    sim.roster([row]);
    sim
}

fn request(sim: &mut Sim) -> (u64, Request) {
    match &sim.outputs()[..] {
        [Output::Request(number, request)] => (*number, request.clone()),
        other => panic!("{other:?} is not one request"),
    }
}

fn reply(sim: &mut Sim, number: u64, status: u16, body: &str) {
    let reply =
        http::Reply { from: sim.address.clone(), status, headers: Vec::new(), body: body.into() };
    sim.machine.handle_reply(sim.now, number, Ok(reply));
}

fn fail(sim: &mut Sim, number: u64, may_have_arrived: bool) {
    let error = Error::new(ErrorCode::Unreachable, "No reply came.");
    sim.machine.handle_reply(sim.now, number, Err(Failure { error, may_have_arrived }));
}

fn result(status: &str) -> String {
    json!({ "results": [{ "cardId": format!("session:{CLAUDE}"), "status": status }] }).to_string()
}

/// Presses option 5, up to where its request has left.
fn post(sim: &mut Sim) -> (CallId, u64, Request) {
    let call = sim.select(sim.ticket(), 5).unwrap();
    sim.round_trip();
    let (number, request) = request(sim);
    (call, number, request)
}

fn ended(outcome: Outcome) -> Option<Result<Reply, ErrorCode>> {
    Some(Ok(Reply::Outcome(outcome)))
}

fn reason(sim: &Sim) -> Option<PromptBlock> {
    sim.state().prompts[0].reason.clone()
}

#[test]
fn each_row_has_its_route_with_http_and_in_a_browser() {
    let swift = json!({ "id": "ab12", "agentType": "claude-code", "controlMode": "observed" });
    for (changes, routes) in [
        (json!({ "tty": "pts/3" }), ["outbox", "none"]),
        (json!({ "tty": "?", "appName": "iTerm2" }), ["outbox", "none"]),
        (json!({ "id": "openclaw-gateway" }), ["outbox", "none"]),
        (json!({ "tty": "?" }), ["none", "none"]),
        (json!({ "id": "managed", "port": 9121 }), ["none", "none"]),
        (json!({ "tty": "pts/3", "promptId": "p1" }), ["socket", "socket"]),
        (json!({ "id": "observed:opencode:s", "tty": "pts/3" }), ["socket", "socket"]),
        (swift, ["socket", "socket"]),
    ] {
        let route = |has_http| {
            let mut sim = showing(has_http, with(question(CLAUDE, "Which DB?"), changes.clone()));
            let Some(ticket) = sim.state().prompts[0].ticket else {
                assert_eq!(reason(&sim), Some(PromptBlock::TerminalOnly));
                return "none";
            };
            sim.select(ticket, 5).unwrap();
            let mut outputs = sim.outputs();
            if let [Output::Ping(ping)] = outputs[..] {
                sim.machine.handle_pong(sim.now, ping);
                outputs = sim.outputs();
            }
            match outputs[..] {
                [Output::Request(..)] => "outbox",
                [Output::Text(_)] => "socket",
                _ => panic!("{outputs:?}"),
            }
        };
        assert_eq!([true, false].map(route), routes, "{changes}");
    }
}

#[test]
fn a_posted_option_has_the_exact_question_and_a_nonce_of_its_own() {
    let mut sim = showing(true, row("a", "idle"));
    let roster = json!({ "type": "sessions_list", "sessions": [typed()] });
    sim.receive_text(&roster.to_string().replace("DB?", r"\ud83d"));
    let (_, number, first) = post(&mut sim);
    let body = first.body.unwrap();
    let sent: Value = serde_json::from_str(&body.replace(r"\ud83d", "HALF")).unwrap();
    let decision = json!({
        "cardId": format!("session:{CLAUDE}"), "action": "select_option", "index": 5,
        "question": "Which HALF", "requestId": sent["decisions"][0]["requestId"],
    });
    assert_eq!((first.route, first.headers), ("/outbox", vec![]));
    assert_eq!(sent, json!({ "decisions": [decision] }));
    reply(&mut sim, number, 200, &result("expired"));
    assert_ne!(post(&mut sim).2.body.unwrap(), body);
}

#[test]
fn once_the_prompt_has_gone_only_the_reply_says_whether_the_option_counted() {
    for (status, body, outcome) in [
        (200, result("applied"), Outcome::Cleared),
        (200, result("expired"), Outcome::Overtaken),
        (200, result("unknown_card"), Outcome::Overtaken),
        (200, result("rejected"), Outcome::Overtaken),
        (200, result("error"), Outcome::Unconfirmed),
        (200, "<html>".into(), Outcome::Unconfirmed),
        (500, result("applied"), Outcome::Unconfirmed),
    ] {
        let mut sim = showing(true, typed());
        let (call, number, _) = post(&mut sim);
        sim.roster([]);
        assert_eq!(sim.reply(call), None);
        reply(&mut sim, number, status, &body);
        sim.pass(4.0);
        assert_eq!((sim.reply(call), sim.outputs()), (ended(outcome), vec![]), "{body}");
    }
}

#[test]
fn an_applied_option_is_cleared_only_when_its_prompt_goes() {
    for (goes, outcome) in [(true, Outcome::Cleared), (false, Outcome::Unconfirmed)] {
        let mut sim = showing(true, typed());
        let (call, number, _) = post(&mut sim);
        reply(&mut sim, number, 200, &result("applied"));
        assert_eq!(sim.reply(call), None);
        if goes {
            sim.roster([]);
        }
        sim.pass(4.0);
        assert_eq!(sim.reply(call), ended(outcome));
    }
}

#[test]
fn a_request_that_fails_is_never_sent_again_by_either_route() {
    for (may_have_arrived, end) in
        [(false, Some(Err(ErrorCode::NotLive))), (true, ended(Outcome::Unconfirmed))]
    {
        let mut sim = showing(true, typed());
        let (call, number, _) = post(&mut sim);
        fail(&mut sim, number, may_have_arrived);
        sim.pass(4.0);
        assert_eq!((sim.reply(call), sim.outputs(), reason(&sim)), (end, vec![], None));
    }
    let mut sim = showing(true, typed());
    let (call, ..) = post(&mut sim);
    sim.disconnect(Disconnect::Closed(None));
    assert_eq!(sim.reply(call), ended(Outcome::ConnectionLost));
}

#[test]
fn a_daemon_that_refuses_its_outbox_leaves_the_question_to_the_terminal() {
    let mut sim = showing(true, typed());
    let (call, number, _) = post(&mut sim);
    reply(&mut sim, number, 401, "{}");
    assert_eq!(sim.reply(call), Some(Err(ErrorCode::DaemonRefused)));
    assert_eq!((reason(&sim), sim.outputs()), (Some(PromptBlock::TerminalOnly), vec![]));
}

#[test]
fn a_posted_option_still_needs_its_grant_and_a_fresh_view() {
    let mut sim = showing(true, typed());
    let call = sim.select(sim.ticket(), 5).unwrap();
    let ping = sim.ping();
    sim.roster([with(typed(), json!({ "questionDetail": "In production" }))]);
    sim.machine.handle_pong(sim.now, ping);
    assert_eq!((sim.reply(call), sim.outputs()), (Some(Err(ErrorCode::Expired)), vec![]));

    let ticket = sim.ticket();
    sim.welcome(&[Capability::SessionsRead]);
    assert_eq!((sim.select(ticket, 5), sim.outputs()), (Err(ErrorCode::NotGranted), vec![]));
}

#[test]
fn a_queued_option_is_withdrawn_when_its_row_gains_a_terminal() {
    let held = with(question("ab12", "Which DB?"), json!({ "agentType": "claude-code" }));
    let held = with(held, json!({ "controlMode": "observed" }));
    let mut sim = showing(true, held.clone());
    let call = sim.select(sim.ticket(), 5).unwrap();
    sim.roster([with(held, json!({ "tty": "pts/3" }))]);
    assert_eq!((sim.reply(call), sim.outputs()), (Some(Err(ErrorCode::Expired)), vec![]));
}

#[test]
fn a_held_question_has_a_ticket_only_on_a_daemon_that_holds_no_gates() {
    let held = || question(CLAUDE, "Which DB?");
    let terminal_only = Some(PromptBlock::TerminalOnly);
    for (health, block) in [(TODAY, None), (r#"{"status":"ok"}"#, terminal_only.clone())] {
        let mut sim = showing(true, held());
        let (number, probe) = request(&mut sim);
        assert_eq!((probe.route, &sim.state().link), ("/health", &LinkState::Connecting));
        reply(&mut sim, number, 200, health);
        sim.roster([held()]);
        assert_eq!((reason(&sim), sim.outputs()), (block, vec![]));
    }
    let mut browser = showing(false, held());
    assert_eq!((reason(&browser), browser.outputs()), (terminal_only, vec![]));
}

#[test]
fn a_probe_that_gets_no_reply_delays_the_link_little_and_is_made_again() {
    let held = || question(CLAUDE, "Which DB?");
    let mut sim = showing(true, held());
    let (number, _) = request(&mut sim);
    sim.pass(3.0);
    assert_eq!(
        (&sim.state().link, reason(&sim)),
        (&LinkState::Live, Some(PromptBlock::Unverified))
    );
    fail(&mut sim, number, true);
    sim.roster([held()]);
    assert_eq!((reason(&sim), sim.outputs()), (Some(PromptBlock::TerminalOnly), vec![]));
    for _ in 0..2 {
        sim.pass(5.0);
        sim.roster([held()]);
    }
    let (number, _) = request(&mut sim);
    reply(&mut sim, number, 200, TODAY);
    assert_eq!(reason(&sim), None);
}

#[test]
fn an_opencode_gate_is_answered_by_its_id_and_only_while_its_plugin_lives() {
    let options = question("", "")["options"].clone();
    let listing = |lives: bool| {
        let more = json!({ "options": options, "liveAnswerable": true, "controllerInput": lives });
        with(gate("observed:opencode:s", "ocperm:s:1"), more)
    };
    let mut sim = showing(true, listing(true));
    let (ticket, prompt) = (sim.ticket(), sim.state().prompts[0].clone());
    assert_eq!((prompt.can_decide, prompt.can_select), (true, false));
    assert_eq!(sim.select(ticket, 2), Err(ErrorCode::WrongKind));
    sim.roster([listing(false)]);
    assert_eq!(reason(&sim), Some(PromptBlock::TerminalOnly));
    assert_eq!(sim.allow(ticket), Err(ErrorCode::Expired));
}
