//! Finding the daemon on this machine.

pub(crate) mod health;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use deckwire_protocol::json::FromWire;
use deckwire_protocol::local::{
    DAEMON_FILE, DaemonFile, HOME_FOLDER, HOME_VARIABLE, Health, PORT_RANGE, REFERENCE_DAEMON,
    TOKEN_FILE,
};
use futures_util::future::join_all;
use tokio::sync::Semaphore;

use self::health::{PROBE_WITHIN, Probe, probe};
use crate::{Address, Error, ErrorCode};

const MAX_FILE_BYTES: u64 = 64 * 1024;
const AGENTDECK_FOLDER: &str = ".agentdeck";
const AGENTDECK_MAC_FOLDER: &str =
    "Library/Containers/bound.serendipity.agent.deck/Data/Library/Application Support/AgentDeck";

/// A daemon that answered on this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LocalDaemon {
    /// Its WebSocket address, with the token from its folder if there is one.
    pub address: Address,
    /// Its address for HTTP, which is nearly always the same.
    pub http_address: Address,
    /// The folder whose `daemon.json` led to it, or `None` if it was found by its port.
    pub folder: Option<PathBuf>,
    /// Its process id, if it gave one.
    pub pid: Option<u32>,
    /// Whether it is Deckwire's reference daemon.
    pub is_reference: bool,
}

impl LocalDaemon {
    pub(crate) fn on_port(port: u16, health: &Health) -> Self {
        Self {
            address: Address::loopback(port),
            http_address: Address::loopback(port),
            folder: None,
            pid: health.pid,
            is_reference: health.implementation.as_deref() == Some(REFERENCE_DAEMON),
        }
    }
}

/// Deckwire's data folder: `DECKWIRE_HOME`, or else `.deckwire` in the user's home.
pub fn default_data_dir() -> Option<PathBuf> {
    named_data_dir().or_else(|| Some(std::env::home_dir()?.join(HOME_FOLDER)))
}

/// Finds the local daemon, and confirms through `/health` that it is one.
///
/// With `only_in`, it reads that folder's `daemon.json` and nothing else. Otherwise it tries
/// [`default_data_dir`], then AgentDeck's own folders, and then, unless `DECKWIRE_HOME` is set, ports 9120
/// to 9139.
pub async fn find_local(only_in: Option<&Path>) -> Result<LocalDaemon, Error> {
    let folders = only_in.map_or_else(usual_folders, |folder| vec![folder.to_owned()]);
    for folder in &folders {
        if let Some(daemon) = announced_in(folder).await {
            return Ok(daemon);
        }
    }
    if only_in.is_none() && named_data_dir().is_none() {
        let answers = join_all(PORT_RANGE.map(daemon_on)).await;
        if let Some(daemon) = answers.into_iter().flatten().next() {
            return Ok(daemon);
        }
    }
    let place =
        only_in.map_or("on this machine".into(), |folder| format!("from {}", folder.display()));
    let message =
        format!("No daemon runs {place}. Start AgentDeck or `deckwire serve`, or give an address.");
    Err(Error::new(ErrorCode::Unreachable, message))
}

/// Not an async closure, on which rustc 1.95 can crash in an incremental build.
async fn daemon_on(port: u16) -> Option<LocalDaemon> {
    match probe(port).await {
        Probe::Daemon(health) => Some(LocalDaemon::on_port(port, &health)),
        Probe::Stranger | Probe::Nothing => None,
    }
}

fn named_data_dir() -> Option<PathBuf> {
    std::env::var_os(HOME_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

fn usual_folders() -> Vec<PathBuf> {
    let in_home = |folder| Some(std::env::home_dir()?.join(folder));
    let mac = in_home(AGENTDECK_MAC_FOLDER).filter(|_| cfg!(target_os = "macos"));
    [default_data_dir(), in_home(AGENTDECK_FOLDER), mac].into_iter().flatten().collect()
}

async fn announced_in(folder: &Path) -> Option<LocalDaemon> {
    let file = DaemonFile::from_wire(&read_small(folder.join(DAEMON_FILE)).await?)?;
    let as_port = |port: u32| u16::try_from(port).ok().filter(|port| *port != 0);
    let port = as_port(file.port)?;
    let http_port = file.http_port.and_then(as_port).unwrap_or(port);
    let Probe::Daemon(health) = probe(http_port).await else { return None };
    // The file may be stale and its port taken by another daemon, which must not get this token.
    let is_another = health.pid.zip(file.pid).is_some_and(|(running, filed)| running != filed);
    let token = if is_another { None } else { read_small(folder.join(TOKEN_FILE)).await };
    Some(LocalDaemon {
        address: Address::loopback(port).with_token(token.as_deref()),
        http_address: Address::loopback(http_port).with_token(token.as_deref()),
        folder: Some(folder.to_owned()),
        ..LocalDaemon::on_port(port, &health)
    })
}

/// A read can hang on a macOS privacy dialog, so it has a deadline, and few may hang at once.
async fn read_small(path: PathBuf) -> Option<String> {
    static READS: Semaphore = Semaphore::const_new(16);
    let read = async {
        let permit = READS.acquire().await.ok()?;
        let blocking = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let mut text = String::new();
            File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_string(&mut text).ok()?;
            Some(text.trim_start_matches('\u{feff}').to_owned())
        });
        blocking.await.ok()?
    };
    tokio::time::timeout(PROBE_WITHIN, read).await.ok()?
}
