use std::sync::Arc;

use deckwire_core::{
    AgentFamily, DeckEvent, Disconnect, GaugeWindow, LinkState, PromptBlock, QuotaProvider, Status,
};
use deckwire_protocol::{AgentType, Profile, SessionState};
use serde_json::{Value, json};

use crate::sim::{Sim, gate, row, with};

fn update_usage(sim: &mut Sim, fields: Value) -> Value {
    sim.receive(with(json!({ "type": "usage_update" }), fields));
    json!(sim.state().usage)
}

#[test]
fn an_odd_field_costs_only_itself() {
    let mut sim = Sim::live(Profile::DashboardLive);
    sim.receive_text(r#"{"type":"timeline_event","entry":{"ts":1790000000123.75,"type":"chat_start","raw":"go"}}"#);
    sim.receive_text(
        r#"{"sessions":[{"id":"a"},{"id":"b","totalTokens":1200.0,"elapsedSec":4.5,"port":"x",
        "contextPercent":1e999,"waitingOn":null,"subagents":7},{"id":"c"},7,{"id":9}],"type":"sessions_list"}"#,
    );
    assert!(
        matches!(&sim.events()[..], [DeckEvent::TimelineRow { entry, .. }] if entry.ts == 1_790_000_000_123)
    );
    let expected = json!([
        { "id": "a", "projectName": "" },
        { "id": "b", "projectName": "", "totalTokens": 1200, "elapsedSec": 4 },
        { "id": "c", "projectName": "" },
    ]);
    assert_eq!(json!(sim.state().sessions), expected);
}

#[test]
fn half_an_emoji_costs_one_character() {
    let mut sim = Sim::controller();
    sim.receive_text(
        r#"{"type":"sessions_list","sessions":[{"id":"a","state":"awaiting_permission",
        "requestId":"r1","question":"Ship it \ud83d","goal":"\\ud83d"}]}"#,
    );
    let state = sim.state();
    assert_eq!(state.prompts[0].question.as_deref(), Some("Ship it \u{fffd}"));
    assert_eq!(state.sessions[0].goal.as_deref(), Some(r"\ud83d"));
    assert!(state.prompts[0].can_decide);
}

#[test]
fn junk_is_skipped_and_counted_and_changes_nothing_else() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1")]);
    let before = sim.state();
    let deep = "[".repeat(100_000);
    let junk = [
        "",
        "null",
        "[]",
        "{",
        "{}",
        r#"{"type":7}"#,
        r#"{"type":"sessions_list","sessions":"x"}"#,
        &deep,
    ];
    junk.iter().for_each(|frame| sim.receive_text(frame));
    sim.machine.handle_binary(sim.now);

    let after = sim.state();
    assert_eq!(after.skipped_frames, 9);
    assert_eq!((&after.link, &after.prompts), (&LinkState::Live, &before.prompts));
}

#[test]
fn unknown_values_stay_text_and_act_as_nothing_known() {
    let mut sim = Sim::controller();
    let unknown = json!({ "id": "s9", "agentType": "claude", "state": "awaiting_biometric", "requestId": "r9" });
    sim.roster([unknown]);
    sim.receive(json!({ "type": "hologram" }));

    let state = sim.state();
    assert_eq!(state.sessions[0].agent_type, Some(AgentType::Unknown("claude".into())));
    assert_eq!(state.sessions[0].state, Some(SessionState::Unknown("awaiting_biometric".into())));
    assert_eq!(
        (&state.agents[0].agent, &state.agents[0].status),
        (&AgentFamily::Other, &Status::Offline)
    );
    assert_eq!(
        (state.prompts[0].ticket, &state.prompts[0].reason),
        (None, &Some(PromptBlock::UnknownState))
    );
    assert_eq!(state.skipped_frames, 0);
}

