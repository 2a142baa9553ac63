//! The store's file: its format, damage to it, and several readers on it.

use std::fs;
use std::path::Path;

use deckwire::ErrorCode;
use deckwire::reader::{FrameRequest, Reader, ReaderOptions};
use serde_json::json;

use super::rig::{Rig, T0, TOKEN, code, statuses, ticket};

const FILE: &str = "store/reader.sqlite";

fn execute(rig: &Rig, sql: &str) {
    rusqlite::Connection::open(rig.path(FILE)).unwrap().execute_batch(sql).unwrap();
}

#[tokio::test]
async fn a_store_of_format_1_opens_and_its_decisions_go_out_as_they_were_saved() {
    let rig = Rig::unsynced(ReaderOptions::new()).await;
    fs::write(rig.path(FILE), include_bytes!("store-format-1.sqlite")).unwrap();
    let reader = rig.reopen().await.unwrap();
    let state = reader.state().await.unwrap();
    let ids: Vec<_> = state.cards.iter().map(|card| card.card_id.as_str()).collect();
    assert_eq!(ids, ["session:idle", "module:nudge:open"]);
    assert_eq!(state.glance.unwrap().weather.unwrap().place.unwrap(), "서울");
    assert_eq!((state.synced_at, statuses(&state.results)), (Some(T0), vec!["applied"]));
    let outbox: Vec<_> =
        state.outbox.iter().map(|it| (it.id, it.action.as_str(), it.attempts)).collect();
    assert_eq!(outbox, [(2, "card_choice", 1), (3, "select_option", 1), (4, "send_prompt", 0)]);
    assert_eq!(
        reader.saved_frame(FrameRequest::default()).await.unwrap().unwrap().data,
        [0xAA; 2048]
    );
    assert_eq!(reader.choose("ticket-open", "less").await.unwrap().id, 5);

    rig.fake.edit_feed(|feed| feed["serverTime"] = (T0 + 7_200_000).into());
    reader.sync().await.unwrap();
    let ends = ["applied", "unconfirmed", "expired", "applied", "applied"];
    assert_eq!(statuses(&reader.results().await.unwrap()), ends);
    let mut first = rig.fake.take_pushed().remove(0);
    first.as_object_mut().unwrap().remove("ageSec").unwrap();
    let saved = json!({ "cardId": "module:nudge:chosen", "action": "card_choice", "requestId": "nonce-2", "choiceId": "useful" });
    assert_eq!(first, saved);
}

/// The commands of release 0.1.0 wrote it, against a daemon that dropped some replies.
#[tokio::test]
async fn a_released_store_keeps_every_decision_and_moves_to_format_2_in_its_first_write() {
    let rig = Rig::unsynced(ReaderOptions::new()).await;
    let released = include_bytes!("store-0.1.0.sqlite");
    fs::write(rig.path(FILE), released).unwrap();
    let reader = rig.reopen().await.unwrap();
    let state = reader.state().await.unwrap();
    let outbox: Vec<_> =
        state.outbox.iter().map(|it| (it.id, it.answer.as_deref(), it.attempts)).collect();
    let waiting = [
        (3, Some("attempted one"), 1),
        (4, Some("deny"), 1),
        (5, Some("pending 하나"), 0),
        (6, None, 0),
    ];
    assert_eq!((&outbox[..], state.cards.len()), (&waiting[..], 5));
    assert_eq!(statuses(&state.results), ["withdrawn", "applied"]);
    assert!(fs::read(rig.path(FILE)).unwrap() == released, "reading changes nothing");

    rig.fake.edit_feed(|feed| {
        feed["serverTime"] = state.synced_at.into();
        feed["cards"] = json!([{ "cardId": "session:shop", "session": { "id": "shop" } }]);
    });
    reader.sync().await.unwrap();
    let mut results = reader.results().await.unwrap();
    results.sort_by_key(|result| result.id);
    assert_eq!(results[..2], state.results);
    assert_eq!(statuses(&results[2..]), ["applied", "unconfirmed", "applied", "applied"]);
    assert_eq!(results.iter().map(|it| it.attempts).collect::<Vec<_>>(), [0, 2, 2, 1, 1, 1]);
    let sql = rusqlite::Connection::open(rig.path(FILE)).unwrap();
    assert_eq!(sql.query_row("PRAGMA user_version", [], |row| row.get(0)), Ok(2));
}

