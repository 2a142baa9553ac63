//! The test plays an ACP agent: the daemon starts a shell that relays its pipes to the test's socket.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::rig::Rig;
use crate::kit::{Ran, soon};

/// It has a child of its own that ignores requests to stop, and crashes when the socket closes.
const RELAY: &str = r#"(trap '' TERM; exec sleep 600) & echo $! > child; echo "$DECKWIRE_SESSION_ID" > row
    exec 3<>/dev/tcp/127.0.0.1/$0; cat <&0 >&3 & cat <&3; echo "boom token=abc123" >&2; exit 3"#;

pub(crate) struct Agent(pub(crate) BufReader<TcpStream>);

impl Agent {
    /// Takes the daemon's handshake, and replies with `hello`.
    pub(crate) async fn greet(listener: &TcpListener, hello: Value) -> Self {
        let mut agent = Self(BufReader::new(soon(listener.accept()).await.unwrap().0));
        let request = agent.expect("initialize").await;
        let (version, can) =
            (&request["params"]["protocolVersion"], &request["params"]["clientCapabilities"]);
        assert!(version == 1 && can["elicitation"]["form"].is_object());
        agent.reply(&request, hello).await;
        agent
    }

    pub(crate) async fn read(&mut self) -> Value {
        let mut line = String::new();
        soon(self.0.read_line(&mut line)).await.unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub(crate) async fn expect(&mut self, method: &str) -> Value {
        let message = self.read().await;
        assert_eq!(message["method"], method, "{message}");
        message
    }

    pub(crate) async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.0.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    pub(crate) async fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({ "id": request["id"], "result": result })).await;
    }

    pub(crate) async fn update(&mut self, update: Value) {
        let params = json!({ "sessionId": "own-7", "update": update });
        self.send(json!({ "method": "session/update", "params": params })).await;
    }

    pub(crate) async fn say(&mut self, text: &str) {
        let content = json!({ "type": "text", "text": text });
        self.update(json!({ "sessionUpdate": "agent_message_chunk", "content": content })).await;
    }

    /// Asks to run `command`. Each option's id is its kind, wrapped in characters that must survive.
    pub(crate) async fn ask(&mut self, command: &str, kinds: &[&str]) {
        let call =
            json!({ "toolCallId": command, "title": "Shell", "rawInput": { "command": command } });
        self.ask_for(call, kinds).await;
    }

    pub(crate) async fn ask_for(&mut self, call: Value, kinds: &[&str]) {
        let option =
            |kind| json!({ "optionId": format!(" {kind}/é\n"), "name": "Go", "kind": kind });
        let options: Vec<_> = kinds.iter().map(option).collect();
        let params = json!({ "sessionId": "own-7", "toolCall": call, "options": options });
        self.send(json!({ "id": 1, "method": "session/request_permission", "params": params }))
            .await;
    }

    /// Makes a request, and gives the whole reply.
    pub(crate) async fn call(&mut self, method: &str, mut params: Value) -> Value {
        params["sessionId"] = "own-7".into();
        self.send(json!({ "id": 9, "method": method, "params": params })).await;
        self.read().await
    }

    pub(crate) async fn outcome(&mut self) -> Value {
        self.read().await["result"]["outcome"].take()
    }
}

pub(crate) async fn create(rig: &Rig, listener: &TcpListener) -> Ran {
    create_with(rig, listener, &[]).await
}

async fn create_with(rig: &Rig, listener: &TcpListener, flags: &[&str]) -> Ran {
    let port = listener.local_addr().unwrap().port().to_string();
    let create = ["session", "create", "--project", "shop", "--id", "a"];
    rig.home.deckwire(&[&create, flags, &["--", "bash", "-c", RELAY, &port]].concat()).await
}

/// A daemon with the agent's session `a`.
pub(crate) async fn started() -> (Rig, Agent, TcpListener) {
    started_with(&[], json!({}), json!({ "sessionId": "own-7" })).await
}

/// The same, with more `flags`, for an agent that `can` do more and has this reply to `session/new`.
pub(crate) async fn started_with(
    flags: &[&str],
    can: Value,
    opened: Value,
) -> (Rig, Agent, TcpListener) {
    let (rig, listener) = (Rig::new().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (ran, agent) = tokio::join!(create_with(&rig, &listener, flags), async {
        let info = json!({ "name": "Zeta CLI", "version": "1" });
        let hello = json!({ "protocolVersion": 1, "agentInfo": info, "agentCapabilities": can });
        let mut agent = Agent::greet(&listener, hello).await;
        let request = agent.expect("session/new").await;
        agent.reply(&request, opened).await;
        agent
    });
    assert_eq!(ran.out, "a\n", "{ran:?}");
    (rig, agent, listener)
}

pub(crate) fn child_of(rig: &Rig) -> String {
    std::fs::read_to_string(rig.home.file("child")).unwrap()
}
