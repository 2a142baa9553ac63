use deckwire_daemon::protocol::Decision;
use deckwire_daemon::{Answer, Ask, Fault, Inbox, Input, NewSession, Question};
use futures_util::FutureExt;
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::rig::{Reply, Rig, Who, each, prompt};

/// The prompts that have reached an agent so far.
fn received(agent: &mut Inbox) -> Vec<String> {
    let text = |input| match input {
        Input::Prompt(text) => text,
        other => panic!("{other:?}"),
    };
    std::iter::from_fn(|| agent.next().now_or_never().flatten()).map(text).collect()
}

fn on(session: &str, action: &str, mut fields: Value) -> Value {
    fields["cardId"] = format!("session:{session}").into();
    fields["action"] = action.into();
    fields
}

async fn is_answered(rig: &Rig, decisions: &[Value]) -> bool {
    let push = rig
        .request(Method::POST, "/outbox", &Who::nobody())
        .json(&json!({ "decisions": decisions }));
    push.send().await.is_ok()
}

#[tokio::test]
async fn all_six_actions_take_effect_in_order() {
    let rig = Rig::start().await;
    let world = rig.daemon.world();
    let [mut shop, _, _, _] = ["shop", "gate", "quiz", "typed"].map(|id| rig.session(id));
    let mut gate = world.ask("gate", Ask::gate("Allow?").request_id("r1")).unwrap();
    let options = || Ask::group(vec![Question::indexed("Which?", &[(2, "Red"), (5, "Blue")])]);
    let (mut quiz, mut typed) =
        (world.ask("quiz", options()).unwrap(), world.ask("typed", options()).unwrap());
    let nudge = rig.feed(&Who::pocket()).await["cards"][0]["cardId"].clone();

    let statuses = rig
        .push(&[
            on("gate", "permission_decision", json!({ "requestId": "r1", "decision": "deny" })),
            on("quiz", "select_option", json!({ "index": 5, "question": "Which?" })),
            on("typed", "respond", json!({ "value": "red", "question": "Which?" })),
            prompt("shop", "go on", "n1"),
            on("shop", "dismiss", json!({})),
            json!({ "cardId": nudge, "action": "card_choice", "choiceId": "less" }),
        ])
        .await;
    assert_eq!(statuses, ["applied"; 6]);
    assert_eq!(gate.answer().await, Answer::Decided(Decision::Deny));
    assert!(matches!(quiz.answer().await, Answer::Chosen(choices) if choices[0].label == "Blue"));
    assert!(matches!(typed.answer().await, Answer::Chosen(choices) if choices[0].label == "Red"));
    assert_eq!(received(&mut shop), ["go on"]);
    assert_eq!(rig.effects(), ["deny", "5", "red", "go on", "", "less"]);
}

#[tokio::test]
async fn a_press_never_answers_another_prompt_than_the_one_shown() {
    let rig = Rig::start().await;
    let _agents = ["gate", "quiz", "idle"].map(|id| rig.session(id));
    let question = "Delete the backups of the staging database?";
    let _gate = rig.daemon.world().ask("gate", Ask::gate("Allow?").request_id("r2")).unwrap();
    let _quiz = rig.daemon.world().ask("quiz", Ask::question(question, &["Yes", "No"])).unwrap();
    let select = |session, fields| on(session, "select_option", fields);
    let allow = |session, id| {
        on(session, "permission_decision", json!({ "requestId": id, "decision": "allow" }))
    };

    for (decision, status) in [
        (allow("gate", "r1"), "expired"),
        (allow("quiz", "r2"), "expired"),
        (select("quiz", json!({ "index": 0, "question": "Keep them?" })), "expired"),
        (select("quiz", json!({ "index": 0, "question": question[..30] })), "expired"),
        (select("quiz", json!({ "index": 0, "question": question, "ageSec": 3600 })), "expired"),
        (select("idle", json!({ "index": 0, "question": question })), "expired"),
        (select("quiz", json!({ "index": 0 })), "rejected"),
        (select("quiz", json!({ "index": 0.5, "question": question })), "rejected"),
        (select("quiz", json!({ "index": 2, "question": question })), "rejected"),
        (select("gate", json!({ "index": 0, "question": "Allow?" })), "rejected"),
        (on("gate", "respond", json!({ "value": "maybe", "question": "Allow?" })), "rejected"),
        (on("gate", "respond", json!({ "value": "y", "question": "Allow it?" })), "expired"),
        (select("qui", json!({ "index": 0, "question": question })), "unknown_card"),
    ] {
        assert_eq!(rig.push(std::slice::from_ref(&decision)).await, [status], "{decision}");
    }
    let waiting = rig.daemon.world().sessions().into_iter().filter(|row| row.question.is_some());
    assert_eq!((waiting.count(), rig.effects().len()), (2, 0));
}

