use deckwire_core::{Action, Answer, Disconnect, ErrorCode, Outcome, Output, PromptBlock, Reply};
use deckwire_protocol::Profile;
use serde_json::json;

use crate::sim::{Sim, gate, question, row, with};

fn ended(outcome: Outcome) -> Option<Result<Reply, ErrorCode>> {
    Some(Ok(Reply::Outcome(outcome)))
}

#[test]
fn a_prompt_stays_visible_until_the_daemon_clears_it() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1")]);
    let call = sim.call(Action::Answer(sim.ticket(), Answer::Deny)).unwrap();
    assert_eq!(
        sim.sent(),
        [json!({ "type": "permission_decision", "requestId": "r1", "decision": "deny" })]
    );

    sim.roster([with(gate("a", "r1"), json!({ "elapsedSec": 9 }))]);
    let prompt = &sim.state().prompts[0];
    assert_eq!((prompt.ticket, prompt.can_decide), (None, false));
    assert_eq!((&prompt.reason, sim.reply(call)), (&Some(PromptBlock::AlreadyAnswered), None));

    sim.roster([row("a", "processing")]);
    assert_eq!(sim.reply(call), ended(Outcome::Cleared));
}

#[test]
fn a_double_tap_sends_once_and_never_reaches_the_next_gate() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1"), gate("b", "r2")]);
    let ticket = sim.ticket();
    sim.allow(ticket).unwrap();
    assert_eq!(sim.allow(ticket), Err(ErrorCode::AlreadyAnswered));
    assert_eq!(sim.state().prompts[0].session_id, "a");
    assert_eq!(sim.sent().len(), 1);

    sim.roster([gate("a", "r3"), gate("b", "r2")]);
    assert_eq!(sim.allow(ticket), Err(ErrorCode::Expired));
    assert!(sim.sent().is_empty());
}

#[test]
fn a_selection_is_wrapped_and_carries_the_wire_index_and_the_whole_question() {
    let mut sim = Sim::controller();
    let text = "가".repeat(100);
    sim.roster([question("observed:opencode:ab12", &text)]);
    assert_eq!(sim.select(sim.ticket(), 1), Err(ErrorCode::UnknownOption));
    assert_eq!(sim.allow(sim.ticket()), Err(ErrorCode::WrongKind));

    sim.select(sim.ticket(), 5).unwrap();
    sim.round_trip();
    let command = json!({ "type": "select_option", "index": 5, "question": text });
    assert_eq!(
        sim.sent(),
        [
            json!({ "type": "session_command", "sessionId": "observed:opencode:ab12", "command": command })
        ]
    );
}

#[test]
fn the_echo_of_half_an_emoji_has_the_original_units() {
    let mut sim = Sim::controller();
    let roster = json!({ "type": "sessions_list", "sessions": [question("a", "Ship it HALF")] });
    sim.receive_text(&roster.to_string().replace("HALF", r"\ud83d"));
    sim.select(sim.ticket(), 2).unwrap();
    sim.round_trip();
    assert!(
        matches!(&sim.outputs()[..], [Output::Text(sent)] if sent.contains(r#""question":"Ship it \ud83d""#))
    );
}

#[test]
fn a_ticket_dies_with_any_change_that_a_person_could_read() {
    let asked = with(question("a", "Database?"), json!({ "askGroupIndex": 0 }));
    for (shown, change) in [
        (&asked, json!({ "question": "Delete backups?" })),
        (&asked, json!({ "askGroupIndex": 1 })),
        (&asked, json!({ "askGroupCount": 3 })),
        (&asked, json!({ "promptId": "p1" })),
        (&with(asked.clone(), json!({ "promptId": "p1" })), json!({ "promptId": "p2" })),
        (&with(gate("a", "r1"), json!({ "promptId": "p1" })), json!({ "promptId": "p2" })),
        (&asked, json!({ "questionDetail": "in production" })),
        (
            &asked,
            json!({ "options": [{ "index": 2, "label": "Drop them" }, { "index": 5, "label": "SQLite" }] }),
        ),
        (&asked, json!({ "state": "awaiting_diff" })),
        (&asked, json!({ "liveAnswerable": false })),
        (&asked, json!({ "id": "b" })),
        (&asked, json!({ "state": "idle" })),
        (&gate("a", "r1"), json!({ "requestId": "r2" })),
        (&gate("a", "r1"), json!({ "question": "Allow Bash: rm" })),
    ] {
        let mut sim = Sim::controller();
        sim.roster([shown.clone()]);
        let ticket = sim.ticket();
        sim.roster([with(shown.clone(), change.clone())]);
        assert_eq!(sim.select(ticket, 2), Err(ErrorCode::Expired), "{change}");

        // The same content again is a new showing.
        sim.roster([shown.clone()]);
        assert_eq!(sim.select(ticket, 2), Err(ErrorCode::Expired), "{change}");
        assert_ne!(sim.ticket(), ticket);
        assert!(sim.sent().is_empty());
    }
}

#[test]
fn a_ticket_outlives_changes_elsewhere_in_the_roster() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1")]);
    let ticket = sim.ticket();
    sim.roster([
        gate("b", "r2"),
        with(gate("a", "r1"), json!({ "elapsedSec": 60, "activity": "x" })),
    ]);
    assert_eq!(sim.ticket(), ticket);
    assert!(sim.allow(ticket.to_string().parse().unwrap()).is_ok());
}

#[test]
fn a_ticket_dies_with_its_connection_although_the_gate_lives_on() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1")]);
    let (ticket, serial) = (sim.ticket(), sim.state().prompts[0].serial);
    sim.disconnect(Disconnect::Closed(None));
    assert_eq!(sim.state().prompts[0].reason, Some(PromptBlock::NotLive));
    assert_eq!(sim.allow(ticket), Err(ErrorCode::NotLive));

    sim.connect();
    sim.roster([gate("a", "r1")]);
    assert_eq!(sim.allow(ticket), Err(ErrorCode::Expired));
    assert_eq!(sim.state().prompts[0].serial, serial);
    assert!(sim.sent().is_empty());
}

