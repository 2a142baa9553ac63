use deckwire::{
    Capability, Controller, DeckEvent, ErrorCode, ErrorKind, LinkState, Mode, Options, Outcome,
    PromptBlock, Risk, SessionState,
};
use deckwire_daemon::protocol::{Decision, Session};
use deckwire_daemon::{Answer, Ask, Fault, Input, Like, Question};

use super::rig::{Mock, PATIENCE, Rig, jump, link, soon, ticket, until};

async fn controller(rig: &Rig) -> Controller {
    let deck = Controller::new(rig.options()).unwrap();
    deck.wait_until_live(PATIENCE).await.unwrap();
    deck
}

#[tokio::test]
async fn gates_and_groups_are_answered_on_every_negotiating_daemon() {
    for like in [None, Some(Like::Node), Some(Like::Swift)] {
        let rig = Rig::new(|config| config.like = like).await;
        let (deck, world) = (controller(&rig).await, rig.daemon.world());
        // AgentDeck holds no gate of Claude's.
        world
            .update_session("s1", |row| {
                row.agent_type = Some(deckwire_daemon::protocol::AgentType::CodexCli)
            })
            .unwrap();

        let mut first = world.ask("s1", Ask::gate("Allow Bash: make")).unwrap();
        let mut second = world.ask("s1", Ask::gate("Allow Bash: rm")).unwrap();
        let shown = ticket(&deck, "Allow Bash: make").await;
        let (press, double) = tokio::join!(biased; deck.allow(shown), deck.allow(shown));
        assert_eq!(
            (press, double.unwrap_err().code()),
            (Ok(Outcome::Cleared), &ErrorCode::AlreadyAnswered)
        );
        assert_eq!(deck.allow(shown).await.unwrap_err().code(), &ErrorCode::Expired);
        assert_eq!(deck.deny(ticket(&deck, "Allow Bash: rm").await).await, Ok(Outcome::Cleared));
        assert_eq!(first.answer().await, Answer::Decided(Decision::Allow));
        assert_eq!(second.answer().await, Answer::Decided(Decision::Deny));
        assert_eq!(rig.received("permission_decision"), 2);

        let korean = "가".repeat(100);
        let group = vec![
            Question::indexed("Database?", &[(2, "Postgres"), (5, "SQLite")]),
            Question::new(&korean, &["예", "아니요"]),
        ];
        let mut asked = world.ask("s1", Ask::group(group)).unwrap();
        let shown = ticket(&deck, "Database?").await;
        assert_eq!(deck.select(shown, 5).await, Ok(Outcome::Cleared));
        assert_eq!(deck.select(shown, 1).await.unwrap_err().kind(), ErrorKind::Refused);
        assert_eq!(deck.select(ticket(&deck, &korean).await, 0).await, Ok(Outcome::Cleared));
        let Answer::Chosen(choices) = asked.answer().await else { panic!("{like:?}") };
        assert_eq!([&choices[0].label, &choices[1].label], ["SQLite", "예"]);
    }
}

#[tokio::test]
async fn each_command_reaches_the_session_that_it_names() {
    let rig = Rig::new(|_| {}).await;
    let mut row = Session::default();
    (row.id, row.state) = ("observed:claude:ab12".into(), Some(SessionState::Idle));
    let (id, world) = ("observed:claude:ab12", rig.daemon.world());
    let mut agent = world.add_session(row).unwrap();
    let deck = controller(&rig).await;
    let mut events = deck.events();

    deck.focus("s1").await.unwrap();
    deck.prompt(id, "go on").await.unwrap();
    deck.interrupt(id).await.unwrap();
    deck.escape(id).await.unwrap();
    deck.review(id).await.unwrap();
    for expected in [Input::Prompt("go on".into()), Input::Interrupt, Input::Escape, Input::Review]
    {
        assert_eq!(soon(agent.next()).await, Some(expected));
    }
    assert_eq!(world.focus().as_deref(), Some("s1"));

    world.finish_review(id, Risk::High, 3, "A key is committed.").unwrap();
    assert!(
        matches!(soon(events.next()).await, Some(DeckEvent::ReviewStatus { review, .. }) if review.session_id == id)
    );
    assert!(
        matches!(soon(events.next()).await, Some(DeckEvent::ReviewResult { review, .. }) if review.findings == Some(3))
    );

    deck.clear_focus().await.unwrap();
    deck.refresh_usage().await.unwrap();
    soon(rig.daemon.wait_for_command(|record| record.kind() == "query_usage")).await;
    assert_eq!(world.focus(), None);
    assert!(rig.daemon.commands().iter().all(|record| record.refused.is_none()));
}