#[test]
fn a_row_replaces_the_old_row() {
    let mut sim = Sim::controller();
    sim.roster([with(gate("a", "r1"), json!({ "stopRequested": true }))]);
    sim.roster([row("a", "processing")]);
    assert_eq!(json!(sim.state().sessions), json!([row("a", "processing")]));
    assert!(sim.state().prompts.is_empty());
}

#[test]
fn unchanged_rows_and_states_keep_their_identity() {
    let mut sim = Sim::controller();
    sim.roster([row("a", "idle"), row("b", "idle"), row("c", "idle")]);
    let first = sim.state();
    sim.roster([
        row("a", "idle"),
        with(row("b", "idle"), json!({ "unread": 1 })),
        row("c", "idle"),
    ]);
    assert!(Arc::ptr_eq(&first, &sim.state()));

    sim.roster([row("c", "idle"), row("b", "processing"), row("a", "idle")]);
    let second = sim.state();
    assert!(Arc::ptr_eq(&first.sessions[0], &second.sessions[2]));
    assert!(Arc::ptr_eq(&first.sessions[2], &second.sessions[0]));
    assert_eq!(second.sessions[1].state, Some(SessionState::Processing));
}

#[test]
fn a_window_is_named_by_its_length_and_null_is_not_zero() {
    let mut sim = Sim::controller();
    let weekly =
        json!({ "primary": { "usedPercent": 41, "windowMinutes": 10080 }, "secondary": null });
    update_usage(&mut sim, json!({ "codexRateLimits": weekly, "fiveHourPercent": null }));
    let gauges = sim.state().gauges.clone();
    let [gauge] = &gauges[..] else { panic!("{gauges:?}") };
    assert_eq!((&gauge.provider, &gauge.window), (&QuotaProvider::Codex, &GaugeWindow::SevenDay));
    assert_eq!((gauge.label.as_str(), gauge.percent), ("7d", 41.0));

    let credits = json!({ "primary": null, "secondary": null, "credits": { "balance": "12.5" } });
    let usage = update_usage(&mut sim, json!({ "codexRateLimits": credits }));
    assert_eq!(usage, json!({ "codexRateLimits": { "credits": { "balance": "12.5" } } }));
    assert!(sim.state().gauges.is_empty());
}

#[test]
fn usage_retains_what_is_absent_and_honours_false() {
    let mut sim = Sim::controller();
    update_usage(&mut sim, json!({ "usageStale": true, "fiveHourPercent": 10 }));
    update_usage(&mut sim, json!({ "sevenDayPercent": 5 }));
    assert!(sim.state().gauges.iter().all(|gauge| gauge.stale));
    let usage = update_usage(&mut sim, json!({ "usageStale": false }));
    assert_eq!(
        usage,
        json!({ "fiveHourPercent": 10.0, "sevenDayPercent": 5.0, "usageStale": false })
    );
}

#[test]
fn fresh_figures_from_a_legacy_daemon_clear_the_stale_flag() {
    let mut sim = Sim::opened(Profile::CompanionControl);
    sim.roster([]);
    sim.pass(2.0);
    update_usage(&mut sim, json!({ "usageStale": true }));
    assert_eq!(update_usage(&mut sim, json!({ "fiveHourPercent": 42 }))["usageStale"], false);
}

#[test]
fn a_snapshot_or_a_bare_stale_flag_drops_claudes_quota() {
    let full = json!({ "toolCalls": 2, "fiveHourPercent": 10, "sevenDayPercent": 5, "extraUsageEnabled": true });
    let mut sim = Sim::controller();
    update_usage(&mut sim, full.clone());
    let usage =
        update_usage(&mut sim, json!({ "claudeUsageSnapshot": true, "sevenDayPercent": 6 }));
    assert_eq!(
        usage,
        json!({ "toolCalls": 2, "sevenDayPercent": 6.0, "claudeUsageSnapshot": true })
    );
    // The retained flag belongs to that update, and clears nothing later.
    assert_eq!(update_usage(&mut sim, json!({ "toolCalls": 3 }))["sevenDayPercent"], 6.0);

    let mut sim = Sim::controller();
    update_usage(&mut sim, full);
    assert_eq!(
        update_usage(&mut sim, json!({ "usageStale": true })),
        json!({ "toolCalls": 2, "usageStale": true })
    );
}