#[test]
fn another_clients_ticket_answers_nothing() {
    let profile = Profile::CompanionControl;
    let [one, mut other] = [1, 2].map(|nonce| {
        let mut sim = Sim::offering(profile.clone(), profile.capabilities(), nonce);
        sim.connect();
        sim.roster([gate("a", &format!("r{nonce}"))]);
        sim
    });
    assert_eq!(other.allow(one.ticket()), Err(ErrorCode::Expired));
}

#[test]
fn weak_or_malformed_signals_are_no_authority() {
    use PromptBlock::*;
    let (gate, asked) = (gate("a", "r1"), question("a", "Database?"));
    for (base, odd, reason) in [
        (&gate, json!({ "requestId": null, "liveAnswerable": false }), TerminalOnly),
        (&gate, json!({ "requestId": null, "liveAnswerable": true }), TerminalOnly),
        (&gate, json!({ "alive": false }), SessionDead),
        (&gate, json!({ "alive": "yes" }), Malformed),
        (&gate, json!({ "requestId": 7 }), Malformed),
        (&gate, json!({ "requestId": "" }), Malformed),
        (&gate, json!({ "promptId": 7 }), Malformed),
        (&asked, json!({ "promptId": "" }), Malformed),
        (&asked, json!({ "promptId": "p\u{fffd}" }), Malformed),
        (&gate, json!({ "requestId": "r\u{fffd}" }), Malformed),
        (&gate, json!({ "question": ["rm"] }), Malformed),
        (&asked, json!({ "liveAnswerable": null }), TerminalOnly),
        (&asked, json!({ "question": "" }), TerminalOnly),
        (&asked, json!({ "options": [] }), TerminalOnly),
        (
            &asked,
            json!({ "options": [{ "index": 0, "label": "x", "kind": "self_destruct" }] }),
            TerminalOnly,
        ),
        (&asked, json!({ "liveAnswerable": "true" }), Malformed),
        (&asked, json!({ "askGroupIndex": 0.5 }), Malformed),
        (&asked, json!({ "options": [{ "index": 1.5, "label": "x" }] }), Malformed),
        (&asked, json!({ "options": [{ "label": "x" }] }), Malformed),
        (&asked, json!({ "options": [{ "index": 0 }] }), Malformed),
        (
            &asked,
            json!({ "options": [{ "index": 0, "label": "x" }, { "index": 0, "label": "y" }] }),
            Malformed,
        ),
    ] {
        let mut sim = Sim::controller();
        sim.roster([with(base.clone(), odd.clone())]);
        let prompt = &sim.state().prompts[0];
        assert_eq!((prompt.ticket, &prompt.reason), (None, &Some(reason)), "{odd}");
        assert!(!prompt.can_decide && !prompt.can_select);
    }

    let mut sim = Sim::controller();
    sim.roster([with(asked, json!({ "state": "idle", "requestId": "r1" }))]);
    assert!(sim.state().prompts.is_empty());
}

