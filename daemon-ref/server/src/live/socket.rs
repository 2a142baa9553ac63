//! One WebSocket.

use std::future::poll_fn;
use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, Bytes};
use deckwire_world::room::Room;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncWriteExt, Interest};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Control, Data, OpCode};

use super::inflow::{Inflow, Received};
use crate::http::{Guarded, Stream};

/// Limit (the daemon's connections): Waiting for a client to take one frame. Then it is cut.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// The connection is over.
pub(crate) struct Gone;

pub(crate) struct Socket {
    stream: Box<dyn Stream>,
    pub(super) room: Arc<Room>,
    inflow: Inflow,
    /// What the client's last ping or close frame held, which the reply repeats.
    echo: Bytes,
}

impl Socket {
    pub(super) async fn accept(upgraded: OnUpgrade) -> Option<Self> {
        let parts = upgraded.await.ok()?.downcast::<TokioIo<Guarded>>().ok()?;
        let Guarded { stream, room, .. } = parts.io.into_inner();
        let inflow = Inflow::new(&parts.read_buf, room.clone());
        Some(Self { stream, room, inflow, echo: Bytes::new() })
    }

    /// Safe to cancel.
    pub(crate) async fn receive(&mut self) -> Received {
        let received = poll_fn(|context| self.inflow.poll(&mut self.stream, context)).await;
        match &received {
            Some(Ok(Message::Ping(payload))) => self.echo = payload.clone(),
            Some(Ok(Message::Close(why))) => {
                self.echo = why.iter().flat_map(|why| u16::from(why.code).to_be_bytes()).collect();
            }
            _ => {}
        }
        received
    }

    /// Waits until the peer has hung up, and reads nothing. Safe to cancel.
    pub(super) async fn hung_up(&self) {
        while self.stream.tcp().ready(Interest::READABLE).await.is_ok_and(|it| !it.is_read_closed())
        {
            // Unread input keeps the stream ready, so there is nothing to wait on.
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    /// Writes a text frame straight from the shared text, so that no client has a copy. The library's
    /// writer would make one for each, and keep its room for good.
    pub(crate) async fn send(&mut self, text: &str) -> Result<(), Gone> {
        let write = write(&mut self.stream, OpCode::Data(Data::Text), text.as_bytes());
        self.room.pinning(&[text], write).await.map_err(|_| Gone)?
    }

    /// Answers the ping that was just received.
    pub(super) async fn pong(&mut self) -> Result<(), Gone> {
        let payload = std::mem::take(&mut self.echo);
        write(&mut self.stream, OpCode::Control(Control::Pong), &payload).await
    }

    pub(super) async fn ping(&mut self) -> Result<(), Gone> {
        write(&mut self.stream, OpCode::Control(Control::Ping), &[]).await
    }

    /// Sends a close frame, and lingers: closing with input unread would reset the connection, and
    /// the peer could lose the frames that say why.
    pub(crate) async fn close(&mut self, why: Option<(u16, &str)>) -> Gone {
        self.inflow.clear();
        let payload = why.map_or(self.echo.to_vec(), |(code, reason)| {
            [&code.to_be_bytes(), reason.as_bytes()].concat()
        });
        let close = async {
            let _ = write(&mut self.stream, OpCode::Control(Control::Close), &payload).await;
            let _ = self.stream.shutdown().await;
            tokio::io::copy(&mut self.stream, &mut tokio::io::sink()).await
        };
        let _ = timeout(CLOSE_TIMEOUT, close).await;
        Gone
    }
}

async fn write(stream: &mut Box<dyn Stream>, opcode: OpCode, payload: &[u8]) -> Result<(), Gone> {
    let mut header = Cursor::new([0; 10]);
    FrameHeader { opcode, ..FrameHeader::default() }
        .format(payload.len() as u64, &mut header)
        .map_err(|_| Gone)?;
    let mut frame = header.get_ref()[..header.position() as usize].chain(payload);
    let write = async {
        stream.write_all_buf(&mut frame).await?;
        stream.flush().await
    };
    timeout(WRITE_TIMEOUT, write).await.map_err(|_| Gone)?.map_err(|_| Gone)
}
