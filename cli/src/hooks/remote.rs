//! The daemon that hooks go to when Claude Code runs in a container or on another machine.
//!
//! Its address is kept in the data folder, since a settings file is no place for a token.

use std::path::Path;
use std::time::Duration;

use deckwire::Address;
use deckwire_files::Draft;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::file::json_in;
use super::request::request;
use crate::exit::{Done, Exit, Failure};
use crate::target::Target;

const FILE: &str = "hooks-remote.json";

/// Saves the address that the flags give, if that daemon takes hooks from here.
pub(super) async fn save(data_dir: &Path, target: &Target) -> Done {
    if !target.is_named() {
        let message = "--remote needs the daemon's address. Give --url, or set DECKWIRE_URL.";
        return Err(Failure::new(Exit::Usage, message));
    }
    let address = target.given_address().await?;
    store(data_dir, &check(&address).await?)
}

fn store(data_dir: &Path, address: &Address) -> Done {
    std::fs::create_dir_all(data_dir)?;
    let file = data_dir.join(FILE);
    let saved = json!({ "url": address.to_string(), "token": address.token() });
    Ok(Draft::beside(&file)?.fill(format!("{saved}\n"))?.finish(&file)?)
}

pub(super) fn saved(data_dir: &Path) -> Option<Address> {
    let saved = json_in(&data_dir.join(FILE));
    Some(saved["url"].as_str()?.parse::<Address>().ok()?.with_token(saved["token"].as_str()))
}

/// The saved daemon, once it has proven itself. One that was saved in clear text moves to TLS.
pub(super) async fn find(data_dir: &Path) -> Option<Address> {
    let saved = saved(data_dir)?;
    let proven = prove(&saved).await;
    let address = proven.inspect_err(|failure| tracing::debug!("{}", failure.message)).ok()?;
    if address != saved {
        // If this fails, the next hook asks for the proof again.
        let _ = store(data_dir, &address);
    }
    Some(address)
}

/// Whoever listens on a tunnel's port while it is down must get no hook, and answer none.
async fn prove(address: &Address) -> Done<Address> {
    match (address.token(), address.pin()) {
        (None, _) => {
            let message = "Remote hooks need a token of their own. On the daemon's machine, run \
                           `deckwire pair --role hooks`, and give its URL to `deckwire hooks \
                           install --remote --url`.";
            Err(Failure::new(Exit::Unauthorized, message))
        }
        (_, Some(_)) => Ok(address.clone()),
        (_, None) => Ok(deckwire::vouched_and_pinned(address).await?),
    }
}

/// Posts an event that means nothing, to learn whether a real one would be taken, and where.
pub(super) async fn check(address: &Address) -> Done<Address> {
    let address = prove(address).await?;
    // Unlike the HTTP library, this names a wrong certificate.
    drop(deckwire::connect(&address).await?);
    let sent = request(&address, "Probe").body("{}").timeout(Duration::from_secs(10)).send().await;
    let (exit, why) = match sent {
        Ok(reply) if reply.status() == StatusCode::OK => return Ok(address),
        Ok(reply) => {
            let is_refused = [401, 403].contains(&reply.status().as_u16());
            let said = reply.json::<Value>().await.unwrap_or_default();
            let why =
                format!("takes no hooks from here: {}", said["error"].as_str().unwrap_or("?"));
            (if is_refused { Exit::Unauthorized } else { Exit::Unreachable }, why)
        }
        Err(_) => {
            (Exit::Unreachable, "cannot be reached. Check the address, and any tunnel".into())
        }
    };
    Err(Failure::new(exit, format!("The daemon at {address} {why}.")))
}
