use deckwire_daemon::protocol::{Decision, Risk, Session, SessionState};
use deckwire_daemon::{Answer, Ask, Fault, Input, Like, Question};
use serde_json::json;

use crate::rig::Rig;

#[tokio::test]
async fn allow_and_deny_answer_the_gate_named_and_no_other() {
    let rig = Rig::new(|_| {}).await;
    let ask = |id| rig.daemon.world().ask("s1", Ask::gate("Allow?").request_id(id)).unwrap();
    let (mut first, mut second) = (ask("r11"), ask("r22"));
    for wrong in ["r1", "r22", "s1", ""] {
        let ran = rig.run(&["allow", wrong, "--json"]).await;
        assert_eq!((ran.status, &ran.json()["code"]), (3, &json!("expired")));
    }
    assert_eq!(rig.run(&["allow", "r11", "--json"]).await.json(), json!({ "outcome": "cleared" }));
    assert_eq!(rig.run(&["allow", "r11"]).await.status, 3);
    assert_eq!(rig.run(&["deny", "r22"]).await.out, "cleared\n");
    assert_eq!(first.answer().await, Answer::Decided(Decision::Allow));
    assert_eq!(second.answer().await, Answer::Decided(Decision::Deny));
    assert!(rig.daemon.commands().iter().all(|record| record.refused.is_none()));
}

#[tokio::test]
async fn select_needs_the_question_and_a_listed_index() {
    let rig = Rig::new(|_| {}).await;
    let question = Question::indexed("Database?", &[(2, "Postgres"), (5, "SQLite")]);
    let mut asked = rig.daemon.world().ask("s1", Ask::group(vec![question])).unwrap();
    assert_eq!(rig.run(&["select", "s1", "5"]).await.status, 2);
    assert_eq!(rig.run(&["select", "s1", "5", "--question", "Data"]).await.status, 3);
    assert_eq!(rig.run(&["select", "s1", "1", "--question", "Database?"]).await.status, 3);
    assert_eq!(rig.run(&["select", "s1", "5", "--question", "Database?"]).await.status, 0);
    assert!(
        matches!(asked.answer().await, Answer::Chosen(choices) if choices[0].label == "SQLite")
    );
}

#[tokio::test]
async fn session_commands_arrive_and_a_review_prints_its_verdict() {
    let rig = Rig::new(|_| {}).await;
    let (world, mut row) = (rig.daemon.world(), Session::default());
    (row.id, row.state) = ("own".into(), Some(SessionState::Idle));
    let mut agent = world.add_session(row).unwrap();
    for (args, input) in [
        (&["prompt", "own", "go on"][..], Input::Prompt("go on".into())),
        (&["interrupt", "own"], Input::Interrupt),
        (&["escape", "own"], Input::Escape),
    ] {
        assert_eq!(rig.run(args).await.out, "sent\n");
        assert_eq!(agent.next().await, Some(input));
    }
    assert_eq!(rig.run(&["focus", "own"]).await.status, 0);
    rig.daemon.wait_for_command(|record| record.kind() == "focus_session").await;
    assert_eq!(world.focus().as_deref(), Some("own"));

    let judge = async {
        agent.next().await;
        world.finish_review("own", Risk::Medium, 1, "Uses eval.").unwrap();
    };
    assert_eq!(
        tokio::join!(rig.run(&["review", "own"]), judge).0.out,
        "medium risk, 1 finding: Uses eval.\n"
    );

    assert_eq!(rig.run(&["prompt", "s1", "go", "--wait"]).await.out, "idle\n");
    assert_eq!(rig.run(&["prompt", "own", "go", "--wait", "--timeout", "1"]).await.status, 6);
    assert_eq!(rig.run(&["prompt", "s1", &"x".repeat(4097)]).await.status, 3);
    assert_eq!(rig.run(&["interrupt", "s"]).await.status, 3);
}

#[tokio::test]
async fn each_way_of_failing_has_its_exit_status() {
    for (like, fault, status) in [
        (Some(Like::Legacy), None, 3),
        (None, Some(Fault::RejectOffer), 3),
        (None, Some(Fault::Refuse401), 5),
        (None, Some(Fault::Refuse4001), 5),
        (None, Some(Fault::DropOnCommand), 6),
    ] {
        let rig =
            Rig::new(|config| (config.like, config.faults) = (like, Vec::from_iter(fault))).await;
        let _gate = rig.daemon.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
        let ran = rig.run(&["allow", "r1"]).await;
        assert_eq!(ran.status, status, "{fault:?} {ran:?}");
        assert!(ran.err.starts_with("deckwire: "));
    }

    let rig = Rig::new(|_| {}).await;
    assert_eq!(rig.run(&["status", "--url", "ftp://127.0.0.1"]).await.status, 2);
    let mut command = rig.command(&["status", "--json"]);
    rig.daemon.shutdown().await;
    let ran = crate::rig::run(&mut command).await;
    assert_eq!((ran.status, &ran.json()["link"]), (4, &json!("offline")));
}
