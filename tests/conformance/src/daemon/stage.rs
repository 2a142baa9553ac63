//! One daemon case's sockets, and what it must put away afterwards.

use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::client_async;
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::HeaderValue;

use super::target::Target;
use crate::case::{Check, Trace, fail, skip};
use crate::profile::{Profile, Tuple};
use crate::report::Mode;
use crate::socket::{PATIENCE, Socket};

pub(super) const CLIENT_ID: &str = "deckwire.conform";
/// No firmware has this version. A pull that named a staged image's would clear that stage.
pub(super) const CLIENT_VERSION: &str = "0.0.0-conform";

pub(super) struct Stage {
    pub(super) target: Rc<Target>,
    pub(super) profile: Profile,
    pub(super) trace: Trace,
    /// The sessions that the driver made for this case.
    pub(super) sessions: Vec<String>,
    /// The firmware that it staged, with the version whose pull clears the stage.
    pub(super) staged: Option<(Tuple, String)>,
    pub(super) firmware_file: Option<tempfile::NamedTempFile>,
    sockets_opened: usize,
}

pub(super) fn registration(
    profile: Profile,
    capabilities: &[&str],
    reader: Option<&Tuple>,
) -> Value {
    let product =
        reader.filter(|_| profile == Profile::Reader).map_or(CLIENT_ID, |tuple| &tuple.product);
    json!({
        "type": "client_register",
        "clientType": "companion",
        "clientLabel": "Conformance runner",
        "surface": {
            "protocol": 1,
            "clientId": CLIENT_ID,
            "clientVersion": CLIENT_VERSION,
            "productId": product,
            "profiles": [{"id": profile.id(), "capabilities": capabilities}],
        },
    })
}

/// The welcome, or none if the offer is rejected or left unanswered.
pub(super) async fn answer_to_offer(socket: &mut Socket, limit: Duration) -> Option<Value> {
    socket
        .read_until(limit, |socket| {
            socket.first("surface_welcome").or(socket.first("surface_error")).is_some()
        })
        .await;
    socket.first("surface_welcome").cloned()
}

/// The frames that came after the welcome. Before it, a daemon cannot know the grant.
pub(super) fn since_welcome(socket: &Socket) -> impl Iterator<Item = &Value> {
    socket.received.iter().skip_while(|frame| frame["type"] != "surface_welcome")
}

impl Stage {
    pub(super) fn new(target: &Rc<Target>, profile: Profile) -> Self {
        let trace = Trace::new(&target.secrets);
        Self {
            target: target.clone(),
            profile,
            trace,
            sessions: Vec::new(),
            staged: None,
            firmware_file: None,
            sockets_opened: 0,
        }
    }

    /// Opens a socket, or gives the HTTP status that refused it.
    pub(super) async fn dial(
        &mut self,
        token: Option<&str>,
        headers: &[(&'static str, &'static str)],
    ) -> Check<Result<Socket, u16>> {
        self.sockets_opened += 1;
        let url = self.target.url("ws", "/", token)?;
        self.trace.note(
            &format!("runner #{}", self.sockets_opened),
            format!("(connects to {url} {headers:?})"),
        );
        let upgrading = async {
            let mut request = url.as_str().into_client_request()?;
            for &(name, value) in headers {
                request.headers_mut().insert(name, HeaderValue::from_static(value));
            }
            let stream = TcpStream::connect(&self.target.address).await?;
            stream.set_nodelay(true)?;
            client_async(request, stream).await
        };
        match timeout(PATIENCE, upgrading).await {
            Ok(Ok((stream, _))) => {
                Ok(Ok(Socket::new(stream, &self.trace, "daemon", self.sockets_opened)))
            }
            Ok(Err(Error::Http(refusal))) => Ok(Err(refusal.status().as_u16())),
            Ok(Err(error)) => fail!("cannot open a WebSocket to {}: {error}", self.target.address),
            Err(_) => fail!("{} did not complete the WebSocket upgrade", self.target.address),
        }
    }

    pub(super) async fn connect(&mut self) -> Check<Socket> {
        match self.dial(self.target.token.clone().as_deref(), &[]).await? {
            Ok(socket) => Ok(socket),
            Err(401) => fail!("the daemon refused the token; give its pairing URL"),
            Err(status) => fail!("the daemon answered the WebSocket upgrade with HTTP {status}"),
        }
    }

    pub(super) fn is_legacy(&self) -> bool {
        self.target.known().mode == Mode::Legacy
    }

    /// A registration for `profile`, or a skip if the daemon is known not to negotiate it.
    pub(super) fn offer(&self, profile: Profile, capabilities: &[&str]) -> Check<Value> {
        if self.is_legacy() {
            skip!("the daemon is legacy: it does not negotiate");
        } else if self.target.known().welcome(profile).is_none() {
            skip!("the daemon does not accept {} over WebSocket", profile.id());
        }
        Ok(registration(profile, capabilities, self.target.known().tuples.first()))
    }

    /// Registers on a new socket, and gives it with its welcome.
    pub(super) async fn register(&mut self, registration: Value) -> Check<(Socket, Value)> {
        let mut socket = self.connect().await?;
        socket.send(registration).await;
        match answer_to_offer(&mut socket, PATIENCE).await {
            Some(welcome) => Ok((socket, welcome)),
            None => fail!("the daemon did not welcome a valid offer"),
        }
    }

    pub(super) async fn join(&mut self, profile: Profile, capabilities: &[&str]) -> Check<Socket> {
        Ok(self.register(self.offer(profile, capabilities)?).await?.0)
    }

    /// Removes what the case made, as far as the daemon allows.
    pub(super) async fn clean_up(&mut self) {
        for session in std::mem::take(&mut self.sessions) {
            let _ = self.drive(&["remove", &session]).await;
        }
        if let Some((tuple, version)) = self.staged.take() {
            let _ = super::ota::report_installed(self, &tuple, &version).await;
        }
    }
}
