//! The store's tables, within one transaction.

use std::io;
use std::path::{Path, PathBuf};

use deckwire_core::reader::{
    DecisionResult, Entry, GlanceFrame, KEPT_RESULTS, MAX_PENDING_DECISIONS, Memory, Queued,
    Storage,
};
use rusqlite::ErrorCode::{DatabaseBusy, DatabaseCorrupt, NotADatabase};
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::seal::Seal;
use crate::Error;

/// Limit (portable readers): Kinds of Glance Frame that a store keeps.
const KEPT_FRAMES: u32 = 8;

/// An id is never used twice, so a result always names its own decision.
pub(super) const SCHEMA: &str = "
    CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT, attempts INTEGER NOT NULL, json TEXT NOT NULL
    ) STRICT;
    CREATE TABLE results (place INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
    CREATE TABLE frames (
        name TEXT NOT NULL UNIQUE, width INTEGER NOT NULL, height INTEGER NOT NULL,
        sig TEXT NOT NULL, data BLOB NOT NULL
    ) STRICT;";

/// Why a transaction was rolled back.
pub(super) enum Fault {
    Refused(Error),
    Damaged(String),
    Locked,
    Disk(String),
}

pub(super) type Result<T, E = Fault> = std::result::Result<T, E>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Disk(error.to_string())
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => Self::Damaged(error.to_string()),
            Some(DatabaseBusy) => Self::Locked,
            _ => Self::Disk(error.to_string()),
        }
    }
}

pub(super) struct Tables<'a> {
    sql: &'a Connection,
    folder: &'a Path,
    pub(super) memory: Memory,
    old_seals: Vec<PathBuf>,
}

impl<'a> Tables<'a> {
    pub(super) fn load(sql: &'a Connection, folder: &'a Path) -> Result<Self> {
        let mut tables = Self { sql, folder, memory: Memory::default(), old_seals: Vec::new() };
        tables.memory.deck = tables.fact("deck")?.unwrap_or_default();
        tables.memory.notes = tables.fact("notes")?.unwrap_or_default();
        tables.memory.route = tables.fact("route")?;
        Ok(tables)
    }

    /// Gives the files to remove once the transaction has committed.
    pub(super) fn save(self) -> Result<Vec<PathBuf>> {
        self.set_fact("deck", &self.memory.deck)?;
        self.set_fact("notes", &self.memory.notes)?;
        self.set_fact("route", &self.memory.route)?;
        Ok(self.old_seals)
    }

    pub(super) fn is_sealed(&self) -> Result<bool> {
        Ok(self.fact::<Seal>("seal")?.is_some())
    }

    /// An unreadable fact is a missing one. A sync restores each, and none is worth the Outbox.
    pub(super) fn fact<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let query = "SELECT CAST(json AS BLOB) FROM facts WHERE name = ?";
        let json: Option<Vec<u8>> =
            self.sql.query_row(query, [name], |row| row.get(0)).optional()?;
        Ok(json.and_then(|json| serde_json::from_slice(&json).ok()))
    }

    /// Writes nothing if the value is the same, so that an unchanged feed spares the flash.
    pub(super) fn set_fact(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let upsert = "INSERT INTO facts VALUES (?1, ?2)
                      ON CONFLICT (name) DO UPDATE SET json = ?2 WHERE json <> ?2";
        self.sql.execute(upsert, [name, &to_json(value)])?;
        Ok(())
    }

    pub(super) fn frame(&self, name: &str) -> Result<Option<GlanceFrame>> {
        let query = "SELECT width, height, sig, data FROM frames WHERE name = ?";
        let frame = self.sql.query_row(query, [name], |row| {
            Ok(GlanceFrame::new(row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?))
        });
        Ok(frame.optional()?)
    }

    pub(super) fn save_frame(&self, name: &str, frame: &GlanceFrame) -> Result<()> {
        let row = params![name, frame.width, frame.height, frame.sig, frame.data];
        self.sql.execute("INSERT OR REPLACE INTO frames VALUES (?, ?, ?, ?, ?)", row)?;
        let prune = "DELETE FROM frames
                     WHERE rowid NOT IN (SELECT rowid FROM frames ORDER BY rowid DESC LIMIT ?)";
        self.sql.execute(prune, [KEPT_FRAMES])?;
        Ok(())
    }
}

