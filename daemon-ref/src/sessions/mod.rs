//! The operator's own sessions, which can outlast the daemon.

mod newest;
mod routes;
mod saved;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use deckwire_protocol::Session;
use deckwire_world::tasks::lock;
use deckwire_world::{Error, Host, NewSession, folder, text, timeline_id};

use crate::agents::{Agent, Launch};
use crate::scenario;
use newest::Newest;
use saved::Saved;

const FOLDER: &str = "sessions";
/// Limit (the daemon's sessions): Saved sessions.
const MAX_SAVED: usize = 2000;
/// The roster's own limit bounds the others.
/// Limit (the daemon's sessions): Saved sessions that are stopped: all their rows.
const MAX_STOPPED_BYTES: usize = 4 << 20;

/// Limit (the daemon's sessions): Saving a change. A crash can lose this much of a timeline.
const SAVE_WITHIN: Duration = Duration::from_millis(250);

/// The lasting sessions, oldest first.
#[derive(Default)]
struct Shelf {
    saved: Vec<Saved>,
    last_number: u64,
}

impl Shelf {
    fn stopped_bytes(&mut self) -> usize {
        self.saved.iter_mut().filter(|saved| saved.stopped).map(Saved::bytes).sum()
    }

    fn check_count(&self) -> Result<(), Error> {
        if self.saved.len() >= MAX_SAVED {
            let mend = format!("{MAX_SAVED} sessions are saved; delete one first");
            return Err(Error::Invalid(mend));
        }
        Ok(())
    }

    fn find(&mut self, id: &str) -> Option<&mut Saved> {
        self.saved.iter_mut().find(|saved| saved.row.id == id)
    }
}

/// The sessions that the operator creates. Clones share them.
#[derive(Clone)]
pub(crate) struct Sessions {
    host: Host,
    folder: PathBuf,
    shelf: Arc<Mutex<Shelf>>,
}

fn check_stopped(bytes: usize) -> Result<(), Error> {
    if bytes > MAX_STOPPED_BYTES {
        let mend = "the rows of the stopped sessions would be over 4 MiB; delete one first";
        return Err(Error::Invalid(mend.to_owned()));
    }
    Ok(())
}

fn give_id(row: &mut Session) {
    if row.id.is_empty() {
        row.id = format!("{}-{}", text::slug(&row.project_name), text::random_hex(3));
    }
}

impl Sessions {
    pub(crate) fn new(host: Host, data_dir: &Path) -> Self {
        Self { host, folder: data_dir.join(FOLDER), shelf: Arc::default() }
    }

    fn start(&self, row: Session, lasting: bool, agent: Option<Agent>) -> Result<(), Error> {
        let Host { world, tasks, .. } = &self.host;
        if let Some(agent) = agent {
            return agent.attach(&self.host, row);
        }
        let inbox = world.add_session(row)?;
        if !lasting {
            world.mark_transient(inbox.session_id());
        }
        scenario::simulate(world, tasks, inbox);
        Ok(())
    }

    pub(crate) fn create(
        &self,
        NewSession { mut row, lasting, .. }: NewSession,
        agent: Option<Agent>,
    ) -> Result<String, Error> {
        give_id(&mut row);
        let id = row.id.clone();
        let mut shelf = lock(&self.shelf);
        if shelf.saved.iter().any(|saved| timeline_id(&saved.row.id) == timeline_id(&id)) {
            return Err(Error::DuplicateSession(id));
        }
        if lasting {
            shelf.check_count()?;
        }
        let launch = agent.as_ref().map(|agent| agent.launch.clone());
        self.start(row, lasting, agent)?;
        if let Some(row) = self.host.world.session(&id).filter(|_| lasting) {
            shelf.last_number += 1;
            let mut saved =
                Saved::new(self.folder.join(format!("{}.json", shelf.last_number)), row);
            saved.agent = launch;
            if let Err(error) =
                folder::create_private_dir(&self.folder).and_then(|()| saved.write())
            {
                let _ = self.host.world.remove_session(&id);
                return Err(error);
            }
            shelf.saved.push(saved);
        }
        Ok(id)
    }

    /// Takes a session off the roster. A lasting one stays saved.
    fn kill(&self, id: &str) -> Result<(), Error> {
        let mut shelf = lock(&self.shelf);
        let others = shelf.stopped_bytes();
        let Some(saved) = shelf.find(id) else { return self.host.world.remove_session(id) };
        if !saved.stopped {
            self.host.world.session(id).into_iter().for_each(|row| saved.note_row(row));
            check_stopped(others + saved.bytes())?;
            saved.set_stopped(true)?;
            saved.agent.iter().for_each(Launch::note_kill);
            let _ = self.host.world.remove_session(id);
        }
        Ok(())
    }

    /// How to start a session's real agent again, if it has one that is killed or has died.
    fn agent_to_restart(&self, id: &str) -> Option<Launch> {
        let is_alive = self.host.world.session(id).is_some_and(|row| row.alive != Some(false));
        lock(&self.shelf).find(id).filter(|_| !is_alive)?.agent.clone()
    }

