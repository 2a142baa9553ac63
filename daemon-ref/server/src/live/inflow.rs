//! A client's bytes as messages, read by tungstenite within the daemon's [`Room`].

use std::io::{self, ErrorKind, Read, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use deckwire_world::room::{Claim, Room};
use tokio::io::{AsyncRead, ReadBuf};
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig, WebSocketContext};
use tokio_tungstenite::tungstenite::{Error, Message};

/// Holds the longest question's echo and the longest text, with every character escaped.
/// Limit (the daemon's connections): A WebSocket message from a client. A larger one is closed with
/// 1009.
const MAX_MESSAGE_BYTES: usize = 128 << 10;
const READ_BYTES: usize = 4096;
const MAX_CLOSE_FRAME_BYTES: usize = 131;
/// A close code that IANA has registered, and that the library replaces with 1002.
const BAD_GATEWAY: u16 = 1014;

/// Why the client's input ends its socket: the close code and reason, and what the operator reads.
#[derive(Clone, Copy)]
pub(crate) struct Violation(pub(super) u16, pub(super) &'static str, pub(super) &'static str);

const FRAMING: Violation = Violation(
    1002,
    "this is not a valid WebSocket frame",
    "it sent something that is no WebSocket frame",
);
const NOT_TEXT: Violation =
    Violation(1007, "text frames are UTF-8", "it sent text that is not UTF-8");
const TOO_LONG: Violation =
    Violation(1009, "a message is at most 128 KiB", "it sent a message that is too large");
const NO_ROOM: Violation = Violation(
    1013,
    "the daemon has no room for this message now",
    "the daemon had no room for its message",
);

/// `None` once the client has hung up.
pub(crate) type Received = Option<Result<Message, Violation>>;

pub(super) struct Inflow {
    reader: WebSocketContext,
    tally: Tally,
}

/// What the reader holds, which it does not tell.
struct Tally {
    /// Bytes that no message accounts for. At zero the reader is sure to be empty.
    unread: usize,
    /// The most that this reader has had, since its buffer never shrinks.
    peak: usize,
    claim: Claim,
    last_bytes: Vec<u8>,
}

fn reader(early: Vec<u8>) -> WebSocketContext {
    let limit = Some(MAX_MESSAGE_BYTES);
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BYTES)
        .max_frame_size(limit)
        .max_message_size(limit);
    WebSocketContext::from_partially_read(early, Role::Server, Some(config))
}

impl Inflow {
    /// `early` came with the handshake.
    pub(super) fn new(early: &[u8], room: Arc<Room>) -> Self {
        let mut tally =
            Tally { unread: 0, peak: 0, claim: Claim::new(room), last_bytes: Vec::new() };
        let _ = tally.add(early);
        Self { reader: reader(early.to_vec()), tally }
    }

    pub(super) fn poll(
        &mut self,
        stream: &mut (impl AsyncRead + Unpin),
        context: &mut Context<'_>,
    ) -> Poll<Received> {
        let violation = match self.reader.read(&mut Wire(stream, context, &mut self.tally)) {
            Ok(message) => return Poll::Ready(Some(Ok(self.take(message)))),
            Err(Error::Io(cause)) if cause.kind() == ErrorKind::WouldBlock => return Poll::Pending,
            Err(Error::Io(cause)) if cause.kind() == ErrorKind::OutOfMemory => NO_ROOM,
            Err(Error::Io(_) | Error::ConnectionClosed | Error::AlreadyClosed) => {
                return Poll::Ready(None);
            }
            Err(Error::Capacity(_)) => TOO_LONG,
            Err(Error::Utf8(_)) => NOT_TEXT,
            Err(_) => FRAMING,
        };
        Poll::Ready(Some(Err(violation)))
    }

    fn take(&mut self, mut message: Message) -> Message {
        if let Message::Close(Some(why)) = &mut message {
            if ends_with_bad_gateway(&self.tally.last_bytes) {
                why.code = BAD_GATEWAY.into();
            }
            return message;
        }
        let header = FrameHeader { mask: Some([0; 4]), ..FrameHeader::default() };
        let least = header.len(message.len() as u64) + message.len();
        // What has come in fragments may have had shorter headers, but never fewer bytes in all.
        self.tally.unread = self.tally.unread.saturating_sub(least);
        if self.tally.unread == 0 && self.tally.peak > READ_BYTES {
            self.clear();
        }
        message
    }

    /// Gives back all that the reader holds.
    pub(super) fn clear(&mut self) {
        (self.reader, self.tally.peak) = (reader(Vec::new()), 0);
        let _ = self.tally.claim.resize(0);
    }
}

fn ends_with_bad_gateway(bytes: &[u8]) -> bool {
    (0..bytes.len()).any(|at| {
        matches!(bytes[at..], [0x88, length, m0, m1, _, _, high, low, ..]
            if at + 6 + usize::from(length & 0x7f) == bytes.len()
                && u16::from_be_bytes([high ^ m0, low ^ m1]) == BAD_GATEWAY)
    })
}

impl Tally {
    fn add(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let excess = |bytes: &[u8]| bytes.len().saturating_sub(MAX_CLOSE_FRAME_BYTES);
        self.last_bytes.extend(&bytes[excess(bytes)..]);
        self.last_bytes.drain(..excess(&self.last_bytes));
        self.unread = self.unread.saturating_add(bytes.len());
        // At most one frame, and the message that it continues.
        self.peak = self.peak.max(self.unread.min(2 * MAX_MESSAGE_BYTES));
        self.claim.resize(self.peak).map_err(|_| ErrorKind::OutOfMemory)?;
        Ok(bytes.len())
    }
}

struct Wire<'a, 'b, S>(&'a mut S, &'a mut Context<'b>, &'a mut Tally);

impl<S: AsyncRead + Unpin> Read for Wire<'_, '_, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut buffer = ReadBuf::new(buffer);
        match Pin::new(&mut *self.0).poll_read(self.1, &mut buffer) {
            Poll::Pending => Err(ErrorKind::WouldBlock.into()),
            Poll::Ready(Ok(())) if !buffer.filled().is_empty() => self.2.add(buffer.filled()),
            Poll::Ready(_) => Err(ErrorKind::UnexpectedEof.into()),
        }
    }
}

/// Drops the library's own replies. A pong says that the roster is current, so it must wait for it.
impl<S> Write for Wire<'_, '_, S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
