//! The daemon's files, and Claude's own report, in memory.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use deckwire_agents::hooks::{Known, Machine, Report};
use deckwire_world::tasks::lock;
use deckwire_world::{Error, Shelf, Shelved, Stage};

#[derive(Clone, Default)]
pub(super) struct Contents {
    prompts: BTreeMap<u64, Shelved>,
    sessions: Vec<Known>,
    pub(super) report: Option<Report>,
    pub(super) is_full: bool,
}

#[derive(Clone, Default)]
pub(super) struct Disk(pub(super) Arc<Mutex<Contents>>);

impl Disk {
    /// What a crash leaves. Nothing that the dead run still holds can change it.
    pub(super) fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(lock(&self.0).clone())))
    }

    fn write(&self, write: impl FnOnce(&mut Contents)) -> Result<(), Error> {
        let mut contents = lock(&self.0);
        if contents.is_full {
            return Err(Error::file(Path::new(""))(io::ErrorKind::StorageFull.into()));
        }
        write(&mut contents);
        Ok(())
    }
}

impl Shelf for Disk {
    fn load(&mut self, most: usize) -> Result<(Vec<Shelved>, u64), Error> {
        let prompts = &lock(&self.0).prompts;
        let last = prompts.keys().next_back().copied().unwrap_or(0);
        Ok((prompts.values().take(most).cloned().collect(), last))
    }

    fn put(&mut self, prompt: &Shelved) -> Result<(), Error> {
        self.write(|disk| drop(disk.prompts.insert(prompt.number, prompt.clone())))
    }

    fn shift(&mut self, prompt: &Shelved, to: Option<Stage>) -> Result<(), Error> {
        let prompts = &mut lock(&self.0).prompts;
        let moved = prompts.remove(&prompt.number).zip(to);
        prompts.extend(moved.map(|(prompt, stage)| (prompt.number, Shelved { stage, ..prompt })));
        Ok(())
    }
}

impl Machine for Disk {
    fn birth_of(&self, _: u32) -> Option<u64> {
        Some(0)
    }

    fn report_of(&self, _: &Path, _: u32) -> Option<Report> {
        lock(&self.0).report.clone()
    }

    fn load(&self) -> Result<Vec<Known>, Error> {
        Ok(lock(&self.0).sessions.clone())
    }

    fn save(&self, sessions: Vec<Known>) -> Result<(), Error> {
        self.write(|disk| disk.sessions = sessions)
    }
}
