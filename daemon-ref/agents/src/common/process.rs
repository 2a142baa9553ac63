//! A child process that takes its own children with it when it ends.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use deckwire_protocol::text::decode;
use deckwire_world::mask;
use deckwire_world::tasks::lock;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use super::family::Family;

/// Limit (real agents): Ending an agent: from `SIGTERM` to `SIGKILL`.
const GRACE: Duration = Duration::from_secs(2);
/// The same when it is dropped, as at the daemon's shutdown. This wait blocks the thread.
const HURRIED_GRACE: Duration = Duration::from_millis(200);
/// How far apart a process's exit and the end of its output may come.
const LAST_WORDS: Duration = Duration::from_secs(2);
const STDERR_KEPT_BYTES: usize = 4096;

pub(crate) struct Process {
    family: Family,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: JoinHandle<()>,
    exited_at: Option<tokio::time::Instant>,
}

impl Process {
    pub(crate) fn start(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env_remove("DECKWIRE_TOKEN").env_remove("DECKWIRE_URL");
        let mut family = Family::start(command)?;
        let head = family.head();
        let pipes = (head.stdin().take(), head.stdout().take(), head.stderr().take());
        let (Some(stdin), Some(stdout), Some(pipe)) = pipes else {
            unreachable!("all three are piped")
        };
        let stderr = Arc::default();
        let stderr_reader = tokio::spawn(keep_tail(pipe, Arc::clone(&stderr)));
        Ok((Self { family, stderr, stderr_reader, exited_at: None }, stdin, stdout))
    }

    pub(crate) fn id(&self) -> Option<u32> {
        self.family.id()
    }

    /// Waits for it to exit, and ends what it left running. Safe to cancel, and to call again.
    pub(crate) async fn exited(&mut self) -> io::Result<ExitStatus> {
        let status = self.family.head().wait().await;
        self.family.kill();
        status
    }

    /// Waits until it has exited, and its output has had time to be read. A process that it left
    /// behind may hold the pipe open for ever. Safe to cancel.
    pub(crate) async fn fallen_silent(&mut self) {
        let _ = self.exited().await;
        let exited_at = *self.exited_at.get_or_insert_with(tokio::time::Instant::now);
        tokio::time::sleep_until(exited_at + LAST_WORDS).await;
    }

    /// Why an agent's output has ended.
    pub(crate) async fn why_silent(&mut self) -> String {
        match tokio::time::timeout(LAST_WORDS, self.exited()).await {
            Ok(Ok(status)) => format!("The agent ended ({status})"),
            _ => "The agent closed its output".to_owned(),
        }
    }

    /// Asks it to stop, and kills it if it does not.
    pub(crate) async fn stop(&mut self) {
        self.family.ask_to_stop();
        if tokio::time::timeout(GRACE, self.exited()).await.is_err() {
            self.family.kill();
            let _ = self.exited().await;
        }
    }

    /// `reason`, with the end of what the process wrote to standard error.
    pub(crate) async fn explain(&mut self, reason: &str) -> String {
        if !self.stderr_reader.is_finished() {
            let _ = tokio::time::timeout(GRACE, &mut self.stderr_reader).await;
        }
        let tail = lock(&self.stderr).clone();
        let text = mask::mask(&decode(&tail).text);
        // The first line of a full buffer may be the end of a secret whose name is gone.
        let lines = text.lines().skip(usize::from(tail.len() == STDERR_KEPT_BYTES));
        let lines: Vec<_> = lines.map(mask::one_line).filter(|line| !line.is_empty()).collect();
        match &lines[lines.len().saturating_sub(12)..] {
            [] => reason.to_owned(),
            last => format!("{reason}. It wrote:\n{}", last.join("\n")),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stderr_reader.abort();
        self.family.ask_to_stop();
        let deadline = Instant::now() + HURRIED_GRACE;
        while matches!(self.family.head().try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.family.kill();
    }
}

async fn keep_tail(mut pipe: ChildStderr, tail: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 64 * 1024];
    while let Ok(read @ 1..) = pipe.read(&mut chunk).await {
        {
            let mut tail = lock(&tail);
            tail.extend_from_slice(&chunk[..read]);
            let excess = tail.len().saturating_sub(STDERR_KEPT_BYTES);
            tail.drain(..excess);
        }
        // A process that logs without end must not keep the daemon busy.
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}
