//! The daemon's decisions on a paused clock, with no socket between.

use std::time::Duration;

use deckwire_daemon::{Ask, Inbox, Like, NewSession, Question, Unplugged};
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::time::advance;

use super::rig::{ALL_CONTROL, CONTROL, decide, offer, select};

const ALL: [Option<Like>; 3] = [None, Some(Like::Node), Some(Like::Node1_0_15)];

pub(crate) fn session(daemon: &Unplugged, id: &str, tty: Option<&str>) -> Inbox {
    let mut row = NewSession::new("shop").with_id(id).row;
    row.tty = tty.map(str::to_owned);
    daemon.world().add_session(row).unwrap()
}

pub(crate) fn verdict(daemon: &Unplugged, frame: &Value) -> &'static str {
    daemon.command(&frame.to_string()).map_or_else(|refusal| refusal.code(), |()| "applied")
}

fn prompt_to(id: &str) -> String {
    json!({ "decisions": [{ "cardId": format!("session:{id}"), "action": "send_prompt", "text": "go", "requestId": "n1" }] }).to_string()
}

pub(crate) fn push(daemon: &Unplugged, body: &str) -> String {
    let (status, reply) = daemon.http("/outbox", &[], body);
    let reply: Value = serde_json::from_str(&reply).unwrap();
    reply["results"][0]["status"].as_str().map_or(status.to_string(), str::to_owned)
}

fn heard(agent: &mut Inbox) -> usize {
    std::iter::from_fn(|| agent.next().now_or_never().flatten()).count()
}

