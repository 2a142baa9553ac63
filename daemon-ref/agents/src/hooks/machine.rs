//! All that the hooks' source reads and writes outside the daemon, so that a simulation can stand in.

use std::path::{Path, PathBuf};

use deckwire_world::Error;
use deckwire_world::folder::{read_text, write_json};
use serde::{Deserialize, Serialize};

use super::memory::Known;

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
        super::origin::birth_of(pid)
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
