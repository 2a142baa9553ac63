//! What RFC 6455 asks of a server.

use futures_util::SinkExt;
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use super::rig::*;

#[tokio::test]
async fn another_version_is_told_which_one_the_daemon_speaks() {
    let rig = Rig::open().await;
    let request = rig.request("GET", "/").header("connection", "upgrade");
    let request = request.header("upgrade", "websocket").header("sec-websocket-version", "8");
    let request = request.header("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA==");
    let reply = request.send().await.unwrap();
    assert_eq!(reply.status(), 426);
    assert_eq!(reply.headers()["sec-websocket-version"], "13");
}

#[tokio::test]
async fn a_registered_close_code_is_echoed_and_another_is_a_protocol_error() {
    let rig = Rig::new().await;
    for (sent, echoed) in [(1014_u16, 1014_u16), (1016, 1002)] {
        let Client(mut socket) = rig.connect().await;
        socket.close(Some(CloseFrame { code: sent.into(), reason: "".into() })).await.unwrap();
        // The library would report 1014 as a protocol error itself.
        let (mut stream, mut bytes) = (socket.into_inner(), Vec::new());
        soon(stream.read_to_end(&mut bytes)).await.unwrap();
        let close = bytes.iter().rposition(|byte| *byte == 0x88).unwrap();
        assert_eq!(bytes[close + 2..close + 4], echoed.to_be_bytes());
    }
}

#[tokio::test]
async fn messages_of_any_size_arrive_whole_alone_in_a_row_and_in_fragments() {
    let rig = Rig::new().await;
    let Client(mut socket) = rig.connect().await;
    let mut sent = 0;
    for (is_alone, piece) in [(true, usize::MAX), (false, usize::MAX), (true, 3000), (false, 3000)]
    {
        for size in [128 << 10, 30, 65_536, 4088, 5000, 125, 126] {
            let text = format!("{}{}", json!({ "type": "query_usage" }), " ".repeat(size - 22));
            let pieces: Vec<_> = text.as_bytes().chunks(piece).collect();
            for (at, bytes) in pieces.iter().enumerate() {
                let kind = OpCode::Data(if at == 0 { Data::Text } else { Data::Continue });
                let frame = Frame::message(bytes.to_vec(), kind, at + 1 == pieces.len());
                socket.feed(Message::Frame(frame)).await.unwrap();
                socket.feed(Message::Ping("between".into())).await.unwrap();
            }
            sent += 1;
            if is_alone {
                socket.flush().await.unwrap();
                soon(rig.wait_for_command(|record| record.seq == sent)).await;
            }
        }
    }
    socket.flush().await.unwrap();
    soon(rig.wait_for_command(|record| record.seq == sent)).await;
    assert!(rig.commands().iter().all(|record| record.refused.is_none()));
}

#[tokio::test]
async fn bad_input_is_answered_with_its_close_code() {
    let rig = Rig::new().await;
    for (kind, code) in [(Data::Text, 1007), (Data::Continue, 1002)] {
        let mut client = rig.controller().await;
        let frame = Frame::message(vec![0xff], OpCode::Data(kind), true);
        client.0.send(Message::Frame(frame)).await.unwrap();
        assert_eq!(client.end().await, End::Closed(Some(code)));
    }
}
