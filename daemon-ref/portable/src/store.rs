//! `portable.db`: everything that the portable half keeps across restarts.

use std::fs::OpenOptions;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use deckwire_world::Error;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

pub(super) const FILE: &str = "portable.db";

/// Step N leads from format N to format N + 1. A released step never changes.
const MIGRATIONS: [&str; 3] = [
    include_str!("store_format_1.sql"),
    include_str!("store_format_2.sql"),
    include_str!("store_format_3.sql"),
];

/// The error for a store that cannot be used. The file is never replaced unasked.
pub(super) fn unusable(data_dir: &Path, error: &rusqlite::Error) -> Error {
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
    let problem = match error.sqlite_error_code() {
        Some(DatabaseCorrupt | NotADatabase) => format!(
            "{error}. Restore it, or move it aside to start afresh; \
             without it, a decision that a reader sends again is applied again"
        ),
        _ => error.to_string(),
    };
    Error::file(&data_dir.join(FILE))(io::Error::other(problem))
}

/// A daemon's one connection. Its calls wait on the disk, so they belong on a blocking thread.
#[derive(Clone)]
pub(super) struct Store(Arc<Mutex<Connection>>);

impl Store {
    pub(super) fn lock(&self) -> MutexGuard<'_, Connection> {
        deckwire_world::tasks::lock(&self.0)
    }
}

/// Runs work that waits on the disk or takes a while. Once begun, it finishes even if its
/// caller is dropped.
pub(super) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    // Each takes a thread, and may copy the whole world. Most wait for the one store anyway.
    static TURNS: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(2);
    let turn = TURNS.acquire().await;
    let work = move || {
        let _turn = turn;
        work()
    };
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // Cancelled: the runtime is shutting down, and drops this task next.
        Err(Err(_)) => std::future::pending().await,
    }
}

pub(super) fn exists(data_dir: &Path) -> bool {
    data_dir.join(FILE).exists()
}

/// Opens the store of a daemon, creating it or bringing it to the present format.
pub(super) fn open(data_dir: &Path) -> Result<Store, Error> {
    let path = data_dir.join(FILE);
    // It holds people's prompts. SQLite gives its side files the mode of the main one.
    let mut private = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
    if !path.exists() {
        (private.create(true).append(true).open(&path)).map_err(Error::file(&path))?;
    }
    let mut db = open_existing(data_dir)?;
    migrate(&mut db).map_err(|error| unusable(data_dir, &error))?;
    Ok(Store(Arc::new(Mutex::new(db))))
}

/// Opens a store as it is, even while its daemon runs.
pub(super) fn open_existing(data_dir: &Path) -> Result<Connection, Error> {
    let path = data_dir.join(FILE);
    let connect = || {
        let db = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.busy_timeout(Duration::from_secs(10))?;
        Ok((format_of(&db)?, db))
    };
    let (format, db) = connect().map_err(|error| unusable(data_dir, &error))?;
    if format > MIGRATIONS.len() {
        let problem = format!(
            "it has format {format}, and this version knows formats up to {}. Upgrade Deckwire",
            MIGRATIONS.len()
        );
        return Err(Error::File { path, cause: io::Error::other(problem) });
    }
    Ok(db)
}

/// Writes the file anew and empties its log, so that neither holds anything that was deleted.
pub(super) fn scrub(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch("VACUUM")?;
    if db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        let busy = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
        return Err(rusqlite::Error::SqliteFailure(busy, Some("another program reads it".into())));
    }
    Ok(())
}

fn format_of(db: &Connection) -> rusqlite::Result<usize> {
    db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|it| it as usize)
}

fn migrate(db: &mut Connection) -> rusqlite::Result<()> {
    db.pragma_update(None, "journal_mode", "wal")?;
    db.pragma_update(None, "synchronous", "full")?;
    // On Apple systems a plain flush stops in the drive's cache. Elsewhere these do nothing.
    db.pragma_update(None, "fullfsync", true)?;
    db.pragma_update(None, "checkpoint_fullfsync", true)?;
    let change = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (step, sql) in MIGRATIONS.iter().enumerate().skip(format_of(&change)?) {
        change.execute_batch(sql)?;
        change.pragma_update(None, "user_version", step as u32 + 1)?;
    }
    change.commit()
}

pub(super) fn in_memory() -> Store {
    let mut db = Connection::open_in_memory().expect("memory takes a database");
    migrate(&mut db).expect("an empty database takes every migration");
    Store(Arc::new(Mutex::new(db)))
}