#[tokio::test]
async fn a_bad_decision_costs_only_itself_and_keeps_its_place() {
    let rig = Rig::start().await;
    let mut shop = rig.session("shop");
    let decisions = [
        json!(null),
        json!({ "action": "dismiss" }),
        on("shop", "format_disk", json!({})),
        on("shop", "send_prompt", json!({ "text": 7 })),
        on("shop", "permission_decision", json!({ "requestId": "r", "decision": "always" })),
        prompt("shop", &"가".repeat(4097), "n0"),
        json!({ "cardId": "module:nudge:made:up", "action": "card_choice", "choiceId": "more" }),
        prompt("shop", "'); DROP TABLE ledger; --", "n1"),
    ];
    let mut expected = vec!["rejected"; 6];
    expected.extend(["unknown_card", "applied"]);
    assert_eq!(rig.push(&decisions).await, expected);
    assert_eq!(received(&mut shop), ["'); DROP TABLE ledger; --"]);
}

#[tokio::test]
async fn a_bad_push_is_refused_whole() {
    let rig = Rig::start().await;
    let _shop = rig.session("shop");
    let batch = |count, text: &str| {
        json!({ "decisions": vec![prompt("shop", text, "n"); count] }).to_string()
    };
    for (body, who, error) in [
        ("{\"decisions\":[".to_owned(), Who::nobody(), "400 invalid_outbox_request"),
        ("{}".to_owned(), Who::nobody(), "400 invalid_outbox_request"),
        (batch(65, "hi"), Who::nobody(), "400 invalid_outbox_request"),
        (batch(17, &"x".repeat(4000)), Who::nobody(), "413 invalid_outbox_request"),
        (batch(1, "hi"), Who::pocket(), "409 surface_outbox_board_mismatch"),
    ] {
        assert_eq!(rig.post("/outbox", &who, body).await.error(), error);
    }
    assert!(rig.effects().is_empty());
}

#[tokio::test]
async fn two_identical_prompts_are_both_delivered_and_a_replay_is_not() {
    let rig = Rig::start().await;
    let mut shop = rig.session("shop");
    let batch = [prompt("shop", "again", "n1"), prompt("shop", "again", "n2")];
    // A reader that timed out may push again while its first push is still running.
    for statuses in join_all((0..6).map(|_| rig.push(&batch))).await {
        assert_eq!(statuses, ["applied"; 2]);
    }
    let respelled = r#"{"decisions":[{ "text":"\u0061gain", "ageSec":90, "value":null, "new":1,
        "requestId":"n1", "action":"send_prompt", "cardId":"session:shop" }]}"#;
    assert_eq!(
        each(&rig.post("/outbox", &Who::nobody(), respelled).await.ok()["results"], "status"),
        ["applied"]
    );
    assert_eq!(received(&mut shop), ["again"; 2]);
}

