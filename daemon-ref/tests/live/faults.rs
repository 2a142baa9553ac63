use std::time::Duration;

use deckwire_daemon::protocol::TimelineKind;
use deckwire_daemon::{Ask, Fault};
use futures_util::SinkExt;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::rig::*;

async fn with_fault(fault: Fault) -> Rig {
    Rig::with(|config| config.faults = vec![fault]).await
}

#[tokio::test]
async fn no_welcome_serves_the_baseline_until_it_is_switched_off() {
    let rig = with_fault(Fault::NoWelcome).await;
    let mut client = rig.connect().await;
    rig.verdict(&mut client, offer(CONTROL, ALL_CONTROL)).await;
    assert!(!client.kinds_until("sessions_list").await.contains(&"surface_welcome".to_owned()));
    assert_eq!(rig.surfaces()[0].profile, None);

    rig.ok("DELETE", "/operator/faults/no-welcome", Value::Null).await;
    assert_eq!(client.next_of("surface_welcome").await["profile"], CONTROL);
    assert_eq!(rig.commands().len(), 1);
}

#[tokio::test]
async fn a_fault_of_the_handshake_or_the_offer_ends_the_sockets_that_are_past_it() {
    let rig = Rig::new().await;
    for (fault, end, needs_offer) in [
        (Fault::Refuse401, End::Cut, false),
        (Fault::Refuse4001, End::Closed(Some(4001)), false),
        (Fault::StallHandshake, End::Cut, false),
        (Fault::NoWelcome, End::Cut, true),
        (Fault::LateWelcome, End::Cut, true),
        (Fault::RejectOffer, End::Cut, true),
    ] {
        let (mut deck, mut bare) = (rig.controller().await, rig.connect().await);
        rig.set_fault(fault, true);
        assert_eq!(deck.end().await, end, "{fault}");
        if needs_offer {
            assert_eq!(rig.verdict(&mut bare, json!({ "type": "query_usage" })).await, "applied");
        } else {
            assert_eq!(bare.end().await, end, "{fault}");
        }
        rig.set_fault(fault, false);
    }
}

#[tokio::test]
async fn a_fault_of_the_frames_brings_a_roster_as_it_goes_on_and_off() {
    let rig = Rig::new().await;
    let _asked = rig.world().ask("s1", Ask::question("Ship it?", &["Yes"])).unwrap();
    let mut client = rig.controller().await;
    client.next_of("sessions_list").await;
    for fault in [Fault::OddFields, Fault::HalfEmoji] {
        for on in [true, false] {
            rig.set_fault(fault, on);
            client.send(json!({ "type": "query_usage" })).await;
            let frames = client.frames_until(|frame| frame["type"] == "usage_update").await;
            let roster = frames.iter().rfind(|frame| frame["type"] == "sessions_list").unwrap();
            assert_eq!(roster.to_string().contains('\u{fffd}'), on, "{fault}");
        }
    }
}

#[tokio::test]
async fn a_stalled_handshake_goes_on_when_the_fault_is_switched_off() {
    let rig = with_fault(Fault::StallHandshake).await;
    let mut connecting = std::pin::pin!(rig.connect());
    assert!(timeout(Duration::from_millis(300), &mut connecting).await.is_err());
    rig.set_fault(Fault::StallHandshake, false);
    connecting.await.next_of("sessions_list").await;
}

#[tokio::test]
async fn a_late_welcome_follows_the_baseline_after_a_clients_timeout() {
    let rig = with_fault(Fault::LateWelcome).await;
    let mut client = rig.connect().await;
    let offered = Instant::now();
    client.send(offer(CONTROL, ALL_CONTROL)).await;
    assert!(client.kinds_until("surface_welcome").await.contains(&"sessions_list".to_owned()));
    assert!(offered.elapsed() >= Duration::from_secs(3));
}

#[tokio::test]
async fn reject_offer_still_serves_a_socket_that_makes_none() {
    let rig = with_fault(Fault::RejectOffer).await;
    let mut client = rig.connect().await;
    client.send(offer(CONTROL, ALL_CONTROL)).await;
    client.next_of("surface_error").await;
    assert_eq!(client.end().await, End::Closed(Some(1008)));
    rig.connect().await.next_of("sessions_list").await;
}

