//! The store's file: making it, transactions on it, and setting it aside when it is damaged.
//!
//! Each transaction opens its own connection, with a rollback journal. An idle WAL connection
//! would hold file locks, for which iOS kills a suspended app.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use deckwire_core::reader::Storage;
use deckwire_files::replace_file;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::device::{blocking, flush_folder};
use super::tables::{Fault, Result, SCHEMA, Tables};
use crate::{Error, ErrorCode};

const FILE: &str = "reader.sqlite";
const LOCK: &str = "reader.lock";
const SET_ASIDE: &str = "damaged-";
/// "DkWr".
const APPLICATION_ID: i64 = 0x446b_5772;
const FORMAT: i64 = 2;
const LOCK_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub(super) struct Store {
    folder: PathBuf,
}

impl Store {
    pub(super) async fn open(folder: PathBuf) -> Result<Self, Error> {
        blocking(move || {
            // The process may change its working folder later.
            let folder = std::path::absolute(folder).map_err(|_| {
                Error::new(ErrorCode::InvalidArgument, "The store has no path. Name a folder.")
            })?;
            let store = Self { folder };
            #[cfg(unix)]
            store.make_private();
            let checked = store.connect().and_then(|sql| store.check_whole(&sql));
            checked.map_err(|fault| store.explain(fault)).map(|()| store)
        })
        .await
    }

    /// Earlier releases let anyone read these. A store in a read-only folder opens all the same.
    #[cfg(unix)]
    fn make_private(&self) {
        use std::os::unix::fs::PermissionsExt;
        let own = [FILE, LOCK].map(|name| self.folder.join(name));
        for file in own.into_iter().chain(self.set_aside_files().into_iter().map(PathBuf::from)) {
            let mode = file.metadata().map_or(0, |has| has.permissions().mode());
            if mode & 0o077 != 0 {
                let _ = fs::set_permissions(file, fs::Permissions::from_mode(mode & 0o700));
            }
        }
    }

