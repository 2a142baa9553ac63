//! The store's tables, within one transaction.

use deckwire_core::reader::{
    DecisionResult, Entry, GlanceFrame, MAX_PENDING_DECISIONS, Memory, Queued,
};
use rusqlite::{Connection, OptionalExtension, Params, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::{Fault, Result};

pub(super) const KEPT_RESULTS: u32 = 10_000;
const KEPT_FRAMES: u32 = 8;

/// Format 1. An id is never used twice, so a result always names its own decision.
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

pub(super) struct Tables<'a> {
    sql: &'a Connection,
    pub(super) memory: Memory,
}

impl<'a> Tables<'a> {
    pub(super) fn load(sql: &'a Connection) -> Result<Self> {
        let mut tables = Self { sql, memory: Memory::default() };
        tables.memory.deck = tables.fact("deck")?.unwrap_or_default();
        tables.memory.notes = tables.fact("notes")?.unwrap_or_default();
        Ok(tables)
    }

    pub(super) fn save(self) -> Result<()> {
        self.set_fact("deck", &self.memory.deck)?;
        self.set_fact("notes", &self.memory.notes)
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

    pub(super) fn pending(&self) -> Result<u32> {
        Ok(self.sql.query_row("SELECT count(*) FROM outbox", [], |row| row.get(0))?)
    }

    /// As `pending`, which reads the whole table, but only when the Outbox seems full. Each id is
    /// issued once and ends in one result, so the last of each tell how many wait.
    pub(super) fn pending_quickly(&self) -> Result<u32> {
        let query = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'outbox'), 0)
                          - coalesce((SELECT max(place) FROM results), 0)";
        match self.sql.query_row(query, [], |row| row.get(0)) {
            Ok(waiting) if waiting < MAX_PENDING_DECISIONS => Ok(waiting),
            _ => self.pending(),
        }
    }

    pub(super) fn enqueue(&self, entry: Entry) -> Result<Queued> {
        self.sql.execute("INSERT INTO outbox (attempts, json) VALUES (0, ?)", [to_json(&entry)])?;
        Ok(Queued { id: self.sql.last_insert_rowid(), attempts: 0, entry })
    }

    /// The oldest decisions, in order.
    pub(super) fn waiting(&self, most: u32) -> Result<Vec<Queued>> {
        self.select_queued("ORDER BY id LIMIT ?", [most])
    }

    pub(super) fn queued(&self, id: i64) -> Result<Option<Queued>> {
        Ok(self.select_queued("WHERE id = ?", [id])?.pop())
    }

    pub(super) fn count_attempt(&self, decisions: &[Queued], change: i32) -> Result<()> {
        let mut update =
            self.sql.prepare("UPDATE outbox SET attempts = attempts + ? WHERE id = ?")?;
        for queued in decisions {
            update.execute(params![change, queued.id])?;
        }
        Ok(())
    }

    /// Moves a decision to the results. Gives `false` if another process has ended it.
    pub(super) fn end(&self, result: &DecisionResult) -> Result<bool> {
        if self.sql.execute("DELETE FROM outbox WHERE id = ?", [result.id])? == 0 {
            return Ok(false);
        }
        self.sql.execute("INSERT INTO results (json) VALUES (?)", [to_json(result)])?;
        let oldest = self.sql.last_insert_rowid() - i64::from(KEPT_RESULTS);
        self.sql.execute("DELETE FROM results WHERE place <= ?", [oldest])?;
        Ok(true)
    }

    /// The latest results, oldest first.
    pub(super) fn results(&self, most: u32) -> Result<Vec<DecisionResult>> {
        let query = "SELECT CAST(json AS BLOB) FROM results ORDER BY place DESC LIMIT ?";
        let mut select = self.sql.prepare(query)?;
        let rows: Vec<Vec<u8>> =
            select.query_map([most], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
        Ok(rows.iter().rev().filter_map(|json| serde_json::from_slice(json).ok()).collect())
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

    fn select_queued(&self, clause: &str, values: impl Params) -> Result<Vec<Queued>> {
        let query = format!("SELECT id, attempts, CAST(json AS BLOB) FROM outbox {clause}");
        let mut select = self.sql.prepare(&query)?;
        let rows = select.query_map(values, |row| <(i64, u32, Vec<u8>)>::try_from(row))?;
        rows.map(|row| {
            let (id, attempts, json) = row?;
            let entry = serde_json::from_slice(&json)
                .map_err(|_| Fault::Damaged(format!("its decision {id} cannot be read")))?;
            Ok(Queued { id, attempts, entry })
        })
        .collect()
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("saved records have only string keys")
}
