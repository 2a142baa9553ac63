//! A daemon that welcomes one controller, and then says only what the test gives it.

use std::sync::mpsc;

use deckwire::Profile;
use deckwire_host::Runtime;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_tungstenite::tungstenite::Message;

pub(crate) struct Peer {
    pub(crate) url: String,
    outgoing: UnboundedSender<Value>,
    received: mpsc::Receiver<Value>,
    _runtime: Runtime,
}

impl Peer {
    pub(crate) fn start() -> Self {
        let runtime = Runtime::start().expect("a thread starts");
        let handle = runtime.handle().expect("it runs");
        let listener = handle.block_on(TcpListener::bind("127.0.0.1:0")).expect("a port is free");
        let url = format!("ws://{}", listener.local_addr().expect("it is bound"));
        let (outgoing, to_send) = unbounded_channel();
        let (heard, received) = mpsc::channel();
        handle.spawn(serve(listener, to_send, heard));
        let peer = Self { url, outgoing, received, _runtime: runtime };
        peer.send(json!({
            "type": "surface_welcome",
            "protocol": 1,
            "profile": Profile::CompanionControl,
            "capabilities": Profile::CompanionControl.capabilities(),
            "serverVersion": "1",
        }));
        peer
    }

    pub(crate) fn send(&self, frame: Value) {
        self.outgoing.send(frame).expect("the peer runs");
    }

    pub(crate) fn roster(&self, rows: Value) {
        self.send(json!({"type": "sessions_list", "sessions": rows}));
    }

    pub(crate) fn next_of(&self, kind: &str) -> Value {
        let mut frames = std::iter::from_fn(|| self.received.recv_timeout(crate::PATIENCE).ok());
        frames.find(|frame| frame["type"] == kind).expect("the client sends it")
    }
}

async fn serve(
    listener: TcpListener,
    mut to_send: UnboundedReceiver<Value>,
    heard: mpsc::Sender<Value>,
) -> Option<()> {
    let mut socket = tokio_tungstenite::accept_async(listener.accept().await.ok()?.0).await.ok()?;
    let _offer = socket.next().await;
    loop {
        tokio::select! {
            frame = to_send.recv() => socket.send(Message::text(frame?.to_string())).await.ok()?,
            message = socket.next() => if let Message::Text(frame) = message?.ok()? {
                heard.send(serde_json::from_str(&frame).ok()?).ok()?;
            },
        }
    }
}
