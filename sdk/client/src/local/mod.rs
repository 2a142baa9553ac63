//! Finding the daemon on this machine.

pub(crate) mod health;

use std::fs::File;
use std::io::Read;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use deckwire_protocol::json::FromWire;
use deckwire_protocol::local::{
    DAEMON_FILE, DaemonFile, HOME_FOLDER, HOME_VARIABLE, Health, LOCK_FILE, PORT_RANGE,
    REFERENCE_DAEMON, TOKEN_FILE,
};
use deckwire_protocol::text::decode;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout, timeout_at};

use self::health::{PROBE_WITHIN, Probe, probe};
use crate::{Address, Error, ErrorCode};

const MAX_FILE_BYTES: u64 = 64 * 1024;
const READ_WITHIN: Duration = Duration::from_secs(1);
/// How long a daemon that has answered waits for one on a lower port.
const LOWER_PORT_WITHIN: Duration = Duration::from_secs(1);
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
    /// Whether it is a reference daemon that needs a token, and was found by its port.
    pub(crate) is_anothers: bool,
}

impl LocalDaemon {
    pub(crate) fn on_port(port: u16, health: &Health) -> Self {
        let is_reference = health.implementation.as_deref() == Some(REFERENCE_DAEMON);
        Self {
            address: Address::loopback(port),
            http_address: Address::loopback(port),
            folder: None,
            pid: health.pid,
            is_reference,
            is_anothers: is_reference && health.auth_required == Some(true),
        }
    }
}

/// Deckwire's data folder: `DECKWIRE_HOME`, or else `.deckwire` in the user's home.
pub fn default_data_dir() -> Option<PathBuf> {
    named_data_dir().or_else(|| Some(std::env::home_dir()?.join(HOME_FOLDER)))
}

/// Finds the local daemon, and confirms through `/health` that it is one.
///
/// With `only_in`, or else with `DECKWIRE_HOME`, it reads that folder's `daemon.json` and nothing
/// else. Otherwise it tries [`default_data_dir`], AgentDeck's folder, ports 9120 to 9139, and on
/// macOS the container of AgentDeck's app. A reference daemon counts as its folder's only once it
/// has proven that it knows the token there.
///
/// It fails with `unreachable` if no daemon runs, and with `unavailable` if a folder's daemon seems
/// to run but has not answered in 8 seconds.
pub async fn find_local(only_in: Option<&Path>) -> Result<LocalDaemon, Error> {
    let usual = || usual_places(named_data_dir(), std::env::home_dir(), cfg!(target_os = "macos"));
    // Whatever has the port of a daemon that crashed is not taken for its successor.
    let mut deserted = None;
    for place in only_in.map_or_else(usual, |folder| vec![Place::Folder(folder.to_owned())]) {
        let found = match place {
            Place::Folder(folder) => {
                let copy = read_file(&folder, LOCK_FILE).await;
                deserted = deserted.or(copy.as_ref().map(|copy| copy.port));
                announced_in(&folder, copy).await?
            }
            Place::Ports => scan(deserted).await,
        };
        if let Some(daemon) = found {
            return Ok(daemon);
        }
    }
    let place =
        only_in.map_or("on this machine".into(), |folder| format!("from {}", folder.display()));
    let message =
        format!("No daemon runs {place}. Start AgentDeck or `deckwire serve`, or give an address.");
    Err(Error::new(ErrorCode::Unreachable, message))
}

#[derive(Debug, PartialEq)]
enum Place {
    Folder(PathBuf),
    Ports,
}

fn usual_places(named: Option<PathBuf>, home: Option<PathBuf>, is_mac: bool) -> Vec<Place> {
    if let Some(named) = named {
        return vec![Place::Folder(named)];
    }
    let in_home = |folder| Some(Place::Folder(home.as_ref()?.join(folder)));
    // Last, because reading another app's container can raise a privacy dialog.
    let container = in_home(AGENTDECK_MAC_FOLDER).filter(|_| is_mac);
    let places = [in_home(HOME_FOLDER), in_home(AGENTDECK_FOLDER), Some(Place::Ports), container];
    places.into_iter().flatten().collect()
}

/// The daemon on the lowest port, and another user's last. A slow listener is waited for only while
/// none has answered.
async fn scan(but: Option<u32>) -> Option<LocalDaemon> {
    let ports = PORT_RANGE.filter(|&port| Some(port.into()) != but);
    let mut probes: FuturesUnordered<_> = ports.map(daemon_on).collect();
    let settled_at = Instant::now() + LOWER_PORT_WITHIN;
    let mut found = Vec::new();
    while found.is_empty() {
        found.extend(probes.next().await?);
    }
    while let Ok(Some(answer)) = timeout_at(settled_at, probes.next()).await {
        found.extend(answer);
    }
    found.into_iter().min_by_key(|daemon| (daemon.is_anothers, daemon.address.port()))
}

