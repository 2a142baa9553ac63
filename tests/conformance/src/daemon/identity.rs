//! Daemon cases: a reader's identity headers fail closed (spec §4).

use serde_json::json;

use super::http::Request;
use super::stage::Stage;
use crate::case::{Check, Script, ensure, scripts};
use crate::profile::{IDENTITY_HEADERS, Profile, READER};

pub(super) const SCRIPTS: &[Script<Stage>] = scripts! {
    "identity.all-or-nothing", 4, READER, [], all_or_nothing, "With any identity header, all eight are required";
    "identity.wrong-contract", 4, READER, [], wrong_contract, "Another protocol or profile is refused";
    "identity.query", 4, READER, [], query, "A query value that differs from its header is refused";
    "identity.packs", 6, READER, [], packs, "Packs are refused without an identity, or for an unknown id";
    "capabilities.routes", 5, READER, [], routes, "Each route needs its capability";
};

async fn ensure_refused(stage: &Stage, request: Request, with: &str) -> Check {
    let path = request.path().to_owned();
    let reply = stage.http(request).await?;
    ensure!(reply.is_refusal(), "{path} answered HTTP {} to a request {with}", reply.status);
    Ok(())
}

/// A proper pull and a proper, empty push.
fn requests(stage: &Stage, capabilities: &[&str]) -> Check<[Request; 2]> {
    let tuple = stage.tuple()?;
    Ok([Request::get("/feed"), Request::post("/outbox", json!({"decisions": []}))]
        .map(|request| request.by(&tuple, capabilities)))
}

const BOTH: &[&str] = &["feed.pull", "outbox.push"];

async fn all_or_nothing(stage: &mut Stage) -> Check {
    for request in requests(stage, BOTH)? {
        for name in IDENTITY_HEADERS {
            ensure_refused(stage, request.clone().without(name), &format!("without {name}"))
                .await?;
        }
    }
    Ok(())
}

async fn wrong_contract(stage: &mut Stage) -> Check {
    let (protocol, profile) = ("AgentDeck-Surface-Protocol", "AgentDeck-Surface-Profile");
    for request in requests(stage, BOTH)? {
        for (name, value) in
            [(protocol, "99"), (profile, "portable-reader/v99"), (profile, Profile::Control.id())]
        {
            ensure_refused(
                stage,
                request.clone().header(name, value),
                &format!("with {name}: {value}"),
            )
            .await?;
        }
    }
    Ok(())
}

async fn query(stage: &mut Stage) -> Check {
    let [pull, _] = requests(stage, BOTH)?;
    for (name, value) in
        [("productId", "org.example.other"), ("board", "other_board"), ("updateChannel", "other")]
    {
        ensure_refused(
            stage,
            pull.clone().query(name, value),
            &format!("whose {name} differs from its header"),
        )
        .await?;
    }
    Ok(())
}

async fn packs(stage: &mut Stage) -> Check {
    let (tuple, all) = (stage.tuple()?, Profile::Reader.capabilities());
    let feed = stage.http(Request::get("/feed").by(&tuple, all)).await?.json;
    for (path, advert) in
        [("/learning/pack", &feed["learningPack"]), ("/fonts/pack", &feed["fontPack"])]
    {
        let pack = |id: &str| {
            Request::get(path)
                .query("id", id)
                .query("version", advert["version"].as_u64().unwrap_or(1))
        };
        ensure_refused(
            stage,
            pack(advert["id"].as_str().unwrap_or("conform-no-such-pack")),
            "with no identity",
        )
        .await?;
        // A daemon with no valid pack answers 503.
        let status = stage.http(pack("conform-no-such-pack").by(&tuple, all)).await?.status;
        ensure!(status >= 400, "{path} answered HTTP {status} for an unknown pack");
    }
    Ok(())
}

async fn routes(stage: &mut Stage) -> Check {
    let [pull, push] = requests(stage, &["device.telemetry"])?;
    let frame = Request::get("/glance-frame").by(&stage.tuple()?, &["feed.pull"]);
    for (request, capability) in
        [(pull, "feed.pull"), (push, "outbox.push"), (frame, "glance.read")]
    {
        ensure_refused(stage, request, &format!("without {capability}")).await?;
    }
    Ok(())
}
