use deckwire_daemon::protocol::AgentType;
use deckwire_daemon::protocol::TimelineKind;
use deckwire_daemon::{Ask, Like};
use serde_json::{Value, json};

use super::rig::{Following, Rig};
use crate::kit::run;

#[tokio::test]
async fn status_prints_one_state_in_each_profile() {
    let rig = Rig::new(|config| config.like = Some(Like::Swift)).await;
    // AgentDeck holds no gate of Claude's.
    rig.daemon
        .world()
        .update_session("s1", |row| row.agent_type = Some(AgentType::CodexCli))
        .unwrap();
    let _gate = rig
        .daemon
        .world()
        .ask("s1", Ask::gate("Allow Bash: make").detail("in shop/").request_id("r1"))
        .unwrap();
    for (profile, controls) in
        [("companion-control/v1", true), ("dashboard-live/v1", false), ("display-only/v1", false)]
    {
        let state = rig.run(&["status", "--json", "--profile", profile]).await.json();
        let mode = if profile == "display-only/v1" { "polled" } else { "negotiated" };
        assert_eq!(
            (&state["link"], &state["mode"], &state["reason"]),
            (&json!("live"), &json!(mode), &Value::Null)
        );
        assert!(!state["capabilities"].as_array().unwrap().contains(&json!("command.receipts")));
        assert_eq!(
            (&state["sessions"][0]["projectName"], &state["prompts"][0]["requestId"]),
            (&json!("shop"), &json!("r1"))
        );
        assert_eq!(state["prompts"][0]["ticket"].is_string(), controls);
    }
    let ran = rig.run(&["status"]).await;
    assert!(
        ran.out.contains("prompt   s1  Allow Bash: make  request r1\ndetail   s1  in shop/\n"),
        "{ran:?}"
    );
    assert_eq!(rig.run(&["status", "--profile", "root/v1"]).await.status, 2);
}

#[tokio::test]
async fn no_output_carries_an_agents_escape_sequence() {
    let rig = Rig::new(|_| {}).await;
    let text = "\u{1b}[2Jrm\u{9b}31m \u{1b}]0;x\u{7}\u{7f}";
    let _gate = rig.daemon.world().ask("s1", Ask::question(text, &[text])).unwrap();
    for args in [&["status"][..], &["status", "--json"], &["interrupt", text]] {
        let ran = rig.run(args).await;
        assert!(!(ran.out + &ran.err).contains(|c: char| c.is_control() && c != '\n'), "{args:?}");
    }
    assert_eq!(rig.run(&["status", "--json"]).await.json()["prompts"][0]["question"], text);
}

#[tokio::test]
async fn watch_prints_what_changes_and_ends_quietly_with_its_reader() {
    let rig = Rig::new(|_| {}).await;
    let mut lines = rig.follow(&["watch", "--profile", "dashboard-live/v1"]);
    let mut states = rig.follow(&["watch", "--json"]);
    lines.line_with("session  s1  shop").await;
    states.line_with(r#""link":"live""#).await;

    let gate = rig.daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
    lines.line_with("prompt   s1  Allow?").await;
    let state: Value = serde_json::from_str(&states.line_with("Allow?").await).unwrap();
    assert_eq!(state["status"], "approval");
    drop(gate);
    lines.line_with("cleared  s1  Allow?").await;
    rig.daemon.world().note("s1", TimelineKind::ChatResponse, "Done.");
    lines.line_with("event    shop chat_response: Done.").await;
    states.line_with(r#""status":"idle""#).await;

    let Following { mut child, lines: pipe } = states;
    drop(pipe);
    rig.daemon.shutdown().await;
    lines.line_with("link     offline").await;
    assert!(child.wait().await.unwrap().success());
}

#[tokio::test]
async fn the_demo_has_prompts_that_can_be_answered_and_agents_that_react() {
    let rig = Rig::new(|_| {}).await;
    let mut demo = rig.follow(&["demo"]);
    let url = demo.line_with("listening on ").await.replace("listening on ", "");
    let gate = demo.line_with("  request ").await;
    assert_eq!(
        rig.run(&["allow", gate.rsplit(' ').next().unwrap(), "--url", &url]).await.status,
        0
    );
    demo.line_with("git push").await;

    let ran = run(&mut rig.command(&["demo", "--for", "0.2", "--json"])).await;
    assert_eq!(ran.status, 0);
    assert!(
        ran.out.lines().count() > 0
            && ran.out.lines().all(|line| serde_json::from_str::<Value>(line).is_ok())
    );
}

#[tokio::test]
async fn status_and_watch_hide_nothing_of_a_prompt() {
    let rig = Rig::new(|_| {}).await;
    let ask = |ask: Ask| rig.daemon.world().ask("s1", ask.replacing()).unwrap();
    let mut lines = rig.follow(&["watch"]);
    let _gate = ask(Ask::gate("Allow Bash: ls #\nrm -rf ~").detail("cd  x\n\ncat \u{202e}gpj.hs"));
    let detail = "detail   s1  cd␣␣x\ndetail   s1\ndetail   s1  cat ‹U+202E›gpj.hs\n";
    let out = rig.run(&["status"]).await.out;
    assert!(out.contains("Allow Bash: ls #↵rm -rf ~  ") && out.contains(detail), "{out}");
    assert!(!rig.run(&["status", "--json"]).await.out.contains('\u{202e}'));
    lines.line_with("gpj.hs").await;

    // A line that the gate before had too is printed again.
    let _next = ask(Ask::gate("Allow Bash: make").detail("cd  x\nmake"));
    lines.line_with("prompt   s1  Allow Bash: make").await;
    assert_eq!(lines.line_with("detail").await, "detail   s1  cd␣␣x");

    let _cut = ask(Ask::gate(&"x".repeat(120)));
    lines.line_with("x… (possibly cut)").await;
}
