//! The test plays the agent: the daemon starts a shell that relays its pipes to the test's socket.

use deckwire::{ControlMode, SessionState};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::rig::{Ran, Rig, gone, knows, shown, soon};

/// It has a child of its own that ignores requests to stop, and crashes when the socket closes.
const RELAY: &str = r#"(trap '' TERM; exec sleep 600) & echo $! > child
    exec 3<>/dev/tcp/127.0.0.1/$0; cat <&0 >&3 & cat <&3; echo "boom token=abc123" >&2; exit 3"#;

struct Agent(BufReader<TcpStream>);

impl Agent {
    /// Takes the daemon's handshake, and replies with `hello`.
    async fn greet(listener: &TcpListener, hello: Value) -> Self {
        let mut agent = Self(BufReader::new(soon(listener.accept()).await.unwrap().0));
        let request = agent.expect("initialize").await;
        assert_eq!(request["params"]["protocolVersion"], 1);
        agent.reply(&request, hello).await;
        agent
    }

    async fn read(&mut self) -> Value {
        let mut line = String::new();
        soon(self.0.read_line(&mut line)).await.unwrap();
        serde_json::from_str(&line).unwrap()
    }

    async fn expect(&mut self, method: &str) -> Value {
        let message = self.read().await;
        assert_eq!(message["method"], method, "{message}");
        message
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.0.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({ "id": request["id"], "result": result })).await;
    }

    async fn update(&mut self, update: Value) {
        let params = json!({ "sessionId": "own-7", "update": update });
        self.send(json!({ "method": "session/update", "params": params })).await;
    }

    async fn say(&mut self, text: &str) {
        let content = json!({ "type": "text", "text": text });
        self.update(json!({ "sessionUpdate": "agent_message_chunk", "content": content })).await;
    }

    /// Asks to run `command`. Each option's id is its kind, wrapped in characters that must survive.
    async fn ask(&mut self, command: &str, kinds: &[&str]) {
        let option =
            |kind| json!({ "optionId": format!(" {kind}/é\n"), "name": "Go", "kind": kind });
        let call =
            json!({ "toolCallId": command, "title": "Shell", "rawInput": { "command": command } });
        let options: Vec<_> = kinds.iter().map(option).collect();
        let params = json!({ "sessionId": "own-7", "toolCall": call, "options": options });
        self.send(json!({ "id": 1, "method": "session/request_permission", "params": params }))
            .await;
    }

    async fn outcome(&mut self) -> Value {
        self.read().await["result"]["outcome"].take()
    }
}

async fn create(rig: &Rig, listener: &TcpListener) -> Ran {
    let port = listener.local_addr().unwrap().port().to_string();
    let args =
        ["session", "create", "--project", "shop", "--id", "a", "--", "bash", "-c", RELAY, &port];
    rig.home.deckwire(&args).await
}

