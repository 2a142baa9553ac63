//! Client cases: tolerance, merging and the token, in every live profile (spec §9, §10).

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::live_stage::{GATE, IDLE, LiveStage};
use crate::case::{Check, Script, Trace, ensure, fail, scripts, skip};
use crate::json::Loose;
use crate::profile::{LIVE, Profile};
use crate::socket::Socket;

const WATCHERS: &[Profile] = &[Profile::Display, Profile::Dashboard];

pub(super) const SCRIPTS: &[Script<LiveStage>] = scripts! {
    "tolerance.unknown-events", 9, LIVE, [], unknown_events, "Unknown and internal events are ignored";
    "tolerance.unknown-fields", 9, LIVE, [], unknown_fields, "Unknown optional fields are ignored";
    "merging.roster", 6, LIVE, [], roster, "The latest roster is the one shown";
    "merging.retain", 9, LIVE, ["usage.read"], retain, "An absent usage field keeps its value";
    "merging.retract", 9, LIVE, ["usage.read"], retract, "An explicit false clears a flag, and absence does not";
    "merging.display", 9, WATCHERS, ["display-state.read"], display, "Display state is retained and retracted likewise";
    "auth.refused-upgrade", 10, LIVE, [], refused_upgrade, "HTTP 401 is shown as an auth refusal";
    "auth.refused-socket", 10, LIVE, [], refused_socket, "Close code 4001 is shown as an auth refusal";
    "auth.redaction", 10, LIVE, [], redaction, "The token is presented, and never shown or logged";
};

async fn unknown_events(stage: &mut LiveStage) -> Check {
    stage.go_live().await?;
    for event in [
        json!({"type": "tide_table", "sessions": "none", "high": ["06:40"]}),
        json!({"type": "state_update", "state": "awaiting_permission", "requestId": "internal"}),
        json!({"type": "device_info_request"}),
    ] {
        stage.socket().send(event).await;
    }
    stage.show_roster().await.map(drop)
}

async fn unknown_fields(stage: &mut LiveStage) -> Check {
    let novelty = json!({"since": [1.5, null], "kind": "new"});
    stage.accept_offer().await?;
    let mut welcome = stage.welcome();
    welcome["deprecations"] = novelty.clone();
    stage.grant(welcome).await;
    stage.rows.iter_mut().for_each(|row| row["mood"] = novelty.clone());
    stage.row(IDLE)["agentType"] = "future-cli".into();
    let roster = json!({"type": "sessions_list", "sessions": stage.rows, "page": novelty});
    stage.socket().send(roster).await;
    let is_whole =
        |state: &Value| state["mode"] == "negotiated" && state["sessions"].items().len() == 3;
    stage.adapter.shows("a welcome and a roster that have unknown fields", is_whole).await.map(drop)
}

async fn roster(stage: &mut LiveStage) -> Check {
    stage.go_live().await?;
    stage.rows.retain(|row| row["id"] != GATE);
    stage.row(IDLE)["state"] = "processing".into();
    let state = stage.show_roster().await?;
    ensure!(
        state["sessions"].item_with("id", GATE).is_null(),
        "a session that left the roster is still shown"
    );
    ensure!(
        state["sessions"].item_with("id", IDLE)["state"] == "processing",
        "a session shows its old state"
    );
    Ok(())
}

/// Sends a usage update, and gives the usage once its `sevenDayPercent` is shown.
async fn update_usage(stage: &mut LiveStage, seven_day: f64, mut fields: Value) -> Check<Value> {
    for counter in ["sessionDurationSec", "inputTokens", "outputTokens", "toolCalls"] {
        fields[counter] = 7.into();
    }
    fields["type"] = "usage_update".into();
    fields["sevenDayPercent"] = seven_day.into();
    stage.socket().send(fields).await;
    let state = stage
        .adapter
        .shows("the latest usage", |state| state["usage"]["sevenDayPercent"] == seven_day)
        .await?;
    Ok(state["usage"].clone())
}

async fn retain(stage: &mut LiveStage) -> Check {
    stage.go_live().await?;
    update_usage(stage, 10.0, json!({"fiveHourPercent": 41.5, "usageStale": false})).await?;
    let kept = &update_usage(stage, 11.0, json!({})).await?["fiveHourPercent"];
    ensure!(*kept == 41.5, "fiveHourPercent was 41.5 and then absent, but the client shows {kept}");
    Ok(())
}

