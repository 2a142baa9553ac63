//! These touch no socket, so they run on a virtual clock.

use std::time::Duration;

use deckwire_daemon::protocol::{Decision, Session, SessionState, TimelineKind};
use deckwire_daemon::{Action, Refusal, Scenario, World};
use tokio::time::{Instant, sleep};

use super::rig::*;

async fn playing(scenario: Scenario) -> Rig {
    Rig::empty(|config| config.scenario = Some(scenario)).await
}

async fn play(source: &str) -> Rig {
    playing(Scenario::parse("test.toml", source).unwrap()).await
}

/// Gives the last option, or Allow. Says whether there was anything to answer.
fn answer(world: &World, row: Session) -> bool {
    let action = match (row.request_id, row.options) {
        (Some(request_id), _) => {
            Action::Decide { session_id: None, request_id, decision: Decision::Allow }
        }
        (_, Some(options)) => Action::Select {
            session_id: row.id,
            index: options.last().unwrap().index,
            question: row.question,
        },
        _ => return false,
    };
    world.perform(&action).is_ok()
}

fn story(world: &World) -> Vec<String> {
    let told = world.timeline().into_iter().filter(|row| row.kind != TimelineKind::UserAction);
    told.map(|row| row.raw).collect()
}

async fn seconds(count: f64) {
    sleep(Duration::from_secs_f64(count)).await;
}

#[tokio::test(start_paused = true)]
async fn the_demo_has_a_gate_at_once_and_a_question_soon_after() {
    let (rig, started) = (playing(Scenario::demo()).await, Instant::now());
    until(rig.world(), |world| world.sessions().into_iter().find_map(|row| row.request_id)).await;
    assert!(started.elapsed() < Duration::from_secs(1));
    until(rig.world(), |world| world.sessions().into_iter().find_map(|row| row.options)).await;
    assert!(started.elapsed() < Duration::from_secs(5));
}

#[tokio::test(start_paused = true)]
async fn every_shipped_scenario_goes_on_asking() {
    for name in Scenario::shipped() {
        let rig = playing(Scenario::load(name).unwrap()).await;
        for minute in 0..3 {
            let mut answered = 0;
            for _ in 0..12 {
                seconds(5.0).await;
                answered += rig
                    .world()
                    .sessions()
                    .into_iter()
                    .filter(|row| answer(rig.world(), row.clone()))
                    .count();
            }
            assert!(answered > 0, "{name} asked nothing in minute {minute}");
        }
        assert!(name != "crowd" || rig.world().sessions().len() == 100);
    }
}