#[test]
fn rows_that_share_an_id_or_a_gate_cannot_be_answered_until_one_goes() {
    for (twin, rows) in [(gate("a", "r2"), 1), (gate("b", "r1"), 2)] {
        let mut sim = Sim::controller();
        sim.roster([gate("a", "r1"), twin]);
        let state = sim.state();
        assert_eq!(state.sessions.len(), rows);
        assert!(state.prompts.iter().all(|prompt| prompt.reason == Some(PromptBlock::Malformed)));
        sim.roster([gate("a", "r1")]);
        assert!(sim.state().prompts[0].can_decide);
    }
}

#[test]
fn an_unconfirmed_answer_is_never_resent_but_can_be_pressed_again() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1")]);
    let ticket = sim.ticket();
    let call = sim.allow(ticket).unwrap();
    sim.sent();
    // New wording under the same request id is no confirmation.
    sim.roster([with(gate("a", "r1"), json!({ "question": "Allow Bash: make all" }))]);
    sim.pass(3.999);
    assert_eq!(sim.reply(call), None);
    sim.pass(0.002);
    assert_eq!(sim.reply(call), ended(Outcome::Unconfirmed));
    assert!(sim.sent().is_empty());
    assert_eq!(sim.allow(ticket), Err(ErrorCode::Expired));
    assert!(sim.allow(sim.ticket()).is_ok());
}

#[test]
fn a_lost_connection_is_its_own_outcome() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1")]);
    let call = sim.allow(sim.ticket()).unwrap();
    sim.sent();
    sim.disconnect(Disconnect::Closed(None));
    assert_eq!(sim.reply(call), ended(Outcome::ConnectionLost));
    sim.connect();
    sim.roster([gate("a", "r1")]);
    assert!(sim.sent().is_empty());
}

#[test]
fn a_press_that_has_not_left_is_withdrawn_when_its_grounds_go() {
    let happenings: [(fn(&mut Sim), _); 4] = [
        (|sim| sim.roster([question("a", "Delete backups?")]), ErrorCode::Expired),
        (
            |sim| sim.roster([with(question("a", "Database?"), json!({ "questionDetail": "x" }))]),
            ErrorCode::Expired,
        ),
        (|sim| sim.now.wall_ms += 60_000, ErrorCode::NotLive),
        (|sim| sim.pass(4.0), ErrorCode::NotLive),
    ];
    for (happen, code) in happenings {
        let mut sim = Sim::controller();
        sim.roster([question("a", "Database?")]);
        let call = sim.select(sim.ticket(), 2).unwrap();
        happen(&mut sim);
        assert!(sim.sent().is_empty());
        assert_eq!(sim.reply(call), Some(Err(code)));
    }
}

#[test]
fn a_press_that_cannot_be_queued_keeps_its_ticket() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1")]);
    let ticket = sim.ticket();
    let accepted = (0..1000).take_while(|_| sim.call(Action::RefreshUsage).is_ok()).count();
    assert_eq!(accepted, 256);
    assert_eq!(sim.allow(ticket), Err(ErrorCode::Busy));
    sim.sent();
    assert!(sim.allow(ticket).is_ok());
}

#[test]
fn a_prompt_shows_its_latest_row_and_echoes_its_latest_units() {
    let mut sim = Sim::controller();
    sim.roster([gate("a", "r1")]);
    sim.roster([with(gate("a", "r1"), json!({ "projectName": "blog" }))]);
    assert_eq!(sim.state().prompts[0].project_name, "blog");
    sim.roster([with(gate("a", "r1"), json!({ "question": "Allow Bash: rm" }))]);
    assert_eq!(sim.state().prompts[0].question.as_deref(), Some("Allow Bash: rm"));

    let roster = json!({ "type": "sessions_list", "sessions": [question("a", "Ship it HALF")] });
    for half in [r"\ud83d", r"\ud83e"] {
        sim.receive_text(&roster.to_string().replace("HALF", half));
    }
    sim.select(sim.ticket(), 2).unwrap();
    sim.round_trip();
    assert!(matches!(&sim.outputs()[..], [Output::Text(sent)] if sent.contains(r"\ud83e")));
}