fn copy_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

#[tokio::test]
async fn a_store_knows_that_it_was_restored_however_that_was_done() {
    let restores: [fn(&Rig); 4] = [
        |rig| _ = fs::copy(rig.path("copy/reader.sqlite"), rig.path(FILE)).unwrap(),
        |rig| copy_files(&rig.path("copy"), &rig.path("store")),
        |rig| {
            fs::remove_dir_all(rig.path("store")).unwrap();
            copy_files(&rig.path("copy"), &rig.path("store"));
        },
        |rig| {
            fs::remove_dir_all(rig.path("store")).unwrap();
            fs::rename(rig.path("copy"), rig.path("store")).unwrap();
        },
    ];
    for restore in restores {
        let rig = Rig::new().await;
        let allow = rig.reader.allow(&ticket(&rig.reader, "session:gate").await).await.unwrap();
        copy_files(&rig.path("store"), &rig.path("copy"));
        assert_eq!(statuses(&rig.reader.sync().await.unwrap().results), ["applied"]);
        restore(&rig);
        let later = rig.reader.dismiss("nudge").await.unwrap();
        for (id, status) in [(allow.id, "unconfirmed"), (later.id, "withdrawn")] {
            assert_eq!(rig.reader.withdraw(id).await.unwrap().status.as_str(), status);
        }
        assert_eq!(fs::read_dir(rig.path("store")).unwrap().count(), 3, "a file, a lock, a seal");
    }
}

#[tokio::test]
async fn a_store_that_was_only_moved_is_no_copy() {
    let rig = Rig::new().await;
    let id = rig.reader.dismiss("nudge").await.unwrap().id;
    fs::rename(rig.path("store"), rig.path("moved")).unwrap();
    let reader = Reader::open(rig.path("moved"), ReaderOptions::new()).await.unwrap();
    assert_eq!(reader.withdraw(id).await.unwrap().status.as_str(), "withdrawn");
}

#[tokio::test]
async fn a_store_holds_no_token_and_no_file_open() {
    let rig = Rig::new().await;
    rig.reader.dismiss("nudge").await.unwrap();
    let echo = json!({ "results": [{ "cardId": "nudge", "status": "error", "reason": TOKEN }] });
    rig.fake.next("/outbox", super::rig::ok(&echo));
    rig.reader.sync().await.unwrap();
    for file in fs::read_dir(rig.path("store")).unwrap() {
        assert!(!String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).contains(TOKEN));
    }
    let open = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    assert!(
        !open.filter_map(|fd| fs::read_link(fd.path()).ok()).any(|it| it.starts_with(rig.path("")))
    );
}

#[tokio::test]
async fn a_damaged_store_is_set_aside_whole_and_said_to_be() {
    let harms: [fn(&Rig, Vec<u8>); 5] = [
        |rig, _| fs::write(rig.path(FILE), "").unwrap(),
        |rig, _| fs::write(rig.path(FILE), [b'x'; 9000]).unwrap(),
        |rig, bytes| fs::write(rig.path(FILE), &bytes[..bytes.len() / 2]).unwrap(),
        |rig, bytes| {
            fs::write(rig.path(FILE), [&bytes[..4096], &vec![0xFF; bytes.len() - 4096]].concat())
                .unwrap()
        },
        |rig, _| execute(rig, "UPDATE outbox SET json = '{'"),
    ];
    for harm in harms {
        let rig = Rig::new().await;
        rig.reader.dismiss("nudge").await.unwrap();
        harm(&rig, fs::read(rig.path(FILE)).unwrap());
        let damaged = fs::read(rig.path(FILE)).unwrap();
        let error = rig.reopen().await.unwrap_err();
        assert_eq!(error.code(), &ErrorCode::StoreDamaged, "{error}");

        let reader = rig.reopen().await.unwrap();
        reader.sync().await.unwrap();
        let [aside] = &reader.state().await.unwrap().damaged_stores[..] else { panic!("{error}") };
        assert!(error.message().contains(aside));
        assert_eq!(fs::read(aside).unwrap(), damaged);
    }
}

