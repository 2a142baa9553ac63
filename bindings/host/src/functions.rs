//! The SDK's functions that need no client, by name.

use std::path::PathBuf;

use deckwire::Address;
use deckwire::reader::ReaderIdentity;
use serde_json::{Value, json};

use crate::args::{Args, Argument, invalid, mistyped};
use crate::call::{done, work};
use crate::dispatch::{Calls, Functions};
use crate::{Bell, Call, Error, Runtime, push};

/// Starts a function of the table, as [`Client::call`](crate::Client::call) does, or of
/// `push.rs`, or one of these:
///
/// | Function | Gives |
/// |---|---|
/// | `parseAddress {url}` | an address, `{url, host, port, secure, token}`, at once |
/// | `identityFromManifest {json or saved, productId?, board?, updateChannel?}` | a reader's identity, at once |
/// | `statusOf {session}` | its status, at once |
/// | `findLocal {dataDir?}` | a daemon, `{address, httpAddress, folder, pid, isReference}` |
/// | `attachOrSpawn {program, port?, dataDir?, args?}` | `{daemon, spawned}` |
/// | `pair {url, code, deviceName}` | an address with its token |
/// | `browse {durationMs?}`, with the `discovery` feature | a list of `{name, addresses}` |
pub fn call_function(
    runtime: &Runtime,
    name: &str,
    args: &str,
    bell: &Bell,
) -> Result<Call, Error> {
    let mut args = Args::parse(args)?;
    let work = match name {
        "parseAddress" => done(address(&args.text("url")?.parse()?)),
        "identityFromManifest" => done(ReaderIdentity::from_manifest(
            &manifest(&mut args)?,
            args.optional::<String>("productId")?.as_deref(),
            args.optional::<String>("board")?.as_deref(),
            args.optional::<String>("updateChannel")?.as_deref(),
        )?),
        "statusOf" => done(deckwire::Status::of(&args.required("session")?)),
        "findLocal" => {
            let folder = args.optional::<String>("dataDir")?.map(PathBuf::from);
            work(async move { deckwire::find_local(folder.as_deref()).await.map(local_daemon) })
        }
        "attachOrSpawn" => {
            let launch = launch(&mut args)?;
            work(async {
                let attached = deckwire::attach_or_spawn(launch).await?;
                Ok(json!({"daemon": local_daemon(attached.daemon), "spawned": attached.spawned}))
            })
        }
        "pair" => {
            let daemon: Address = args.text("url")?.parse()?;
            let (code, device_name) = (args.text("code")?, args.text("deviceName")?);
            work(async move { Ok(address(&deckwire::pair(&daemon, &code, &device_name).await?)) })
        }
        #[cfg(feature = "discovery")]
        "browse" => work(browse(args.optional("duration")?)),
        _ => (push::function(name, &mut args)?.or(Functions.work(name, &mut args)?))
            .ok_or_else(|| invalid(format!("There is no function `{name}`.")))?,
    };
    args.finish()?;
    Call::start(runtime, work, bell)
}

/// Bytes cross as `{"hex": …}`, so that no text passes for them.
impl Argument for Vec<u8> {
    const EXPECTED: &str = "bytes";

    fn read(args: &mut Args, name: &str) -> Result<Option<Self>, Error> {
        let wrong = || mistyped::<Self>(name);
        let hex = args.object(name, |it| it.text("hex")).map_err(|_| wrong())?;
        hex.map(|hex| const_hex::decode(hex).map_err(|_| wrong())).transpose()
    }
}

/// Its text, or the bytes of its file.
fn manifest(args: &mut Args) -> Result<String, Error> {
    let Some(saved) = args.optional::<Vec<u8>>("saved")? else { return args.text("json") };
    let decoded = deckwire_protocol::text::decode(&saved);
    if decoded.is_damaged {
        return Err(invalid("The manifest is not UTF-8. Save it as UTF-8."));
    }
    Ok(decoded.text.into_owned())
}

fn launch(args: &mut Args) -> Result<deckwire::Launch, Error> {
    let mut launch = deckwire::Launch::new(args.text("program")?)
        .args(args.optional::<Vec<String>>("args")?.unwrap_or_default());
    if let Some(port) = args.optional("port")? {
        launch = launch.port(port);
    }
    if let Some(folder) = args.optional::<String>("dataDir")? {
        launch = launch.data_dir(folder);
    }
    Ok(launch)
}

#[cfg(feature = "discovery")]
async fn browse(within_ms: Option<u64>) -> Result<Vec<Value>, Error> {
    let found =
        deckwire::browse(std::time::Duration::from_millis(within_ms.unwrap_or(3000))).await?;
    let describe = |daemon: &deckwire::Advertised| {
        let addresses: Vec<_> = daemon.addresses.iter().map(address).collect();
        json!({"name": daemon.name, "addresses": addresses})
    };
    Ok(found.iter().map(describe).collect())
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

fn local_daemon(daemon: deckwire::LocalDaemon) -> Value {
    json!({
        "address": address(&daemon.address),
        "httpAddress": address(&daemon.http_address),
        "folder": daemon.folder.as_ref().map(|folder| folder.to_string_lossy()),
        "pid": daemon.pid,
        "isReference": daemon.is_reference,
    })
}
