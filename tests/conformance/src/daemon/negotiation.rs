//! Daemon cases: negotiation, the baseline and tolerance (spec §4, §9).

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::stage::{Stage, answer_to_offer, registration};
use crate::case::{Check, Script, ensure, ensure_fits, scripts};
use crate::json::Loose;
use crate::profile::{self, ALL, CONTROL, LIVE, UNKNOWN_CAPABILITY};
use crate::schema;
use crate::socket::Socket;

pub(super) const SCRIPTS: &[Script<Stage>] = scripts! {
    "negotiation.welcome", 4, ALL, [], welcome, "The welcome is well formed, and names the offered profile";
    "negotiation.intersection", 4, ALL, [], intersection, "Only what was offered is granted";
    "negotiation.unknown-capability", 4, ALL, [], unknown_capability, "An unknown capability is ignored, not granted";
    "negotiation.outside-profile", 3, ALL, [], outside_profile, "No capability is granted outside its profile";
    "negotiation.unknown-profile", 4, ALL, [], unknown_profile, "Another profile major is not mapped to a known profile";
    "negotiation.other-protocol", 4, ALL, [], other_protocol, "Another protocol major is not welcomed";
    "negotiation.private", 4, LIVE, [], private, "A welcome goes only to the connection that made the offer";
    "negotiation.reconnect", 4, CONTROL, ["sessions.read"], reconnect, "A grant does not outlive its connection";
    "legacy.baseline", 4, CONTROL, [], legacy_baseline, "A client that makes no offer gets the baseline, and no welcome";
    "tolerance.unknown-commands", 9, LIVE, [], unknown_commands, "An unknown message does not end the connection";
    "tolerance.unknown-fields", 9, ALL, [], unknown_fields, "Unknown fields and profiles in an offer are passed over";
};

/// How long a daemon that has caught up is given to welcome an offer that it should not.
const SILENCE: Duration = Duration::from_secs(2);

fn granted(welcome: &Value) -> BTreeSet<&str> {
    welcome["capabilities"].words().into_iter().collect()
}

/// Checks that an offer is granted all of `expected` that the daemon can grant, and no more.
async fn ensure_grant(stage: &mut Stage, offer: Value, expected: &[&str]) -> Check {
    let (_, welcome) = stage.register(offer).await?;
    ensure_fits(&schema::EVENT, &welcome, "the welcome")?;
    ensure!(welcome["profile"] == stage.profile.id(), "the welcome is for {}", welcome["profile"]);
    let can_grant = |capability: &&str| stage.target.known().grants(stage.profile, capability);
    let (expected, granted) =
        (expected.iter().copied().filter(can_grant).collect(), granted(&welcome));
    ensure!(granted == expected, "the grant should be {expected:?}, but is {granted:?}");
    Ok(())
}

async fn welcome(stage: &mut Stage) -> Check {
    let all = stage.profile.capabilities();
    ensure_grant(stage, stage.offer(stage.profile, all)?, all).await
}

async fn intersection(stage: &mut Stage) -> Check {
    let all = stage.profile.capabilities();
    let some = [all[0], all[2]];
    ensure_grant(stage, stage.offer(stage.profile, &some)?, &some).await
}

async fn unknown_capability(stage: &mut Stage) -> Check {
    let first = stage.profile.capabilities()[0];
    ensure_grant(stage, stage.offer(stage.profile, &[UNKNOWN_CAPABILITY, first])?, &[first]).await
}

async fn outside_profile(stage: &mut Stage) -> Check {
    let everything: Vec<_> =
        profile::every_capability().collect::<BTreeSet<_>>().into_iter().collect();
    ensure_grant(stage, stage.offer(stage.profile, &everything)?, stage.profile.capabilities())
        .await
}

async fn ensure_unwelcome(stage: &mut Stage, place: &str, value: Value) -> Check {
    let mut offer = stage.offer(stage.profile, stage.profile.capabilities())?;
    *offer.pointer_mut(place).expect("an offer has this field") = value.clone();
    let mut socket = stage.connect().await?;
    socket.send(offer).await;
    socket.catch_up().await;
    let welcome = answer_to_offer(&mut socket, SILENCE).await;
    ensure!(welcome.is_none(), "the daemon welcomed an offer of {value} at {place}");
    Ok(())
}

async fn unknown_profile(stage: &mut Stage) -> Check {
    ensure_unwelcome(
        stage,
        "/surface/profiles/0/id",
        json!(stage.profile.id().replace("/v1", "/v99")),
    )
    .await
}

async fn other_protocol(stage: &mut Stage) -> Check {
    ensure_unwelcome(stage, "/surface/protocol", json!(99)).await
}

async fn private(stage: &mut Stage) -> Check {
    let mut bystander = stage.join(stage.profile, &["sessions.read"]).await?;
    stage.join(stage.profile, stage.profile.capabilities()).await?;
    bystander.catch_up().await;
    let welcomes =
        bystander.received.iter().filter(|frame| frame["type"] == "surface_welcome").count();
    ensure!(welcomes == 1, "a connection that made one offer got {welcomes} welcomes");
    Ok(())
}

async fn reconnect(stage: &mut Stage) -> Check {
    stage.join(stage.profile, stage.profile.capabilities()).await?.close(1000, "").await;
    ensure_grant(stage, stage.offer(stage.profile, &["sessions.read"])?, &["sessions.read"]).await
}

pub(super) async fn ensure_baseline(socket: &mut Socket) -> Check {
    for kind in ["connection", "sessions_list"] {
        ensure!(socket.wait_for(kind).await.is_some(), "the daemon sent no {kind}");
    }
    Ok(())
}

async fn legacy_baseline(stage: &mut Stage) -> Check {
    let mut socket = stage.connect().await?;
    socket.send(json!({"type": "client_register", "clientType": "companion"})).await;
    ensure_baseline(&mut socket).await?;
    socket.catch_up().await;
    ensure!(!socket.is_closed, "the daemon closed a connection that made no offer");
    ensure!(
        socket.first("surface_welcome").is_none(),
        "the daemon welcomed a client that made no offer"
    );
    Ok(())
}

async fn unknown_commands(stage: &mut Stage) -> Check {
    let mut socket = stage.connect().await?;
    let unknown = json!({"type": "conform_unknown_message", "detail": [1.5, null]});
    socket.send(&unknown).await;
    socket.send(registration(stage.profile, &["sessions.read"], None)).await;
    socket.send(&unknown).await;
    socket.wait_for("sessions_list").await;
    socket.catch_up().await;
    ensure!(!socket.is_closed, "the daemon closed the connection after an unknown message");
    ensure!(
        stage.is_legacy() || socket.wait_for("surface_welcome").await.is_some(),
        "the offer after it was not welcomed"
    );
    Ok(())
}

async fn unknown_fields(stage: &mut Stage) -> Check {
    let first = stage.profile.capabilities()[0];
    let mut offer = stage.offer(stage.profile, &[first])?;
    for place in ["", "/surface", "/surface/profiles/0"] {
        offer.pointer_mut(place).expect("an offer has this object")["conformUnknown"] =
            json!({"since": [1.5, null]});
    }
    let known = offer["surface"]["profiles"][0].take();
    offer["surface"]["profiles"] =
        json!([{"id": "conform-unknown/v1", "capabilities": [first]}, known]);
    ensure_grant(stage, offer, &[first]).await
}
