use std::time::Duration;

use deckwire_daemon::protocol::TimelineKind;
use deckwire_daemon::{Like, NewSession};
use futures_util::StreamExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;

use super::rig::*;

/// Lets the daemon's clock jump ahead, while sockets go on in real time.
async fn skip(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

#[tokio::test]
async fn a_deaf_client_holds_nobody_up_and_later_gets_the_latest_state_not_a_backlog() {
    const CHANGES: usize = 300;
    let rig = Rig::new().await;
    let mut large = NewSession::new("large");
    large.row.goal = Some("x".repeat(200_000));
    rig.create_session(large).unwrap();
    let (mut deaf, mut keen) = (rig.controller().await, rig.controller().await);

    for change in 1..=CHANGES {
        let activity = format!("change {change}.");
        rig.world().update_session("s1", |row| row.activity = Some(activity.clone())).unwrap();
        keen.text_with(&activity).await;
    }
    let last = format!("change {CHANGES}.");
    let backlog = deaf.frames_until(|frame| frame["sessions"][0]["activity"] == last).await.len();
    assert!(backlog < CHANGES / 5, "{backlog} frames waited for it");
}

#[tokio::test]
async fn a_client_that_missed_too_many_rows_gets_the_history_and_no_row_twice() {
    let rig = Rig::new().await;
    let mut client = rig.negotiated(DASHBOARD, &["timeline.read"]).await;
    client.next_of("timeline_history").await;
    // The runtime has one thread, so the socket's task sees none of these until the last.
    (1..=3000).for_each(|row| rig.world().note("s1", TimelineKind::ChatStart, &row.to_string()));

    assert_eq!(client.next_of("timeline_history").await["entries"][99]["raw"], "3000");
    rig.world().note("s1", TimelineKind::ChatStart, "next");
    assert_eq!(client.next_of("timeline_event").await["entry"]["raw"], "next");
}

#[tokio::test]
async fn a_client_that_misses_a_ping_is_cut() {
    let rig = Rig::new().await;
    let mut client = rig.negotiated(DISPLAY, &[]).await;
    skip(16).await;
    // Read beneath the library, which would answer the ping.
    let mut bytes = [0; 2];
    soon(client.0.get_mut().read_exact(&mut bytes)).await.unwrap();
    assert_eq!(bytes, [0x89, 0]);
    skip(16).await;
    assert_eq!(client.end().await, End::Cut);
    assert!(rig.surfaces().is_empty());
}

#[tokio::test]
async fn the_swift_daemon_repeats_its_roster_but_never_pings() {
    let rig = Rig::with(|config| config.like = Some(Like::Swift)).await;
    let mut client = rig.negotiated(DISPLAY, &["sessions.read"]).await;
    client.next_of("sessions_list").await;
    for _ in 0..4 {
        skip(6).await;
        tokio::task::yield_now().await;
        skip(6).await;
        assert!(matches!(soon(client.0.next()).await, Some(Ok(Message::Text(_)))));
    }
}

#[tokio::test]
async fn a_request_that_never_finishes_is_cut() {
    let rig = Rig::open().await;
    for unfinished in [
        "GET /health HTTP/1.1\r\nHost: loc",
        "POST /operator/sessions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{",
    ] {
        let mut stream = TcpStream::connect(("127.0.0.1", rig.port())).await.unwrap();
        stream.write_all(unfinished.as_bytes()).await.unwrap();
        // A request that came later is answered, so the daemon has begun to read this one.
        rig.ok("GET", "/health", ().into()).await;
        let before = tokio::time::Instant::now();
        tokio::time::pause();
        let mut reply = Vec::new();
        let ended = tokio::time::timeout(Duration::from_secs(600), stream.read_to_end(&mut reply));
        assert!(ended.await.is_ok(), "it was never cut");
        tokio::time::resume();
        assert!(before.elapsed() >= Duration::from_secs(5), "it was cut at once");
    }
}

#[tokio::test]
async fn a_reply_that_is_never_read_is_cut() {
    const BYTES: usize = 3_000_000;
    let rig = Rig::open().await;
    let mut large = NewSession::new("large");
    large.row.goal = Some("x".repeat(BYTES));
    rig.create_session(large).unwrap();
    for (unread_for, is_whole) in [(20, true), (40, false)] {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(64 * 1024).unwrap();
        let mut stream = socket.connect(([127, 0, 0, 1], rig.port()).into()).await.unwrap();
        stream.write_all(b"GET /feed HTTP/1.1\r\nHost: localhost\r\n\r\n").await.unwrap();
        soon(stream.read_u8()).await.unwrap();
        for _ in 0..unread_for {
            skip(1).await;
            // A later request is answered, so the daemon has seen the time pass.
            rig.ok("GET", "/health", ().into()).await;
        }
        let mut reply = Vec::new();
        let _ = soon(stream.read_to_end(&mut reply)).await;
        assert_eq!(reply.len() > BYTES, is_whole, "after {unread_for} s");
    }
}