#[tokio::test]
async fn a_prompt_that_was_not_taken_outlives_a_restart_or_its_replay_says_that_it_was_lost() {
    let rig = Rig::start().await;
    let _agents = ["shop", "docs"].map(|id| rig.session(id));
    let batch = [prompt("shop", "one", "n1"), prompt("docs", "two", "n2")];
    assert_eq!(rig.push(&batch).await, ["applied"; 2]);
    rig.daemon.world().remove_session("docs").unwrap();

    let rig = rig.restart().await;
    let mut agents = ["shop", "docs"].map(|id| rig.session(id));
    assert_eq!(rig.push(&batch).await, ["applied", "expired"]);
    assert_eq!(agents.each_mut().map(received), [vec!["one"], vec![]]);
}

#[tokio::test]
async fn a_replay_after_a_restart_gets_the_first_result_and_applies_nothing() {
    let rig = Rig::start().await;
    let mut shop = rig.session("shop");
    let batch = [prompt("shop", "one", "n1"), prompt("late", "two", "n2")];
    assert_eq!(rig.push(&batch).await, ["applied", "unknown_card"]);
    assert_eq!(received(&mut shop), ["one"]);

    let rig = rig.restart().await;
    let mut agents = ["shop", "late"].map(|id| rig.session(id));
    assert_eq!(rig.push(&batch).await, ["applied", "unknown_card"]);
    assert!(agents.iter_mut().all(|agent| received(agent).is_empty()));
    let ledger = &rig.get("/operator/portable", &Who::nobody()).await.ok()["ledger"];
    assert_eq!((&ledger[0]["cardId"], &ledger[0]["replays"]), (&json!("session:late"), &json!(1)));
}

#[tokio::test]
async fn a_failed_delivery_is_an_error_and_leaves_the_prompt_open() {
    let rig = Rig::with(|config| config.faults = vec![Fault::FailDelivery]).await;
    let _shop = rig.session("shop");
    let _gate = rig.daemon.world().ask("shop", Ask::gate("Allow?").request_id("r1")).unwrap();
    let allow =
        on("shop", "permission_decision", json!({ "requestId": "r1", "decision": "allow" }));
    let reply = rig.post("/outbox", &Who::nobody(), json!({ "decisions": [allow] })).await.ok();
    assert_eq!((&reply["ok"], &reply["results"][0]["status"]), (&json!(false), &json!("error")));
    assert!(rig.daemon.world().session("shop").unwrap().request_id.is_some());
}

/// Makes the store fail at the commit of an outcome, which leaves what a crash there would.
fn break_outcomes(rig: &Rig, broken: bool) {
    let db = rusqlite::Connection::open(rig.folder().join("portable.db")).unwrap();
    let fail =
        "CREATE TRIGGER full BEFORE INSERT ON effects BEGIN SELECT raise(ABORT, 'disk full'); END";
    db.execute(if broken { fail } else { "DROP TRIGGER full" }, []).unwrap();
}

async fn push_into_failure(rig: &Rig, decision: &Value) {
    break_outcomes(rig, true);
    let reply = rig.post("/outbox", &Who::nobody(), json!({ "decisions": [decision] })).await;
    assert_eq!(reply.error(), "500 store_failed");
    break_outcomes(rig, false);
}

#[tokio::test]
async fn a_delivery_whose_outcome_was_lost_is_unconfirmed_and_never_repeated() {
    let rig = Rig::start().await;
    let mut shop = rig.session("shop");
    let decision = prompt("shop", "/commit", "n1");
    push_into_failure(&rig, &decision).await;
    assert_eq!(rig.push(std::slice::from_ref(&decision)).await, ["error"]);
    assert_eq!(received(&mut shop), ["/commit"]);

    let rig = rig.restart().await;
    let mut shop = rig.session("shop");
    let reply = rig.post("/outbox", &Who::nobody(), json!({ "decisions": [decision] })).await.ok();
    assert!(each(&reply["results"], "reason")[0].starts_with("unconfirmed"), "{reply}");
    assert!(received(&mut shop).is_empty());
}

#[tokio::test]
async fn a_delivery_that_died_with_its_simulated_agent_is_made_again() {
    let rig = Rig::start().await;
    rig.daemon.create_session(NewSession::new("shop").with_id("shop")).unwrap();
    let decision = prompt("shop", "/commit", "n1");
    push_into_failure(&rig, &decision).await;

    let rig = rig.restart().await;
    rig.daemon.create_session(NewSession::new("shop").with_id("shop")).unwrap();
    assert_eq!(rig.push(&[decision]).await, ["applied"]);
    assert_eq!(rig.effects(), ["/commit"]);
}