/// A daemon with the agent's session `a`.
async fn started() -> (Rig, Agent, TcpListener) {
    let (rig, listener) = (Rig::new().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (ran, agent) = tokio::join!(create(&rig, &listener), async {
        let hello =
            json!({ "protocolVersion": 1, "agentInfo": { "name": "Zeta CLI", "version": "1" } });
        let mut agent = Agent::greet(&listener, hello).await;
        let request = agent.expect("session/new").await;
        agent.reply(&request, json!({ "sessionId": "own-7" })).await;
        agent
    });
    assert_eq!(ran.out, "a\n", "{ran:?}");
    (rig, agent, listener)
}

fn child_of(rig: &Rig) -> String {
    std::fs::read_to_string(rig.home.path().join("child")).unwrap()
}

#[tokio::test]
async fn a_prompt_starts_a_turn_or_queues_and_the_stream_becomes_a_few_rows() {
    let (rig, mut agent, _) = started().await;
    let row = rig.row("a");
    assert_eq!(
        (row.agent_type.unwrap().as_str(), row.control_mode),
        ("zeta-cli", Some(ControlMode::Observed))
    );
    let deck = rig.controller().await;
    deck.prompt("a", "one").await.unwrap();
    deck.prompt("a", "two").await.unwrap();
    let turn = agent.expect("session/prompt").await;
    assert_eq!(
        turn["params"],
        json!({ "sessionId": "own-7", "prompt": [{ "type": "text", "text": "one" }] })
    );
    rig.until("a", |row| row.queued_directives == Some(1)).await;

    for letter in "Using ghp_A1b2C3d4".chars() {
        agent.say(&letter.to_string()).await;
    }
    assert_eq!(rig.until("a", |row| row.activity.is_some()).await.activity.unwrap(), "Using");
    agent.say("E5f6G7h8 now").await;
    agent.update(json!({ "sessionUpdate": "hologram" })).await;
    agent.update(json!({ "sessionUpdate": "usage_update", "used": 50, "size": 200 })).await;
    agent.update(json!({ "sessionUpdate": "tool_call", "toolCallId": "t", "title": "Read" })).await;
    let row = rig.until("a", |row| row.current_tool.is_some()).await;
    assert_eq!((row.state, row.context_percent), (Some(SessionState::Processing), Some(25.0)));
    agent.update(json!({ "sessionUpdate": "tool_call_update", "toolCallId": "t", "status": "completed" })).await;
    agent.send(json!({ "id": 9, "method": "fs/read_text_file", "params": { "sessionId": "own-7", "path": "/a" } })).await;
    assert_eq!(agent.read().await["error"]["code"], -32601);
    agent.say("Done").await;
    agent.reply(&turn, json!({ "stopReason": "end_turn" })).await;

    let turn = agent.expect("session/prompt").await;
    agent
        .send(json!({ "id": turn["id"], "error": { "code": -32603, "message": "No credit" } }))
        .await;
    assert_eq!(rig.until_idle("a").await.alive, Some(true));
    assert_eq!(
        rig.timeline(),
        [
            "chat_start one",
            "chat_response Using ghp_[redacted] now",
            "tool_request Read requested",
            "tool_resolved Read completed",
            "chat_response Done",
            "chat_start two",
            "error The turn failed: No credit",
        ]
    );
}

#[tokio::test]
async fn allow_and_deny_mean_once_and_option_ids_come_back_unchanged() {
    let (rig, mut agent, _) = started().await;
    let deck = rig.controller().await;
    let all = ["allow_always", "reject_always", "reject_once", "allow_once"];
    agent.ask("make a", &all).await;
    deck.allow(shown(&deck, "Allow Shell: make a").await.ticket.unwrap()).await.unwrap();
    assert_eq!(
        agent.outcome().await,
        json!({ "outcome": "selected", "optionId": " allow_once/é\n" })
    );
    agent.ask("make b", &all).await;
    deck.deny(shown(&deck, "make b").await.ticket.unwrap()).await.unwrap();
    assert_eq!(agent.outcome().await["optionId"], " reject_once/é\n");

    agent.ask("TOKEN=abc123 make c", &["allow_always", "reject_once"]).await;
    let prompt = shown(&deck, "TOKEN=[redacted] make c").await;
    let first = &prompt.options[0];
    assert_eq!((prompt.can_decide, first.index, first.label.as_str()), (false, 1, "Go (always)"));
    deck.select(prompt.ticket.unwrap(), 1).await.unwrap();
    assert_eq!(agent.outcome().await["optionId"], " allow_always/é\n");

    agent.ask(&"x".repeat(20_000), &["allow_once", "reject_once"]).await;
    let prompt = shown(&deck, "too many to show").await;
    deck.select(prompt.ticket.unwrap(), prompt.options[0].index).await.unwrap();
    assert_eq!(
        (prompt.options.len(), &agent.outcome().await["optionId"]),
        (1, &json!(" reject_once/é\n"))
    );

    // A finished call's id is used again, for a call that has only a title.
    let done = json!({ "sessionUpdate": "tool_call_update", "toolCallId": "make a", "status": "completed" });
    agent.update(done).await;
    let options = json!([{ "optionId": "no", "name": "No", "kind": "reject_once" }]);
    let call = json!({ "toolCallId": "make a", "title": "rm -rf src" });
    let params = json!({ "sessionId": "own-7", "toolCall": call, "options": options });
    agent.send(json!({ "id": 2, "method": "session/request_permission", "params": params })).await;
    let prompt = shown(&deck, "rm -rf src").await;
    assert_eq!(prompt.question.unwrap(), "Allow rm -rf src");
    deck.select(prompt.ticket.unwrap(), 1).await.unwrap();
    assert_eq!(agent.outcome().await["optionId"], "no");

    agent.ask("make d", &all).await;
    shown(&deck, "make d").await;
    agent.send(json!({ "method": "$/cancel_request", "params": { "requestId": 1 } })).await;
    rig.until("a", |row| row.question.is_none()).await;
}

#[tokio::test]
async fn escape_cancels_the_turn_its_permission_request_and_the_queue() {
    let (rig, mut agent, _) = started().await;
    let deck = rig.controller().await;
    deck.prompt("a", "one").await.unwrap();
    let turn = agent.expect("session/prompt").await;
    agent.ask("make", &["allow_once", "reject_once"]).await;
    shown(&deck, "make").await;
    deck.prompt("a", "two").await.unwrap();
    deck.escape("a").await.unwrap();
    agent.expect("session/cancel").await;
    assert_eq!(agent.outcome().await, json!({ "outcome": "cancelled" }));
    agent.ask("late", &["allow_once"]).await;
    assert_eq!(agent.outcome().await, json!({ "outcome": "cancelled" }));
    agent.reply(&turn, json!({ "stopReason": "cancelled" })).await;
    assert_eq!(rig.until_idle("a").await.last_event_text.unwrap(), "Cancelled");
    assert!(rig.timeline().contains(&"user_action Not sent, after an interrupt: two".to_owned()));
}

#[tokio::test]
async fn an_agent_that_crashes_floods_or_prints_junk_ends_on_its_own_row_with_no_child_left() {
    let (endless_line, blank_lines) = (vec![b'x'; 17 << 20], vec![b'\n'; 4 << 20]);
    for (output, why) in [
        (&b""[..], "exit status: 3"),
        (b"Welcome!\n", "not ACP"),
        (b"{\"ready\":true}\n", "not ACP"),
        (&endless_line, "more than 16 MiB"),
        (&blank_lines, "flooded"),
    ] {
        let (rig, mut agent, _) = started().await;
        let bystander = rig.daemon.create_session(deckwire_daemon::NewSession::new("b")).unwrap();
        agent.ask("make", &["allow_once", "reject_once"]).await;
        rig.until("a", |row| row.request_id.is_some()).await;
        let _ = agent.0.write_all(output).await;
        let _open = Some(agent).filter(|_| !output.is_empty());

        let row = rig.until("a", |row| row.alive == Some(false)).await;
        let (reason, error) = (row.activity.unwrap(), rig.timeline().pop().unwrap());
        assert!(
            reason.contains(why) && error.starts_with("error") && error.contains(why),
            "{reason}"
        );
        assert!(!output.is_empty() || reason.ends_with("boom token=[redacted]"), "{reason}");
        assert_eq!((row.request_id, rig.row(&bystander).alive), (None, Some(true)));
        gone(&child_of(&rig)).await;
    }
}

#[tokio::test]
async fn an_incompatible_or_missing_agent_is_refused_clearly_and_leaves_nothing() {
    let (rig, listener) = (Rig::new().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let greeting = Agent::greet(&listener, json!({ "protocolVersion": 7 }));
    let (ran, _agent) = tokio::join!(create(&rig, &listener), greeting);
    assert!(ran.status == 1 && ran.err.contains("unsupported ACP protocol version 7"), "{ran:?}");
    gone(&child_of(&rig)).await;
    for (program, why) in
        [("./no-such-agent", "cannot start"), ("false", "exit status: 1"), ("yes", "not ACP")]
    {
        let ran =
            rig.home.deckwire(&["session", "create", "--project", "shop", "--", program]).await;
        assert!(ran.status == 1 && ran.err.contains(why), "{ran:?}");
    }
    assert_eq!(rig.home.deckwire(&["session", "list"]).await.out, "");
}

#[tokio::test]
async fn a_session_reopens_where_the_agent_can_and_only_when_the_operator_asks() {
    let (Rig { daemon, home }, _agent, listener) = started().await;
    let child = std::fs::read_to_string(home.path().join("child")).unwrap();
    daemon.shutdown().await;
    gone(&child).await;
    let rig = Rig { daemon: home.start_daemon(|_| {}).await, home };
    assert!(rig.home.deckwire(&["session", "list"]).await.out.contains("stopped"));

    let reopen = ["session", "reopen", "a"];
    let unable = Agent::greet(&listener, json!({ "protocolVersion": 1 }));
    let (ran, _agent) = tokio::join!(rig.home.deckwire(&reopen), unable);
    assert!(ran.err.contains("cannot reopen"), "{ran:?}");

    let (load, resume) =
        (json!({ "loadSession": true }), json!({ "sessionCapabilities": { "resume": {} } }));
    for (can, method, crashes) in [(load, "session/load", true), (resume, "session/resume", false)]
    {
        let ((), agent) = tokio::join!(rig.home.succeed(&reopen), async {
            let hello = json!({ "protocolVersion": 1, "agentCapabilities": can });
            let mut agent = Agent::greet(&listener, hello).await;
            let request = agent.expect(method).await;
            assert_eq!(request["params"]["sessionId"], "own-7");
            agent.say("replayed history").await;
            agent.reply(&request, json!({})).await;
            agent
        });
        assert_eq!(rig.row("a").alive, Some(true));
        if crashes {
            drop(agent);
            rig.until("a", |row| row.alive == Some(false)).await;
        } else {
            knows(&rig.controller().await, "a").await;
            rig.home.succeed(&["session", "kill", "a"]).await;
        }
        gone(&child_of(&rig)).await;
    }
    assert!(!rig.timeline().concat().contains("replayed"));
}

#[tokio::test]
async fn only_a_local_caller_with_the_token_can_start_a_command() {
    let rig = Rig::new().await;
    let body =
        json!({ "projectName": "shop", "cwd": rig.home.path(), "command": ["touch", "ran"] });
    let create = || rig.post("/operator/sessions").json(&body);
    let with_token = || create().bearer_auth(rig.daemon.token().expose());
    for (request, status) in [
        (create(), 401),
        (with_token().header("origin", "https://example.com"), 403),
        (with_token().header("x-forwarded-for", "192.0.2.7"), 403),
    ] {
        assert_eq!(request.send().await.unwrap().status(), status);
    }
    assert!(!rig.home.path().join("ran").exists());
    let url = rig.daemon.url();
    rig.home
        .deckwire(&["session", "create", "--url", &url, "--project", "shop", "--", "touch", "ran"])
        .await;
    assert!(rig.home.path().join("ran").exists());
}
