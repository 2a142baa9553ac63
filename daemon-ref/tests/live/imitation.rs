use deckwire_daemon::protocol::{AgentType, TimelineKind};
use deckwire_daemon::{Ask, Like};
use serde_json::{Value, json};

use super::rig::*;

async fn like(like: Like) -> Rig {
    Rig::with(|config| config.like = Some(like)).await
}

#[tokio::test]
async fn each_real_daemon_opens_in_its_own_order_and_sends_the_token() {
    let node = [
        "state_update",
        "usage_update",
        "connection",
        "display_state",
        "timeline_history",
        "sessions_list",
    ];
    let swift = [
        "connection",
        "state_update",
        "sessions_list",
        "display_state",
        "timeline_history",
        "usage_update",
    ];
    for (daemon, order) in [(Like::Node, node), (Like::Legacy, node), (Like::Swift, swift)] {
        let rig = like(daemon).await;
        assert_eq!(rig.connect().await.kinds_until(order[5]).await, order, "{daemon:?}");
        let update = rig.connect().await.next_of("state_update").await;
        let shown = rig.ok("GET", "/health", ().into()).await["pairingToken"].take();
        assert_eq!(
            update["pairingUrl"],
            format!("{}?token={}", rig.url(), shown.as_str().unwrap())
        );
        assert_ne!(shown, rig.token().expose());
    }
}

#[tokio::test]
async fn node_refuses_after_the_upgrade_and_swift_instead_of_it() {
    let locked = |daemon| {
        Rig::with(move |config| (config.like, config.require_token) = (Some(daemon), Some(true)))
    };
    assert_eq!(
        locked(Like::Node).await.dial("127.0.0.1", "/", &[]).await.unwrap().try_text().await,
        Err(End::Closed(Some(4001)))
    );
    assert_eq!(locked(Like::Swift).await.dial("127.0.0.1", "/", &[]).await.err(), Some(401));
}

#[tokio::test]
async fn node_enforces_no_capability_but_that_for_tool_rows() {
    let rig = like(Like::Node).await;
    rig.world().update_session("s1", |row| row.agent_type = Some(AgentType::Opencode)).unwrap();
    let _gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    let mut sign = rig.negotiated(DISPLAY, &[]).await;
    assert_eq!(rig.verdict(&mut sign, decide("r1", "allow")).await, "applied");
    rig.world().note_tool("s1", TimelineKind::ToolRequest, "t1", "Bash requested");
    rig.world().note("s1", TimelineKind::ChatStart, "for all");
    let heard = sign.frames_until(|frame| frame.to_string().contains("for all")).await;
    assert!(!Value::from(heard).to_string().contains("Bash requested"));
}

#[tokio::test]
async fn swift_grants_no_tool_rows_writes_fractional_times_and_closes_without_a_code() {
    let rig = like(Like::Swift).await;
    rig.world().note("s1", TimelineKind::ChatStart, "go");
    let mut client = rig.connect().await;
    client.send(offer(DASHBOARD, &["timeline.read", "timeline.tool-events.read"])).await;
    assert_eq!(client.next_of("surface_welcome").await["capabilities"], json!(["timeline.read"]));
    assert!(client.next_of("timeline_history").await["entries"][0]["ts"].is_f64());
    client.send(offer("everything/v1", &[])).await;
    assert_eq!(client.end().await, End::Closed(None));
    assert_eq!(rig.ok("GET", "/health", Value::Null).await["isSwift"], true);
}

#[tokio::test]
async fn the_legacy_daemon_ignores_offers_and_checks_no_echo() {
    let rig = like(Like::Legacy).await;
    let _asked = rig.world().ask("s1", Ask::question("Drop the tables?", &["Yes"])).unwrap();
    let mut client = rig.connect().await;
    rig.verdict(&mut client, offer(CONTROL, ALL_CONTROL)).await;
    assert_eq!(rig.verdict(&mut client, select("s1", 0, "Keep the tables?")).await, "applied");
    rig.world().note("s1", TimelineKind::ChatStart, "last");

    let all =
        Value::from(client.frames_until(|frame| frame.to_string().contains("\"last\"")).await)
            .to_string();
    assert!(
        all.contains("sessions_list")
            && !all.contains("surface_welcome")
            && !all.contains("liveAnswerable")
    );
    assert_eq!(rig.http("GET", "/feed", Value::Null).await.0, 404);
}

#[tokio::test]
async fn on_a_real_daemon_a_bare_command_lands_on_the_focused_session() {
    let rig = like(Like::Node).await;
    let mut client = rig.controller().await;
    client.send(json!({ "type": "focus_session", "sessionId": "s1" })).await;
    client.send(json!({ "type": "send_prompt", "sessionId": "s2", "text": "go" })).await;
    assert_eq!(client.row(|row| row["queuedDirectives"] == 1).await["id"], "s1");
}