    /// The saved session that reaches the same session of an agent as `launch` does.
    fn twin_of(&self, launch: &Launch) -> Option<String> {
        let is_twin = |saved: &&Saved| saved.agent.as_ref().is_some_and(|it| it.is_twin_of(launch));
        lock(&self.shelf).saved.iter().find(is_twin).map(|saved| saved.row.id.clone())
    }

    /// Puts a killed session back on the roster.
    fn reopen(&self, id: &str, agent: Option<Agent>) -> Result<(), Error> {
        let mut shelf = lock(&self.shelf);
        let saved = shelf.find(id).ok_or_else(|| Error::UnknownSession(id.to_owned()))?;
        if saved.stopped && saved.agent.is_some() == agent.is_some() {
            self.start(saved.row.clone(), true, agent)?;
            saved.set_stopped(false).inspect_err(|_| drop(self.host.world.remove_session(id)))?;
        }
        Ok(())
    }

    /// Ends a session, and forgets it and its timeline.
    fn delete(&self, id: &str) -> Result<(), Error> {
        let mut shelf = lock(&self.shelf);
        let removed = if let Some(saved) = shelf.find(id) {
            saved.delete()?;
            shelf.saved.retain(|saved| saved.row.id != id);
            self.host.world.remove_session(id).or(Ok(()))
        } else {
            self.host.world.remove_session(id)
        };
        // Also for a session that has ended by itself, and left only its lost prompts.
        self.host.world.forget_queue(id);
        removed.map(|()| self.host.world.forget_rows(id))
    }

    pub(crate) fn stopped(&self) -> Vec<Session> {
        let shelf = lock(&self.shelf);
        shelf.saved.iter().filter(|saved| saved.stopped).map(|saved| saved.row.clone()).collect()
    }

    /// Brings the saved sessions back. A file that cannot be read is reported and left as it is.
    pub(crate) fn restore(&self) -> Result<(), Error> {
        let files = match std::fs::read_dir(&self.folder) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(()),
            files => files.map_err(Error::file(&self.folder))?,
        };
        let numbered = |file: std::fs::DirEntry| {
            let number: u32 = file.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
            Some((u64::from(number), file.path()))
        };
        let mut files: Vec<_> = files.flatten().filter_map(numbered).collect();
        files.sort();

        let mut shelf = lock(&self.shelf);
        let (mut newest, mut stopped_bytes) = (Newest::default(), 0);
        for (number, path) in files {
            shelf.last_number = number;
            let read = shelf.check_count().and_then(|()| Saved::read(&path));
            let restored = read.and_then(|(mut saved, timeline)| {
                if saved.stopped {
                    check_stopped(stopped_bytes + saved.bytes())?;
                    stopped_bytes += saved.bytes();
                } else {
                    self.start(saved.row.clone(), true, None)?;
                }
                Ok((saved, timeline))
            });
            match restored {
                Ok((saved, timeline)) => {
                    newest.add(shelf.saved.len(), timeline);
                    shelf.saved.push(saved);
                }
                Err(error) => {
                    tracing::warn!("the session in {} is left out: {error}", path.display())
                }
            }
        }
        for (owner, place, entry) in newest.into_rows() {
            shelf.saved[owner].note_restored(place, self.host.world.restore_row(entry));
        }
        Ok(())
    }

    pub(crate) async fn keep_saving(self) {
        let mut changes = self.host.world.changes();
        loop {
            tokio::time::sleep(SAVE_WITHIN).await;
            changes.mark_unchanged();
            if !lock(&self.shelf).saved.is_empty() {
                let this = self.clone();
                let _ =
                    tokio::task::spawn_blocking(move || this.save(&mut lock(&this.shelf))).await;
            }
            let _ = changes.changed().await;
        }
    }

    /// Saves for the last time. Nothing is written afterwards, when the folder may be another's.
    pub(crate) fn close(&self) {
        let mut shelf = lock(&self.shelf);
        self.save(&mut shelf);
        shelf.saved.clear();
    }

    fn save(&self, shelf: &mut Shelf) {
        let named =
            shelf.saved.iter_mut().map(|saved| (timeline_id(&saved.row.id).to_owned(), saved));
        let mut by_id: HashMap<_, _> = named.collect();
        for row in self.host.world.sessions() {
            if let Some(saved) = by_id.get_mut(timeline_id(&row.id)).filter(|saved| !saved.stopped)
            {
                saved.note_row(row);
            }
        }
        self.host.world.each_turn_row(|kept| {
            if let Some(saved) = kept.row.session_id.as_ref().and_then(|id| by_id.get_mut(id)) {
                saved.note_entry(kept);
            }
        });
        let mut failure = None;
        for saved in shelf.saved.iter_mut().filter(|saved| saved.is_unwritten()) {
            failure = saved.write().err().or(failure);
        }
        if let Some(error) = failure {
            tracing::warn!("a session is not saved: {error}");
        }
    }
}
