//! Firmware that waits for readers, kept by its whole update target (spec §7).

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::net::IpAddr;
use std::ops::Range;
use std::path::{Path, PathBuf};

use deckwire_files::Draft;
use deckwire_protocol::text::decode;
use deckwire_world::folder;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;

use super::digest::md5_hex;
use super::files::read_bounded;
use super::products::UpdateTarget;
use super::refusal::Refusal;
use super::store::Store;

/// Limit (serving readers): A firmware image.
pub(super) const MAX_IMAGE_BYTES: usize = 32 * 1024 * 1024;
const MAX_IDENTIFIED_DEVICES: u32 = 1024;
const UPLOAD_FOLDER: &str = "firmware";
const VERSION_MARK: &[u8] = b"CrossPoint version: ";
const MAX_VERSION_BYTES: usize = 95;
const BY_TARGET: &str = "WHERE product_id = ?1 AND board = ?2 AND update_channel = ?3";

/// A staged firmware image.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stage {
    #[serde(flatten)]
    pub(super) target: UpdateTarget,
    pub(super) path: String,
    pub(super) staged_at: i64,
    pub(super) size: u32,
    pub(super) md5: String,
    /// The build that the image says it is. Without one, no reader can acknowledge it.
    pub(super) version: Option<String>,
    #[serde(skip)]
    stamp: String,
    #[serde(skip)]
    rebuilt: bool,
}

#[derive(Serialize)]
pub(super) struct Listed {
    #[serde(flatten)]
    stage: Stage,
    /// While the file cannot be read, no reader is offered it.
    readable: bool,
}

/// Where an image comes from.
pub(super) enum Image {
    /// A file that stays where it is, so that it can be rebuilt in place.
    Path(String),
    Upload(Vec<u8>),
}

pub(super) struct Stages {
    store: Store,
    data_dir: PathBuf,
}

impl Stages {
    pub(super) fn new(store: Store, data_dir: &Path) -> Self {
        Self { store, data_dir: data_dir.to_owned() }
    }

    pub(super) fn add(
        &self,
        target: UpdateTarget,
        image: Image,
        now: i64,
    ) -> Result<Stage, Refusal> {
        let unreadable = |error: io::Error| {
            Refusal::new(400, "firmware_unreadable", format!("Cannot stage the image: {error}."))
        };
        let db = self.store.lock();
        let path = match image {
            Image::Path(path) if Path::new(&path).is_absolute() => path,
            Image::Path(_) => {
                return Err(unreadable(io::Error::other("its path must be absolute")));
            }
            Image::Upload(bytes) => self.keep_upload(&target, &bytes).map_err(unreadable)?,
        };
        let stage = self.fingerprint(target, path, now).map_err(unreadable)?;
        save(&db, &stage)?;
        if stage.path != upload_path(&stage.target) {
            self.discard_upload(&stage.target);
        }
        Ok(stage)
    }

    /// Gives whether there was a stage.
    pub(super) fn remove(&self, target: &UpdateTarget) -> rusqlite::Result<bool> {
        self.delete(&self.store.lock(), target)
    }

    pub(super) fn list(&self) -> rusqlite::Result<Vec<Stage>> {
        all(&self.store.lock())
    }

    /// Each stage as its file is now.
    pub(super) fn survey(&self) -> rusqlite::Result<Vec<Listed>> {
        let db = self.store.lock();
        let look = |saved: Stage| {
            // Asked first, or a console that keeps asking would fill the log with warnings.
            let size = self.data_dir.join(&saved.path).metadata().map_or(0, |file| file.len());
            let is_there = (1..=MAX_IMAGE_BYTES as u64).contains(&size);
            let now = if is_there { self.refresh(&db, saved.clone(), false)? } else { None };
            Ok(Listed { readable: now.is_some(), stage: now.unwrap_or(saved) })
        };
        all(&db)?.into_iter().map(look).collect()
    }

