//! `GET /health` on a loopback port, without a token and without an HTTP client in the live half.

use std::net::Ipv4Addr;
use std::time::Duration;

use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::local::Health;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};

pub(crate) const PROBE_WITHIN: Duration = Duration::from_secs(1);
const MAX_REPLY_BYTES: u64 = 256 * 1024;

/// What listens on a port.
pub(crate) enum Probe {
    Daemon(Health),
    /// Something that did not show itself to be a daemon in time.
    Stranger,
    Nothing,
}

pub(crate) async fn probe(port: u16) -> Probe {
    let deadline = Instant::now() + PROBE_WITHIN;
    let Ok(Ok(stream)) =
        timeout_at(deadline, TcpStream::connect((Ipv4Addr::LOCALHOST, port))).await
    else {
        return Probe::Nothing;
    };
    match timeout_at(deadline, ask(stream, port)).await {
        Ok(Some(health)) if health.mode == "daemon" => Probe::Daemon(health),
        _ => Probe::Stranger,
    }
}

async fn ask(mut stream: TcpStream, port: u16) -> Option<Health> {
    // HTTP/1.0, so that the reply is not chunked.
    let request = format!("GET /health HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n");
    stream.write_all(request.as_bytes()).await.ok()?;
    let mut stream = stream.take(MAX_REPLY_BYTES);
    let mut reply = Vec::new();
    while stream.read_buf(&mut reply).await.ok()? > 0 {
        if let Some((status, body)) = json_reply(&reply) {
            return Health::from_wire(body).filter(|_| status == 200);
        }
    }
    None
}

/// The body is whole once it is one JSON object, whether or not the daemon then closes.
pub(crate) fn json_reply(reply: &[u8]) -> Option<(u16, &str)> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut head = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(body_at) = head.parse(reply).ok()? else { return None };
    let body = str::from_utf8(&reply[body_at..]).ok()?;
    json::fields(body, |_, _| {})?;
    Some((head.code?, body))
}