#[tokio::test]
async fn a_damaged_cache_costs_no_decision() {
    let rig = Rig::new().await;
    rig.reader.dismiss("nudge").await.unwrap();
    execute(&rig, "UPDATE facts SET json = 'junk'");
    assert_eq!(statuses(&rig.reopen().await.unwrap().sync().await.unwrap().results), ["applied"]);
    assert_eq!(super::rig::query(&rig.fake.take()[1], "sig"), None);
}

#[tokio::test]
async fn the_lease_of_a_process_that_cannot_be_seen_runs_out() {
    let rig = Rig::new().await;
    let wall_ms = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64 - 8000;
    let renewed = json!({"wall_ms": wall_ms, "steady_ms": 0, "steady_id": "x"});
    let lease = json!({"holder": "gone", "process": "elsewhere 1", "renewed": renewed});
    execute(&rig, &format!("UPDATE facts SET json = '{lease}' WHERE name = 'lease'"));
    rig.reader.sync().await.unwrap();
}

#[tokio::test]
async fn a_later_format_is_refused_and_left_alone() {
    let rig = Rig::new().await;
    execute(&rig, "PRAGMA user_version = 3");
    let before = fs::read(rig.path(FILE)).unwrap();
    assert_eq!(code(rig.reopen().await), ErrorCode::StoreTooNew);
    assert_eq!(code(rig.reader.sync().await), ErrorCode::StoreTooNew);
    assert_eq!(fs::read(rig.path(FILE)).unwrap(), before);
    assert_eq!(code(Reader::open(rig.path(FILE), ReaderOptions::new()).await), ErrorCode::Storage);
}

#[tokio::test]
async fn of_many_presses_on_one_ticket_exactly_one_is_recorded() {
    let rig = Rig::new().await;
    let shown = ticket(&rig.reader, "session:gate").await;
    let press = async |_| rig.reopen().await.unwrap().allow(&shown).await;
    let outcomes = futures_util::future::join_all((0..8).map(press)).await;
    let refusals: Vec<_> = outcomes.into_iter().filter(Result::is_err).map(code).collect();
    assert_eq!((refusals, rig.pending().await), (vec![ErrorCode::AlreadyAnswered; 7], 1));
}

#[tokio::test]
async fn a_full_outbox_refuses_a_press_and_drains_in_order() {
    let rig = Rig::new().await;
    rig.reader.choose(&ticket(&rig.reader, "nudge").await, "useful").await.unwrap();
    execute(
        &rig,
        "WITH RECURSIVE n(i) AS (VALUES (2) UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
         INSERT INTO outbox (attempts, json) SELECT 0, json FROM n, outbox",
    );
    assert_eq!(code(rig.reader.dismiss("session:idle").await), ErrorCode::OutboxFull);
    let results = rig.reader.sync().await.unwrap().results;
    assert!(results.iter().map(|result| result.id).eq(1..=10_000));

    rig.reader.dismiss("session:idle").await.unwrap();
    rig.reader.sync().await.unwrap();
    assert!(rig.reader.results().await.unwrap().iter().map(|result| result.id).eq(2..=10_001));
    assert_eq!(rig.reader.state().await.unwrap().results[0].id, 9_902);
}
