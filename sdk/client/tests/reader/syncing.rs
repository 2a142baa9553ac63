//! Pushing and pulling, when the network misbehaves.

use std::time::Duration;

use deckwire::ErrorCode;
use deckwire::reader::{FeedChange, FrameRequest, ReaderOptions, Telemetry};
use serde_json::json;
use wiremock::ResponseTemplate;

use super::rig::{
    NEVER, Rig, T0, TOKEN, code, dead_end, ok, pocket, query, statuses, ticket, until,
};

#[tokio::test]
async fn a_sync_pushes_then_pulls_and_reports_it() {
    let rig = Rig::new().await;
    let recorded = rig.reader.choose(&ticket(&rig.reader, "nudge").await, "useful").await.unwrap();
    assert!(rig.fake.take().is_empty(), "recording needs no network");

    rig.fake.edit_feed(|feed| feed["unchanged"] = true.into());
    let mut telemetry = Telemetry::default();
    telemetry.battery_percent = Some(80);
    let report = rig.reader.sync_with(telemetry).await.unwrap();
    assert_eq!((report.results[0].id, statuses(&report.results)), (recorded.id, vec!["applied"]));
    assert_eq!(
        (report.feed, report.pending, report.next_sync_sec),
        (FeedChange::Unchanged, 0, 900)
    );
    assert_eq!(rig.reopen().await.unwrap().results().await.unwrap(), report.results);

    let [push, pull] = &rig.fake.take()[..] else { panic!("one push and one pull") };
    assert_eq!(push.url.query(), Some(&*format!("token={TOKEN}")));
    assert_eq!(push.headers["content-length"], push.body.len().to_string());
    assert_eq!(pull.url.query(), Some(&*format!("sig=0badc0de&batt=80&token={TOKEN}")));
    assert!(!pull.headers.keys().any(|name| name.as_str().starts_with("agentdeck")));
}

#[tokio::test]
async fn an_identity_is_on_every_request() {
    let rig = Rig::unsynced(ReaderOptions::new().identity(pocket())).await;
    rig.reader.sync().await.unwrap();
    rig.reader.dismiss("nudge").await.unwrap();
    rig.reader.sync().await.unwrap();
    assert_eq!(
        code(rig.reader.fetch_frame(FrameRequest::default()).await),
        ErrorCode::Incompatible
    );
    let count = |request: &wiremock::Request| {
        request.headers.keys().filter(|name| name.as_str().starts_with("agentdeck-")).count()
    };
    assert_eq!(rig.fake.take().iter().map(count).collect::<Vec<_>>(), [8; 4]);
}

#[tokio::test]
async fn a_bad_reply_loses_nothing_and_the_same_content_is_sent_again() {
    let result = |card| json!({ "cardId": card, "status": "applied" });
    let portal = ResponseTemplate::new(302).insert_header("location", "/sign-in");
    for (reply, error, attempts) in [
        (ok(&json!({ "results": [] })), ErrorCode::Unacknowledged, 1),
        (
            ok(&json!({ "results": [result("session:idle"), result("nudge")] })),
            ErrorCode::Unacknowledged,
            1,
        ),
        (
            ResponseTemplate::new(200).set_body_string("<html>Sign in</html>"),
            ErrorCode::Incompatible,
            1,
        ),
        (
            ResponseTemplate::new(200).set_body_bytes(vec![b' '; 2 << 20]),
            ErrorCode::Incompatible,
            1,
        ),
        (portal, ErrorCode::Incompatible, 1),
        (ResponseTemplate::new(500), ErrorCode::DaemonFailed, 1),
        (ResponseTemplate::new(401), ErrorCode::Unauthorized, 0),
    ] {
        let rig = Rig::new().await;
        rig.reader.dismiss("nudge").await.unwrap();
        rig.reader.prompt("session:idle", "/commit").await.unwrap();
        rig.fake.next("/outbox", reply);
        assert_eq!(code(rig.reader.sync().await), error);
        let state = rig.reader.state().await.unwrap();
        assert_eq!(state.outbox.iter().map(|it| it.attempts).collect::<Vec<_>>(), [attempts; 2]);
        assert!(state.next_sync_sec <= 15, "not the 900 of the feed");

        assert_eq!(statuses(&rig.reader.sync().await.unwrap().results), ["applied"; 2]);
        let mut pushed = rig.fake.take_pushed();
        pushed.iter_mut().for_each(|decision| decision["ageSec"] = 0.into());
        assert_eq!(pushed[..2], pushed[2..]);
    }
}

#[tokio::test]
async fn a_stuck_outbox_does_not_hold_back_the_feed_and_can_be_cleared() {
    let rig = Rig::new().await;
    let stuck = rig.reader.dismiss("nudge").await.unwrap();
    rig.fake
        .next("/outbox", ok(&json!({ "results": [{ "cardId": "nudge", "status": "queued" }] })));
    rig.fake.edit_feed(|feed| feed["cards"] = json!([]));
    assert_eq!(code(rig.reader.sync().await), ErrorCode::Unacknowledged);
    assert_eq!(rig.reader.state().await.unwrap().cards, []);
    assert_eq!(rig.reader.withdraw(stuck.id).await.unwrap().status.as_str(), "unconfirmed");
    assert_eq!(code(rig.reader.withdraw(stuck.id).await), ErrorCode::UnknownDecision);
}

#[tokio::test]
async fn a_withdrawn_answer_is_never_sent_and_its_card_returns() {
    let rig = Rig::new().await;
    let allowed = rig.reader.allow(&ticket(&rig.reader, "session:gate").await).await.unwrap();
    assert_eq!(rig.reader.withdraw(allowed.id).await.unwrap().status.as_str(), "withdrawn");
    rig.reader.deny(&ticket(&rig.reader, "session:gate").await).await.unwrap();
    rig.reader.sync().await.unwrap();
    assert_eq!(
        rig.fake.take_pushed().iter().map(|it| &it["decision"]).collect::<Vec<_>>(),
        ["deny"]
    );
}

