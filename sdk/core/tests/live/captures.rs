//! Traffic recorded from a real pre-Surface daemon, replayed byte for byte.

use std::path::{Path, PathBuf};
use std::time::Duration;

use deckwire_core::{Config, DeckEvent, Disconnect, ErrorCode, LinkState, Mode, PromptBlock};
use deckwire_protocol::Profile;
use deckwire_protocol::json::{field, repair_surrogates};
use serde_json::{Value, json};

use crate::sim::{Sim, config};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/captures")
}

/// What a replay showed on its way.
#[derive(Default)]
struct Seen {
    /// Each prompt once: its question, and whether it had a ticket.
    prompts: Vec<(Option<String>, bool)>,
    events: Vec<DeckEvent>,
}

/// Replays a capture as it is or, if `welcomed`, as if its daemon had also negotiated.
fn replay(name: &str, profile: Profile, welcomed: bool) -> (Sim, Seen) {
    replay_into(Sim::idle(profile), &folder().join(format!("{name}.jsonl")), welcomed)
}

fn replay_into(mut sim: Sim, file: &Path, welcomed: bool) -> (Sim, Seen) {
    let (name, capture) = (file.display(), std::fs::read_to_string(file).unwrap());
    let (mut seen, mut last_serial) = (Seen::default(), 0);
    let mut roster = Value::Null;
    let lines: Vec<_> =
        capture.lines().filter(|line| field(line, "dir") == Some(r#""in""#)).collect();
    let is = |line: &str, kind: &str| {
        field(field(line, "frame").unwrap(), "type") == Some(&format!("\"{kind}\""))
    };
    for (at, line) in lines.iter().enumerate() {
        let time =
            Duration::from_millis(field(line, "t_ms").unwrap().parse::<f64>().unwrap() as u64);
        sim.pass(time.saturating_sub(sim.now.mono).as_secs_f64());
        // The daemon opens each connection with two frames and then its greeting.
        if at == 0 || lines.get(at + 2).is_some_and(|later| is(later, "connection")) {
            sim.disconnect(Disconnect::Closed(None));
            if welcomed { sim.connect() } else { drop(sim.open()) }
        }
        let frame = field(line, "frame").unwrap();
        sim.receive_text(frame);
        if is(line, "sessions_list") {
            roster = serde_json::from_str::<Value>(&repair_surrogates(frame)).unwrap()["sessions"]
                .take();
            if sim.state().link == LinkState::Live {
                assert_rows_match(&sim, &roster);
            }
        }
        for prompt in sim
            .state()
            .prompts
            .iter()
            .filter(|prompt| prompt.serial > last_serial)
            .cloned()
            .collect::<Vec<_>>()
        {
            last_serial = prompt.serial;
            assert!(
                welcomed
                    || prompt.can_decide
                    || matches!(
                        prompt.reason,
                        Some(PromptBlock::ReadOnly | PromptBlock::TerminalOnly)
                    )
            );
            seen.prompts.push((prompt.question, prompt.ticket.is_some()));
        }
        seen.events.extend(sim.events());
    }
    sim.pass(2.0);
    seen.events.extend(sim.events());

    let state = sim.state();
    let mode = if welcomed { Mode::Negotiated } else { Mode::Legacy };
    assert_eq!(
        (&state.link, &state.mode, state.skipped_frames),
        (&LinkState::Live, &Some(mode), 0),
        "{name}"
    );
    assert_rows_match(&sim, &roster);
    assert!(
        !format!("{:?} {:?}", sim.machine, seen.events).contains(&"0".repeat(32)),
        "the token leaked"
    );
    assert!(sim.sent().is_empty());
    (sim, seen)
}

/// Every field of every row must be there, but for the fraction of a millisecond.
fn assert_rows_match(sim: &Sim, sent: &Value) {
    let whole = |rows: &Value| -> Vec<serde_json::Map<String, Value>> {
        let cut = |(key, value): (&String, &Value)| {
            (key.clone(), value.as_f64().map_or(value.clone(), |n| json!(n.trunc())))
        };
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| row.as_object().unwrap().iter().map(cut).collect())
            .collect()
    };
    assert_eq!(whole(&json!(sim.state().sessions)), whole(sent));
}

#[test]
#[ignore = "reads ../shared"]
fn shared_every_capture_replays_to_its_prompts_and_timeline() {
    let gate = |command: &str| (Some(format!("Allow Bash: {command}")), true);
    let expected = [
        ("01-idle-connect", vec![], 0),
        ("02-full-turn", vec![], 4),
        ("03-permission-allow", vec![gate("git push origin release/2.4")], 3),
        ("06-question-managed", vec![(None, false)], 7),
        (
            "07-question-observed",
            vec![(Some("Claude needs your permission to use AskUserQuestion".into()), false)],
            3,
        ),
        (
            "09-korean-emoji",
            vec![
                gate("git commit -m \"수정: 로그인 오류 ✅🇰🇷\""),
                gate(&format!("git commit -m \"{}\u{fffd}", "나".repeat(92))),
            ],
            5,
        ),
        ("10-steering-review", vec![], 4),
        (
            "11-stale-duplicate-reconnect",
            ["deploy", "migrate", "drop-db", "release"]
                .map(|goal| gate(&format!("make {goal}")))
                .to_vec(),
            2,
        ),
    ];
    let files =
        std::fs::read_dir(folder()).unwrap().filter(|file| file.as_ref().unwrap().path().is_file());
    assert_eq!(files.count(), expected.len(), "a capture has no expectation");

    for (name, prompts, timeline_rows) in expected {
        assert_eq!(replay(name, Profile::CompanionControl, true).1.prompts, prompts, "{name}");
        assert!(
            replay(name, Profile::CompanionControl, false)
                .1
                .prompts
                .iter()
                .all(|(_, ticket)| !ticket)
        );
        assert_eq!(
            replay(name, Profile::DashboardLive, false).0.machine.timeline().len(),
            timeline_rows,
            "{name}"
        );
        let (sign, seen) = replay(name, Profile::DisplayOnly, false);
        assert_eq!((&sign.state().usage, seen.events), (&None, vec![]));
    }
}

#[test]
#[ignore = "reads ../shared"]
fn shared_serde_json_alone_rejects_the_roster_that_is_cut_mid_emoji() {
    let capture = std::fs::read_to_string(folder().join("09-korean-emoji.jsonl")).unwrap();
    let rejected = |line: &&str| serde_json::from_str::<Value>(line).is_err();
    assert!(capture.lines().filter(rejected).any(|line| line.contains("requestId")));
}

#[test]
#[ignore = "reads ../shared"]
fn shared_real_usage_and_reviews_arrive() {
    let (sim, _) = replay("02-full-turn", Profile::CompanionControl, false);
    let gauges: Vec<_> =
        sim.state().gauges.iter().map(|gauge| (gauge.percent, gauge.stale)).collect();
    assert_eq!(gauges, [(42.0, false), (17.5, false)]);

    let (_, seen) = replay("10-steering-review", Profile::CompanionControl, false);
    let news = |event: &Value| {
        [&event["review"]["status"], &event["review"]["risk"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap()
            .to_owned()
    };
    let reviews: Vec<_> = seen.events.iter().map(|event| news(&json!(event))).collect();
    assert_eq!(reviews, ["running", "error", "running", "medium", "running", "error"]);
}

#[test]
#[ignore = "reads ../shared"]
fn shared_the_measured_rosters_are_read_whole() {
    for rows in [10, 100] {
        let frame =
            std::fs::read_to_string(folder().join(format!("bench/sessions_list-{rows}.json")))
                .unwrap();
        let mut sim = Sim::controller();
        sim.receive_text(&frame);
        assert_eq!(sim.state().sessions.len(), rows);
        assert_rows_match(&sim, &serde_json::from_str::<Value>(&frame).unwrap()["sessions"]);
    }
}

fn of_1_0_15(name: &str) -> PathBuf {
    folder().join(format!("../captures-1.0.15/{name}.jsonl"))
}

#[test]
#[ignore = "reads ../shared"]
fn shared_1_0_15_offers_its_gates_to_legacy_gates_and_never_a_question_that_it_holds() {
    let asked = |name, legacy_gates, welcomed| {
        let sim = Sim::configured(Config { legacy_gates, ..config(Profile::CompanionControl) });
        let (_, seen) = replay_into(sim, &of_1_0_15(name), welcomed);
        seen.prompts.into_iter().map(|(_, has_ticket)| has_ticket).collect::<Vec<_>>()
    };
    assert_eq!(asked("13-gate", false, false), [false, false]);
    assert_eq!(asked("13-gate", true, false), [true, true]);
    assert_eq!(asked("14-question-group", true, false), [false, false]);
    assert_eq!(asked("14-question-group", false, true), [false, false]);
}

#[test]
#[ignore = "reads ../shared"]
fn shared_1_0_15_turns_in_similar_words_leave_the_rows_of_its_own_history() {
    let capture = std::fs::read_to_string(of_1_0_15("15-timeline-repeat")).unwrap();
    let frames = capture.lines().filter(|line| field(line, "dir") == Some(r#""in""#));
    let mut sim = Sim::live(Profile::DashboardLive);
    for frame in frames.map(|line| field(line, "frame").unwrap()) {
        let streamed = sim.machine.timeline();
        sim.receive_text(frame);
        if field(frame, "entries").and(field(frame, "sessionId")).is_some() {
            assert_eq!(streamed.len(), 3);
            return assert_eq!(streamed, sim.machine.timeline());
        }
    }
    panic!("the capture has no history to compare with");
}

#[test]
#[ignore = "reads ../shared"]
fn shared_1_0_15_codex_figures_from_three_hours_ago_are_stale() {
    const CAPTURED_MS: i64 = 1_798_301_765_046;
    for (age_min, is_stale) in [(20, false), (180, true)] {
        let mut sim = Sim::idle(Profile::DashboardLive);
        sim.now.wall_ms = CAPTURED_MS + age_min * 60_000;
        let (sim, _) = replay_into(sim, &of_1_0_15("12-idle-connect"), false);
        let stale: Vec<_> = sim.state().gauges.iter().map(|gauge| gauge.stale).collect();
        assert_eq!(stale, [is_stale; 2]);
    }
}

#[test]
#[ignore = "reads ../shared"]
fn shared_1_0_15_select_on_a_backlog_never_reaches_the_gate_that_came_meanwhile() {
    let capture = std::fs::read_to_string(of_1_0_15("16-late-select")).unwrap();
    // As it was captured, its terminal is out of reach and its question has no ticket.
    let capture = capture.replace(r#""tty":"?""#, r#""tty":"pts/1""#);
    let frames = capture.lines().map(|line| field(line, "frame").unwrap());
    let mut rosters = frames.filter(|frame| field(frame, "sessions").is_some());
    let mut sim = Sim::configured(Config { has_http: true, ..config(Profile::CompanionControl) });
    sim.connect();
    while sim.state().prompts.is_empty() {
        sim.receive_text(rosters.next().unwrap());
    }
    let call = sim.select(sim.ticket(), 0).unwrap();
    let ping = sim.ping();
    while !sim.state().prompts.iter().any(|prompt| prompt.can_decide) {
        sim.receive_text(rosters.next().unwrap());
    }
    sim.machine.handle_pong(sim.now, ping);
    assert_eq!((sim.sent(), sim.reply(call)), (vec![], Some(Err(ErrorCode::Expired))));
}
