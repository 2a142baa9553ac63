//! What a hook can learn of the Claude Code that runs it.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::file::json_in;
use super::scope::claude_folder;

const LOOK_EVERY: Duration = Duration::from_millis(150);

/// Between two dialogs Claude is busy for a moment, so one look proves nothing.
const LOOKS_TO_BE_SURE: u32 = 3;

/// Claude's process id. An older one does not tell it, but is the parent of the hook's shell,
/// unless it was told to put a wrapper in between.
pub(super) fn pid(shell_parent: Option<u32>) -> Option<u32> {
    let told = std::env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok());
    let is_wrapped = std::env::var_os("CLAUDE_CODE_SHELL_PREFIX").is_some();
    told.or(shell_parent.filter(|_| !is_wrapped))
}

/// Has Claude name itself to the commands that it runs, as only a recent one does unasked. By that
/// the daemon tells even those that have left Claude's tree of processes.
pub(super) fn mark_descendants(shell_parent: Option<u32>) {
    let file =
        std::env::var_os("CLAUDE_ENV_FILE").filter(|_| std::env::var_os("CLAUDE_PID").is_none());
    if let Some((file, pid)) = file.zip(pid(shell_parent)) {
        let opened = std::fs::File::options().create(true).append(true).open(file);
        let line = format!("export {}={pid}\n", deckwire_daemon::AGENT_VARIABLE);
        let _ = opened.and_then(|mut file| std::io::Write::write_all(&mut file, line.as_bytes()));
    }
}

/// Whether it runs under `-p` or inside another program, and so has no terminal of its own.
pub(super) fn is_headless() -> bool {
    std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry != "cli")
}

/// The folder that it was started in, wherever its shell has gone since.
pub(super) fn project_folder() -> Option<String> {
    std::env::var("CLAUDE_PROJECT_DIR").ok()
}

/// How many `Stop` hooks in a row may keep it going, if its user has said.
pub(super) fn block_cap() -> Option<u32> {
    std::env::var("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP").ok()?.trim().parse().ok()
}

/// The file in which a recent Claude says whether a dialog is open. It is not documented, so
/// nothing but the end of a gate depends on it.
pub(super) struct StatusFile {
    path: PathBuf,
    /// Where Linux shows the process, since a killed Claude leaves its file as it was.
    process: Option<PathBuf>,
}

impl StatusFile {
    pub(super) fn of(pid: u32, session_id: &Value) -> Option<Self> {
        let path = claude_folder()?.join("sessions").join(format!("{pid}.json"));
        let now = json_in(&path);
        let process = Some(PathBuf::from(format!("/proc/{pid}"))).filter(|it| it.exists());
        let is_usable = now["sessionId"] == *session_id && now["status"].is_string();
        is_usable.then_some(Self { path, process })
    }

    /// Waits until the dialog that Claude opens about now has closed.
    pub(super) async fn dialog_closed(&self) {
        let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let (mut has_opened, mut looks) = (false, 0);
        while looks < LOOKS_TO_BE_SURE && self.process.as_ref().is_none_or(|it| it.exists()) {
            let now = json_in(&self.path);
            let changed_at = u128::from(now["statusUpdatedAt"].as_u64().unwrap_or(0));
            match now["status"].as_str() {
                Some("waiting") => (has_opened, looks) = (true, 0),
                // A dialog can open and close between two looks.
                Some(_) if has_opened || changed_at > started => looks += 1,
                _ => {}
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}
