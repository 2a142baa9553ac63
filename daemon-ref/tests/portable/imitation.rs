//! `--like`: the real daemons' departures from the spec and from each other.

use deckwire_daemon::{Ask, Like};
use serde_json::{Value, json};

use super::rig::{DASHBOARD, POCKET, Rig, Who, each, keys, prompt, with_weather};

async fn like(daemon: Like) -> Rig {
    Rig::with(|config| {
        with_weather(config);
        config.like = Some(daemon);
    })
    .await
}

/// The optional parts of a feed, by name.
fn parts(feed: &Value) -> String {
    let (ids, glance) = (each(&feed["cards"], "cardId"), &feed["glance"]);
    let weather = &glance["weather"];
    let mut parts = Vec::new();
    parts.extend(
        ["session", "module:thread"]
            .into_iter()
            .filter(|kind| ids.iter().any(|id| id.starts_with(kind))),
    );
    parts.extend(glance.get("wrapup").map(|_| "wrapup"));
    parts.extend(
        ["cues", "source", "validUntil"].into_iter().filter(|key| weather.get(key).is_some()),
    );
    let days = weather["days"].as_array().map_or(0, Vec::len);
    let digits = feed["deckSig"].as_str().unwrap().len();
    format!("{}; {days} days, {} s, {digits} hex", parts.join(" "), feed["nextPullSec"])
}

#[tokio::test]
async fn the_form_of_the_request_decides_the_content_as_on_each_real_daemon() {
    for (daemon, plain, by_query, by_headers) in [
        (
            Like::Node,
            "session module:thread wrapup cues source validUntil; 7 days, 3600 s, 8 hex",
            "; 0 days, 3600 s, 8 hex",
            "; 5 days, 3600 s, 8 hex",
        ),
        (
            Like::Swift,
            "cues source validUntil; 7 days, 1800 s, 16 hex",
            "cues source validUntil; 7 days, 1800 s, 16 hex",
            "module:thread cues validUntil; 5 days, 1800 s, 16 hex",
        ),
    ] {
        let rig = like(daemon).await;
        let _agent = rig.session("shop");
        assert_eq!(parts(&rig.feed(&Who::nobody()).await), plain);
        assert_eq!(
            parts(&rig.get("/feed?surface=pocket-reader", &Who::nobody()).await.ok()),
            by_query
        );
        let negotiated = rig.feed(&Who::pocket()).await;
        assert_eq!(parts(&negotiated), by_headers);
        assert_eq!(keys(&negotiated["glance"]["weather"]["days"][0]), "code date maxC minC");
    }
}

#[tokio::test]
async fn node_ignores_a_narrow_offer_and_swift_has_no_headerless_firmware() {
    for (daemon, is_node) in [(Like::Node, true), (Like::Swift, false)] {
        let rig = like(daemon).await;
        let narrow = Who::pocket().offering("feed.pull");
        assert_eq!(rig.feed(&narrow).await["glance"].is_object(), is_node);
        rig.stage(b"image", [POCKET, "xteink_x4", "stable"]).await;
        rig.stage(b"image", [DASHBOARD, "trmnl_75", "stable"]).await;
        assert_eq!(rig.feed(&narrow).await["fw"].is_object(), is_node);
        assert_eq!(
            rig.get("/feed?board=trmnl_75", &Who::nobody()).await.ok()["fw"].is_object(),
            is_node
        );
    }
}

#[tokio::test]
async fn each_real_daemon_has_its_own_way_with_a_bad_push() {
    let large = json!({ "decisions": vec![prompt("x", &"x".repeat(4000), "n"); 17] }).to_string();
    for (daemon, statuses) in [(Like::Node, [500, 500, 200]), (Like::Swift, [200, 400, 400])] {
        let rig = like(daemon).await;
        for (body, status) in [&large, "{", "{}"].into_iter().zip(statuses) {
            assert_eq!(
                rig.post("/outbox", &Who::nobody(), body).await.status,
                status,
                "{daemon:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_real_outbox_takes_a_press_without_an_echo_and_calls_the_undeliverable_applied() {
    let rig = like(Like::Node).await;
    let _agents = ["quiz", "terminal"].map(|id| rig.session(id));
    rig.daemon.world().update_session("quiz", |row| row.tty = Some("pts/1".into())).unwrap();
    let _quiz = rig.daemon.world().ask("quiz", Ask::question("Which?", &["A", "B"])).unwrap();
    let _terminal =
        rig.daemon.world().ask("terminal", Ask::terminal("Trust this folder?")).unwrap();
    let select = |card| json!({ "cardId": card, "action": "select_option", "index": 1 });
    assert_eq!(
        rig.push(&[select("session:quiz"), select("session:terminal")]).await,
        ["applied"; 2]
    );
    assert_eq!(rig.effects(), ["1"]);
}

#[tokio::test]
async fn a_real_ledger_forgets_a_decision_after_1024_others() {
    let rig = like(Like::Swift).await;
    let dismiss = |number: usize| json!({ "cardId": format!("c{number}"), "action": "dismiss" });
    for batch in (0..=1024).map(dismiss).collect::<Vec<_>>().chunks(256) {
        rig.push(batch).await;
    }
    rig.push(&[dismiss(1)]).await;
    assert_eq!(rig.effects().len(), 1025);
    rig.push(&[dismiss(0)]).await;
    assert_eq!(rig.effects().len(), 1026);
}

#[tokio::test]
async fn node_reads_a_bearer_token_on_its_pack_routes_only() {
    for (daemon, feed_status) in [(Like::Node, 401), (Like::Swift, 200)] {
        let rig =
            Rig::with(|config| (config.like, config.require_token) = (Some(daemon), Some(true)))
                .await;
        let who =
            Who::pocket().with("authorization", &format!("Bearer {}", rig.daemon.token().expose()));
        assert_eq!(rig.get("/feed", &who).await.status, feed_status);
        assert_eq!(rig.get("/fonts/pack", &who).await.status, 503);
    }
}

#[tokio::test]
async fn a_legacy_daemon_has_no_portable_route() {
    let rig = like(Like::Legacy).await;
    for path in ["/feed", "/glance-frame", "/esp32/fw", "/learning/pack", "/fonts/pack"] {
        assert_eq!(rig.get(path, &Who::pocket()).await.status, 404, "{path}");
    }
    for path in ["/outbox", "/esp32/ota"] {
        assert_eq!(rig.post(path, &Who::nobody(), "{}").await.status, 404, "{path}");
    }
}
