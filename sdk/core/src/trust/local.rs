//! Finding the daemon on this machine, and when it may have the owner's token.

use std::net::IpAddr;
use std::time::Duration;

use deckwire_protocol::json::FromWire;
use deckwire_protocol::local::{
    DAEMON_FILE, DaemonFile, HOME_FOLDER, Health, PORT_RANGE, REFERENCE_DAEMON,
};
use percent_encoding::percent_decode_str;

use super::host::{Broken, Folder, Host, Request, Response, Surroundings, challenge, send};
use crate::error::{Error, ErrorCode};
use crate::trust::address::Address;

const AGENTDECK_FOLDER: &str = ".agentdeck";
/// A port where nothing listens refuses within 2 s, so only a listener is waited for this long.
const PROBE_WITHIN: Duration = Duration::from_secs(8);
/// A slow listener is waited for only if no daemon has answered by then.
const FIRST_SCAN_WITHIN: Duration = Duration::from_secs(1);

/// What a caller has said of its daemon.
#[derive(Clone, Default)]
pub struct Wanted {
    /// Its address. With none, the local daemon is meant.
    pub address: Option<Address>,
    /// The caller's token for the local daemon.
    pub token: Option<String>,
    /// The only folder to look in.
    pub data_dir: Option<String>,
    /// Whether to leave `DECKWIRE_URL` and `DECKWIRE_TOKEN` unread.
    pub ignores_environment: bool,
}

/// The address of the daemon that is wanted, with the token that is meant for it.
pub async fn locate(host: &impl Host, wanted: Wanted) -> Result<Address, Error> {
    let Wanted { mut address, mut token, data_dir, ignores_environment } = wanted;
    if let Some(address) = address.take_if(|it| it.token().is_some()) {
        return Ok(address);
    }
    let Surroundings { url, token: set, data_dir: named, home } = host.surroundings().await;
    // What the caller gave comes first, and a token that is meant for one daemon goes to no other.
    if address.is_some() {
        token = None;
    }
    if !ignores_environment && (url.is_none() || (address.is_none() && data_dir.is_none())) {
        let blamed = |it: Error| Error::new(it.code().clone(), format!("DECKWIRE_URL: {it}"));
        if let Some(url) = url {
            address = Some(url.parse().map_err(blamed)?);
        }
        token = token.or(set);
    }
    let (named, mut folders) = (data_dir.or(named), Vec::new());
    if let Some(home) = home.filter(|_| named.is_none()) {
        folders = vec![format!("{home}/{HOME_FOLDER}"), format!("{home}/{AGENTDECK_FOLDER}")];
    }
    let may_scan = named.is_none();
    folders.extend(named);
    let address = match address {
        None => find(host, &folders, may_scan).await?,
        Some(it) if token.is_none() && may_be_owners(&it) && !folders.is_empty() => {
            as_owner(host, &it, &folders[0]).await.unwrap_or(it)
        }
        Some(it) => it,
    };
    Ok(if token.is_some() { address.with_token(token.as_deref()) } else { address })
}

/// Whether an address has no token, and may lead to the owner's own daemon.
pub fn may_be_owners(address: &Address) -> bool {
    address.token().is_none() && address.is_loopback() && !address.is_secure()
}

/// An address that was refused, with the owner's token, if it leads to a test's daemon.
pub async fn as_tester(host: &impl Host, refused: &Address) -> Option<Address> {
    let reply = send(host, Request::health(refused, Vec::new()), PROBE_WITHIN).await.ok()?;
    let folder = percent_decode_str(reply.folder.as_ref()?).decode_utf8().ok()?;
    // Windows would sign in to a share on another machine.
    if folder.bytes().take(2).all(|byte| matches!(byte, b'/' | b'\\')) {
        return None;
    }
    as_owner(host, refused, &folder).await
}

/// A loopback address with the token of that folder, if the folder's own daemon listens there.
async fn as_owner(host: &impl Host, address: &Address, folder: &str) -> Option<Address> {
    let Folder { lock, token, .. } = host.read(folder).await;
    DaemonFile::from_wire(&lock?).filter(|file| file.port == u32::from(address.port()))?;
    let (challenge, reply) = challenge(host, address, PROBE_WITHIN).await.ok()?;
    challenge.for_owner(&reply.body, address, &token?)
}

