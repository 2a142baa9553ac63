use std::time::Duration;

use deckwire_daemon::Like;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{WebSocketStream, client_async};

use super::rig::{POCKET, Rig, Who, add_manifest, keys, manifest};

struct Socket(WebSocketStream<TcpStream>);

impl Socket {
    async fn offer(rig: &Rig, product: &str) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", rig.daemon.port())).await.unwrap();
        let (mut socket, _) = client_async(
            format!("{}/?token={}", rig.daemon.url(), rig.daemon.token().expose()),
            stream,
        )
        .await
        .unwrap();
        let register = json!({ "type": "client_register", "clientType": "reader", "surface": {
            "protocol": 1, "clientId": "org.example.test", "clientVersion": "1", "productId": product,
            "profiles": [{ "id": "portable-reader/v1", "capabilities": ["feed.pull", "inbox.ws"] }],
        }});
        socket.send(register.to_string().into()).await.unwrap();
        Self(socket)
    }

    async fn next(&mut self, kind: &str) -> Value {
        loop {
            let message = tokio::time::timeout(Duration::from_secs(50), self.0.next()).await;
            let frame: Value =
                serde_json::from_slice(&message.unwrap().unwrap().unwrap().into_data())
                    .unwrap_or_default();
            if frame["type"] == kind {
                return frame;
            }
        }
    }
}

#[tokio::test]
async fn each_change_of_the_feed_brings_a_hint_with_no_content() {
    let rig = Rig::start().await;
    let mut socket = Socket::offer(&rig, POCKET).await;
    assert_eq!(
        socket.next("surface_welcome").await["capabilities"],
        json!(["feed.pull", "inbox.ws"])
    );
    let first = socket.next("surface_inbox").await;
    assert_eq!(keys(&first), "message profile type");
    assert_eq!(keys(&first["message"]), "createdAt deckSig id kind");
    assert_eq!(first["message"]["kind"], "feed_changed");

    let _agent = rig.session("shop");
    let hint = socket.next("surface_inbox").await;
    let feed = rig.feed(&Who::pocket()).await;
    assert_ne!(hint["message"]["deckSig"], first["message"]["deckSig"]);
    assert_eq!(hint["message"]["deckSig"], feed["deckSig"]);

    rig.push(&[json!({ "cardId": feed["cards"][0]["cardId"], "action": "card_choice", "choiceId": "later" })]).await;
    let answered = socket.next("surface_inbox").await;
    assert_ne!(answered["message"]["deckSig"], feed["deckSig"]);

    rig.stage(b"image", [POCKET, "xteink_x4", "stable"]).await;
    assert_ne!(socket.next("surface_inbox").await["message"]["id"], answered["message"]["id"]);
}

#[tokio::test]
async fn a_socket_needs_a_registered_product_too() {
    let rig = Rig::with(|config| {
        add_manifest(config, &manifest("org.example.app", "portable-reader/v1", &[]))
    })
    .await;
    Socket::offer(&rig, "org.example.app").await.next("surface_inbox").await;
    let refusal = Socket::offer(&rig, "org.example.other").await.next("surface_error").await;
    assert_eq!(refusal["error"], "surface_product_unsupported");
}

#[tokio::test]
async fn no_real_daemon_grants_the_inbox() {
    for like in [Like::Node, Like::Swift] {
        let rig = Rig::with(|config| config.like = Some(like)).await;
        let welcome = Socket::offer(&rig, POCKET).await.next("surface_welcome").await;
        assert_eq!(welcome["capabilities"], json!(["feed.pull"]));
    }
}
