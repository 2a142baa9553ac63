//! The network between the client and the daemon: a relay that can be cut, and counts bytes.

use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::Fallible;

/// The first byte of a TLS handshake.
const TLS_HELLO: u8 = 0x16;

#[derive(Default)]
struct Line {
    daemon_port: u16,
    /// Bytes from the daemon to the client.
    carried: u64,
    /// The count at which the line is cut.
    limit: Option<u64>,
    has_seen_clear_text: bool,
}

impl Line {
    fn room(&self) -> u64 {
        self.limit.map_or(u64::MAX, |limit| limit - self.carried)
    }
}

pub(crate) struct Network {
    pub(crate) port: u16,
    line: Arc<watch::Sender<Line>>,
    _listener: JoinSet<()>,
}

impl Network {
    pub(crate) async fn start(daemon_port: u16) -> Fallible<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let port = listener.local_addr()?.port();
        let line = Arc::new(watch::Sender::new(Line { daemon_port, ..Line::default() }));
        let (own_line, mut tasks) = (line.clone(), JoinSet::new());
        tasks.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(relay(client, own_line.clone()));
            }
        });
        Ok(Self { port, line, _listener: tasks })
    }

    pub(crate) fn cut_after(&self, bytes: u64) {
        self.line.send_modify(|line| line.limit = Some(line.carried + bytes));
    }

    pub(crate) fn mend(&self, daemon_port: u16) {
        self.line.send_modify(|line| (line.limit, line.daemon_port) = (None, daemon_port));
    }

    pub(crate) fn carried(&self) -> u64 {
        self.line.borrow().carried
    }

    pub(crate) fn has_seen_clear_text(&self) -> bool {
        self.line.borrow().has_seen_clear_text
    }
}

async fn relay(mut client: TcpStream, line: Arc<watch::Sender<Line>>) -> Option<()> {
    let mut first = [TLS_HELLO];
    client.peek(&mut first).await.ok()?;
    line.send_modify(|line| line.has_seen_clear_text |= first != [TLS_HELLO]);
    let port = Some(line.borrow()).filter(|line| line.room() > 0)?.daemon_port;
    let mut daemon = TcpStream::connect(("127.0.0.1", port)).await.ok()?;
    let ((mut from_client, mut to_client), (mut from_daemon, mut to_daemon)) =
        (client.split(), daemon.split());
    let downward = async {
        let mut buffer = vec![0; 16 * 1024];
        while let Ok(read @ 1..) = from_daemon.read(&mut buffer).await {
            let mut allowed = 0;
            line.send_modify(|line| {
                allowed = line.room().min(read as u64);
                line.carried += allowed;
            });
            to_client.write_all(&buffer[..allowed as usize]).await.ok()?;
        }
        None
    };
    let mut news = line.subscribe();
    tokio::select! {
        biased;
        _ = news.wait_for(|line| line.room() == 0) => None,
        ended = downward => ended,
        _ = tokio::io::copy(&mut from_client, &mut to_daemon) => None,
    }
}
