//! A daemon in a scratch folder, and a client that knows nothing of the SDK.

use std::ops::Deref;
use std::time::Duration;

use deckwire_daemon::{Config, Daemon, NewSession, World};
use deckwire_protocol::json::repair_surrogates;
use futures_util::{SinkExt, StreamExt};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, client_async};

pub(crate) const CONTROL: &str = "companion-control/v1";
pub(crate) const DASHBOARD: &str = "dashboard-live/v1";
pub(crate) const DISPLAY: &str = "display-only/v1";
pub(crate) const ALL_CONTROL: &[&str] = &[
    "sessions.read",
    "usage.read",
    "session.focus",
    "permission.decide",
    "prompt.select",
    "session.prompt",
    "session.interrupt",
    "session.escape",
    "review.run",
];

pub(crate) async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work).await.expect("it never happened")
}

/// Waits until the world has something that `find` is looking for.
pub(crate) async fn until<T>(world: &World, find: impl Fn(&World) -> Option<T>) -> T {
    soon(world.wait_for(find)).await
}

pub(crate) struct Rig {
    daemon: Daemon,
    pub(crate) folder: TempDir,
}

impl Deref for Rig {
    type Target = Daemon;

    fn deref(&self) -> &Daemon {
        &self.daemon
    }
}

impl Rig {
    pub(crate) async fn empty(configure: impl FnOnce(&mut Config)) -> Self {
        Self::in_folder(TempDir::new().unwrap(), configure).await
    }

    pub(crate) async fn in_folder(folder: TempDir, configure: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config::new(folder.path());
        configure(&mut config);
        Self { daemon: Daemon::start(config).await.unwrap(), folder }
    }

    /// A daemon with the idle sessions `s1` and `s2`.
    pub(crate) async fn with(configure: impl FnOnce(&mut Config)) -> Self {
        let rig = Self::empty(configure).await;
        for id in ["s1", "s2"] {
            rig.create_session(NewSession::new("shop").with_id(id)).unwrap();
        }
        rig
    }

    pub(crate) async fn new() -> Self {
        Self::with(|_| {}).await
    }

    /// One that lets this machine in without a token.
    pub(crate) async fn open() -> Self {
        Self::with(|config| config.require_token = Some(false)).await
    }

    pub(crate) async fn stop(self) -> TempDir {
        self.daemon.shutdown().await;
        self.folder
    }

    pub(crate) async fn restart(self) -> Self {
        Self::in_folder(self.stop().await, |_| {}).await
    }