#[test]
fn usage_is_not_retained_from_an_earlier_connection() {
    let mut sim = Sim::controller();
    update_usage(&mut sim, json!({ "fiveHourPercent": 10 }));
    sim.disconnect(Disconnect::Closed(None));
    assert!(sim.state().gauges[0].stale);
    sim.connect();
    assert_eq!(update_usage(&mut sim, json!({ "toolCalls": 0 })), json!({ "toolCalls": 0 }));
}

#[test]
fn the_display_retains_its_dimming() {
    let mut sim = Sim::live(Profile::DisplayOnly);
    for (update, brightness) in [
        (json!({ "displayOn": true, "dim": { "enabled": true, "mode": "min", "level": 10 } }), 100),
        (json!({ "displayOn": false }), 10),
        (json!({ "dim": { "enabled": true, "mode": "off" } }), 0),
        (json!({ "dim": { "enabled": true, "mode": "strobe" } }), 100),
        (json!({ "dim": { "enabled": false, "mode": "off" } }), 100),
    ] {
        sim.receive(with(json!({ "type": "display_state" }), update.clone()));
        assert_eq!(sim.state().brightness, brightness, "{update}");
    }
}

#[test]
fn a_roster_reads_the_same_however_it_is_laid_out() {
    let (idle, asking) = (row("a", "idle"), gate("b", "r1"));
    for frame in [
        format!(r#"{{"type":"sessions_list","sessions":[{idle},{asking}]}}"#),
        format!(r#"{{"type":"sessions_list","sessions":[ {idle} , 7 , {{}} , {asking} ] }}"#),
        format!(r#"{{"type":"sessions_list","sessions":[],"sessions":[{idle},{asking}]}}"#),
        format!(r#"{{"sessions":[{idle},{asking}],"type":"sessions_list"}}"#),
    ] {
        let mut sim = Sim::controller();
        for _ in 0..2 {
            sim.receive_text(&frame);
            let state = sim.state();
            assert_eq!(json!(state.sessions), json!([idle, asking]), "{frame}");
            assert!(state.prompts[0].can_decide);
        }
        // A frame that only begins like the last one replaces nothing.
        sim.receive_text(&format!(r#"{{"type":"sessions_list","sessions":[{idle},{{"id":]}}"#));
        sim.receive_text(r#"{"type":"sessions_list","sessions":[],"type":"later_kind"}"#);
        assert_eq!((sim.state().sessions.len(), sim.state().skipped_frames), (2, 1));
    }
}

#[test]
fn a_message_with_too_many_values_or_sessions_ends_the_connection_and_its_tickets() {
    let rows = |count: usize| (0..count).map(|id| json!({ "id": id.to_string() })).collect();
    let roster = |rows: Vec<Value>| json!({ "type": "sessions_list", "sessions": rows });
    let mut sim = Sim::controller();
    sim.receive(roster(rows(10_000)));
    assert_eq!(sim.state().sessions.len(), 10_000);

    for (frame, limit) in [
        (roster(rows(10_001)), "10000 sessions"),
        (roster(vec![json!({ "id": "a", "options": vec![0; 250_000] })]), "250000 JSON values"),
    ] {
        let mut sim = Sim::controller();
        sim.roster([gate("a", "r1")]);
        sim.receive(frame);
        let state = sim.state();
        assert_eq!((&state.link, state.prompts[0].ticket), (&LinkState::Offline, None));
        assert!(state.reason.as_ref().unwrap().contains(limit) && !sim.machine.is_connected());
    }
}
