use deckwire_daemon::protocol::TimelineKind::{ChatStart, ToolRequest, ToolResolved};
use deckwire_daemon::{Ask, NewSession, World};
use serde_json::{Value, json};

use super::rig::*;

fn summaries(history: &Value) -> Vec<&str> {
    history["entries"].as_array().unwrap().iter().map(|row| row["raw"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn times_and_counts_are_written_as_integers() {
    let rig = Rig::new().await;
    let mut client =
        rig.negotiated(DASHBOARD, &["sessions.read", "usage.read", "timeline.read"]).await;
    let usage = client.next_of("usage_update").await;
    let row = client.row(|_| true).await;
    rig.world().note("s1", ChatStart, "go");
    let event = client.next_of("timeline_event").await;
    for number in [
        &usage["sessionDurationSec"],
        &usage["toolCalls"],
        &row["elapsedSec"],
        &row["port"],
        &event["entry"]["ts"],
    ] {
        assert!(number.is_i64(), "{usage} {row} {event}");
    }
}

#[tokio::test]
async fn flags_are_sent_in_both_polarities() {
    let rig = Rig::new().await;
    rig.world().update_usage(|usage| usage.usage_stale = Some(true));
    rig.world().update_display(|display| display.display_on = Some(false));
    let mut client = rig.negotiated(DASHBOARD, &["usage.read", "display-state.read"]).await;
    assert_eq!(client.next_of("usage_update").await["usageStale"], true);
    assert_eq!(client.next_of("display_state").await["displayOn"], false);

    rig.world().update_usage(|usage| usage.usage_stale = None);
    client.frames_until(|frame| frame["usageStale"] == false).await;
    rig.world().update_display(|display| display.display_on = None);
    client.frames_until(|frame| frame["displayOn"] == true).await;
}

#[tokio::test]
async fn tool_rows_reach_only_the_sockets_that_opted_in() {
    let rig = Rig::new().await;
    rig.world().note_tool("s1", ToolRequest, "t1", "Bash requested");
    let mut plain = rig.negotiated(DASHBOARD, &["timeline.read"]).await;
    let mut keen = rig.negotiated(DASHBOARD, &["timeline.read", "timeline.tool-events.read"]).await;
    let mut unregistered = rig.connect().await;
    assert_eq!(summaries(&keen.next_of("timeline_history").await), ["Bash requested"]);
    for client in [&mut plain, &mut unregistered] {
        assert!(summaries(&client.next_of("timeline_history").await).is_empty());
    }

    rig.world().note_tool("s1", ToolResolved, "t1", "Bash completed");
    rig.world().note("s1", ChatStart, "next");
    assert_eq!(keen.next_of("timeline_event").await["entry"]["raw"], "Bash completed");
    for client in [&mut plain, &mut unregistered] {
        assert_eq!(client.next_of("timeline_event").await["entry"]["raw"], "next");
    }
}

#[tokio::test]
async fn a_query_gets_one_sessions_rows_by_either_spelling_of_its_id() {
    let rig = Rig::empty(|_| {}).await;
    for (id, ts) in
        [("observed:claude:ab12", 1000), ("ab123", 2000), ("observed:claude:ab12", 3000)]
    {
        let _ = rig.create_session(NewSession::new("shop").with_id(id));
        let row =
            json!({ "type": "chat_start", "raw": format!("at {ts}"), "ts": ts, "sessionId": id });
        rig.ok("POST", "/operator/timeline", row).await;
    }
    let mut client = rig.negotiated(DASHBOARD, &["timeline.read"]).await;
    assert_eq!(client.next_of("timeline_history").await["entries"][0]["sessionId"], "ab12");
    for (id, since, rows) in [
        ("observed:claude:ab12", 0, &["at 1000", "at 3000"][..]),
        ("ab12", 1000, &["at 3000"]),
        ("ab", 0, &[]),
    ] {
        client
            .send(json!({ "type": "query_session_timeline", "sessionId": id, "since": since }))
            .await;
        let history = client.next_of("timeline_history").await;
        assert_eq!((history["sessionId"].as_str(), &summaries(&history)[..]), (Some(id), rows));
    }
}

#[tokio::test]
async fn an_upsert_amends_its_row_in_the_history() {
    let rig = Rig::new().await;
    let row =
        |raw, upsert| json!({ "type": "task_end", "taskId": "t", "raw": raw, "upsert": upsert });
    rig.ok("POST", "/operator/timeline", row("draft", false)).await;
    let mut client = rig.negotiated(DASHBOARD, &["timeline.read"]).await;
    client.next_of("timeline_history").await;
    rig.ok("POST", "/operator/timeline", row("final", true)).await;

    assert_eq!(client.next_of("timeline_event").await["upsert"], true);
    assert_eq!(summaries(&rig.connect().await.next_of("timeline_history").await), ["final"]);
}

#[tokio::test]
async fn the_timeline_evicts_tool_rows_first_and_in_pairs() {
    let world = World::default();
    let tool_rows =
        || -> Vec<_> { world.timeline().into_iter().filter_map(|row| row.tool_use_id).collect() };
    world.note("s1", ChatStart, "oldest");
    for (kind, call) in [
        (ToolRequest, "a"),
        (ToolRequest, "b"),
        (ToolResolved, "a"),
        (ToolResolved, "b"),
        (ToolRequest, "c"),
    ] {
        world.note_tool("s1", kind, call, "Bash");
    }
    let fill = |count| (0..count).for_each(|_| world.note("s1", ChatStart, "filler"));
    fill(995);
    assert_eq!(tool_rows(), ["b", "b", "c"]);
    fill(4);
    world.note_tool("s1", ToolResolved, "c", "Bash");
    assert!(tool_rows().is_empty());
    assert_eq!(world.timeline()[0].raw, "oldest");
    fill(1);
    assert_eq!((world.timeline().len(), world.timeline()[0].raw.as_str()), (1000, "filler"));
}

#[tokio::test]
async fn no_frame_outgrows_what_a_client_accepts() {
    let rig = Rig::new().await;
    let error =
        rig.world().ask("s1", Ask::gate("Allow?").detail(&"x".repeat(4 << 20))).unwrap_err();
    assert!(error.to_string().contains("4 MiB"), "{error}");
    assert!(rig.world().update_session("s1", |row| row.goal = Some("x".repeat(4 << 20))).is_err());
    (0..100).for_each(|_| rig.world().note("s1", ChatStart, &"😀".repeat(5000)));

    let mut client = rig.connect().await;
    assert!(client.text_with("timeline_history").await.len() < 257 * 1024);
    assert!(client.text_with("sessions_list").await.len() < 1024);
}
