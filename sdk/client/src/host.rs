//! The I/O that core's rules of discovery, proofs and pairing need.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use deckwire_core::trust::host::{Broken, Folder, Host, Request, Response};
use deckwire_protocol::local::{DAEMON_FILE, FOLDER_HEADER, LOCK_FILE, TOKEN_FILE};
use deckwire_protocol::text::decode;
use futures_util::future::join_all;
use reqwest::header::HeaderMap;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::{http, tls};

pub(crate) const MAX_REPLY_BYTES: usize = 256 * 1024;
const MAX_FILE_BYTES: u64 = 64 * 1024;
const READ_WITHIN: Duration = Duration::from_secs(1);

pub(crate) struct Native;

impl Host for Native {
    fn can_pin(&self) -> bool {
        tls::IS_BUILT
    }

    async fn random(&self) -> [u8; 64] {
        let mut bytes = [0; 64];
        getrandom::fill(&mut bytes).expect("the operating system has a random source");
        bytes
    }

    async fn read(&self, folder: &Path) -> Folder {
        let file = |name| read_small(folder.join(name));
        let (lock, announcement, token) =
            tokio::join!(file(LOCK_FILE), file(DAEMON_FILE), file(TOKEN_FILE));
        Folder { lock, announcement, token }
    }

    async fn exchange(&self, all: &[Request], within: Duration) -> Vec<Result<Response, Broken>> {
        join_all(all.iter().map(|request| exchange(request, within))).await
    }
}

async fn exchange(request: &Request, within: Duration) -> Result<Response, Broken> {
    let built = http::request(&request.to, request.route, request.json.clone());
    let built = request.headers.iter().fold(built, |it, (name, value)| it.header(*name, value));
    let reply = timeout(within, http::exchange(built, MAX_REPLY_BYTES, within)).await;
    let reply = reply.map_err(|_| Broken::Silent)??;
    let body = decode(&reply.body).text.into_owned();
    Ok(Response { status: reply.status, body, folder: folder_in(&reply.headers) })
}

pub(crate) fn folder_in(headers: &HeaderMap) -> Option<String> {
    Some(headers.get(FOLDER_HEADER)?.to_str().ok()?.to_owned())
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
