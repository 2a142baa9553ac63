//! Keeps the world's records on disk, from a thread of its own, so that no answer waits for it.

mod store;

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fs, mem};

use deckwire_world::clock::epoch_ms;
use deckwire_world::tasks::lock;
use deckwire_world::{Error, Record};

use store::{GAP_FILE, Store, gap};
pub use store::{Query, read_history};

/// Limit (history): Records that wait in memory for a full disk. Older ones leave a gap.
const MAX_UNWRITTEN: usize = 1000;
const RETRY_EVERY: Duration = Duration::from_secs(1);
/// A record is safe from a power cut once no other has come for this long.
const FLUSH_AFTER: Duration = Duration::from_secs(1);
const PRUNE_EVERY: Duration = Duration::from_secs(60 * 60);
const MAX_ERASED: usize = 256;

/// Clones share it.
#[derive(Clone)]
pub(crate) struct History(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    queue: Mutex<Queue>,
    arrived: Condvar,
    /// `None` until there is a file that can be used. Taken before `queue`.
    store: Mutex<Option<Store>>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct Queue {
    /// The newest version of each record, oldest record first.
    unwritten: BTreeMap<(i64, u64), Record>,
    /// From when, and until when, records were given up.
    lost: Option<(i64, i64)>,
    /// Deleted sessions, and when. Their open prompts end only afterwards.
    erased: VecDeque<(String, i64)>,
    is_closed: bool,
}

impl Queue {
    fn lose(&mut self, from: i64, until: i64) {
        let (first, last) = self.lost.unwrap_or((from, until));
        self.lost = Some((first.min(from), last.max(until)));
    }

    fn trim(&mut self) {
        while self.unwritten.len() > MAX_UNWRITTEN
            && let Some((_, oldest)) = self.unwritten.pop_first()
        {
            self.lose(oldest.asked_at, oldest.ended_at.unwrap_or(oldest.asked_at));
        }
    }
}

impl History {
    pub(crate) fn start(folder: &Path) -> Result<Self, Error> {
        let (mut queue, started) = (Queue::default(), epoch_ms());
        store::failing_since(folder).into_iter().for_each(|since| queue.lose(since, started));
        let (arrived, store, writer) = Default::default();
        let (folder, queue) = (folder.to_owned(), Mutex::new(queue));
        let shared = Arc::new(Shared { folder, queue, arrived, store, writer });
        let own = shared.clone();
        let thread = std::thread::Builder::new().name("history".into());
        let writer =
            thread.spawn(move || own.keep_writing()).map_err(Error::file(&shared.folder))?;
        *lock(&shared.writer) = Some(writer);
        Ok(Self(shared))
    }

    pub(crate) fn add(&self, record: Record) {
        let mut queue = lock(&self.0.queue);
        let is_its = |(id, at): &(String, i64)| *id == record.session_id && record.asked_at <= *at;
        if !queue.is_closed && !queue.erased.iter().any(is_its) {
            queue.unwritten.insert((record.asked_at, record.serial), record);
            queue.trim();
            self.0.arrived.notify_one();
        }
    }

    /// Says whether the session had any record. It waits on the disk.
    pub(crate) fn erase_session(&self, id: &str) -> Result<bool, Error> {
        let mut store = lock(&self.0.store);
        let mut queue = lock(&self.0.queue);
        if queue.erased.len() == MAX_ERASED {
            queue.erased.pop_front();
        }
        queue.erased.push_back((id.to_owned(), epoch_ms()));
        let unwritten = queue.unwritten.extract_if(.., |_, record| record.session_id == id).count();
        drop(queue);
        if !store::exists(&self.0.folder) {
            return Ok(unwritten > 0);
        }
        Ok(self.0.opened(&mut store)?.erase(id)? || unwritten > 0)
    }

    /// Writes for the last time.
    pub(crate) fn close(&self) {
        lock(&self.0.queue).is_closed = true;
        self.0.arrived.notify_one();
        let _ = lock(&self.0.writer).take().map(JoinHandle::join);
        lock(&self.0.store).take();
    }
}

impl Shared {
    fn opened<'a>(&self, store: &'a mut Option<Store>) -> Result<&'a mut Store, Error> {
        let opened = store.take().map_or_else(|| Store::open(&self.folder), Ok)?;
        Ok(store.insert(opened))
    }

    fn keep_writing(&self) {
        let mut is_failing = false;
        loop {
            let is_last = lock(&self.queue).is_closed;
            let patience;
            (patience, is_failing) = match self.write() {
                Ok(has_news) => (if has_news { FLUSH_AFTER } else { PRUNE_EVERY }, false),
                Err(error) => {
                    if !is_failing {
                        tracing::warn!("the history is not being written: {error}");
                    }
                    (RETRY_EVERY, true)
                }
            };
            if is_last {
                return;
            }
            let rests = |it: &mut Queue| !it.is_closed && (is_failing || it.unwritten.is_empty());
            drop(self.arrived.wait_timeout_while(lock(&self.queue), patience, rests));
        }
    }

    /// Says whether there was anything new. If not, what came earlier is flushed.
    fn write(&self) -> Result<bool, Error> {
        let mut store = lock(&self.store);
        let (records, lost) = {
            let mut queue = lock(&self.queue);
            (mem::take(&mut queue.unwritten), queue.lost.take())
        };
        let gap = lost.map(|(from, until)| gap(from, Some(until)));
        let has_news = gap.is_some() || !records.is_empty();
        if !has_news && !store::exists(&self.folder) {
            return Ok(false);
        }
        let written = self.opened(&mut store).and_then(|store| {
            store.write(gap.iter().chain(records.values()))?;
            if has_news { Ok(()) } else { store.flush() }
        });
        let mark = self.folder.join(GAP_FILE);
        if written.is_ok() {
            let _ = fs::remove_file(mark);
        } else if has_news {
            // An empty file fits on a full disk, and tells of the loss if the daemon ends first.
            let _ = deckwire_files::private().create_new(true).open(mark);
            let mut queue = lock(&self.queue);
            let newer = mem::replace(&mut queue.unwritten, records);
            queue.unwritten.extend(newer);
            lost.into_iter().for_each(|(from, until)| queue.lose(from, until));
            queue.trim();
        }
        written.map(|()| has_news)
    }
}

#[cfg(test)]
mod tests;