#[tokio::test]
async fn agentdeck_gets_a_typed_option_by_its_outbox_and_a_held_one_by_the_socket() {
    let rig = Rig::new(|config| config.like = Some(Like::Node)).await;
    let (deck, world) = (controller(&rig).await, rig.daemon.world());
    for (id, tty) in [("observed:claude:typed", Some("pts/3")), ("observed:claude:held", None)] {
        rig.daemon.create_session(deckwire_daemon::NewSession::new("shop").with_id(id)).unwrap();
        world.update_session(id, |row| row.tty = tty.map(Into::into)).unwrap();
        let mut asked = world.ask(id, Ask::question(id, &["Postgres", "SQLite"])).unwrap();
        assert_eq!(deck.select(ticket(&deck, id).await, 1).await, Ok(Outcome::Cleared));
        assert!(matches!(asked.answer().await, Answer::Chosen(it) if it[0].label == "SQLite"));
        assert_eq!(rig.received("select_option"), usize::from(tty.is_none()));
    }
    assert_eq!(world.keys("observed:claude:typed").unwrap(), ["Down", "Enter"]);
}

#[tokio::test]
async fn prompt_and_wait_returns_after_the_turn() {
    let rig = Rig::new(|_| {}).await;
    let deck = controller(&rig).await;
    let session = deck.prompt_and_wait("s1", "Add tests", PATIENCE).await.unwrap();
    assert_eq!(session.state, Some(SessionState::Idle));
    assert!(rig.daemon.world().timeline().iter().any(|row| row.kind.as_str() == "chat_response"));

    let _gate = rig.daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
    ticket(&deck, "Allow?").await;
    let (waited, ()) =
        tokio::join!(biased; deck.wait_for_idle("s1", std::time::Duration::from_secs(5)), jump(6));
    assert_eq!(waited.unwrap_err().code(), &ErrorCode::Timeout);
}

#[tokio::test]
async fn only_what_was_offered_can_be_done_even_if_the_daemon_enforces_nothing() {
    let rig = Rig::new(|config| config.like = Some(Like::Node)).await;
    // AgentDeck holds no gate of Claude's.
    rig.daemon
        .world()
        .update_session("s1", |row| {
            row.agent_type = Some(deckwire_daemon::protocol::AgentType::CodexCli)
        })
        .unwrap();
    let _gate = rig.daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
    let deck = Controller::new(rig.options().capabilities([Capability::SessionsRead])).unwrap();
    let state = link(&deck, LinkState::Live).await;
    assert_eq!((&state.prompts[0].reason, &state.usage), (&Some(PromptBlock::NotGranted), &None));
    assert_eq!(deck.interrupt("s1").await.unwrap_err().code(), &ErrorCode::NotGranted);
}

#[tokio::test]
async fn a_legacy_daemon_and_a_rejected_offer_are_read_only() {
    let legacy = Rig::new(|config| config.like = Some(Like::Legacy)).await;
    let rejecting = Rig::new(|config| config.faults = vec![Fault::RejectOffer]).await;
    for (rig, has_reason) in [(legacy, false), (rejecting, true)] {
        let _gate = rig.daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
        let deck = controller(&rig).await;
        let state = deck.state();
        assert_eq!((&state.mode, state.reason.is_some()), (&Some(Mode::Legacy), has_reason));
        assert_eq!(state.prompts[0].reason, Some(PromptBlock::ReadOnly));
        assert_eq!(deck.escape("s1").await.unwrap_err().code(), &ErrorCode::ReadOnly);
        assert!(!format!("{state:?} {deck:?}").contains(rig.daemon.token().expose()));
    }
}

#[tokio::test]
async fn a_late_welcome_turns_the_buttons_on() {
    let rig = Rig::new(|config| config.faults = vec![Fault::LateWelcome]).await;
    let _gate = rig.daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
    let deck = Controller::new(rig.options()).unwrap();
    assert_eq!(deck.allow(ticket(&deck, "Allow?").await).await, Ok(Outcome::Cleared));
    assert_eq!(rig.received("client_register"), 1);
}

