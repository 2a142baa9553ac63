//! All that the hooks' source reads and writes outside the daemon, so that a simulation can stand in.

use std::path::{Path, PathBuf};

use deckwire_world::Error;
use deckwire_world::folder::{read_text, write_json};
use serde::{Deserialize, Serialize};

use super::limits::Windows;

const FILE: &str = "claude-sessions.json";
const FORMAT: u32 = 1;

pub trait Machine: Send + Sync {
    /// What tells a living process from a later one with the same id.
    fn birth_of(&self, pid: u32) -> Option<u64>;
    /// What the Claude with this folder and process id says that it is doing.
    fn report_of(&self, claude_folder: &Path, pid: u32) -> Option<Report>;
    fn load(&self) -> Result<Vec<Known>, Error>;
    fn save(&self, sessions: Vec<Known>) -> Result<(), Error>;
}

/// A recent Claude's `sessions/PID.json`. It is not documented, so all works without it.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub session_id: String,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// `shell` is idle with a command in the background.
    #[serde(alias = "shell")]
    Idle,
    /// In a turn, or waiting for a subagent.
    Busy,
    /// A dialog is open.
    Waiting,
}

/// What is kept of one session.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Known {
    /// Claude's own.
    pub(super) id: String,
    pub(super) started_at: Option<String>,
    /// When its last hook came, in hours since the epoch, so that few hooks change it.
    pub(super) heard_hour: i64,
    pub(super) project: Option<String>,
    /// Whether Claude named the project's folder, which is otherwise where it was first heard.
    pub(super) is_project_told: bool,
    pub(super) cwd: Option<String>,
    /// The project's folder, if it is on this machine.
    pub(super) review_folder: Option<PathBuf>,
    pub(super) title: Option<String>,
    pub(super) model: Option<String>,
    pub(super) process: Option<Process>,
    /// Its latest reading, so that an older one of another session cannot come first after a restart.
    pub(super) limits: Windows,
    /// While prompts are queued, the `prompt_id` of the turn that they are to follow.
    pub(super) queued_in: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    sessions: Vec<Known>,
}

pub struct ThisMachine {
    /// `None` keeps nothing.
    file: Option<PathBuf>,
}

impl ThisMachine {
    pub fn new(data_dir: Option<&Path>) -> Self {
        Self { file: data_dir.map(|folder| folder.join(FILE)) }
    }
}

impl Machine for ThisMachine {
    fn birth_of(&self, pid: u32) -> Option<u64> {
        birth_of(pid)
    }

    fn report_of(&self, claude_folder: &Path, pid: u32) -> Option<Report> {
        let file = claude_folder.join("sessions").join(format!("{pid}.json"));
        // Opening a pipe would block.
        serde_json::from_str(&file.is_file().then(|| read_text(&file, 1))?.ok()?).ok()
    }

    fn load(&self) -> Result<Vec<Known>, Error> {
        let Some(file) = self.file.as_ref().filter(|file| file.exists()) else {
            return Ok(Vec::new());
        };
        let stored = serde_json::from_str::<Stored>(&read_text(file, 8)?).ok();
        stored.filter(|stored| stored.format == FORMAT).map(|stored| stored.sessions).ok_or_else(
            || Error::Invalid(format!("{} is damaged, or from a later release", file.display())),
        )
    }

    fn save(&self, sessions: Vec<Known>) -> Result<(), Error> {
        let stored = Stored { format: FORMAT, sessions };
        self.file.iter().try_for_each(|file| write_json(file, &stored))
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Process {
    pub(super) pid: u32,
    pub(super) birth: u64,
    pub(super) claude_folder: Option<PathBuf>,
}

impl Process {
    pub(super) fn has_ended(&self, machine: &dyn Machine) -> bool {
        machine.birth_of(self.pid) != Some(self.birth)
    }

    pub(super) fn report(&self, machine: &dyn Machine) -> Option<Report> {
        machine.report_of(self.claude_folder.as_ref()?, self.pid)
    }
}

#[cfg(target_os = "linux")]
fn birth_of(pid: u32) -> Option<u64> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = deckwire_protocol::text::decode(&stat).text;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z")?;
    fields.nth(18)?.parse().ok()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn birth_of(pid: u32) -> Option<u64> {
    let pid = rustix::process::Pid::from_raw(pid.try_into().ok()?)?;
    rustix::process::test_kill_process(pid).ok().map(|()| 0)
}

#[cfg(windows)]
fn birth_of(pid: u32) -> Option<u64> {
    use winsafe::{HPROCESS, co};
    const STILL_ACTIVE: u32 = 259;
    let process = HPROCESS::OpenProcess(co::PROCESS::QUERY_LIMITED_INFORMATION, false, pid).ok()?;
    // One that has ended can be opened for as long as its parent keeps a handle.
    process.GetExitCodeProcess().ok().filter(|code| *code == STILL_ACTIVE)?;
    process.GetProcessTimes().ok().map(|(created, ..)| created.into())
}
