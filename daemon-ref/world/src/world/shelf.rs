//! Where queued prompts are stored: `prompts/NUMBER.STAGE`, one file each.
//!
//! A file is written once, and then only renamed or deleted. So a full disk can refuse a new
//! prompt, but never keeps the daemon from noting what became of an old one.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, folder};

const FOLDER: &str = "prompts";
const FORMAT: u32 = 1;

/// How far a prompt has come. One that its agent has taken is no longer stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Queued,
    /// It may have left, so it is never sent again.
    Handed,
    /// It was not delivered, and readers are told so.
    Unsent,
    /// It may not have been.
    Unsure,
}

impl Stage {
    const ALL: [Self; 4] = [Self::Queued, Self::Handed, Self::Unsent, Self::Unsure];

    fn extension(self) -> &'static str {
        ["queued", "handed", "unsent", "unsure"][self as usize]
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    pub session_id: String,
    pub project: String,
    pub(super) text: String,
    /// When the daemon took it, in epoch milliseconds.
    pub at: i64,
    pub(super) turn_id: Option<String>,
    /// The ledger's name for it, if a reader sent it.
    pub decision: Option<String>,
    /// Whether its session ends with the daemon.
    pub(super) is_transient: bool,
}

#[derive(Clone)]
pub struct Shelved {
    pub number: u64,
    pub stage: Stage,
    pub sent: Sent,
}

/// Each change is on disk when it returns, and has not happened if it fails.
pub trait Shelf: Send {
    /// The oldest `most` prompts, and the highest number in use.
    fn load(&mut self, most: usize) -> Result<(Vec<Shelved>, u64), Error>;
    fn put(&mut self, prompt: &Shelved) -> Result<(), Error>;
    /// `None` deletes it.
    fn shift(&mut self, prompt: &Shelved, to: Option<Stage>) -> Result<(), Error>;
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    prompt: Sent,
}

pub struct Files(PathBuf);

impl Files {
    pub fn new(data_dir: &Path) -> Self {
        Self(data_dir.join(FOLDER))
    }

    fn path(&self, number: u64, stage: Stage) -> PathBuf {
        self.0.join(format!("{number}.{}", stage.extension()))
    }
}

impl Shelf for Files {
    fn load(&mut self, most: usize) -> Result<(Vec<Shelved>, u64), Error> {
        let files = match fs::read_dir(&self.0) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Default::default()),
            files => files.map_err(Error::file(&self.0))?,
        };
        let mut names = Vec::new();
        for path in files.flatten().map(|file| file.path()) {
            let number = path.file_stem().and_then(|stem| stem.to_str()?.parse::<u32>().ok());
            let is = |extension| path.extension().is_some_and(|it| it == extension);
            let stage = Stage::ALL.into_iter().find(|stage| is(stage.extension()));
            names.extend(number.map(u64::from).zip(stage));
            // A crash left it, before its sender was told anything.
            if number.is_some() && is("draft") {
                let _ = fs::remove_file(&path);
            }
        }
        names.sort_by_key(|(number, _)| *number);
        let read = |&(number, stage): &(u64, Stage)| {
            let sent = read(&self.path(number, stage));
            let sent = sent.inspect_err(|error| tracing::warn!("a prompt is not sent: {error}"));
            Some(Shelved { number, stage, sent: sent.ok()? })
        };
        let prompts = names.iter().filter_map(read).take(most).collect();
        Ok((prompts, names.last().map_or(0, |(number, _)| *number)))
    }

    fn put(&mut self, prompt: &Shelved) -> Result<(), Error> {
        let path = self.path(prompt.number, prompt.stage);
        if !self.0.is_dir() {
            folder::create_private_dir(&self.0)?;
            flush_names(&self.0.join(".."));
        }
        folder::write_json(&path, &Stored { format: FORMAT, prompt: prompt.sent.clone() })?;
        flush_names(&self.0);
        Ok(())
    }

    fn shift(&mut self, prompt: &Shelved, to: Option<Stage>) -> Result<(), Error> {
        let from = self.path(prompt.number, prompt.stage);
        let shift = || match to {
            Some(to) => fs::rename(&from, self.path(prompt.number, to)),
            None => fs::remove_file(&from),
        };
        match deckwire_files::once_free(shift) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::file(&from)(cause)),
            _ => {
                flush_names(&self.0);
                Ok(())
            }
        }
    }
}

fn read(path: &Path) -> Result<Sent, Error> {
    let stored = serde_json::from_str::<Stored>(&folder::read_text(path, 1)?).ok();
    stored.filter(|stored| stored.format == FORMAT).map(|stored| stored.prompt).ok_or_else(|| {
        let problem = "it is damaged, or was saved by a newer Deckwire; upgrade, or delete it";
        Error::file(path)(io::Error::other(problem))
    })
}

/// Makes a folder's changes outlast a loss of power. They have happened even if this fails.
fn flush_names(path: &Path) {
    folder::sync_dir(path).unwrap_or_else(|error| tracing::warn!("{error}"));
}
