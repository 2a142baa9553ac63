//! What RFC 6455 asks of a server.

use tokio::io::AsyncReadExt;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

use crate::rig::*;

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