impl Storage for Tables<'_> {
    type Error = Fault;

    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// Each id is issued once and ends in one result, so the last of each tell how many wait. That
    /// spares a press from reading the whole table, which is counted only if it seems full.
    fn pending(&self) -> Result<u32> {
        let query = "SELECT CASE WHEN NOT EXISTS (SELECT 1 FROM outbox) THEN 0
                                 WHEN waiting BETWEEN 1 AND ?1 - 1 THEN waiting
                                 ELSE (SELECT count(*) FROM outbox) END
                     FROM (SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'outbox'), 0)
                                - coalesce((SELECT max(place) FROM results), 0) AS waiting)";
        Ok(self.sql.query_row(query, [MAX_PENDING_DECISIONS], |row| row.get(0))?)
    }

    fn waiting(&self, first: i64, most: u32) -> Result<Vec<Queued>> {
        let query =
            "SELECT id, attempts, CAST(json AS BLOB) FROM outbox WHERE id >= ? ORDER BY id LIMIT ?";
        let mut select = self.sql.prepare(query)?;
        let rows = select.query_map((first, most), |row| <(i64, u32, Vec<u8>)>::try_from(row))?;
        rows.map(|row| {
            let (id, attempts, json) = row?;
            let entry = serde_json::from_slice(&json)
                .map_err(|_| Fault::Damaged(format!("its decision {id} cannot be read")))?;
            Ok(Queued { id, attempts, entry })
        })
        .collect()
    }

    fn enqueue(&mut self, entry: Entry) -> Result<Queued> {
        self.sql.execute("INSERT INTO outbox (attempts, json) VALUES (0, ?)", [to_json(&entry)])?;
        Ok(Queued { id: self.sql.last_insert_rowid(), attempts: 0, entry })
    }

    fn update(&mut self, queued: &Queued) -> Result<()> {
        let row = params![queued.attempts, to_json(&queued.entry), queued.id];
        self.sql.execute("UPDATE outbox SET attempts = ?, json = ? WHERE id = ?", row)?;
        Ok(())
    }

    fn end(&mut self, result: &DecisionResult) -> Result<bool> {
        if self.sql.execute("DELETE FROM outbox WHERE id = ?", [result.id])? == 0 {
            return Ok(false);
        }
        self.sql.execute("INSERT INTO results (json) VALUES (?)", [to_json(result)])?;
        let oldest = self.sql.last_insert_rowid() - i64::from(KEPT_RESULTS);
        self.sql.execute("DELETE FROM results WHERE place <= ?", [oldest])?;
        Ok(true)
    }

    fn results(&self, most: u32) -> Result<Vec<DecisionResult>> {
        let query = "SELECT CAST(json AS BLOB) FROM results ORDER BY place DESC LIMIT ?";
        let mut select = self.sql.prepare(query)?;
        let rows: Vec<Vec<u8>> =
            select.query_map([most], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
        Ok(rows.iter().rev().filter_map(|json| serde_json::from_slice(json).ok()).collect())
    }

    fn is_copy(&self) -> Result<bool> {
        Ok(match self.fact::<Seal>("seal")? {
            Some(seal) => !seal.is_intact(self.folder),
            // A file from before seals, put back into a folder that has had one.
            None => !Seal::files(self.folder).is_empty(),
        })
    }

    fn seal(&mut self) -> Result<()> {
        self.old_seals = Seal::files(self.folder);
        self.set_fact("seal", &Seal::make(self.folder)?)
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("saved records have only string keys")
}
