//! `pairings.json`, which only its owner can read.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use deckwire_core::Pairings;
use deckwire_files::{Draft, private};
use deckwire_protocol::text::decode;

use crate::local::default_data_dir;
use crate::{Error, ErrorCode};

const MAX_FILE_BYTES: u64 = 2 << 20;
const LOCK_WITHIN: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub(crate) struct PairingsFile(PathBuf);

impl PairingsFile {
    pub(crate) fn in_folder(data_dir: Option<&Path>) -> Result<Self, Error> {
        let folder = data_dir.map(Path::to_owned).or_else(default_data_dir).ok_or_else(|| {
            let message = "There is no home folder. Give a data folder, or set DECKWIRE_HOME.";
            Error::new(ErrorCode::InvalidArgument, message)
        })?;
        Ok(Self(folder.join("pairings.json")))
    }

    pub(crate) fn read(&self) -> Result<Pairings, Error> {
        let (mut bytes, name) = (Vec::new(), self.0.display().to_string());
        match File::open(&self.0).and_then(|it| it.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(self.failed(&error));
            }
            _ => {}
        }
        let decoded = decode(&bytes);
        let fault = match bytes.len() as u64 > MAX_FILE_BYTES {
            true => "is over 2 MiB. Move it away",
            false if decoded.is_damaged => "is not UTF-8. Save it as UTF-8",
            false => return Pairings::read(&decoded.text, &name),
        };
        Err(Error::new(ErrorCode::StoreDamaged, format!("{name} {fault}.")))
    }

    /// Changes the file under a lock, and replaces it in one step, so that no writer loses another's
    /// pairing and no reader sees half a file.
    pub(crate) fn change<T>(
        &self,
        change: impl FnOnce(&mut Pairings) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.change_within(LOCK_WITHIN, change)
    }

    /// The same, with another patience for a writer that holds the lock.
    pub(crate) fn change_within<T>(
        &self,
        patience: Duration,
        change: impl FnOnce(&mut Pairings) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _lock = self.lock(Instant::now() + patience).map_err(|error| self.failed(&error))?;
        let mut pairings = self.read()?;
        let result = change(&mut pairings)?;
        self.replace(&pairings.to_json()).map_err(|error| self.failed(&error))?;
        Ok(result)
    }

    fn lock(&self, deadline: Instant) -> io::Result<File> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(self.0.parent().unwrap_or(&self.0))?;
        let lock = private().create(true).open(self.0.with_extension("lock"))?;
        loop {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(5));
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(io::Error::other("another program holds its lock"));
                }
                locked => return locked.map(|()| lock).map_err(Into::into),
            }
        }
    }

    fn replace(&self, text: &str) -> io::Result<()> {
        Draft::at(self.0.with_extension("new"))?.fill(text)?.finish(&self.0)
    }

    fn failed(&self, error: &io::Error) -> Error {
        let message = format!("Cannot use {}: {error}. No pairing was changed.", self.0.display());
        Error::new(ErrorCode::Storage, message)
    }
}