#[tokio::test]
async fn a_daemon_that_is_starting_is_asked_again() {
    let rig = Rig::new().await;
    rig.reader.dismiss("nudge").await.unwrap();
    rig.fake.next("/outbox", ResponseTemplate::new(503));
    assert_eq!(rig.reader.sync().await.unwrap().results[0].attempts, 2);
}

#[tokio::test]
async fn an_expired_decision_is_unconfirmed_only_if_a_request_may_have_delivered_it() {
    let rig = Rig::new().await;
    rig.reader.allow(&ticket(&rig.reader, "session:gate").await).await.unwrap();
    rig.fake.next("/outbox", ResponseTemplate::new(500));
    rig.reader.sync().await.unwrap_err();
    rig.reader.select(&ticket(&rig.reader, "session:ask").await, 5).await.unwrap();
    let (nowhere, _socket) = dead_end();
    rig.reader.set_urls([nowhere]).unwrap();
    assert_eq!(code(rig.reader.sync().await), ErrorCode::Unreachable);

    // The look before the push shows that an hour has passed.
    rig.reader.set_urls([rig.fake.url()]).unwrap();
    rig.fake.edit_feed(|feed| feed["serverTime"] = (T0 + 3_600_000).into());
    rig.fake.take();
    assert_eq!(statuses(&rig.reader.sync().await.unwrap().results), ["unconfirmed", "expired"]);
    assert!(rig.fake.take_pushed().is_empty());
}

#[tokio::test]
async fn an_old_prompt_ends_visibly_even_with_no_daemon() {
    let rig = Rig::unsynced(ReaderOptions::new().prompt_lifetime(Duration::from_millis(1))).await;
    rig.reader.sync().await.unwrap();
    let too_old_at = rig.reader.prompt("session:idle", "go").await.unwrap().expires_at.unwrap();
    while rig.reader.state().await.unwrap().now.unwrap() < too_old_at + 20 {}
    let (nowhere, _socket) = dead_end();
    rig.reader.set_urls([nowhere]).unwrap();
    assert_eq!(code(rig.reader.sync().await), ErrorCode::Unreachable);
    assert_eq!(statuses(&rig.reader.state().await.unwrap().results), ["expired"]);
}

#[tokio::test]
async fn a_press_during_a_push_is_kept_and_a_cancelled_sync_frees_the_store() {
    let rig = Rig::new().await;
    rig.reader.prompt("session:idle", "first").await.unwrap();
    rig.fake.next("/outbox", ok(&json!({})).set_delay(NEVER));
    let reader = rig.reader.clone();
    let hanging = tokio::spawn(async move { reader.sync().await });
    until(|| !rig.fake.take_pushed().is_empty()).await;

    let other = rig.reopen().await.unwrap();
    other.prompt("session:idle", "second").await.unwrap();
    let waiting = tokio::spawn(async move { other.sync().await });
    for _ in 0..20 {
        assert_eq!(rig.pending().await, 2);
    }
    assert!(rig.fake.take().is_empty(), "the lease keeps a second sync from pushing");
    hanging.abort();
    let results = waiting.await.unwrap().unwrap().results;
    let sent: Vec<_> =
        results.iter().map(|it| (it.answer.as_deref().unwrap(), it.attempts)).collect();
    assert_eq!(sent, [("first", 2), ("second", 1)]);
}

#[tokio::test]
async fn cards_glance_and_frame_open_with_no_daemon() {
    let rig = Rig::new().await;
    let frame = |status| {
        let headers =
            [("x-frame-width", "128"), ("x-frame-height", "128"), ("x-frame-sig", "f00d")];
        ResponseTemplate::new(status).append_headers(headers)
    };
    rig.fake.next("/glance-frame", frame(200).set_body_bytes([0xAA; 2048]));
    rig.fake.next("/glance-frame", frame(304));
    let fetched = rig.reader.fetch_frame(FrameRequest::default()).await.unwrap();
    assert_eq!(rig.reader.fetch_frame(FrameRequest::default()).await.unwrap(), fetched);
    assert_eq!(query(&rig.fake.take()[1], "sig").unwrap(), "f00d");
    let shown = rig.reader.state().await.unwrap();

    let later = rig.reopen().await.unwrap();
    let state = later.state().await.unwrap();
    assert_eq!((&state.cards, &state.glance), (&shown.cards, &shown.glance));
    assert_eq!(
        later.saved_frame(FrameRequest::default()).await.unwrap().unwrap().data,
        [0xAA; 2048]
    );
    let mut png = FrameRequest::default();
    png.png = true;
    assert_eq!(later.saved_frame(png).await.unwrap(), None);
    later.choose(shown.cards[0].ticket.as_ref().unwrap(), "useful").await.unwrap();
    assert!(rig.fake.take().is_empty());
}

#[tokio::test]
async fn a_suspension_ends_a_sync_and_loses_nothing() {
    let rig = Rig::new().await;
    rig.reader.dismiss("nudge").await.unwrap();
    rig.fake.next("/outbox", ok(&json!({})).set_delay(NEVER));
    let suspend = async {
        until(|| !rig.fake.take().is_empty()).await;
        rig.reader.suspend().await;
    };
    assert_eq!(code(tokio::join!(rig.reader.sync(), suspend).0), ErrorCode::Cancelled);
    assert_eq!(code(rig.reader.sync().await), ErrorCode::Cancelled);
    rig.reader.resume();
    assert_eq!(rig.reader.sync().await.unwrap().results[0].attempts, 2);
}
