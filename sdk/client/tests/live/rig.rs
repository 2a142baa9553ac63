//! A daemon or a mock to connect to, and waits that fail instead of hanging.

use std::sync::Arc;
use std::time::Duration;

use deckwire::{DeckState, LinkState, LiveClient, Options, Ticket};
use deckwire_daemon::{Config, Daemon, NewSession};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::Request;

pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) async fn soon<T>(wait: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, wait).await.expect("the wait timed out")
}

pub(crate) async fn until(
    surface: &LiveClient,
    wanted: impl Fn(&DeckState) -> bool,
) -> Arc<DeckState> {
    let mut states = surface.states();
    loop {
        match tokio::time::timeout(PATIENCE, states.next()).await {
            Ok(Some(state)) if wanted(&state) => return state,
            Ok(Some(_)) => {}
            _ => panic!("the state stayed {:?}", surface.state()),
        }
    }
}

pub(crate) async fn link(surface: &LiveClient, link: LinkState) -> Arc<DeckState> {
    until(surface, |state| state.link == link).await
}

/// Waits until this question can be answered.
pub(crate) async fn ticket(surface: &LiveClient, question: &str) -> Ticket {
    let find = |state: &DeckState| {
        state.prompts.iter().find(|prompt| prompt.question.as_deref() == Some(question))?.ticket
    };
    find(&*until(surface, |state| find(state).is_some()).await).unwrap()
}

/// Moves tokio's clock on, and lets it run again so that sockets have time to answer.
pub(crate) async fn jump(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

/// A reference daemon with one idle session, `s1`.
pub(crate) struct Rig {
    pub(crate) daemon: Daemon,
    _home: TempDir,
}

impl Rig {
    pub(crate) async fn new(configure: impl FnOnce(&mut Config)) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut config = Config::new(home.path());
        configure(&mut config);
        let daemon = Daemon::start(config).await.unwrap();
        daemon.create_session(NewSession::new("shop").with_id("s1")).unwrap();
        Self { daemon, _home: home }
    }

    pub(crate) fn options(&self) -> Options {
        Options::new().url(&self.daemon.url())
    }

    /// How many commands of one kind the daemon has received.
    pub(crate) fn received(&self, kind: &str) -> usize {
        self.daemon.commands().iter().filter(|record| record.kind() == kind).count()
    }
}

/// For a sign whose [`Mock`] speaks only WebSocket.
pub(crate) fn on_socket() -> Options {
    Options::new().keep_socket(true)
}

/// A listener whose every move the test makes.
pub(crate) struct Mock(pub(crate) TcpListener);

pub(crate) struct Peer {
    pub(crate) socket: WebSocketStream<TcpStream>,
    pub(crate) request: Request,
}

impl Mock {
    pub(crate) async fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").await.unwrap())
    }

    pub(crate) fn url(&self) -> String {
        format!("ws://{}", self.0.local_addr().unwrap())
    }

    pub(crate) async fn accept_tcp(&self) -> TcpStream {
        soon(self.0.accept()).await.unwrap().0
    }

    // The callback's error type is the library's.
    #[allow(clippy::result_large_err)]
    pub(crate) async fn accept(&self) -> Peer {
        let mut request = Request::default();
        let keep = |seen: &Request, reply| {
            request = seen.clone();
            Ok(reply)
        };
        let socket =
            tokio_tungstenite::accept_hdr_async(self.accept_tcp().await, keep).await.unwrap();
        Peer { socket, request }
    }

    /// Accepts, grants the whole offer, and lists a session `s1` with the gate `Allow?`.
    pub(crate) async fn serve(&self) -> Peer {
        let mut peer = self.accept().await;
        let offer = peer.receive().await["surface"]["profiles"][0].take();
        let profile = deckwire::Profile::from(offer["id"].as_str().unwrap());
        let capabilities = profile.capabilities();
        peer.send(json!({ "type": "surface_welcome", "protocol": 1, "profile": profile, "capabilities": capabilities })).await;
        let row = json!({ "id": "s1", "state": "awaiting_permission", "controlMode": "observed", "question": "Allow?", "requestId": "r1" });
        peer.send(json!({ "type": "sessions_list", "sessions": [row] })).await;
        peer
    }
}

impl Peer {
    pub(crate) async fn send(&mut self, frame: Value) {
        self.socket.send(Message::text(frame.to_string())).await.unwrap();
    }

    pub(crate) async fn next(&mut self) -> Option<Message> {
        soon(self.socket.next()).await?.ok()
    }

    pub(crate) async fn receive(&mut self) -> Value {
        loop {
            // The library answers a ping at the next read.
            if let Message::Text(frame) = self.next().await.unwrap() {
                return serde_json::from_str(&frame).unwrap();
            }
        }
    }
}