#[tokio::test(start_paused = true)]
async fn a_press_with_no_prompt_id_is_refused_just_after_the_prompt_that_it_fits_was_replaced() {
    const MERGE: &str = "Merge the release branch now?";
    let question = |text: &str, label| Ask::question(text, &[label]);
    let gate = |text| Ask::gate(text).request_id("g-42");
    for (first, second, press) in [
        (question(MERGE, "Squash"), question(MERGE, "Force-push"), select("s1", 0, MERGE)),
        (
            question(MERGE, "Yes"),
            question(&format!("{MERGE} And tag it?"), "Yes"),
            select("s1", 0, MERGE),
        ),
        (
            question(MERGE, "Yes"),
            question(MERGE, "Yes").detail("Into main"),
            select("s1", 0, &MERGE[..24]),
        ),
        (gate("Allow Read: notes.txt"), gate("Allow Write: deploy.sh"), decide("g-42", "allow")),
    ] {
        let daemon = Unplugged::new(None, 1);
        let _agent = session(&daemon, "s1", None);
        let _first = daemon.world().ask("s1", first).unwrap();
        advance(Duration::from_secs(5)).await;
        let _second = daemon.world().ask("s1", second.replacing()).unwrap();
        advance(Duration::from_millis(399)).await;
        assert_eq!(verdict(&daemon, &press), "too_soon");
        advance(Duration::from_millis(1)).await;
        assert_eq!(verdict(&daemon, &press), "applied");
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_imitations_let_a_late_option_answer_a_gate() {
    for like in ALL {
        let daemon = Unplugged::new(like, 1);
        let _agent = session(&daemon, "s1", Some("pts/1"));
        let mut gate = daemon.world().ask("s1", Ask::gate("Allow Bash: rm -rf exports")).unwrap();
        let outcome = daemon.command(&select("s1", 0, "Keep a backup?").to_string());
        let answer = gate.answer().now_or_never().map(|answer| format!("{answer:?}"));
        match like {
            None => assert!(
                answer.is_none() && outcome.unwrap_err().to_string().contains("--like 1.0.15")
            ),
            Some(_) => assert_eq!(answer.as_deref(), Some("Decided(Allow)")),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn only_our_own_daemon_gives_ids_and_only_1_0_15_shows_no_sign_of_a_ledger() {
    for like in ALL {
        let daemon = Unplugged::new(like, 1);
        let mut agent = session(&daemon, "s1", None);
        let _gate = daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
        let (health, feed) = (daemon.http("/health", &[], "").1, daemon.http("/feed", &[], "").1);
        let ours = [
            health.contains("daemonId"),
            !health.contains("pairingToken"),
            feed.contains("promptId"),
            daemon.roster().contains("promptId"),
        ];
        assert_eq!(ours, [like.is_none(); 4], "{like:?}");

        let probe = daemon.http("/feed", &[("AgentDeck-Surface-Protocol", "1")], "").0;
        let welcome = daemon.welcome(&offer(CONTROL, ALL_CONTROL).to_string());
        assert_eq!([(); 2].map(|()| push(&daemon, &prompt_to("s1"))), ["applied"; 2]);
        let expected =
            if like == Some(Like::Node1_0_15) { (200, false, 2) } else { (400, true, 1) };
        assert_eq!((probe, welcome.is_some(), heard(&mut agent)), expected, "{like:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn on_1_0_15_a_questions_press_depends_on_the_rows_terminal() {
    for (tty, deaf_ms, delivers) in [(None, 400, false), (Some("pts/1"), 1200, true)] {
        let daemon = Unplugged::new(Some(Like::Node1_0_15), 1);
        let _agent = session(&daemon, "s1", tty);
        let group = ["One?", "Two?", "Three?"].map(|text| Question::new(text, &["Yes"]));
        let mut asked = daemon.world().ask("s1", Ask::group(group.to_vec())).unwrap();
        assert_eq!(verdict(&daemon, &select("s1", 0, "One?")), "applied");
        advance(Duration::from_millis(deaf_ms - 1)).await;
        assert_eq!(verdict(&daemon, &select("s1", 0, "Two?")), "too_soon");
        advance(Duration::from_millis(1)).await;
        assert_eq!(verdict(&daemon, &select("s1", 0, "Two?")), "applied");

        advance(Duration::from_millis(deaf_ms)).await;
        let last = json!({ "decisions": [{ "cardId": "session:s1", "action": "select_option", "index": 0 }] });
        assert_eq!(push(&daemon, &last.to_string()), "applied");
        assert_eq!(asked.answer().now_or_never().is_some(), delivers);
    }
}

#[tokio::test(start_paused = true)]
async fn a_death_during_a_push_never_repeats_it_here_as_it_does_on_node() {
    for (like, delivers, is_taken, status, times) in [
        (None, true, true, "error", 1),
        (None, true, false, "applied", 1),
        (None, false, false, "error", 0),
        (Some(Like::Node), true, true, "applied", 2),
    ] {
        let mut daemon = Unplugged::new(like, 1);
        let mut before = session(&daemon, "s1", None);
        daemon.die_during_push("/outbox", &[], &prompt_to("s1"), delivers);
        let taken = if is_taken { heard(&mut before) } else { 0 };
        daemon.restart();
        let mut after = session(&daemon, "s1", None);
        assert_eq!(push(&daemon, &prompt_to("s1")), status);
        assert_eq!(taken + heard(&mut after), times);
    }
}

#[tokio::test(start_paused = true)]
async fn a_session_that_does_not_return_within_two_minutes_is_unknown() {
    let mut daemon = Unplugged::new(None, 1);
    daemon.restart();
    advance(Duration::from_secs(119)).await;
    assert_eq!(push(&daemon, &prompt_to("observed:claude:7f3a")), "503");
    assert_eq!(push(&daemon, &prompt_to("s1")), "unknown_card");
    advance(Duration::from_secs(1)).await;
    assert_eq!(push(&daemon, &prompt_to("observed:claude:7f3a")), "unknown_card");
}

#[tokio::test(start_paused = true)]
async fn a_seed_decides_everything_that_it_says() {
    let run = async |daemon: &Unplugged| {
        let mut agent = session(daemon, "s1", None);
        let _gate = daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
        advance(Duration::from_secs(90)).await;
        push(daemon, &prompt_to("s1"));
        (
            daemon.http("/health", &[], ""),
            daemon.http("/feed", &[], ""),
            daemon.roster(),
            heard(&mut agent),
        )
    };
    let mut daemon = Unplugged::new(None, 1);
    let first = run(&daemon).await;
    assert!(first.1.1.contains(r#""serverHm":"12:01""#), "{first:?}");
    daemon.reset(None, 1);
    assert_eq!(run(&daemon).await, first);
    daemon.reset(None, 2);
    assert_ne!(run(&daemon).await.2, first.2);
}
