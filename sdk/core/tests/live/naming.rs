//! A session by the start of its id, why it takes no message, and when its prompt opened.

use deckwire_core::{Action, ConnectionId, Disconnect, Error, ErrorCode, Reply, ScreenMove};
use serde_json::{Value, json};

use crate::deck::Driver;
use crate::sim::{gate, row, secs, with};

fn idle(ids: &[&str]) -> Vec<Value> {
    ids.iter().map(|id| row(id, "idle")).collect()
}

fn listing(rows: &[Value]) -> (Driver, ConnectionId) {
    let mut driver = Driver::of(&["here"]);
    let connection = driver.connect_with("here", rows);
    (driver, connection)
}

/// The session that an interrupt reaches.
fn reached(driver: &mut Driver, connection: ConnectionId, typed: &str) -> Result<Value, Error> {
    driver.deck.call(driver.now, Action::Interrupt(typed))?;
    Ok(serde_json::from_str::<Value>(&driver.write(connection)).unwrap()["sessionId"].take())
}

#[test]
fn a_whole_id_wins_and_a_prefix_must_fit_one_session() {
    let ids = ["ab", "abc", "abd", "xyz", "observed:claude:7f3a-c0de"];
    let (mut driver, connection) = listing(&idle(&ids));
    for (typed, id) in [("ab", "ab"), ("x", "xyz"), ("7f3", ids[4]), ("observed:claude:7", ids[4])]
    {
        assert_eq!(reached(&mut driver, connection, typed), Ok(json!(id)));
    }
    let several = reached(&mut driver, connection, "a").unwrap_err();
    assert_eq!(several.code(), &ErrorCode::AmbiguousSession);
    assert!(several.message().contains("ab (shop, idle), abc (shop, idle), abd"), "{several}");
    for typed in ["", "yz", "xyzz"] {
        let refusal = reached(&mut driver, connection, typed).unwrap_err();
        assert_eq!(refusal.code(), &ErrorCode::UnknownSession);
    }
    driver.roster(connection, &[gate("abc", "r1"), gate("pqr", "r2")]);
    let shown = driver.deck.show(driver.now, ScreenMove::Session("pq")).unwrap();
    assert_eq!(shown.prompt.session_id, "pqr");
}

#[test]
fn the_id_of_an_ended_session_never_reaches_another() {
    let mut rows = idle(&["s10", "shop-2", "apex", "api-blue", "web"]);
    rows.push(with(row("docs-red", "idle"), json!({ "minPrefix": 5 })));
    let (mut driver, connection) = listing(&[rows.clone(), idle(&["api", "7f3a"])].concat());
    rows.push(row("7f9b", "idle"));
    driver.roster(connection, &rows);
    // A counter is missing; this client saw it end; the daemon did; a prefix was kept.
    for typed in ["s1", "shop", "api", "docs", "7f"] {
        let refusal = reached(&mut driver, connection, typed).unwrap_err();
        assert!(refusal.message().contains("may name one which has ended"), "{typed}: {refusal}");
        assert_eq!(driver.write(connection), "");
    }
    for (typed, id) in
        [("s10", "s10"), ("api-", "api-blue"), ("docs-", "docs-red"), ("7f9", "7f9b")]
    {
        assert_eq!(reached(&mut driver, connection, typed), Ok(json!(id)));
    }
}

#[test]
fn sessions_that_come_and_go_do_not_make_an_ended_one_forgotten() {
    let (mut driver, connection) = listing(&idle(&["api", "api-blue"]));
    let flapping = (0..100).map(|number| row(&format!("s{number}"), "idle"));
    let all = Vec::from_iter(flapping.chain(idle(&["api-blue"])));
    for _ in 0..50 {
        driver.roster(connection, &all);
        driver.roster(connection, &idle(&["api-blue"]));
    }
    let refusal = reached(&mut driver, connection, "api").unwrap_err();
    assert_eq!(*refusal.code(), ErrorCode::UnknownSession);
}

#[test]
fn a_wait_that_began_before_the_roster_takes_a_prefix_too() {
    let mut driver = Driver::of(&["here"]);
    let [_, several] = ["x", "a"]
        .map(|id| driver.deck.call(driver.now, Action::WaitForIdle(id, secs(9.0))).unwrap());
    driver.connect_with("here", &idle(&["ab", "ac", "xyz"]));
    assert_eq!(driver.reply(), Some((several, Err(ErrorCode::AmbiguousSession))));
    assert!(matches!(driver.reply(), Some((_, Ok(Reply::Session(row)))) if row.id == "xyz"));
}

#[test]
fn why_no_message_is_the_refusal_that_a_message_gets() {
    let rows = [
        row("free", "idle"),
        gate("asking", "r1"),
        with(row("full", "processing"), json!({ "queuedDirectives": 3 })),
        with(row("watched", "idle"), json!({ "controllerInput": false })),
        with(row("dead", "idle"), json!({ "alive": false })),
        with(row("hooked", "idle"), json!({ "messageRefusal": "it sleeps\u{1b}[2J" })),
    ];
    let (mut driver, connection) = listing(&rows);
    let why = driver.deck.why_no_message("hoo");
    assert_eq!(why.as_deref(), Some("The session takes no message now: it sleeps."));
    for is_live in [true, false] {
        for id in ["free", "asking", "full", "watched", "dead", "hooked", "f", "gone"] {
            let why = driver.deck.why_no_message(id);
            let sent = driver.deck.call(driver.now, Action::Prompt(id, "Go on"));
            assert_eq!(why.is_none(), is_live && id == "free", "{id}");
            assert_eq!(why, sent.err().map(|refusal| refusal.message().to_owned()));
        }
        driver.end(connection, Disconnect::Closed(None));
    }
}

#[test]
fn a_prompt_opened_when_its_daemon_says_or_when_it_was_seen_to_appear() {
    let (mut driver, connection) = listing(&[gate("a", "r1")]);
    let opened =
        |driver: &Driver| Vec::from_iter(driver.deck.state().prompts.iter().map(|it| it.opened_at));
    let before = driver.deck.state().prompts[0].clone();
    driver.pass(secs(1.0));
    let appeared = Some(driver.now.wall_ms);
    let mut rows = vec![gate("a", "r1"), gate("b", "r2")];
    driver.roster(connection, &rows);
    assert_eq!(opened(&driver), [None, appeared]);

    driver.pass(secs(1.0));
    rows[0]["promptOpenedAt"] = 5.into();
    driver.roster(connection, &rows);
    let after = &driver.deck.state().prompts[0];
    assert_eq!((after.ticket, &after.fingerprint), (before.ticket, &before.fingerprint));

    driver.end(connection, Disconnect::Closed(None));
    rows.push(gate("c", "r3"));
    driver.connect_with("here", &rows);
    assert_eq!(opened(&driver), [Some(5), appeared, None]);
}
