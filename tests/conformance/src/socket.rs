//! One WebSocket, from either end, that remembers what it has received.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

use crate::case::Trace;
use crate::json;

/// How long the runner waits for something that must happen.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);
/// How long it waits, after the peer has caught up, for something that must not.
pub(crate) const GRACE: Duration = Duration::from_millis(200);
/// A peer that sends more than this on one socket is no longer read.
const MAX_RECEIVED_BYTES: usize = 64 << 20;

pub(crate) struct Socket {
    stream: WebSocketStream<TcpStream>,
    trace: Trace,
    own_name: String,
    peer_name: String,
    received_bytes: usize,
    has_pong: bool,
    /// Every data frame so far. One that is not JSON is null.
    pub(crate) received: Vec<Value>,
    pub(crate) is_closed: bool,
    pub(crate) close_code: Option<u16>,
}

impl Socket {
    pub(crate) fn new(
        stream: WebSocketStream<TcpStream>,
        trace: &Trace,
        peer: &str,
        number: usize,
    ) -> Self {
        Self {
            stream,
            trace: trace.clone(),
            own_name: format!("runner #{number}"),
            peer_name: format!("{peer} #{number}"),
            received_bytes: 0,
            has_pong: false,
            received: Vec::new(),
            is_closed: false,
            close_code: None,
        }
    }

    /// A failed write shows itself when the socket is next read.
    async fn write(&mut self, message: Message) {
        let _ = timeout(PATIENCE, self.stream.send(message)).await;
    }

    pub(crate) async fn send(&mut self, frame: impl ToString) {
        let text = frame.to_string();
        self.trace.note(&self.own_name, &text);
        self.write(Message::text(text)).await;
    }

    pub(crate) async fn close(&mut self, code: u16, reason: &str) {
        self.trace.note(&self.own_name, format!("(closes with {code})"));
        self.write(Message::Close(Some(CloseFrame { code: code.into(), reason: reason.into() })))
            .await;
        self.read_until(GRACE, |_| false).await;
        // A browser's WebSocket reports the close only when the TCP connection ends too.
        let _ = self.stream.get_mut().shutdown().await;
        self.is_closed = true;
    }

    async fn read(&mut self) {
        match self.stream.next().await {
            Some(Ok(Message::Pong(_))) => self.has_pong = true,
            Some(Ok(Message::Ping(_) | Message::Frame(_))) => {}
            Some(Ok(Message::Close(frame))) => {
                self.close_code = frame.map(|frame| frame.code.into());
                self.ended(&format!("(closes with {})", self.close_code.unwrap_or(1005)));
            }
            Some(Ok(message)) => {
                let text = message.to_text().unwrap_or("(binary)");
                self.trace.note(&self.peer_name, text);
                self.received.push(json::from_wire(text));
                self.received_bytes += text.len().max(64);
                if self.received_bytes > MAX_RECEIVED_BYTES {
                    self.ended("(has sent over 64 MiB)");
                }
            }
            Some(Err(_)) | None => self.ended("(hangs up)"),
        }
    }

    fn ended(&mut self, how: &str) {
        self.trace.note(&self.peer_name, how);
        self.is_closed = true;
    }

    /// Reads until `is_done`, the socket's end or the limit, and says whether it is done.
    pub(crate) async fn read_until(
        &mut self,
        limit: Duration,
        is_done: impl Fn(&Self) -> bool,
    ) -> bool {
        let reading = async {
            while !is_done(self) && !self.is_closed {
                self.read().await;
            }
        };
        let _ = timeout(limit, reading).await;
        is_done(self)
    }

    pub(crate) fn first(&self, kind: &str) -> Option<&Value> {
        self.received.iter().find(|frame| frame["type"] == kind)
    }

    /// The first frame of a type, whether it has come already or comes in time.
    pub(crate) async fn wait_for(&mut self, kind: &str) -> Option<Value> {
        self.read_until(PATIENCE, |socket| socket.first(kind).is_some()).await;
        self.first(kind).cloned()
    }

    /// Waits until the peer has read all that was sent, and has had a moment to react.
    pub(crate) async fn catch_up(&mut self) {
        self.has_pong = false;
        self.write(Message::Ping(Vec::new().into())).await;
        self.read_until(PATIENCE, |socket| socket.has_pong).await;
        self.read_until(GRACE, |_| false).await;
    }
}
