//! The data folder: its lock, the token, the daemon's id and `daemon.json`.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};

use deckwire_files::{Draft, private};
use deckwire_protocol::Token;
use deckwire_protocol::local::{DAEMON_FILE, DaemonFile, LOCK_FILE, TOKEN_FILE};
use deckwire_protocol::text::decode;

use crate::{Error, clock, text};

const ID_FILE: &str = "daemon-id";
const RANDOM_BYTES: usize = 16;

/// A data folder that this daemon alone uses, until it is dropped or the process dies.
pub struct Folder {
    path: PathBuf,
    lock: File,
}

impl Folder {
    pub fn claim(path: &Path) -> Result<Self, Error> {
        create_private_dir(path)?;
        let lock_path = path.join(LOCK_FILE);
        match take_lock(&lock_path) {
            Ok(lock) => Ok(Self { path: path.to_owned(), lock }),
            Err(TryLockError::WouldBlock) => Err(Error::FolderInUse(path.to_owned())),
            Err(TryLockError::Error(cause)) => Err(Error::file(&lock_path)(cause)),
        }
    }

    /// What readers know this daemon by, whatever its port and token.
    pub fn daemon_id(&self) -> Result<String, Error> {
        let path = self.path.join(ID_FILE);
        let stored = read_random(&path, "id, which readers will take for another daemon's")?;
        stored.map_or_else(|| write_random(&path), Ok)
    }

    /// Tells local clients where the daemon listens.
    pub fn announce(&self, bind: IpAddr, port: u16) -> Result<(), Error> {
        let mut file = DaemonFile::default();
        file.port = port.into();
        file.pid = Some(std::process::id());
        file.started_at = Some(clock::iso());
        file.host = (bind.is_loopback() && bind != Ipv4Addr::LOCALHOST).then(|| bind.to_string());
        // By this copy the daemon is still found if `daemon.json` is damaged or deleted.
        let copy = serde_json::to_vec(&file).expect("a record has only string keys");
        (self.lock.set_len(0).and_then(|()| (&self.lock).write_all(&copy)))
            .map_err(Error::file(&self.path.join(LOCK_FILE)))?;
        write_json(&self.path.join(DAEMON_FILE), &file)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path.join(DAEMON_FILE));
        let _ = self.lock.set_len(0);
        // Closing is not enough while a child that another thread is forking shares the file.
        let _ = self.lock.unlock();
    }
}

#[cfg(not(windows))]
fn take_lock(path: &Path) -> Result<File, TryLockError> {
    let lock = private().create(true).truncate(false).open(path).map_err(TryLockError::Error)?;
    lock.try_lock().map(|()| lock)
}

/// Windows lets nobody read a locked file, so there the lock is to be the file's only writer.
#[cfg(windows)]
fn take_lock(path: &Path) -> Result<File, TryLockError> {
    use std::os::windows::fs::OpenOptionsExt;

    use deckwire_files::{SHARING_VIOLATION, once_free};
    const FILE_SHARE_READ: u32 = 1;
    let open = || private().create(true).truncate(false).share_mode(FILE_SHARE_READ).open(path);
    once_free(open).map_err(|cause| match cause.raw_os_error() {
        Some(SHARING_VIOLATION) => TryLockError::WouldBlock,
        _ => TryLockError::Error(cause),
    })
}

pub fn stored_token(data_dir: &Path) -> Result<Option<Token>, Error> {
    Ok(read_random(&data_dir.join(TOKEN_FILE), "token")?.map(|secret| Token::new(&secret)))
}

fn read_random(path: &Path, what: &str) -> Result<Option<String>, Error> {
    let mut stored = Vec::new();
    match File::open(path).and_then(|file| file.take(1024).read_to_end(&mut stored)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(Error::file(path))?,
    };
    let name = Token::new(&decode(&stored).text).expose().to_owned();
    if name.len() != 2 * RANDOM_BYTES || !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Error::Invalid(format!(
            "{} does not hold 32 hexadecimal digits; delete it to get a new {what}",
            path.display()
        )));
    }
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
        .map_err(Error::file(path))?;
    Ok(Some(name))
}

/// Makes a file's coming or going outlast a power cut. Windows has no such call.
pub fn sync_dir(path: &Path) -> Result<(), Error> {
    let sync = || if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) };
    sync().map_err(Error::file(path))
}

pub fn new_token(data_dir: &Path) -> Result<Token, Error> {
    write_random(&data_dir.join(TOKEN_FILE)).map(|secret| Token::new(&secret))
}

fn write_random(path: &Path) -> Result<String, Error> {
    let random = text::random_hex(RANDOM_BYTES);
    write_private(path, format!("{random}\n").as_bytes()).map(|()| random)
}

pub fn create_private_dir(path: &Path) -> Result<(), Error> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(Error::file(path))
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_string(value).expect("stored values have only string keys");
    write_private(path, format!("{json}\n").as_bytes())
}

/// Replaces a file of the data folder, which no other daemon writes.
pub fn write_private(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let write = || Draft::at(path.with_extension("draft"))?.fill(contents)?.finish(path);
    write().map_err(Error::file(path))
}

/// A text file, whichever system saved it.
pub fn read_text(path: &Path, max_mib: u64) -> Result<String, Error> {
    let (name, max_bytes) = (path.display(), max_mib << 20);
    let mut bytes = Vec::new();
    let mut read = |file: File| {
        // Growing by steps could take twice the file's size.
        bytes.reserve_exact(file.metadata()?.len().min(max_bytes) as usize + 1);
        file.take(max_bytes + 1).read_to_end(&mut bytes)
    };
    File::open(path).and_then(&mut read).map_err(Error::file(path))?;
    if bytes.len() as u64 > max_bytes {
        return Err(Error::Invalid(format!("{name} is over {max_mib} MiB; shorten it")));
    }
    text::undamaged(&bytes).map_err(|line| {
        Error::Invalid(format!("{name}:{line}: this is not UTF-8 text; save the file as UTF-8"))
    })
}