#[tokio::test(start_paused = true)]
async fn what_follows_depends_on_the_answer() {
    let rig = play(r#"[[session]]
        project = "s"
        steps = [
          { gate = "One?", allow = [{ reply = "allowed" }], deny = [{ reply = "denied" }] },
          { question = "Two?", options = [{ label = "A", then = [{ reply = "no" }] }, { label = "B", index = 7, then = [{ reply = "chose {answer}" }] }] },
          { gate = "Three?", timeout = 10, allow = [{ reply = "no" }], unanswered = [{ reply = "gave up" }] },
          { usage = { fiveHourPercent = 90 } },
          { display = { displayOn = false } },
          { end = true },
        ]"#).await;
    for _ in 0..2 {
        seconds(1.0).await;
        assert!(answer(rig.world(), rig.world().session("s").unwrap()));
    }
    seconds(11.0).await;
    assert_eq!(story(rig.world()), ["allowed", "chose B", "gave up"]);
    assert_eq!(
        (rig.world().usage().five_hour_percent, rig.world().display().display_on),
        (Some(90.0), Some(false))
    );
    assert!(rig.world().sessions().is_empty());
}

#[tokio::test(start_paused = true)]
async fn prompts_queue_behind_a_turn_and_an_interrupt_skips_the_rest_of_it() {
    let rig = play(r#"[[session]]
        project = "s"
        steps = [{ turn = "first" }, { gate = "Go?" }, { reply = "never" }, { turn = "second" }, { reply = "end" }]"#).await;
    let world = rig.world();
    for (text, outcome) in [("a", Ok(())), ("b", Ok(())), ("c", Ok(())), ("d", Err(Refusal::Busy))]
    {
        seconds(1.0).await;
        assert_eq!(
            world.perform(&Action::Prompt { session_id: "s".into(), text: text.into() }),
            outcome
        );
    }
    assert_eq!(world.session("s").unwrap().queued_directives, Some(3));
    world.perform(&Action::Interrupt { session_id: "s".into() }).unwrap();
    seconds(30.0).await;
    assert_eq!(
        story(world),
        ["first", "Interrupted", "a", "Done.", "b", "Done.", "c", "Done.", "second", "end"]
    );
    let row = world.session("s").unwrap();
    assert_eq!((row.state, row.queued_directives), (Some(SessionState::Idle), None));
}

#[tokio::test(start_paused = true)]
async fn the_seed_decides_the_story_and_the_speed_only_its_pace() {
    let source = "[[session]]\nproject = 's'\nrepeat = true\nsteps = [{ turn = ['a', 'b', 'c'] }, { wait = [1, 2] }]";
    let told = async |seed, speed| {
        let rig = playing(
            Scenario::parse("test.toml", source)
                .unwrap()
                .with_seed(seed)
                .with_speed(speed)
                .unwrap(),
        )
        .await;
        seconds(40.0 / speed).await;
        story(rig.world())[..15].to_vec()
    };
    assert_eq!(told(1, 1.0).await, told(1, 10.0).await);
    assert_ne!(told(1, 1.0).await, told(2, 1.0).await);
}

#[test]
fn a_mistake_names_its_file_its_line_and_its_mend() {
    for (lines, mend) in [
        ("stpes = []", "did you mean `steps`?"),
        ("steps = [{ wiat = 1 }]", "did you mean `wait`?"),
        ("steps = [{ wait = '1' }]", "`wait` must be a number"),
        ("steps = [{ wait = nan }]", "`wait` must be a number"),
        ("steps = [{ wait = [5, 1] }]", "a range such as [1, 5]"),
        ("steps = [{ turn = 'a', wait = 1 }]", "its own braces"),
        ("steps = [{ question = 'Which?' }]", "add options = "),
        ("steps = [{ question = 'Which?', options = [] }]", "1 to 32 options"),
        ("steps = [{ gate = 'Go?', alow = [] }]", "did you mean `allow`?"),
        ("steps = [{ fault = 'silense' }]", "did you mean `silence`?"),
        ("steps = [{ usage = { five_hour_percent = 1 } }]", "did you mean `fiveHourPercent`?"),
        ("steps = [{ usage = { fiveHourPercent = 900 } }]", "from 0 to 100"),
        ("steps = [{ usage = { codexRateLimits.primary.usedPercent = -20 } }]", "from 0 to 100"),
        ("steps = [{ usage = { fiveHourResetsAt = 'tomorrow' } }]", "such as 2026-03-01T"),
        ("set = { startedAt = 2026-03-01T17:00:00 }", "with its offset"),
        ("set = { contextPercent = 101 }", "from 0 to 100"),
        ("set = { lastEventHm = '25:00' }", "a time of day"),
        ("set = { elapsedSec = -1 }", "0 or more"),
        ("set = { alive = 'no' }", "true or false"),
        ("review = { risk = 'hihg' }", "did you mean `high`?"),
        ("count = 0", "from 1 to 1000"),
        ("repeat = yes", "not valid TOML"),
        ("model\u{a0}=\u{a0}'a'", "no-break"),
        ("model = “a”", "curly quotes"),
        ("[[session]]\nproject = 's'", "another `id`"),
    ] {
        let source = format!("[[session]]\nproject = 's'\n{lines}");
        let error = Scenario::parse("my.toml", &source).unwrap_err().to_string();
        assert!(error.starts_with("my.toml:3: ") && error.contains(mend), "{lines}: {error}");
    }
    assert!(Scenario::load("crwod").unwrap_err().to_string().contains("did you mean `crowd`?"));
    let deep = format!("seed = {}{}", "[".repeat(100_000), "]".repeat(100_000));
    assert!(Scenario::parse("deep.toml", &deep).is_err());
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let source =
        "[[session]]\nproject = '가게'\nsteps = [{ gate = 'Go?', detail = '''one\ntwo''' }]\n";
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    let folder = tempfile::tempdir().unwrap();
    let read = |bytes: Vec<u8>| {
        std::fs::write(folder.path().join("s.toml"), bytes).unwrap();
        format!("{:?}", Scenario::load(folder.path().join("s.toml")).unwrap())
    };
    let plain = read(source.into());
    assert_eq!(read(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), plain);
    assert_eq!(read(windows.into()), plain);
}

#[test]
fn the_manuals_example_is_valid() {
    let manual = include_str!("../../../docs/daemon.md");
    let (example, _) = manual.split_once("```toml").unwrap().1.split_once("```").unwrap();
    Scenario::parse("daemon.md", example).unwrap();
}
