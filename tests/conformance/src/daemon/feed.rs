//! Daemon cases: the Card Feed (spec §6).

use std::collections::BTreeSet;

use serde_json::Value;

use super::http::Request;
use super::stage::Stage;
use crate::case::{Check, Script, ensure, ensure_fits, scripts, skip};
use crate::json::Loose;
use crate::profile::{READER, UNKNOWN_CAPABILITY};
use crate::schema;

pub(super) const SCRIPTS: &[Script<Stage>] = scripts! {
    "feed.full", 6, READER, [], full, "Every form of the feed fits the schema and its bounds";
    "feed.unchanged", 6, READER, [], unchanged, "An echoed deckSig gets unchanged, with no cards and no Glance";
    "feed.other-sig", 6, READER, [], other_sig, "Any other sig gets the full feed";
    "feed.action-classes", 6, READER, [], action_classes, "A live card expires, and an info card offers no choice";
    "feed.weather", 6, READER, [], weather, "weather.snapshot.read gets at most five days";
    "feed.unknown-capability", 9, READER, [], unknown_capability, "Unknown capabilities and parameters are ignored";
    "capabilities.feed", 5, READER, [], ungranted_parts, "The Glance and pack adverts need their capabilities";
};

const READING: &[&str] = &["feed.pull", "feed.conditional", "glance.read", "weather.snapshot.read"];
/// A feed may change between two pulls, but hardly this many times running.
const TRIES: usize = 8;

pub(super) async fn pull(stage: &Stage, request: Request) -> Check<Value> {
    let reply = stage.http(request).await?;
    ensure!(reply.status == 200, "/feed answered HTTP {}", reply.status);
    ensure_fits(&schema::FEED, &reply.json, "the feed")?;
    Ok(reply.json)
}

async fn pull_full(stage: &Stage, request: Request) -> Check<Value> {
    let feed = pull(stage, request).await?;
    if feed["unchanged"] == true && feed["fw"].is_object() {
        skip!("staged firmware is holding the feed back");
    }
    ensure!(
        feed["unchanged"] != true,
        "the daemon answered unchanged to a reader that does not have this feed"
    );
    Ok(feed)
}

/// The three ways to ask: plainly, as a legacy pocket reader, and with an identity.
fn forms(stage: &Stage) -> [Request; 3] {
    let plain = Request::get("/feed");
    [
        plain.clone(),
        plain.clone().query("surface", "pocket-reader"),
        stage.as_reader(plain, READING),
    ]
}

async fn full(stage: &mut Stage) -> Check {
    for request in forms(stage) {
        let feed = pull_full(stage, request).await?;
        let ids: BTreeSet<_> =
            feed["cards"].items().iter().map(|card| card["cardId"].text()).collect();
        ensure!(ids.len() == feed["cards"].items().len(), "two cards have the same cardId");
    }
    Ok(())
}

async fn is_ever_unchanged(stage: &Stage, request: &Request) -> Check<bool> {
    for _ in 0..TRIES {
        let Some(sig) =
            pull_full(stage, request.clone()).await?["deckSig"].as_str().map(String::from)
        else {
            skip!("the feed has no deckSig");
        };
        let again = pull(stage, request.clone().query("sig", &sig)).await?;
        let (is_same, is_unchanged) = (again["deckSig"] == sig, again["unchanged"] == true);
        ensure!(is_same || !is_unchanged, "an unchanged feed carries another deckSig");
        ensure!(
            is_unchanged || !is_same,
            "the daemon sent the full feed to a reader that echoed its deckSig"
        );
        if is_unchanged {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn unchanged(stage: &mut Stage) -> Check {
    for request in forms(stage) {
        ensure!(
            is_ever_unchanged(stage, &request).await?,
            "deckSig differed on {TRIES} pairs of pulls; does it cover the clock?"
        );
    }
    Ok(())
}

async fn other_sig(stage: &mut Stage) -> Check {
    for request in forms(stage) {
        pull_full(stage, request.query("sig", "00000000")).await?;
    }
    Ok(())
}

pub(super) fn ensure_class_fits(card: &Value, feed: &Value) -> Check {
    let (id, class) = (card["cardId"].text(), card["actionClass"].text());
    let expires_later = card["expiresAt"].as_f64() > feed["serverTime"].as_f64();
    ensure!(
        class != "live" || expires_later,
        "the live card {id} has no expiresAt after serverTime"
    );
    ensure!(
        class != "info" || card["module"]["choices"].items().is_empty(),
        "the info card {id} offers choices"
    );
    ensure!(
        class == "live" || card["session"]["requestId"].is_null(),
        "{id} holds a gate, but its class is {class}"
    );
    Ok(())
}

async fn action_classes(stage: &mut Stage) -> Check {
    let mut cards = 0;
    for request in forms(stage) {
        let feed = pull_full(stage, request).await?;
        feed["cards"].items().iter().try_for_each(|card| ensure_class_fits(card, &feed))?;
        cards += feed["cards"].items().len();
    }
    if cards == 0 {
        skip!("the feed has no cards");
    }
    Ok(())
}

async fn weather(stage: &mut Stage) -> Check {
    let feed = pull_full(stage, Request::get("/feed").by(&stage.tuple()?, READING)).await?;
    let Some(days) = feed["glance"]["weather"]["days"].as_array() else {
        skip!("the daemon has no outlook");
    };
    ensure!(days.len() <= 5, "the outlook has {} days", days.len());
    Ok(())
}

async fn unknown_capability(stage: &mut Stage) -> Check {
    let request = Request::get("/feed").query("conformUnknown", 1);
    pull(stage, stage.as_reader(request, &[UNKNOWN_CAPABILITY, "feed.pull"])).await.map(drop)
}

async fn ungranted_parts(stage: &mut Stage) -> Check {
    let tuple = stage.tuple()?;
    let parts = [
        ("glance", "glance.read"),
        ("learningPack", "learning.pack.update"),
        ("fontPack", "font.pack.update"),
    ];
    let bare = pull_full(stage, Request::get("/feed").by(&tuple, &["feed.pull"])).await?;
    for (part, capability) in parts {
        ensure!(bare[part].is_null(), "the feed has a {part} for a reader without {capability}");
    }
    let all = [&["feed.pull"][..], &parts.map(|(_, capability)| capability)].concat();
    let granted = pull_full(stage, Request::get("/feed").by(&tuple, &all)).await?;
    if parts.iter().all(|(part, _)| granted[part].is_null()) {
        skip!("the daemon has no Glance and no pack to withhold");
    }
    Ok(())
}