    pub(super) fn read<T>(
        &self,
        act: impl FnOnce(&mut Tables<'_>) -> Result<T>,
    ) -> Result<T, Error> {
        let run = || {
            let mut sql = self.connect()?;
            let transaction = sql.transaction()?;
            act(&mut Tables::load(&transaction, &self.folder)?)
        };
        run().map_err(|fault| self.explain(fault))
    }

    /// Saves all that `act` did, or nothing.
    pub(super) fn write<T>(
        &self,
        act: impl FnOnce(&mut Tables<'_>) -> Result<T>,
    ) -> Result<T, Error> {
        let run = || {
            let mut sql = self.connect()?;
            let transaction = sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let mut tables = Tables::load(&transaction, &self.folder)?;
            migrate(&transaction, &mut tables)?;
            let done = act(&mut tables)?;
            let old_seals = tables.save()?;
            transaction.commit()?;
            for seal in old_seals {
                let _ = fs::remove_file(seal);
            }
            Ok(done)
        };
        run().map_err(|fault| self.explain(fault))
    }

    pub(super) fn set_aside_files(&self) -> Vec<String> {
        let names = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = (names.filter_map(|entry| entry.file_name().into_string().ok()))
            .filter(|name| name.starts_with(SET_ASIDE) && name.ends_with(".sqlite"))
            .map(|name| self.folder.join(name).display().to_string())
            .collect();
        files.sort();
        files
    }

    fn connect(&self) -> Result<Connection> {
        let file = self.folder.join(FILE);
        if !file.try_exists()? {
            self.create(&file)?;
        }
        let sql = connect_to(&file)?;
        let pragma = |name| sql.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        match (pragma("application_id")?, pragma("user_version")?) {
            (APPLICATION_ID, 1..=FORMAT) => Ok(sql),
            (APPLICATION_ID, later) if later > FORMAT => {
                let message = format!(
                    "The store in {} has format {later}, and this Deckwire knows only {FORMAT}. \
                     Update Deckwire; the store was left as it is.",
                    self.folder.display()
                );
                Err(Error::new(ErrorCode::StoreTooNew, message).into())
            }
            _ => Err(Fault::Damaged("it is empty, or no reader's store".into())),
        }
    }

    /// Builds the file under another name, so that an empty one is always a damaged one.
    fn create(&self, file: &Path) -> Result<()> {
        let mut folders = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.recursive(true).create(&self.folder)?;
        let _lock = self.lock_folder()?;
        if file.try_exists()? {
            return Ok(());
        }
        let draft = file.with_extension("new");
        // A journal without its file would be played back into the new one.
        for leftover in [&draft, &journal_of(&draft), &journal_of(file)] {
            let _ = fs::remove_file(leftover);
        }
        // SQLite gives a journal the mode of its file.
        open_private(&draft)?;
        connect_to(&draft)?.execute_batch(&format!(
            "BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};
             {SCHEMA} COMMIT;"
        ))?;
        replace_file(&draft, file)?;
        self.folder.ancestors().take(2).for_each(flush_folder);
        Ok(())
    }

    /// Held for the moment that it takes to put the file in its place, or out of it.
    fn lock_folder(&self) -> io::Result<File> {
        let lock = open_private(&self.folder.join(LOCK))?;
        match lock.lock() {
            Err(error) if error.kind() != io::ErrorKind::Unsupported => Err(error),
            _ => Ok(lock),
        }
    }

    /// Gives the damaged file's new path, or `None` if another process has dealt with it.
    fn set_aside(&self) -> io::Result<Option<PathBuf>> {
        let _lock = self.lock_folder()?;
        let file = self.folder.join(FILE);
        let check = || self.check_whole(&self.connect()?);
        if !file.try_exists()? || !matches!(check(), Err(Fault::Damaged(_))) {
            return Ok(None);
        }
        let mut names = (1..).map(|n| self.folder.join(format!("{SET_ASIDE}{n}.sqlite")));
        let aside = names.find(|name| !name.exists()).expect("the names are endless");
        let _ = replace_file(&journal_of(&file), &journal_of(&aside));
        replace_file(&file, &aside)?;
        Ok(Some(aside))
    }

    fn check_whole(&self, sql: &Connection) -> Result<()> {
        let verdict: String = sql.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(Fault::Damaged("SQLite's check of it failed".into()));
        }
        Tables::load(sql, &self.folder)?.waiting(0, u32::MAX).map(drop)
    }

    fn explain(&self, fault: Fault) -> Error {
        let folder = self.folder.display();
        let (code, message) = match fault {
            Fault::Refused(error) => return error,
            Fault::Locked => (
                ErrorCode::Busy,
                format!("Another process keeps the store in {folder} locked. Try again."),
            ),
            Fault::Disk(cause) => (
                ErrorCode::Storage,
                format!(
                    "The store in {folder} cannot be used: {cause}. Check that it is a writable \
                     folder on a disk with room. What it held is unchanged."
                ),
            ),
            Fault::Damaged(cause) => {
                let fate = match self.set_aside() {
                    Ok(Some(aside)) => format!(
                        "It was set aside as {}, with any unsent decisions. Try again to start \
                         an empty one",
                        aside.display()
                    ),
                    Ok(None) => "Try again".into(),
                    Err(error) => format!("It could not be set aside ({error}). Move it away"),
                };
                let message = format!("The store in {folder} is damaged: {cause}. {fate}.");
                (ErrorCode::StoreDamaged, message)
            }
        };
        Error::new(code, message)
    }
}

fn open_private(file: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(file)
}

fn connect_to(file: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let sql = Connection::open_with_flags(file, flags)?;
    sql.busy_timeout(LOCK_WAIT)?;
    // EXTRA also flushes the journal's removal, which is the commit itself.
    sql.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;")?;
    Ok(sql)
}

/// Brings a store up to date, in its first write. Until then an older one is read as it is, so it
/// opens from a read-only folder too.
///
/// Format 2 has the tables of format 1. It adds the seal, and fields for the store's daemon and each
/// decision's history, which format 1's code would ignore and so must be kept from.
fn migrate(sql: &Connection, tables: &mut Tables<'_>) -> Result<()> {
    if sql.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))? < FORMAT {
        sql.pragma_update(None, "user_version", FORMAT)?;
    }
    if !tables.is_sealed()? && !tables.is_copy()? {
        tables.seal()?;
    }
    Ok(())
}

fn journal_of(file: &Path) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push("-journal");
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[tokio::test]
    async fn only_its_owner_can_read_a_store_in_a_folder_that_was_there_or_from_a_release() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        for _ in ["new", "as a release left it"] {
            Store::open(folder.path().into()).await.unwrap();
            for file in [FILE, LOCK].map(|name| folder.path().join(name)) {
                assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
                fs::set_permissions(file, fs::Permissions::from_mode(0o644)).unwrap();
            }
        }
    }

    #[test]
    fn every_connection_asks_for_a_flush_that_reaches_the_disk() {
        let folder = tempfile::tempdir().unwrap();
        let Ok(sql) = (Store { folder: folder.path().into() }).connect() else {
            panic!("no store")
        };
        let pragma = |name| sql.pragma_query_value(None, name, |row| row.get::<_, i64>(0)).unwrap();
        assert_eq!(["synchronous", "fullfsync"].map(pragma), [3, 1]);
    }
}