async fn find(host: &impl Host, folders: &[String], may_scan: bool) -> Result<Address, Error> {
    // Whatever has the port of a daemon that crashed is not taken for its successor.
    let mut deserted = None;
    for path in folders {
        let folder = host.read(path).await;
        let read = |text: &Option<String>| DaemonFile::from_wire(text.as_deref()?);
        let (copy, file) = (read(&folder.lock), read(&folder.announcement));
        deserted = deserted.or(copy.as_ref().map(|copy| copy.port));
        for file in [&copy, &file] {
            if let Some(file) = file
                && let Some(found) = announced_by(host, file, path, &folder).await?
            {
                return Ok(found);
            }
        }
    }
    let found = if may_scan { scan(host, deserted).await } else { None };
    found.ok_or_else(|| {
        let message = "No daemon runs on this machine. Start one, or give an address.";
        Error::new(ErrorCode::Unreachable, message)
    })
}

async fn announced_by(
    host: &impl Host,
    file: &DaemonFile,
    path: &str,
    folder: &Folder,
) -> Result<Option<Address>, Error> {
    let as_port = |port: u32| u16::try_from(port).ok().filter(|port| *port != 0);
    let Some(port) = as_port(file.port) else { return Ok(None) };
    // No file sends the token beside it off this machine.
    let ip = file.host.as_ref().and_then(|host| host.parse().ok()).filter(IpAddr::is_loopback);
    let at = Address::loopback(port).with_host(ip.map_or("127.0.0.1".into(), |ip| ip.to_string()));
    let http = at.clone().with_port(file.http_port.and_then(as_port).unwrap_or(port));
    let (challenge, reply) = match challenge(host, &http, PROBE_WITHIN).await {
        Ok((challenge, reply)) if reply.status != 503 => (challenge, reply),
        Err(Broken::Certificate | Broken::Failed(_)) => return Ok(None),
        Ok(_) | Err(Broken::Silent) => {
            let message = format!(
                "The daemon at {http} is full, or has not answered. Try again, or stop it. If \
                 something else has that port now, delete {path}/{DAEMON_FILE}."
            );
            return Err(Error::new(ErrorCode::Unavailable, message));
        }
    };
    let Some(health) = daemon_in(&reply) else { return Ok(None) };
    let token = folder.token.as_deref();
    if folder.lock.is_some() {
        return Ok(token.and_then(|token| challenge.for_owner(&reply.body, &at, token)));
    }
    // AgentDeck's daemon cannot prove itself, and is told from another by its process id.
    let is_another = health.pid.zip(file.pid).is_some_and(|(running, filed)| running != filed);
    Ok(Some(at.with_token(token.filter(|_| !is_another))))
}

/// The daemon on the lowest port, and another user's last.
async fn scan(host: &impl Host, but: Option<u32>) -> Option<Address> {
    let ports = PORT_RANGE.filter(|&port| Some(port.into()) != but);
    let probes: Vec<_> = ports.map(|it| Request::health(&Address::loopback(it), vec![])).collect();
    for within in [FIRST_SCAN_WITHIN, PROBE_WITHIN] {
        let replies = host.exchange(&probes, within).await;
        let daemons = probes.iter().zip(&replies).filter_map(|(probe, reply)| {
            let health = daemon_in(reply.as_ref().ok()?)?;
            let is_reference = health.implementation.as_deref() == Some(REFERENCE_DAEMON);
            Some((is_reference && health.auth_required == Some(true), &probe.to))
        });
        if let Some((_, address)) = daemons.min_by_key(|(is_anothers, _)| *is_anothers) {
            return Some(address.clone());
        }
    }
    None
}

fn daemon_in(reply: &Response) -> Option<Health> {
    Health::from_wire(&reply.body).filter(|health| reply.status == 200 && health.mode == "daemon")
}