    /// The stage to advertise, or `None` once the reader's `installed` version acknowledges it.
    pub(super) fn advertise(
        &self,
        target: &UpdateTarget,
        installed: Option<&str>,
    ) -> rusqlite::Result<Option<Stage>> {
        let db = self.store.lock();
        let is_installed =
            |stage: &Stage| installed.is_some() && stage.version.as_deref() == installed;
        let Some(stage) = find(&db, target)? else { return Ok(None) };
        // An acknowledgement ends the stage, so it trusts no stamp. Only Unix's sees every rebuild.
        let reread = is_installed(&stage) || !cfg!(unix);
        let Some(mut stage) = self.refresh(&db, stage, reread)? else { return Ok(None) };
        if stage.rebuilt {
            stage.rebuilt = false;
            save(&db, &stage)?;
        } else if is_installed(&stage) {
            self.delete(&db, target)?;
            tracing::info!("a reader installed the firmware for {target}; its stage is cleared");
            return Ok(None);
        }
        Ok(Some(stage))
    }

    /// The stage as its file is now.
    pub(super) fn current(&self, target: &UpdateTarget) -> rusqlite::Result<Lookup> {
        let db = self.store.lock();
        let Some(stage) = find(&db, target)? else { return Ok(Lookup::NotStaged) };
        Ok(self.refresh(&db, stage, false)?.map_or(Lookup::Unreadable, Lookup::Ready))
    }

