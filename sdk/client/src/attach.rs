//! Attaching to the local daemon, or spawning one. No client does this unless it is asked to.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use deckwire_core::trust::local::{Probe, probe};
use deckwire_protocol::local::DEFAULT_PORT;
use deckwire_protocol::text::decode;
use tokio::time::{Instant, sleep};

use crate::host::Native;
use crate::{Error, ErrorCode, LocalDaemon, local};

const POLL_EVERY: Duration = Duration::from_millis(50);
/// Limit (live clients): Waiting for a daemon that was spawned.
const START_WITHIN: Duration = Duration::from_secs(30);

/// A daemon that lost its port or folder to another exits before that one need be ready.
const RIVAL_READY_WITHIN: Duration = Duration::from_secs(2);

const SPAWN_LOCK: &str = "spawn.lock";
const LOG_FILE: &str = "daemon.log";

/// Which daemon to attach to, and how to start one if there is none.
#[derive(Clone, Debug)]
pub struct Launch {
    program: PathBuf,
    args: Vec<OsString>,
    port: Option<u16>,
    data_dir: Option<PathBuf>,
}

impl Launch {
    /// `program` is the `deckwire` command: a path, or a name to look up in `PATH`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), args: Vec::new(), port: None, data_dir: None }
    }

    /// The only port to attach to or listen on. With 0, a new daemon takes any free one.
    #[must_use]
    pub fn port(mut self, port: u16) -> Self {
        self.port = Some(port);
        self
    }

    /// The only folder to look in, and the one that a new daemon uses.
    #[must_use]
    pub fn data_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.data_dir = Some(folder.into());
        self
    }

    /// More arguments for `deckwire serve`. They have no effect on a daemon that runs already.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args = args.into_iter().map(Into::into).collect();
        self
    }

    /// The daemon that runs where this launch looks, with its token if its folder is known.
    /// It fails if one may run there, too busy to answer.
    async fn running(&self) -> Result<Option<LocalDaemon>, Error> {
        let Some(port) = self.port.filter(|&port| port != 0) else {
            return match local::find_local(self.data_dir.as_deref()).await {
                Err(error) if *error.code() == ErrorCode::Unreachable => Ok(None),
                found => found.map(|daemon| Some(daemon).filter(|it| !it.is_anothers)),
            };
        };
        let on_port = match probe(&Native, port).await {
            Probe::Daemon(daemon) => Some(*daemon),
            Probe::Silent => return Err(port_is_taken(port)),
            // The folder's daemon may have this port on another loopback address.
            Probe::Stranger | Probe::Nothing => None,
        };
        let folder = self.data_dir.clone().or_else(local::default_data_dir).unwrap_or_default();
        let announced = local::find_local(Some(&folder)).await.ok();
        let announced = announced.filter(|daemon| daemon.http_address.port() == port);
        match announced.or(on_port) {
            Some(daemon) if daemon.is_anothers => {
                let message = format!(
                    "The daemon on port {port} runs from another data folder than {}, and needs \
                     its token. Choose another port, or pair with it.",
                    folder.display()
                );
                Err(Error::new(ErrorCode::Incompatible, message))
            }
            daemon => Ok(daemon),
        }
    }

    fn spawn(&self, folder: &Path) -> io::Result<Child> {
        let program = &self.program;
        // npm installs a command as a `.cmd` file, which only a search by PATHEXT finds.
        #[cfg(windows)]
        let program = which::which(program).unwrap_or_else(|_| program.clone());
        let mut command = Command::new(program);
        command.arg("serve").arg("--data-dir").arg(folder);
        if let Some(port) = self.port {
            command.args(["--port", &port.to_string()]);
        }
        // It keeps none of the caller's pipes open, and no Ctrl-C meant for the caller reaches it.
        let log_file = folder.join(LOG_FILE);
        // An older one may be open to other users.
        let _ = fs::remove_file(&log_file);
        let log = deckwire_files::private().create(true).truncate(true).open(log_file)?;
        command.args(&self.args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            // A hidden console of its own. With none, each console program below it opens a window.
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
            std::os::windows::process::CommandExt::creation_flags(&mut command, flags);
        }
        command.spawn()
    }
}

