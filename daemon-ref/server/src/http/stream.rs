//! An HTTP connection's socket, which counts what comes in and gives up on a peer that reads nothing.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use deckwire_world::endpoint::full_body;
use deckwire_world::room::{Intake, Room};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};

/// Limit (the daemon's connections): Waiting for a client to read a reply. Then it is cut.
const UNREAD_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Guarded {
    pub(crate) stream: Box<dyn Stream>,
    pub(crate) room: Arc<Room>,
    pub(super) intake: Intake,
    /// Runs while a write makes no progress.
    stall: Option<Pin<Box<Sleep>>>,
    is_refused: bool,
}

/// A connection, with TLS or without.
pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {
    fn tcp(&self) -> &TcpStream;

    /// Says that the daemon is full, past the HTTP library, which has no whole request to answer.
    fn refuse(&self);
}

impl Stream for TcpStream {
    fn tcp(&self) -> &TcpStream {
        self
    }

    fn refuse(&self) {
        let body = full_body().to_string();
        let reply = format!(
            "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        let _ = self.try_write(reply.as_bytes());
    }
}

impl Guarded {
    pub(super) fn new(stream: Box<dyn Stream>, room: Arc<Room>) -> Self {
        Self { stream, intake: Intake::new(room.clone()), room, stall: None, is_refused: false }
    }

    fn unless_stalled<T>(
        &mut self,
        context: &mut Context<'_>,
        progress: Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if progress.is_ready() {
            return progress;
        }
        let stall = self.stall.get_or_insert_with(|| Box::pin(sleep(UNREAD_TIMEOUT)));
        stall.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Guarded {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        if !self.is_refused {
            ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
            if self.intake.add(buffer.filled().len() - before).is_ok() {
                return Poll::Ready(Ok(()));
            }
            self.is_refused = true;
            self.stream.refuse();
        }
        buffer.set_filled(before);
        Poll::Ready(Err(io::ErrorKind::OutOfMemory.into()))
    }
}

impl AsyncWrite for Guarded {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if self.is_refused {
            return Poll::Ready(Err(io::ErrorKind::OutOfMemory.into()));
        }
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, parts);
        if written.is_ready() {
            self.stall = None;
        }
        self.unless_stalled(context, written)
    }

    /// Otherwise the library would copy each reply into a buffer of its own.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let flushed = Pin::new(&mut self.stream).poll_flush(context);
        self.unless_stalled(context, flushed)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let shut = Pin::new(&mut self.stream).poll_shutdown(context);
        self.unless_stalled(context, shut)
    }
}