#[tokio::test]
async fn a_lasting_session_may_remember_a_delivery_so_it_is_not_made_again() {
    let rig = Rig::start().await;
    rig.daemon.create_session(NewSession::new("shop").with_id("shop").lasting()).unwrap();
    let decision = prompt("shop", "/commit", "n1");
    push_into_failure(&rig, &decision).await;
    assert_eq!(rig.restart().await.push(&[decision]).await, ["error"]);
}

#[tokio::test]
async fn a_cards_answer_and_its_ledger_entry_commit_together_or_not_at_all() {
    let rig = Rig::start().await;
    let quest = rig.feed(&Who::pocket()).await["cards"][0]["cardId"].clone();
    let choose = |choice| json!({ "cardId": quest, "action": "card_choice", "choiceId": choice });
    push_into_failure(&rig, &choose("work")).await;
    assert_eq!(rig.feed(&Who::pocket()).await["cards"][0]["cardId"], quest);

    assert_eq!(rig.push(&[choose("work"), choose("day")]).await, ["applied"; 2]);
    assert_eq!(rig.effects(), ["work"], "a card takes one answer");
    assert_eq!(rig.feed(&Who::pocket()).await["cards"], json!([]));
}

#[tokio::test]
async fn a_dropped_reply_follows_its_effect() {
    let rig = Rig::with(|config| config.faults = vec![Fault::DropOutboxReply]).await;
    let mut shop = rig.session("shop");
    let batch = [prompt("shop", "/commit", "n1")];
    assert!(!is_answered(&rig, &batch).await);
    assert_eq!(received(&mut shop), ["/commit"]);

    rig.daemon.set_fault(Fault::DropOutboxReply, false);
    assert_eq!(rig.push(&batch).await, ["applied"]);
    assert!(received(&mut shop).is_empty());
}

#[tokio::test]
async fn a_seed_chooses_which_replies_are_dropped() {
    let pattern = async |seed| {
        let rig = Rig::with(|config| {
            (config.faults, config.portable.reply_drop_seed) =
                (vec![Fault::DropOutboxReply], Some(seed));
        })
        .await;
        let mut answered = Vec::new();
        for _ in 0..16 {
            answered.push(is_answered(&rig, &[]).await);
        }
        answered
    };
    let first = pattern(1).await;
    assert!(first.contains(&true) && first.contains(&false));
    assert_eq!(pattern(1).await, first);
    assert_ne!(pattern(2).await, first);
}

#[tokio::test]
async fn a_deleted_sessions_prompts_leave_the_store_and_their_replays_are_still_known() {
    let rig = Rig::start().await;
    let mut other = rig.session("other");
    rig.daemon.create_session(NewSession::new("shop").with_id("shop").lasting()).unwrap();
    let mut misfiled = prompt("other", &"and hunter2 ".repeat(300), "n2");
    misfiled["sessionId"] = "shop".into();
    let pushed = [prompt("shop", "use hunter2", "n1"), misfiled, prompt("other", "stay", "n3")];
    assert_eq!(rig.push(&pushed).await, ["applied"; 3]);
    assert_eq!(rig.files_with("hunter2").first().map(String::as_str), Some("portable.db-wal"));

    Reply::of(rig.request(Method::DELETE, "/operator/sessions/shop", &Who::nobody())).await.ok();
    assert_eq!(rig.files_with("hunter2"), [""; 0]);
    let mut successor = rig.session("shop");
    assert_eq!(rig.push(&pushed).await, ["applied"; 3]);
    assert_eq!((received(&mut successor).len(), received(&mut other).len()), (0, 1));
    assert_eq!(rig.effects(), ["", "", "stay"]);
    assert_eq!(rig.files_with("hunter2"), [""; 0]);
}