    /// Opens a socket, or gives the HTTP status that refused it.
    pub(crate) async fn dial(
        &self,
        host: &str,
        path: &str,
        headers: &[(&str, &str)],
    ) -> Result<Client, u16> {
        let url = format!("ws://{host}:{}{path}", self.port());
        let request = ClientRequestBuilder::new(url.parse().unwrap());
        let request = headers
            .iter()
            .fold(request, |request, (name, value)| request.with_header(*name, *value));
        let stream = TcpStream::connect(("127.0.0.1", self.port())).await.unwrap();
        match soon(client_async(request, stream)).await {
            Ok((socket, _)) => Ok(Client(socket)),
            Err(Error::Http(reply)) => Err(reply.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub(crate) async fn connect(&self) -> Client {
        self.dial("127.0.0.1", &format!("/?token={}", self.token().expose()), &[]).await.unwrap()
    }

    /// A client that has read its welcome.
    pub(crate) async fn negotiated(&self, profile: &str, capabilities: &[&str]) -> Client {
        let mut client = self.connect().await;
        client.send(offer(profile, capabilities)).await;
        client.next_of("surface_welcome").await;
        client
    }

    pub(crate) async fn controller(&self) -> Client {
        self.negotiated(CONTROL, ALL_CONTROL).await
    }

    /// Sends a frame, and gives the code with which it was refused, or `applied`.
    pub(crate) async fn verdict(&self, client: &mut Client, frame: impl ToString) -> &'static str {
        let before = self.commands().last().map_or(0, |record| record.seq);
        client.send(frame).await;
        let record = soon(self.wait_for_command(|record| record.seq > before)).await;
        record.refused.map_or("applied", |refused| refused.code)
    }

    pub(crate) fn request(&self, method: &str, path: &str) -> reqwest::RequestBuilder {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        client.request(method, format!("http://127.0.0.1:{}{path}", self.port()))
    }

    pub(crate) async fn http(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let request = self.request(method, path).bearer_auth(self.token().expose());
        reply(if body.is_null() { request } else { request.json(&body) }).await
    }

    pub(crate) async fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.http(method, path, body).await;
        assert_eq!(status, 200, "{reply}");
        reply
    }
}

pub(crate) async fn reply(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = soon(request.send()).await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

pub(crate) fn offer(profile: &str, capabilities: &[&str]) -> Value {
    json!({ "type": "client_register", "clientType": "test", "surface": {
        "protocol": 1, "clientId": "org.example.test", "clientVersion": "1.0", "productId": "org.example.test",
        "profiles": [{ "id": profile, "capabilities": capabilities }],
    }})
}

pub(crate) fn decide(request_id: &str, decision: &str) -> Value {
    json!({ "type": "permission_decision", "requestId": request_id, "decision": decision })
}

pub(crate) fn wrapped(session: &str, command: Value) -> Value {
    json!({ "type": "session_command", "sessionId": session, "command": command })
}

pub(crate) fn select(session: &str, index: u32, question: &str) -> Value {
    wrapped(session, json!({ "type": "select_option", "index": index, "question": question }))
}

pub(crate) fn prompt(session: &str, text: &str) -> Value {
    wrapped(session, json!({ "type": "send_prompt", "text": text }))
}

pub(crate) struct Client(pub(crate) WebSocketStream<TcpStream>);

#[derive(Debug, PartialEq)]
pub(crate) enum End {
    Cut,
    Closed(Option<u16>),
}

impl Client {
    pub(crate) async fn send(&mut self, frame: impl ToString) {
        self.0.send(Message::text(frame.to_string())).await.unwrap();
    }

    pub(crate) async fn try_text(&mut self) -> Result<String, End> {
        loop {
            match soon(self.0.next()).await {
                Some(Ok(Message::Text(text))) => return Ok(text.to_string()),
                Some(Ok(Message::Close(frame))) => {
                    return Err(End::Closed(frame.map(|frame| frame.code.into())));
                }
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return Err(End::Cut),
            }
        }
    }

    pub(crate) async fn text_with(&mut self, part: &str) -> String {
        soon(async {
            loop {
                let text = self.try_text().await.unwrap();
                if text.contains(part) {
                    return text;
                }
            }
        })
        .await
    }

    /// The frames up to and including the first that is wanted. Junk reads as null.
    pub(crate) async fn frames_until(&mut self, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut frames: Vec<Value> = Vec::new();
        soon(async {
            while !frames.last().is_some_and(&wanted) {
                let text = self.try_text().await.unwrap();
                frames.push(serde_json::from_str(&repair_surrogates(&text)).unwrap_or_default());
            }
        })
        .await;
        frames
    }

    pub(crate) async fn next_of(&mut self, kind: &str) -> Value {
        self.frames_until(|frame| frame["type"] == kind).await.pop().unwrap()
    }

    pub(crate) async fn kinds_until(&mut self, kind: &str) -> Vec<String> {
        let frames = self.frames_until(|frame| frame["type"] == kind).await;
        frames.iter().map(|frame| frame["type"].as_str().unwrap_or("junk").to_owned()).collect()
    }

    /// The first row, in any roster from now on, that is wanted.
    pub(crate) async fn row(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let find =
            |frame: &Value| frame["sessions"].as_array()?.iter().find(|row| wanted(row)).cloned();
        find(self.frames_until(|frame| find(frame).is_some()).await.last().unwrap()).unwrap()
    }

    pub(crate) async fn end(&mut self) -> End {
        soon(async {
            loop {
                if let Err(end) = self.try_text().await {
                    return end;
                }
            }
        })
        .await
    }
}