#[tokio::test]
async fn a_failed_delivery_is_told_and_can_be_pressed_again() {
    let rig = Rig::new(|config| config.faults = vec![Fault::FailDelivery]).await;
    let mut gate = rig.daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
    let deck = controller(&rig).await;
    assert_eq!(deck.allow(ticket(&deck, "Allow?").await).await, Ok(Outcome::Overtaken));
    let refusal = deck.interrupt("s1").await.unwrap_err();
    assert!(refusal.message().contains("fail-delivery"), "{refusal}");

    rig.daemon.set_fault(Fault::FailDelivery, false);
    assert_eq!(deck.deny(ticket(&deck, "Allow?").await).await, Ok(Outcome::Cleared));
    assert_eq!(gate.answer().await, Answer::Decided(Decision::Deny));
}

#[tokio::test]
async fn an_answer_that_loses_a_race_is_overtaken() {
    let rig = Rig::new(|_| {}).await;
    let mut gate = rig.daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
    let (one, other) = (controller(&rig).await, controller(&rig).await);
    let tickets = (ticket(&one, "Allow?").await, ticket(&other, "Allow?").await);
    let outcomes = tokio::join!(one.allow(tickets.0), other.deny(tickets.1));
    let expected = match gate.answer().await {
        Answer::Decided(Decision::Allow) => (Ok(Outcome::Cleared), Ok(Outcome::Overtaken)),
        _ => (Ok(Outcome::Overtaken), Ok(Outcome::Cleared)),
    };
    assert_eq!(outcomes, expected);
}

#[tokio::test]
async fn an_answer_cut_off_by_a_lost_connection_is_not_resent() {
    let rig = Rig::new(|config| config.faults = vec![Fault::DropOnCommand]).await;
    let _gate = rig.daemon.world().ask("s1", Ask::gate("Allow?")).unwrap();
    let deck = controller(&rig).await;
    let shown = ticket(&deck, "Allow?").await;
    assert_eq!(deck.allow(shown).await, Ok(Outcome::ConnectionLost));

    assert_ne!(ticket(&deck, "Allow?").await, shown);
    assert_eq!(deck.allow(shown).await.unwrap_err().code(), &ErrorCode::Expired);
    deck.refresh_usage().await.unwrap();
    soon(rig.daemon.wait_for_command(|record| record.kind() == "query_usage")).await;
    assert_eq!((rig.received("permission_decision"), rig.received("client_register")), (1, 2));
}

#[tokio::test]
async fn a_prompt_is_sent_once_and_never_while_offline() {
    let mock = Mock::new().await;
    let deck = Controller::new(Options::new().url(&mock.url())).unwrap();
    let mut peer = mock.serve().await;
    link(&deck, LinkState::Live).await;
    deck.prompt("s1", "/commit").await.unwrap();
    assert_eq!(peer.receive().await["command"]["text"], "/commit");
    drop(peer);

    link(&deck, LinkState::Offline).await;
    assert_eq!(deck.prompt("s1", "/push").await.unwrap_err().code(), &ErrorCode::NotLive);
    let mut peer = mock.serve().await;
    link(&deck, LinkState::Live).await;
    deck.refresh_usage().await.unwrap();
    assert_eq!(peer.receive().await["type"], "query_usage");
}

#[tokio::test]
async fn odd_fields_and_half_an_emoji_leave_a_question_answerable() {
    let rig = Rig::new(|config| config.faults = vec![Fault::OddFields, Fault::HalfEmoji]).await;
    let mut asked = rig.daemon.world().ask("s1", Ask::question("Ship it", &["Yes", "No"])).unwrap();
    let deck = controller(&rig).await;
    let state = until(&deck, |state| state.prompts.len() == 1).await;
    assert!(state.skipped_frames > 0);
    assert!(state.prompts[0].question.as_ref().unwrap().ends_with('\u{fffd}'));
    assert_eq!(deck.select(state.prompts[0].ticket.unwrap(), 1).await, Ok(Outcome::Cleared));
    assert!(matches!(asked.answer().await, Answer::Chosen(choices) if choices[0].label == "No"));
}
