//! `review_run` on a real agent's session: the operator's command gives the verdict, or there is none.

use std::path::PathBuf;
use std::time::Duration;

use deckwire_protocol::Risk;
use deckwire_protocol::text::decode;
use deckwire_world::mask;
use deckwire_world::narrator::Narrator;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::process::Process;

/// Limit (real agents): A review's time.
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// Limit (real agents): A review's output.
const MAX_OUTPUT_BYTES: u64 = 1024 * 1024;
const MAX_SUMMARY_CHARS: usize = 2000;

/// Runs one session's reviews. Dropping it ends the one that runs.
pub(crate) struct Reviewer {
    narrator: Narrator,
    command: Option<String>,
    running: Option<BoxFuture<'static, Result<Verdict, String>>>,
}

struct Verdict {
    risk: Risk,
    findings: u32,
    summary: String,
}

impl Reviewer {
    pub(crate) fn new(narrator: Narrator, command: Option<String>) -> Self {
        Self { narrator, command, running: None }
    }

    pub(crate) fn start(&mut self, folder: Option<PathBuf>) {
        let (command, id) = (self.command.clone(), self.narrator.id.clone());
        self.running = Some(Box::pin(async move {
            let command = command.ok_or(
                "No review command is configured. Start the daemon with --review-command.",
            )?;
            let folder = folder.ok_or("The session has not said which folder it works in.")?;
            let limited = tokio::time::timeout(TIME_LIMIT, run(&command, folder, &id)).await;
            limited.map_err(|_| "The review command ran for 10 minutes, and was stopped.")?
        }));
    }

    /// Waits for a review to end, and reports it. Safe to cancel.
    pub(crate) async fn finish(&mut self) {
        let Some(running) = &mut self.running else { return std::future::pending().await };
        let outcome = running.await;
        self.running = None;
        let Narrator { world, id } = &self.narrator;
        let _ = match outcome {
            Ok(verdict) => {
                world.finish_review(id, verdict.risk, verdict.findings, &verdict.summary)
            }
            Err(reason) => world.fail_review(id, &reason),
        };
    }
}

async fn run(script: &str, folder: PathBuf, session_id: &str) -> Result<Verdict, String> {
    let mut command = shell(script);
    command.current_dir(&folder).env("DECKWIRE_SESSION_ID", session_id);
    let (mut process, _, stdout) = Process::start(command).map_err(|cause| {
        format!("The review command cannot start in {}: {cause}", folder.display())
    })?;
    let mut output = Vec::new();
    // Past the limit the pipe closes, which ends a command that keeps writing.
    let read = async { stdout.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut output).await };
    let (_, status) = tokio::join!(read, process.exited());
    let status = status.map_err(|cause| format!("The review command was lost: {cause}"))?;
    if output.len() as u64 > MAX_OUTPUT_BYTES {
        return Err("The review command printed more than 1 MiB.".to_owned());
    }
    if !status.success() {
        return Err(process.explain(&format!("The review command failed ({status})")).await);
    }
    read_verdict(&decode(&output).text).ok_or_else(|| {
        let example = r#"{"risk":"low","findings":0,"summary":"…"}"#;
        format!("The review command gave no verdict. Its last line must be JSON like {example}.")
    })
}

#[cfg(not(windows))]
fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[cfg(windows)]
fn shell(script: &str) -> Command {
    let mut command = Command::new("cmd.exe");
    // cmd knows no escaped quote. With /S it drops the outer two, and takes the rest as it is.
    command.raw_arg(format!("/D /S /C \"{script}\""));
    // Otherwise a file in the project under review would come before the program of that name.
    command.env("NoDefaultCurrentDirectoryInExePath", "1");
    command
}

fn read_verdict(output: &str) -> Option<Verdict> {
    let output = output.trim();
    let parse = |json| serde_json::from_str::<Value>(json).ok();
    let verdict = parse(output).or_else(|| parse(output.lines().last()?))?;
    let risk = match verdict["risk"].as_str()?.to_lowercase().as_str() {
        "low" => Risk::Low,
        "medium" => Risk::Medium,
        "high" => Risk::High,
        _ => return None,
    };
    let listed = verdict["findings"].as_array().map(|findings| findings.len() as u64);
    let findings = listed.or(verdict["findings"].as_u64())?.try_into().ok()?;
    let summary = mask::excerpt(verdict["summary"].as_str().unwrap_or(""), MAX_SUMMARY_CHARS);
    Some(Verdict { risk, findings, summary })
}