async fn retract(stage: &mut LiveStage) -> Check {
    stage.go_live().await?;
    let stale = &update_usage(stage, 10.0, json!({"fiveHourPercent": 41.5, "usageStale": true}))
        .await?["usageStale"];
    ensure!(*stale == true, "usageStale is true, but the client shows {stale}");
    // No fresh quota here: a client may take one as news that the figures are no longer stale.
    let counters = json!({"type": "usage_update", "sessionDurationSec": 8, "inputTokens": 8, "outputTokens": 8, "toolCalls": 8});
    stage.socket().send(counters).await;
    let stale = &stage.show_roster().await?["usage"]["usageStale"];
    ensure!(*stale == true, "usageStale was true and then absent, but the client shows {stale}");
    let stale = &update_usage(stage, 12.0, json!({"usageStale": false})).await?["usageStale"];
    ensure!(*stale == false, "usageStale was retracted with false, but the client shows {stale}");
    Ok(())
}

async fn display(stage: &mut LiveStage) -> Check {
    stage.go_live().await?;
    let dim = |enabled| json!({"enabled": enabled, "mode": "min", "level": 15});
    for (mut event, expected) in [
        (json!({"displayOn": true, "dim": dim(true)}), true),
        (json!({"displayOn": false}), true),
        (json!({"displayOn": true, "dim": dim(false)}), false),
    ] {
        event["type"] = "display_state".into();
        stage.socket().send(&event).await;
        let is_latest = |state: &Value| state["display"]["displayOn"] == event["displayOn"];
        let dim = &stage.adapter.shows("the latest displayOn", is_latest).await?["display"]["dim"];
        ensure!(
            dim["enabled"] == expected && dim["level"] == 15.0,
            "after {event}, the client shows dim as {dim}"
        );
    }
    Ok(())
}

/// Refuses every connection until the client shows why.
async fn refuse_all(stage: &mut LiveStage, refuse: impl AsyncFn(TcpStream, &Trace)) -> Check {
    let (listener, trace) = (&stage.listener, stage.adapter.trace.clone());
    let refusing = async {
        while let Ok((stream, _)) = listener.accept().await {
            refuse(stream, &trace).await;
        }
    };
    tokio::select! {
        shown = stage.adapter.shows("the refusal as `unauthorized`", |state| state["link"] == "unauthorized") => shown.map(drop),
        () = refusing => fail!("the runner's own listener failed"),
    }
}

async fn refused_upgrade(stage: &mut LiveStage) -> Check {
    if stage.adapter.state().await?["seesHttpStatus"] == false {
        skip!("the client's WebSocket library hides the HTTP status");
    }
    let answer_401 = async |mut stream: TcpStream, trace: &Trace| {
        let _ = stream.read(&mut [0; 8192]).await;
        trace.note("runner", "HTTP 401");
        let _ = stream
            .write_all(
                b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
            )
            .await;
    };
    refuse_all(stage, answer_401).await
}

async fn refused_socket(stage: &mut LiveStage) -> Check {
    let close_4001 = async |stream: TcpStream, trace: &Trace| {
        if let Ok(stream) = tokio_tungstenite::accept_async(stream).await {
            Socket::new(stream, trace, "client", 1).close(4001, "Unauthorized").await;
        }
    };
    refuse_all(stage, close_4001).await
}

/// Hands the token back as a real daemon does. The adapter's output is searched in every case.
async fn redaction(stage: &mut LiveStage) -> Check {
    stage.go_live().await?;
    let query = format!("token={}", stage.subject.token);
    ensure!(
        stage.upgrade_target.contains(&query),
        "the client did not present the token as ?token="
    );
    let internal =
        json!({"type": "state_update", "pairingUrl": format!("ws://127.0.0.1:9120?{query}")})
            .to_string();
    stage.socket().send(&internal).await;
    stage.show_roster().await?;
    stage.socket().send(internal.trim_end_matches('}')).await;
    stage.socket().close(1011, "failing").await;
    stage.adapter.shows("that the link was lost", |state| state["link"] != "live").await?;
    stage.adapter.call("close", json!({})).await?;
    stage.adapter.wind_down().await;
    Ok(())
}
