//! `deckwire hooks forward`. Claude waits for it, so whatever goes wrong, it says nothing and ends.

use std::io::{Read, Write};
use std::time::Duration;

use deckwire_daemon::{MAX_HOOK_BYTES, MAX_HOOK_WAIT};
use deckwire_protocol::json;
use tokio::time::timeout;

use crate::target::Target;

/// How long a daemon gets for a hook that waits for nobody.
const REPLY_WITHIN: Duration = Duration::from_secs(3);
const INPUT_WITHIN: Duration = Duration::from_secs(3);

/// Even with no daemon the input is read, so that Claude does not write to a closed pipe.
const UNWANTED_INPUT_WITHIN: Duration = Duration::from_millis(100);

/// The timeout for Claude's settings, which this command never reaches.
pub(super) fn longest_run(event: &str) -> Duration {
    let may_wait = matches!(event, "PermissionRequest" | "PreToolUse");
    Duration::from_secs(10) + if may_wait { MAX_HOOK_WAIT } else { Duration::ZERO }
}

pub(super) async fn forward(event: &str, target: &Target) {
    match exchange(event, target).await {
        Ok(reply) => {
            drop(std::io::stdout().write_all(&reply).and_then(|()| std::io::stdout().flush()))
        }
        Err(why) => tracing::debug!("the hook was not forwarded: {why}"),
    }
}

async fn exchange(event: &str, target: &Target) -> Result<Vec<u8>, &'static str> {
    let input = tokio::task::spawn_blocking(|| {
        let mut body = Vec::new();
        let mut stdin = std::io::stdin().lock();
        stdin.by_ref().take(MAX_HOOK_BYTES as u64).read_to_end(&mut body).ok()?;
        (std::io::copy(&mut stdin, &mut std::io::sink()).ok()? == 0).then_some(body)
    });
    // A hook holds the user's prompts and files. It goes only to the daemon that the data folder
    // names now, which is the case if that folder's token came with the address.
    let folder = target.own_data_dir().map_err(|_| "there is no data folder")?;
    let found = deckwire::find_local(Some(&folder)).await.ok().filter(|found| found.is_reference);
    let address = found.map(|found| found.http_address);
    let Some((address, token)) = address.as_ref().and_then(|at| Some((at, at.token()?))) else {
        let _ = timeout(UNWANTED_INPUT_WITHIN, input).await;
        return Err("no daemon runs from the data folder");
    };
    let body = timeout(INPUT_WITHIN, input).await.ok().and_then(|read| read.ok()?);
    let body = body.ok_or("its input did not end, or is over 16 MiB")?;

    let asks =
        || json::field(&String::from_utf8_lossy(&body), "tool_name") == Some("\"AskUserQuestion\"");
    let may_wait = event == "PermissionRequest" || event == "PreToolUse" && asks();
    let limit = REPLY_WITHIN + if may_wait { MAX_HOOK_WAIT } else { Duration::ZERO };
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let event = percent_encoding::utf8_percent_encode(event, percent_encoding::NON_ALPHANUMERIC);
    let request = client
        .build()
        .map_err(|_| "there is no HTTP client")?
        .post(address.http_url(&format!("/hooks/{event}")));
    let response = request.bearer_auth(token).body(body).timeout(limit).send().await;
    let response = response.map_err(|_| "the daemon did not reply")?;
    if !response.status().is_success() {
        return Err("the daemon refused it; was it started with --hooks?");
    }
    response.bytes().await.map(Vec::from).map_err(|_| "the daemon's reply was cut")
}
