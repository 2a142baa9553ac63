//! A client's bytes as WebSocket messages (RFC 6455, section 5).
//!
//! The library's reader sets aside the length that a frame claims before any of it has come, and
//! never gives that memory back. This one holds only what has come and is not yet a message.

use std::io::Cursor;

use deckwire_protocol::limits::MAX_MESSAGE_BYTES;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};

const MAX_CONTROL_BYTES: u64 = 125;
/// A close code that IANA has registered, and that the library does not know.
const BAD_GATEWAY: u16 = 1014;

/// Why a socket is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// A message is over the limit.
    TooLong,
    /// Text is not UTF-8.
    NotText,
    /// A frame breaks the protocol.
    Framing,
    /// The daemon holds all that it may.
    NoRoom,
}

/// What a client has sent, and is not yet a message.
#[derive(Default)]
pub struct Inflow {
    unread: Vec<u8>,
    /// How much of `unread` was frames that have been taken.
    taken: usize,
    /// The kind of a message whose last frame has yet to come, and its bytes so far.
    begun: Option<(Data, Vec<u8>)>,
}

impl Inflow {
    /// Takes the client's next bytes.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.unread.capacity() + self.begun.as_ref().map_or(0, |(_, bytes)| bytes.capacity())
    }

    /// The next message, if all of it has come.
    pub fn take_message(&mut self) -> Result<Option<Message>, Violation> {
        while let Some((header, payload)) = self.take_frame()? {
            let kind = match header.opcode {
                OpCode::Control(kind) => return control(kind, payload).map(Some),
                OpCode::Data(kind) => kind,
            };
            let (kind, bytes) = match (self.begun.take(), kind) {
                (None, Data::Text | Data::Binary) => (kind, payload),
                (Some((kind, mut bytes)), Data::Continue) => {
                    bytes.extend(payload);
                    (kind, bytes)
                }
                _ => return Err(Violation::Framing),
            };
            match (header.is_final, kind) {
                (false, _) => self.begun = Some((kind, bytes)),
                (true, Data::Text) => return Ok(Some(Message::text(text(bytes)?))),
                (true, _) => return Ok(Some(Message::binary(bytes))),
            }
        }
        self.drop_taken();
        Ok(None)
    }

    fn drop_taken(&mut self) {
        if self.taken > 0 {
            self.unread = self.unread[std::mem::take(&mut self.taken)..].to_vec();
        }
    }

    fn take_frame(&mut self) -> Result<Option<(FrameHeader, Vec<u8>)>, Violation> {
        let mut rest = Cursor::new(&self.unread[self.taken..]);
        let Some((header, length)) =
            FrameHeader::parse(&mut rest).map_err(|_| Violation::Framing)?
        else {
            return Ok(None);
        };
        let is_plain = !(header.rsv1 || header.rsv2 || header.rsv3);
        let mask = header.mask.filter(|_| is_plain).ok_or(Violation::Framing)?;
        let room = MAX_MESSAGE_BYTES - self.begun.as_ref().map_or(0, |(_, bytes)| bytes.len());
        match header.opcode {
            OpCode::Control(_) if length > MAX_CONTROL_BYTES || !header.is_final => {
                return Err(Violation::Framing);
            }
            OpCode::Data(_) if length > room as u64 => return Err(Violation::TooLong),
            _ => {}
        }
        let start = self.taken + rest.position() as usize;
        let Some(masked) = self.unread.get(start..start + length as usize) else { return Ok(None) };
        let mut payload = masked.to_vec();
        payload.iter_mut().enumerate().for_each(|(at, byte)| *byte ^= mask[at % 4]);
        self.taken = start + payload.len();
        if self.taken > self.unread.len() / 2 {
            self.drop_taken();
        }
        Ok(Some((header, payload)))
    }
}

fn text(bytes: Vec<u8>) -> Result<String, Violation> {
    String::from_utf8(bytes).map_err(|_| Violation::NotText)
}

fn control(kind: Control, payload: Vec<u8>) -> Result<Message, Violation> {
    Ok(match (kind, &payload[..]) {
        (Control::Ping, _) => Message::Ping(payload.into()),
        (Control::Pong, _) => Message::Pong(payload.into()),
        (Control::Close, []) => Message::Close(None),
        (Control::Close, [high, low, reason @ ..]) => {
            let code = Some(CloseCode::from(u16::from_be_bytes([*high, *low])));
            let is_known = |code: &CloseCode| code.is_allowed() || u16::from(*code) == BAD_GATEWAY;
            let code = code.filter(is_known).ok_or(Violation::Framing)?;
            Message::Close(Some(CloseFrame { code, reason: text(reason.to_vec())?.into() }))
        }
        _ => return Err(Violation::Framing),
    })
}