/// A daemon that answers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attached {
    /// Where it is.
    pub daemon: LocalDaemon,
    /// Whether this call started it.
    pub spawned: bool,
}

/// Attaches to a compatible daemon, or else starts one that outlives this process. Another user's
/// reference daemon is passed over.
///
/// A listener that does not show itself to be a daemon within 8 seconds is an error, and nothing is
/// started beside it.
/// A new daemon has 30 seconds to answer. Any number of processes may call this at once, and they
/// all end up with the same daemon.
///
/// On Windows the daemon inherits every handle that this process has left inheritable.
pub async fn attach_or_spawn(launch: Launch) -> Result<Attached, Error> {
    let attached = |daemon| Ok(Attached { daemon, spawned: false });
    if let Some(daemon) = launch.running().await? {
        return attached(daemon);
    }
    let folder = launch.data_dir.clone().or_else(local::default_data_dir).ok_or_else(|| {
        Error::new(ErrorCode::InvalidArgument, "There is no home folder. Set DECKWIRE_HOME.")
    })?;
    let _turn = take_turn(&folder).await.map_err(|cause| {
        failed(format!("Cannot start a daemon in {}: {cause}.", folder.display()))
    })?;
    if let Some(daemon) = launch.running().await? {
        return attached(daemon);
    }
    let port = launch.port.unwrap_or(DEFAULT_PORT);
    if port != 0 && matches!(probe(&Native, port).await, Probe::Stranger | Probe::Silent) {
        return Err(port_is_taken(port));
    }

    let child = launch.spawn(&folder).map_err(|cause| {
        let program = launch.program.display();
        failed(format!(
            "Cannot run {program}: {cause}. Install the deckwire command, or give its path."
        ))
    })?;
    let mut child = Spawned(Some(child));
    let launch = launch.data_dir(&folder);
    let mut deadline = Instant::now() + START_WITHIN;
    loop {
        if let Ok(Some(daemon)) = launch.running().await {
            // A program that is only a wrapper has another process id than its daemon.
            let spawned = !child.has_exited() && daemon.folder.is_some();
            return Ok(Attached { daemon, spawned });
        }
        if child.has_exited() {
            deadline = deadline.min(Instant::now() + RIVAL_READY_WITHIN);
        }
        if Instant::now() >= deadline {
            return Err(child.give_up(&folder.join(LOG_FILE)));
        }
        sleep(POLL_EVERY).await;
    }
}

fn port_is_taken(port: u16) -> Error {
    let message = format!(
        "What listens on port {port} is no daemon, or is too busy to say so. Stop it, or choose \
         another port."
    );
    Error::new(ErrorCode::Incompatible, message)
}

fn failed(message: String) -> Error {
    Error::new(ErrorCode::SpawnFailed, message)
}

/// One process spawns at a time. The system frees the lock of one that dies.
async fn take_turn(folder: &Path) -> io::Result<File> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let lock =
        File::options().create(true).append(true).read(true).open(folder.join(SPAWN_LOCK))?;
    let deadline = Instant::now() + START_WITHIN + RIVAL_READY_WITHIN;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(POLL_EVERY).await,
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another process is still starting one"));
            }
        }
    }
}

/// A child that is waited for in the background, so that it never lingers as a zombie.
struct Spawned(Option<Child>);

impl Spawned {
    fn has_exited(&mut self) -> bool {
        self.0.as_mut().is_none_or(|child| !matches!(child.try_wait(), Ok(None)))
    }

    fn give_up(mut self, log: &Path) -> Error {
        let what = if self.has_exited() { "exited" } else { "did not answer within 30 seconds" };
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
        }
        let mut said = Vec::new();
        let _ = File::open(log).and_then(|log| log.take(2048).read_to_end(&mut said));
        failed(format!("The new daemon {what}. {}", decode(&said).text).trim().to_owned())
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = std::thread::Builder::new()
                .name("deckwire-reaper".into())
                .spawn(move || child.wait());
        }
    }
}
