//! Replacing a file in one step, so that no reader and no crash ever finds half of it.

use std::fs::{self, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Windows' error for a file that another program has open.
pub const SHARING_VIOLATION: i32 = 32;
const ACCESS_DENIED: i32 = 5;
const HELD_AT_MOST: Duration = Duration::from_secs(2);

/// Tries for two seconds on Windows, which refuses a file that a scanner or an indexer has open.
pub fn once_free<T>(act: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let is_held = |cause: &io::Error| {
        cfg!(windows) && matches!(cause.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
    };
    let started = Instant::now();
    loop {
        match act() {
            Err(cause) if is_held(&cause) && started.elapsed() < HELD_AT_MOST => {
                std::thread::sleep(Duration::from_millis(20));
            }
            done => return done,
        }
    }
}

/// Puts a finished file or folder in the place of `target`.
pub fn replace_file(finished: &Path, target: &Path) -> io::Result<()> {
    once_free(|| fs::rename(finished, target))
}

/// Options for writing a file that only its owner can read.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// A file's next contents, which only its owner can read. Dropped unfinished, it is removed.
#[derive(Debug)]
pub struct Draft {
    file: File,
    /// Until it is finished.
    path: Option<PathBuf>,
}

impl Draft {
    /// For a writer that holds a lock on `path`. What a crash left there is replaced.
    pub fn at(path: PathBuf) -> io::Result<Self> {
        let open = || private().create_new(true).open(&path);
        let file =
            open().or_else(|cause| fs::remove_file(&path).or(Err(cause)).and_then(|()| open()))?;
        Ok(Self { file, path: Some(path) })
    }

    /// For a `target` that other programs may write at the same time.
    pub fn beside(target: &Path) -> io::Result<Self> {
        Self::at(target.with_file_name(format!(".{:016x}.draft", RandomState::new().hash_one(()))))
    }

    /// For giving it other permissions.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Writes the contents through to the disk.
    pub fn fill(mut self, contents: impl AsRef<[u8]>) -> io::Result<Self> {
        self.file.write_all(contents.as_ref())?;
        self.file.sync_all().map(|()| self)
    }

    /// Puts it in the place of `target`.
    pub fn finish(mut self, target: &Path) -> io::Result<()> {
        self.path.iter().try_for_each(|path| replace_file(path, target))?;
        self.path = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.path.take().map(fs::remove_file);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_draft_changes_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let (target, left) = (folder.path().join("a"), folder.path().join("a.draft"));
        fs::write(&left, "what a crash left").unwrap();
        Draft::at(left).unwrap().fill("old").unwrap().finish(&target).unwrap();
        let [one, other] = [(); 2].map(|()| Draft::beside(&target).unwrap().fill("new").unwrap());
        drop(one);
        assert_eq!(fs::read(&target).unwrap(), b"old");
        other.finish(&target).unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&target.metadata().unwrap()) & 0o777,
            0o600
        );
    }
}
