//! The agent's pipes as the library wants them, with the limits that it does not set.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use agent_client_protocol::{Lines, TransportFrame};
use futures_util::{Sink, Stream, sink, stream};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use crate::driven::lines::{DEAF, Grammar, Reader, Stray};

/// Limit (real agents): An agent's input left unread, for ACP. Then the agent is ended.
const WRITE_WITHIN: Duration = Duration::from_secs(30);

/// The library queues without limit, so no file is read while this much waits to be written.
const MAX_UNWRITTEN_BYTES: usize = 32 * 1024 * 1024;

const ACP: Grammar<String> = Grammar { name: "ACP", parse, bytes_per_line: 1024 };

fn parse(line: &str) -> Option<String> {
    matches!(TransportFrame::parse_json(line), TransportFrame::Single(_)).then(|| line.to_owned())
}

pub(super) struct Pipes {
    /// The limit that the agent broke, if it did.
    pub(super) offence: OnceLock<String>,
    pub(super) stray: Stray,
    unwritten: AtomicUsize,
}

impl Pipes {
    pub(super) fn open<
        W: AsyncWrite + Send + Unpin + 'static,
        R: AsyncRead + Send + Unpin + 'static,
    >(
        stdin: W,
        stdout: R,
    ) -> (
        Arc<Self>,
        Lines<
            impl Sink<String, Error = io::Error> + Send + use<W, R>,
            impl Stream<Item = io::Result<String>> + Send + use<W, R>,
        >,
    ) {
        let reader = Reader::new(stdout, ACP);
        let (offence, stray) = (OnceLock::new(), reader.stray.clone());
        let pipes = Arc::new(Self { offence, stray, unwritten: AtomicUsize::new(0) });
        let outgoing =
            sink::unfold((stdin, pipes.clone()), |(mut stdin, pipes), line: String| async move {
                let line = line + "\n";
                // A closed pipe means that the agent has ended. What it printed last says more.
                if tokio::time::timeout(WRITE_WITHIN, stdin.write_all(line.as_bytes()))
                    .await
                    .is_err()
                {
                    return Err(pipes.note(DEAF.to_owned()));
                }
                let less = |bytes: usize| Some(bytes.saturating_sub(line.len()));
                let _ = pipes.unwritten.fetch_update(Ordering::Relaxed, Ordering::Relaxed, less);
                Ok((stdin, pipes))
            });
        let incoming =
            stream::try_unfold((reader, pipes.clone()), |(mut reader, pipes)| async move {
                let line = reader.next().await.map_err(|what| pipes.note(what))?;
                Ok(line.map(|line| (line, (reader, pipes))))
            });
        (pipes, Lines::new(outgoing, incoming))
    }

    pub(super) fn is_backed_up(&self) -> bool {
        self.unwritten.load(Ordering::Relaxed) > MAX_UNWRITTEN_BYTES
    }

    pub(super) fn will_write(&self, bytes: usize) {
        self.unwritten.fetch_add(bytes, Ordering::Relaxed);
    }

    fn note(&self, what: String) -> io::Error {
        io::Error::other(self.offence.get_or_init(|| what).clone())
    }
}