/// Not an async closure, on which rustc 1.95 can crash in an incremental build.
async fn daemon_on(port: u16) -> Option<LocalDaemon> {
    match probe(&Address::loopback(port)).await {
        Probe::Daemon(answer) => Some(LocalDaemon::on_port(port, &answer.health)),
        Probe::Silent | Probe::Stranger | Probe::Nothing => None,
    }
}

fn named_data_dir() -> Option<PathBuf> {
    std::env::var_os(HOME_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

async fn read_file(folder: &Path, name: &str) -> Option<DaemonFile> {
    DaemonFile::from_wire(&read_small(folder.join(name)).await?)
}

/// What a folder's `daemon.json` leads to, or else the reference daemon's copy of that file.
async fn announced_in(
    folder: &Path,
    copy: Option<DaemonFile>,
) -> Result<Option<LocalDaemon>, Error> {
    let file = read_file(folder, DAEMON_FILE).await;
    if let Some(copy) = copy.filter(|copy| Some(copy) != file.as_ref())
        && let Ok(Some(daemon)) = announced_by(&copy, folder).await
    {
        return Ok(Some(daemon));
    }
    match file {
        Some(file) => announced_by(&file, folder).await,
        None => Ok(None),
    }
}

/// A loopback address with the token of that folder, if the folder's own daemon listens there.
pub(crate) async fn with_owners_token(address: &Address, folder: &Path) -> Option<Address> {
    read_file(folder, LOCK_FILE).await.filter(|file| file.port == u32::from(address.port()))?;
    let Probe::Daemon(answer) = probe(address).await else { return None };
    answer.for_owner(address, &read_small(folder.join(TOKEN_FILE)).await?)
}

async fn announced_by(file: &DaemonFile, folder: &Path) -> Result<Option<LocalDaemon>, Error> {
    let as_port = |port: u32| u16::try_from(port).ok().filter(|port| *port != 0);
    let path = folder.join(DAEMON_FILE);
    let Some(port) = as_port(file.port) else { return Ok(None) };
    let http_port = file.http_port.and_then(as_port).unwrap_or(port);
    // No file sends the token beside it off this machine.
    let ip = file.host.as_ref().and_then(|host| host.parse().ok()).filter(IpAddr::is_loopback);
    let at = |port| {
        let named = ip.and_then(|ip| SocketAddr::new(ip, port).to_string().parse().ok());
        named.unwrap_or_else(|| Address::loopback(port))
    };
    let answer = match probe(&at(http_port)).await {
        Probe::Daemon(answer) => answer,
        Probe::Stranger | Probe::Nothing => return Ok(None),
        Probe::Silent => {
            let message = format!(
                "The daemon on port {http_port} is full, or has not answered in {} seconds. Try \
                 again, or stop it. If something else has that port now, delete {}.",
                PROBE_WITHIN.as_secs(),
                path.display()
            );
            return Err(Error::new(ErrorCode::Unavailable, message));
        }
    };
    let (token, health) = (read_small(folder.join(TOKEN_FILE)).await, &answer.health);
    // The file may be stale and its port taken. Only the reference daemon leaves a lock file, and
    // only it can prove itself. AgentDeck's is told from another by its process id.
    let is_reference = read_small(folder.join(LOCK_FILE)).await.is_some();
    if is_reference && token.as_ref().and_then(|it| answer.for_owner(&at(port), it)).is_none() {
        return Ok(None);
    }
    let is_another = health.pid.zip(file.pid).is_some_and(|(running, filed)| running != filed);
    let token = token.filter(|_| is_reference || !is_another);
    Ok(Some(LocalDaemon {
        address: at(port).with_token(token.as_deref()),
        http_address: at(if is_reference { port } else { http_port }).with_token(token.as_deref()),
        folder: Some(folder.to_owned()),
        is_anothers: false,
        ..LocalDaemon::on_port(port, health)
    }))
}

/// A read can hang on a macOS privacy dialog, so it has a deadline, and few may hang at once.
async fn read_small(path: PathBuf) -> Option<String> {
    static READS: Semaphore = Semaphore::const_new(16);
    let read = async {
        let permit = READS.acquire().await.ok()?;
        let blocking = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let mut bytes = Vec::new();
            File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
            Some(decode(&bytes)).filter(|it| !it.is_damaged).map(|it| it.text.into_owned())
        });
        blocking.await.ok()?
    };
    timeout(READ_WITHIN, read).await.ok()?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mac_apps_container_is_read_only_after_the_ports_were_tried() {
        let folder = |name: &str| Place::Folder(Path::new("home").join(name));
        let usual = [
            folder(HOME_FOLDER),
            folder(AGENTDECK_FOLDER),
            Place::Ports,
            folder(AGENTDECK_MAC_FOLDER),
        ];
        assert_eq!(usual_places(None, Some("home".into()), true), usual);
        assert_eq!(usual_places(None, Some("home".into()), false), usual[..3]);
    }

    #[test]
    fn a_named_home_is_the_only_place() {
        let places = usual_places(Some("named".into()), Some("home".into()), true);
        assert_eq!(places, [Place::Folder("named".into())]);
    }
}
