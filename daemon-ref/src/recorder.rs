//! Listens to any daemon, and writes down what is public.

use std::fmt;
use std::time::Duration;

use deckwire_protocol::limits::MAX_MESSAGE_BYTES;
use deckwire_protocol::{CLOSE_UNAUTHORIZED, Command, json};
use deckwire_world::{Class, MAX_FILE_MIB, MAX_FRAMES, tokens_in, zero_tokens};
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);

/// Every daemon repeats its usage figures more often than this.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

/// Why a recording could not start or go on.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// No daemon answered.
    #[error("no daemon answers there; check the address, and that the daemon runs")]
    Unreachable,
    /// The daemon refused the token.
    #[error("the daemon refused the token; give its pairing URL, or --token")]
    Unauthorized,
    /// The daemon closed the connection, or fell silent.
    #[error("the connection to the daemon ended")]
    Ended,
    /// One more line would make the recording too large to replay.
    #[error("the recording has reached its limit of 64 MiB or 500,000 frames")]
    Full,
}

/// A socket that sends no command and makes no offer, and so hears all public messages but tool rows.
pub struct Recorder<S> {
    socket: WebSocketStream<S>,
    started: Instant,
    tokens: Vec<String>,
    bytes: u64,
    frames: usize,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Recorder<S> {
    /// Asks at the other end of `stream` for `url`, which may hold a token.
    pub async fn connect(stream: S, url: &str) -> Result<Self, RecordError> {
        let config = WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES));
        let open = client_async_with_config(url, stream, Some(config));
        // The library's errors quote the URL, and so are not passed on.
        let mut socket = match timeout(CONNECT_WITHIN, open).await {
            Ok(Ok((socket, _))) => socket,
            Ok(Err(tungstenite::Error::Http(reply))) if reply.status() == 401 => {
                return Err(RecordError::Unauthorized);
            }
            _ => return Err(RecordError::Unreachable),
        };
        let client_label = Some("deckwire record".to_owned());
        let register = Command::ClientRegister {
            client_type: "companion".to_owned(),
            client_label,
            surface: None,
        };
        // If this fails, the first read says why.
        let _ = socket.send(Message::text(register.to_json())).await;
        Ok(Self {
            socket,
            started: Instant::now(),
            tokens: tokens_in(url).collect(),
            bytes: 0,
            frames: 0,
        })
    }

    /// The next line of the recording, without its line break. Safe to cancel.
    pub async fn next_line(&mut self) -> Result<String, RecordError> {
        loop {
            let frame = match timeout(LONGEST_SILENCE, self.socket.next()).await {
                Ok(Some(Ok(Message::Text(frame)))) => frame,
                Ok(Some(Ok(Message::Close(Some(why)))))
                    if u16::from(why.code) == CLOSE_UNAUTHORIZED =>
                {
                    return Err(RecordError::Unauthorized);
                }
                Ok(Some(Ok(_))) => continue,
                _ => return Err(RecordError::Ended),
            };
            if let Some(line) = self.line_for(&frame) {
                self.bytes += line.len() as u64 + 1;
                self.frames += 1;
                return if self.bytes > MAX_FILE_MIB << 20 || self.frames > MAX_FRAMES {
                    Err(RecordError::Full)
                } else {
                    Ok(line)
                };
            }
        }
    }

    fn line_for(&mut self, frame: &str) -> Option<String> {
        // A real daemon tells even a tokenless local client its token, which an agent may quote.
        let told = json::field(frame, "pairingUrl").and_then(json::text).unwrap_or_default();
        if let Some(token) =
            tokens_in(&told).find(|token| !self.tokens.contains(token) && self.tokens.len() < 16)
        {
            self.tokens.push(token);
        }
        let is_public = matches!(Class::of(frame), Class::Greeting | Class::Public(_));
        if !is_public || json::is_crowded(frame.as_bytes()) {
            return None;
        }
        // In valid JSON a line break can only be white space.
        let text = zero_tokens(frame, &self.tokens).replace(['\r', '\n'], " ");
        let ms = self.started.elapsed().as_secs_f64() * 1000.0;
        Some(format!(r#"{{"t_ms":{ms:.1},"dir":"in","frame":{text}}}"#))
    }
}

impl<S> fmt::Debug for Recorder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}