#[tokio::test]
async fn silence_answers_not_even_a_ping_until_it_ends() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    client.next_of("sessions_list").await;
    rig.set_fault(Fault::Silence, true);
    rig.world().update_session("s1", |row| row.activity = Some("unheard".into())).unwrap();
    client.0.send(Message::Ping("there?".into())).await.unwrap();
    assert!(
        timeout(Duration::from_millis(300), futures_util::StreamExt::next(&mut client.0))
            .await
            .is_err()
    );

    rig.set_fault(Fault::Silence, false);
    client.row(|row| row["activity"] == "unheard").await;
}

#[tokio::test]
async fn sockets_are_cut_without_a_close_frame_and_the_gate_outlives_them() {
    let rig = Rig::new().await;
    let _gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    let mut client = rig.controller().await;
    rig.ok("POST", "/operator/drop-sockets", Value::Null).await;
    assert_eq!(client.end().await, End::Cut);

    rig.set_fault(Fault::DropOnCommand, true);
    let mut client = rig.controller().await;
    assert_eq!(rig.verdict(&mut client, decide("r1", "allow")).await, "undelivered");
    assert_eq!(client.end().await, End::Cut);

    rig.set_fault(Fault::DropSocket, true);
    let mut client = rig.controller().await;
    client.row(|row| row["requestId"] == "r1").await;
    assert_eq!(client.end().await, End::Cut);
}

#[tokio::test]
async fn fail_delivery_keeps_the_gate_for_a_later_press() {
    let rig = with_fault(Fault::FailDelivery).await;
    let _gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    let mut client = rig.controller().await;
    assert_eq!(rig.verdict(&mut client, decide("r1", "allow")).await, "undelivered");
    rig.set_fault(Fault::FailDelivery, false);
    assert_eq!(rig.verdict(&mut client, decide("r1", "allow")).await, "applied");
}

#[tokio::test]
async fn odd_fields_break_a_strict_parser_but_leave_the_gate_whole() {
    let rig = with_fault(Fault::OddFields).await;
    let _gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    assert!(
        serde_json::from_str::<Value>(&rig.connect().await.text_with("sessions_list").await)
            .is_err()
    );

    let mut client = rig.connect().await;
    let row = client.row(|row| row["requestId"] == "r1").await;
    assert!(
        row["elapsedSec"].is_f64() && row["port"] == "x" && row["question"] == "Allow?",
        "{row}"
    );
    rig.world().note("s1", TimelineKind::ChatStart, "go");
    assert!(client.next_of("timeline_event").await["entry"]["ts"].is_f64());
}

#[tokio::test]
async fn half_an_emoji_must_be_echoed_as_it_came() {
    let rig = with_fault(Fault::HalfEmoji).await;
    let _asked = rig.world().ask("s1", Ask::question("Ship it ", &["Yes"])).unwrap();
    let mut client = rig.controller().await;
    client.text_with(r#""Ship it \ud83d""#).await;
    for (end, verdict) in [
        ("\u{fffd}", "wrong_question"),
        (r"\ufffd", "wrong_question"),
        (r"\\ud83d", "wrong_question"),
        (r"\ud83d", "applied"),
    ] {
        let press = select("s1", 0, "Ship it END").to_string().replace("END", end);
        assert_eq!(rig.verdict(&mut client, press).await, verdict, "{end}");
    }
}

#[tokio::test]
async fn either_refusal_and_a_stalled_handshake_can_be_forced() {
    let rig = with_fault(Fault::Refuse4001).await;
    assert_eq!(rig.connect().await.try_text().await, Err(End::Closed(Some(4001))));
    rig.ok("PUT", "/operator/faults/refuse-401", Value::Null).await;
    assert_eq!(rig.dial("127.0.0.1", "/", &[]).await.err(), Some(401));
    rig.set_fault(Fault::StallHandshake, true);
    assert!(timeout(Duration::from_millis(300), rig.dial("127.0.0.1", "/", &[])).await.is_err());

    let (status, reply) = rig.http("PUT", "/operator/faults/silense", Value::Null).await;
    assert_eq!(
        (status, reply),
        (400, json!({ "error": "\"silense\" is not a fault; did you mean `silence`?" }))
    );
}
