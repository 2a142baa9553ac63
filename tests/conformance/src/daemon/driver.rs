//! The driver: the user's program that makes things happen in the daemon under test.

use std::process::{Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use tokio::process::Command;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::stage::Stage;
use crate::case::{Check, ensure, fail, skip};
use crate::json::Loose;
use crate::socket::{PATIENCE, Socket};

const STEP_LIMIT: Duration = Duration::from_secs(60);
/// The exit status by which a driver says that it cannot take a step.
const UNSUPPORTED: i32 = 77;

/// The options of every question that the runner raises, in order.
pub(super) const LABELS: [&str; 3] = ["Amber", "Birch", "Cedar"];

/// A step that is under way. Dropping it kills the driver.
pub(super) struct Step {
    verb: String,
    running: JoinHandle<std::io::Result<Output>>,
}

impl Drop for Step {
    fn drop(&mut self) {
        self.running.abort();
    }
}

/// A prompt that the driver has raised and is waiting on.
pub(super) struct Prompt {
    pub(super) session: String,
    /// Its roster row, as a control client saw it.
    pub(super) row: Value,
    pub(super) step: Step,
}

impl Prompt {
    pub(super) fn index_of(&self, label: &str) -> &Value {
        &self.row["options"].item_with("label", label)["index"]
    }
}

impl Step {
    pub(super) fn is_over(&self) -> bool {
        self.running.is_finished()
    }

    /// Waits for the driver to exit, and gives what it printed.
    pub(super) async fn finish(&mut self, stage: &Stage) -> Check<String> {
        let Ok(Ok(Ok(output))) = timeout(STEP_LIMIT, &mut self.running).await else {
            fail!("the driver did not finish `{}` in 60 s", self.verb);
        };
        let printed = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        let complaint = String::from_utf8_lossy(&output.stderr);
        stage.trace.note("driver", format!("{printed} {}", complaint.trim()));
        if output.status.code() == Some(UNSUPPORTED) {
            skip!("the driver does not support `{}`", self.verb);
        }
        ensure!(
            output.status.success(),
            "the driver failed at `{}` ({}): {}",
            self.verb,
            output.status,
            complaint.trim()
        );
        Ok(printed)
    }
}

/// The session's row in the latest roster, or null.
pub(super) fn latest_row<'a>(socket: &'a Socket, session: &str) -> &'a Value {
    let roster = socket.received.iter().rfind(|frame| frame["type"] == "sessions_list");
    roster.map_or(&Value::Null, |roster| roster["sessions"].item_with("id", session))
}

impl Stage {
    fn start(&self, arguments: &[&str]) -> Check<Step> {
        let driver = self.target.driver()?;
        self.trace.note("runner", format!("(runs the driver with {arguments:?})"));
        let mut command = Command::new(driver);
        command
            .args(arguments)
            .env("DECKWIRE_URL", format!("ws://{}", self.target.address))
            .kill_on_drop(true);
        command.envs(self.target.token.iter().map(|token| ("DECKWIRE_TOKEN", token)));
        match command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
            Ok(child) => Ok(Step {
                verb: arguments[0].into(),
                running: tokio::spawn(child.wait_with_output()),
            }),
            Err(error) => fail!("cannot start the driver {}: {error}", driver.display()),
        }
    }

    pub(super) async fn drive(&self, arguments: &[&str]) -> Check<String> {
        self.start(arguments)?.finish(self).await
    }

    pub(super) async fn new_session(&mut self) -> Check<String> {
        let session = self.drive(&["session"]).await?;
        ensure!(!session.is_empty(), "the driver printed no session id");
        self.sessions.push(session.clone());
        Ok(session)
    }

    /// Raises a `gate` or a `question`, and waits until `socket` shows it as answerable.
    pub(super) async fn raise(
        &self,
        socket: &mut Socket,
        verb: &str,
        session: &str,
        text: &str,
    ) -> Check<Prompt> {
        let labels = if verb == "question" { &LABELS[..] } else { &[] };
        let mut step = self.start(&[&[verb, session, text], labels].concat())?;
        let is_shown = |socket: &Socket| {
            let row = latest_row(socket, session);
            let has_authority = if labels.is_empty() {
                row["requestId"].is_string()
            } else {
                row["liveAnswerable"] == true
            };
            has_authority
                && row["state"].text().starts_with("awaiting_")
                && row["question"].text().contains(text)
        };
        tokio::select! {
            is_shown = socket.read_until(PATIENCE, is_shown) => ensure!(is_shown, "no roster showed the {verb} as answerable"),
            printed = step.finish(self) => fail!("the {verb} ended with {:?} before anyone answered it", printed?),
        }
        Ok(Prompt { session: session.into(), row: latest_row(socket, session).clone(), step })
    }

    /// Raises a prompt in a new session.
    pub(super) async fn raise_anew(
        &mut self,
        socket: &mut Socket,
        verb: &str,
        text: &str,
    ) -> Check<Prompt> {
        let session = self.new_session().await?;
        self.raise(socket, verb, &session, text).await
    }
}