    pub(super) fn read(&self, stage: &Stage, range: Range<usize>) -> io::Result<Vec<u8>> {
        let mut file = File::open(self.data_dir.join(&stage.path))?;
        let mut bytes = vec![0; range.len()];
        file.seek(SeekFrom::Start(range.start as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Remembers that a device named another product than its board's legacy one (spec §7, rule 7).
    pub(super) fn note_identity(
        &self,
        device: IpAddr,
        target: &UpdateTarget,
    ) -> rusqlite::Result<()> {
        let legacy = UpdateTarget::legacy(&target.board);
        if *target == legacy || self.legacy_target(device, &target.board)?.is_none() {
            return Ok(());
        }
        let db = self.store.lock();
        let insert = "INSERT OR IGNORE INTO identified (address, board) VALUES (?1, ?2)";
        db.execute(insert, params![device.to_string(), legacy.board])?;
        let prune = "DELETE FROM identified WHERE seq <= (SELECT max(seq) FROM identified) - ?1";
        db.execute(prune, [MAX_IDENTIFIED_DEVICES]).map(drop)
    }

    /// The target of a headerless request, unless this device has named a product before.
    pub(super) fn legacy_target(
        &self,
        device: IpAddr,
        board: &str,
    ) -> rusqlite::Result<Option<UpdateTarget>> {
        let target = UpdateTarget::legacy(board);
        let identified: bool = self.store.lock().query_row(
            "SELECT EXISTS (SELECT 1 FROM identified WHERE address = ?1 AND board = ?2)",
            params![device.to_string(), target.board],
            |row| row.get(0),
        )?;
        Ok((!identified).then_some(target))
    }

    /// `None` while the file cannot be read. The stage stays, as a build may be replacing it.
    fn refresh(
        &self,
        db: &Connection,
        old: Stage,
        reread: bool,
    ) -> rusqlite::Result<Option<Stage>> {
        if !reread && stamp(&self.data_dir.join(&old.path)).is_ok_and(|now| now == old.stamp) {
            return Ok(Some(old));
        }
        match self.fingerprint(old.target.clone(), old.path, old.staged_at) {
            Ok(mut new) => {
                new.rebuilt = old.rebuilt || new.md5 != old.md5;
                save(db, &new)?;
                Ok(Some(new))
            }
            Err(error) => {
                tracing::warn!("cannot read the firmware staged for {}: {error}", old.target);
                Ok(None)
            }
        }
    }

    fn fingerprint(&self, target: UpdateTarget, path: String, staged_at: i64) -> io::Result<Stage> {
        let file = self.data_dir.join(&path);
        // Taken first, so that a write during the read makes the stamp old and not the digest.
        let stamp = stamp(&file)?;
        let bytes = read_bounded(&file, MAX_IMAGE_BYTES)?;
        check_size(&bytes)?;
        let (size, md5, version) = (bytes.len() as u32, md5_hex(&bytes), build_version(&bytes));
        Ok(Stage { target, path, staged_at, size, md5, version, stamp, rebuilt: false })
    }

    fn keep_upload(&self, target: &UpdateTarget, bytes: &[u8]) -> io::Result<String> {
        check_size(bytes)?;
        folder::create_private_dir(&self.data_dir.join(UPLOAD_FOLDER)).map_err(io::Error::other)?;
        let path = upload_path(target);
        let partial = self.data_dir.join(UPLOAD_FOLDER).join("upload.partial");
        Draft::at(partial)?.fill(bytes)?.finish(&self.data_dir.join(&path))?;
        Ok(path)
    }

    fn discard_upload(&self, target: &UpdateTarget) {
        // Usually there is none, and one left behind costs only its space.
        let _ = fs::remove_file(self.data_dir.join(upload_path(target)));
    }

    fn delete(&self, db: &Connection, target: &UpdateTarget) -> rusqlite::Result<bool> {
        let deleted = db.execute(&format!("DELETE FROM stages {BY_TARGET}"), key(target))? > 0;
        if deleted {
            self.discard_upload(target);
        }
        Ok(deleted)
    }
}

pub(super) enum Lookup {
    Ready(Stage),
    Unreadable,
    NotStaged,
}

fn check_size(image: &[u8]) -> io::Result<()> {
    match image.len() {
        0 => Err(io::Error::other("it is empty")),
        1..=MAX_IMAGE_BYTES => Ok(()),
        _ => Err(io::Error::other(format!("it is larger than {} MiB", MAX_IMAGE_BYTES >> 20))),
    }
}

/// Named by a digest, since targets may differ only in case and file names may not.
fn upload_path(target: &UpdateTarget) -> String {
    format!("{UPLOAD_FOLDER}/{}.bin", md5_hex(target.to_string().as_bytes()))
}

fn stamp(file: &Path) -> io::Result<String> {
    let metadata = file.metadata()?;
    let changed = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    let stamp = format!("{}@{}", metadata.len(), changed.as_nanos());
    // A reproducible build sets the time above, but no program can set these.
    #[cfg(unix)]
    let stamp = {
        use std::os::unix::fs::MetadataExt;
        format!("{stamp} {} {}.{}", metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    Ok(stamp)
}

fn build_version(image: &[u8]) -> Option<String> {
    let at = image.windows(VERSION_MARK.len()).position(|window| window == VERSION_MARK)?;
    let version = image[at + VERSION_MARK.len()..].split(|byte| b"\0\n\r".contains(byte)).next()?;
    let printable = version.iter().all(|byte| (b' '..=b'~').contains(byte));
    (printable && (1..=MAX_VERSION_BYTES).contains(&version.len()))
        .then(|| decode(version).text.into_owned())
}

fn key(target: &UpdateTarget) -> [&str; 3] {
    [&target.product_id, &target.board, &target.update_channel]
}

fn all(db: &Connection) -> rusqlite::Result<Vec<Stage>> {
    let mut all = db.prepare("SELECT * FROM stages ORDER BY product_id, board, update_channel")?;
    all.query_map([], stage_of)?.collect()
}

fn find(db: &Connection, target: &UpdateTarget) -> rusqlite::Result<Option<Stage>> {
    db.query_row(&format!("SELECT * FROM stages {BY_TARGET}"), key(target), stage_of).optional()
}

fn stage_of(row: &Row<'_>) -> rusqlite::Result<Stage> {
    Ok(Stage {
        target: UpdateTarget {
            product_id: row.get("product_id")?,
            board: row.get("board")?,
            update_channel: row.get("update_channel")?,
        },
        path: row.get("path")?,
        staged_at: row.get("staged_at")?,
        size: row.get("size")?,
        md5: row.get("md5")?,
        version: row.get("version")?,
        stamp: row.get("stamp")?,
        rebuilt: row.get("rebuilt")?,
    })
}

fn save(db: &Connection, stage: &Stage) -> rusqlite::Result<()> {
    let Stage { target, path, staged_at, size, md5, version, stamp, rebuilt } = stage;
    let [product, board, channel] = key(target);
    db.execute(
        "INSERT OR REPLACE INTO stages VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
        params![product, board, channel, path, staged_at, size, md5, version, stamp, rebuilt],
    )
    .map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_the_printable_text_after_the_first_mark() {
        let version = |tail: &[u8]| build_version(&[b"\xe9..", VERSION_MARK, tail].concat());
        assert_eq!(version(b"2.0.1-demo\0CrossPoint version: 9\0").as_deref(), Some("2.0.1-demo"));
        assert_eq!(version(b"1.4\r\n").as_deref(), Some("1.4"));
        for unmarked in [&b"\0"[..], b"1.\xff\0", &[b'9'; 96], b""] {
            assert_eq!(version(unmarked), None);
        }
    }
}
