//! The SDK's functions that need no client, by name.

use std::path::PathBuf;

use deckwire::reader::ReaderIdentity;
use deckwire::{Address, display_text, display_text_within, local};
use serde_json::{Value, json};

use crate::args::{Args, invalid};
use crate::call::{done, work};
use crate::{Bell, Call, Error, Runtime};

/// Starts a function, as [`Client::call`](crate::Client::call) starts a method.
///
/// | Function | Gives |
/// |---|---|
/// | `displayText {text, columns?}` | text, at once |
/// | `parseAddress {url}` | an address, `{url, host, port, secure, token}`, at once |
/// | `identityFromManifest {json, productId?, board?, updateChannel?}` | a reader's identity, at once |
/// | `findLocal {dataDir?}` | `{address, httpAddress, folder, pid, isReference}` |
pub fn call_function(
    runtime: &Runtime,
    name: &str,
    args: &str,
    bell: &Bell,
) -> Result<Call, Error> {
    let mut args = Args::parse(args)?;
    let work = match name {
        "displayText" => done(match (args.text("text")?, args.optional::<u32>("columns")?) {
            (text, Some(columns)) => display_text_within(&text, columns as usize),
            (text, None) => display_text(&text),
        }),
        "parseAddress" => done(address(&args.text("url")?.parse()?)),
        "identityFromManifest" => done(ReaderIdentity::from_manifest(
            &args.text("json")?,
            args.optional::<String>("productId")?.as_deref(),
            args.optional::<String>("board")?.as_deref(),
            args.optional::<String>("updateChannel")?.as_deref(),
        )?),
        "findLocal" => {
            let folder = args.optional::<String>("dataDir")?.map(PathBuf::from);
            work(async move { local::find(folder.as_deref()).await.map(local_daemon) })
        }
        _ => return Err(invalid(format!("There is no function `{name}`."))),
    };
    args.finish()?;
    Call::start(runtime, work, bell)
}

/// `url` never holds the token, so it is safe to store and to show.
fn address(address: &Address) -> Value {
    json!({
        "url": address.to_string(),
        "host": address.host(),
        "port": address.port(),
        "secure": address.is_secure(),
        "token": address.token(),
    })
}

fn local_daemon(daemon: local::LocalDaemon) -> Value {
    json!({
        "address": address(&daemon.address),
        "httpAddress": address(&daemon.http_address),
        "folder": daemon.folder.as_ref().map(|folder| folder.to_string_lossy()),
        "pid": daemon.pid,
        "isReference": daemon.is_reference,
    })
}