#[test]
fn a_question_has_cleared_once_its_text_options_or_place_differ() {
    for change in [
        json!({ "question": "Cache?" }),
        json!({ "askGroupIndex": 1 }),
        json!({ "options": [{ "index": 2, "label": "Postgres" }, { "index": 5, "label": "Redis" }] }),
    ] {
        let mut sim = Sim::controller();
        sim.roster([question("a", "Database?")]);
        let call = sim.select(sim.ticket(), 2).unwrap();
        sim.round_trip();
        sim.sent();
        let answered = sim.state().prompts[0].clone();
        assert!(!answered.can_select);

        sim.roster([with(question("a", "Database?"), change.clone())]);
        assert_eq!(sim.reply(call), ended(Outcome::Cleared), "{change}");
        let next = &sim.state().prompts[0];
        assert!(next.can_select && next.serial > answered.serial, "{change}");
    }
}

#[test]
fn withdrawing_one_press_leaves_another_on_its_way() {
    let happenings: [fn(&mut Sim); 2] = [
        |sim| sim.roster([gate("a", "r1"), with(gate("b", "r2"), json!({ "question": "Or?" }))]),
        |sim| sim.now.wall_ms += 60_000,
    ];
    for happen in happenings {
        let mut sim = Sim::controller();
        sim.roster([gate("a", "r1"), gate("b", "r2")]);
        let left = sim.allow(sim.ticket()).unwrap();
        sim.sent();
        let queued = sim.allow(sim.state().prompts[1].ticket.unwrap()).unwrap();
        happen(&mut sim);
        assert!(sim.sent().is_empty());

        sim.roster([]);
        assert_eq!(sim.reply(left), ended(Outcome::Cleared));
        assert!(matches!(sim.reply(queued), Some(Err(_))));
    }
}

#[test]
fn a_prompt_id_is_echoed_at_once_and_its_successor_is_a_new_prompt() {
    let named = |row, id| with(row, json!({ "promptId": id, "askGroupIndex": 1 }));
    let mut sim = Sim::controller();
    sim.roster([named(gate("a", "r1"), "p1"), named(question("b", "Database?"), "p2")]);
    let allowed = sim.allow(sim.ticket()).unwrap();
    sim.select(sim.state().prompts[1].ticket.unwrap(), 2).unwrap();
    let sent = sim.sent();
    assert_eq!(
        (&sent[0]["promptId"], &sent[1]["command"]["promptId"]),
        (&json!("p1"), &json!("p2"))
    );

    sim.roster([named(gate("a", "r1"), "p3")]);
    assert_eq!(sim.reply(allowed), ended(Outcome::Cleared));
    assert!(sim.state().prompts[0].can_decide);
}

#[test]
fn text_answers_only_a_named_question_that_takes_it() {
    let options = json!([{ "index": 0, "label": "Yes" }, { "index": 1, "label": "Other", "kind": "freeform_input" }]);
    let open = with(question("a", "Name?"), json!({ "options": options }));
    let named = |row| with(row, json!({ "promptId": "p1" }));
    let write = |sim: &mut Sim, text: &str| {
        sim.call(Action::Answer(sim.ticket(), Answer::Text(text.into())))
    };
    let mut sim = Sim::controller();
    for unfit in [open.clone(), named(question("a", "Name?")), named(gate("a", "r1"))] {
        sim.roster([unfit]);
        assert_eq!(write(&mut sim, "kiln"), Err(ErrorCode::WrongKind));
    }
    sim.roster([named(open.clone())]);
    assert_eq!(sim.select(sim.ticket(), 1), Err(ErrorCode::WrongKind));
    assert_eq!(write(&mut sim, " "), Err(ErrorCode::EmptyText));
    write(&mut sim, "kiln").unwrap();
    sim.roster([named(open)]);
    assert_eq!(
        sim.sent()[0]["command"],
        json!({ "type": "send_prompt", "text": "kiln", "promptId": "p1" })
    );
}

#[test]
fn a_headline_hides_nothing_and_says_when_the_daemon_may_have_cut_it() {
    let mut sim = Sim::controller();
    let asks = |id, text: &str| with(gate(id, id), json!({ "question": text }));
    sim.roster([
        asks("a", "ls #\nrm -rf ~"),
        asks("b", &"x".repeat(120)),
        row("c", "awaiting_option"),
    ]);
    let state = sim.state();
    let shown: Vec<_> = state.prompts.iter().map(|it| (&*it.headline, it.possibly_cut)).collect();
    let cut = format!("{}… (possibly cut)", "x".repeat(120));
    assert_eq!(shown, [("ls #↵rm -rf ~", false), (&cut, true), ("", false)]);
}
