use deckwire_daemon::Ask;
use deckwire_daemon::protocol::{RateLimits, RateWindow};
use serde_json::{Value, json};

use super::rig::{Rig, Who, each, keys, scenario, with_weather};

#[tokio::test]
async fn a_session_card_is_live_only_while_its_session_waits() {
    let rig = Rig::start().await;
    assert_eq!(rig.feed(&Who::nobody()).await["nextPullSec"], 3600);
    let _agents = ["idle", "gate", "quiz"].map(|id| rig.session(id));
    let _gate = rig.daemon.world().ask("gate", Ask::gate("Allow Bash: make")).unwrap();
    let _quiz = rig.daemon.world().ask("quiz", Ask::question("Which?", &["A", "B"])).unwrap();

    let reply = rig.get("/feed", &Who::nobody()).await;
    assert_eq!(reply.header("connection"), Some("close"));
    assert_eq!(reply.header("content-length"), Some(&*reply.body.len().to_string()));
    let feed = reply.ok();
    assert_eq!(
        each(&feed["cards"], "cardId")[..3],
        ["session:gate", "session:quiz", "session:idle"]
    );
    assert_eq!(each(&feed["cards"], "actionClass")[..3], ["live", "live", "info"]);
    let life =
        |at: usize| Some(feed["cards"][at]["expiresAt"].as_i64()? - feed["serverTime"].as_i64()?);
    assert_eq!([0, 1, 2].map(life), [Some(60_000), Some(600_000), None]);
    assert_eq!(feed["nextPullSec"], 900);
    assert_eq!(feed["glance"]["wrapup"][0], "gate: waiting · Allow Bash: make");
}

#[tokio::test]
async fn the_signature_follows_the_content_and_not_the_clock() {
    let rig = Rig::start().await;
    let _agent = rig.session("shop");
    let world = rig.daemon.world();
    let gate = world.ask("shop", Ask::gate("Allow Bash: make")).unwrap();
    let signature = rig.feed(&Who::nobody()).await["deckSig"].clone();
    let again = format!("/feed?sig={}", signature.as_str().unwrap());

    world.update_session("shop", |row| row.elapsed_sec = Some(500)).unwrap();
    let same = rig.get(&again, &Who::nobody()).await.ok();
    assert_eq!(keys(&same), "cards deckSig nextPullSec rev serverHm serverTime type unchanged");
    assert_eq!((&same["cards"], &same["deckSig"]), (&json!([]), &signature));

    // The same words, but another gate.
    drop(gate);
    let _gate = world.ask("shop", Ask::gate("Allow Bash: make")).unwrap();
    let changed = rig.get(&again, &Who::nobody()).await.ok();
    assert!(changed["unchanged"].is_null() && changed["deckSig"] != signature);
}

#[tokio::test]
async fn a_negotiated_feed_holds_only_what_was_offered() {
    let rig = Rig::with(with_weather).await;
    let _agent = rig.session("shop");
    let feed =
        async |extra: &str| rig.feed(&Who::pocket().offering(&format!("feed.pull,{extra}"))).await;
    let weather = async |extra: &str| {
        feed(&format!("glance.read,{extra}")).await["glance"]["weather"].clone()
    };

    let bare = feed("").await;
    assert!(bare["glance"].is_null());
    assert!(each(&bare["cards"], "cardId").iter().all(|id| id.starts_with("module:")));
    let echo = format!("/feed?sig={}", bare["deckSig"].as_str().unwrap());
    for (offer, unchanged) in
        [("feed.pull", Value::Null), ("feed.pull,feed.conditional", json!(true))]
    {
        assert_eq!(
            rig.get(&echo, &Who::pocket().offering(offer)).await.ok()["unchanged"],
            unchanged
        );
    }

    let baseline = weather("").await;
    assert!(baseline["tempC"].is_i64(), "whole degrees have no decimal point");
    assert!(baseline["days"].is_null() && baseline["cues"].is_null());
    assert!(baseline["tomorrow"].is_object() && baseline["source"]["attributionText"].is_string());
    let ribbon = weather("weather.snapshot.read").await;
    assert_eq!(ribbon["days"].as_array().unwrap().len(), 5);
    assert_eq!(keys(&ribbon["days"][0]), "code date maxC minC summary");
    assert!(weather("weather.cues.display").await["cues"][0]["notifyAt"].is_null());
    assert!(
        weather("weather.cues.display,weather.cues.notify").await["cues"][0]["notifyAt"].is_i64()
    );
    assert!(weather("weather.cues.notify").await["cues"].is_null());
}

#[tokio::test]
async fn a_pocket_reader_can_hold_the_feed_of_a_large_and_wordy_world() {
    let rig = Rig::with(with_weather).await;
    let (world, long) = (rig.daemon.world(), "긴 문장\u{1b}[31m 👩‍👩‍👧 ".repeat(200));
    let ids: Vec<String> = (0..100).map(|number| format!("{number:x>140}")).collect();
    let _agents: Vec<_> = ids.iter().map(|id| rig.session(id)).collect();
    for id in &ids {
        world
            .update_session(id, |row| {
                (row.project_name, row.goal) = (long.clone(), Some(long.clone()))
            })
            .unwrap();
    }
    let _gate = world.ask(&ids[99], Ask::gate(&long)).unwrap();

    for (path, who) in [("/feed?surface=pocket-reader", Who::nobody()), ("/feed", Who::pocket())] {
        let reply = rig.get(path, &who).await;
        assert!(reply.body.len() <= 32_768);
        assert!(!String::from_utf8_lossy(&reply.body).contains("\\u001b"));
        let (feed, bytes) = (reply.ok(), |text: &Value| text.as_str().unwrap().len());
        let weather = &feed["glance"]["weather"];
        assert!(
            bytes(&feed["deckSig"]) <= 11
                && bytes(&weather["place"]) <= 23
                && bytes(&weather["summary"]) <= 11
        );
        let cards = feed["cards"].as_array().unwrap();
        assert!((2..=3).contains(&cards.len()));
        for card in cards {
            let module = &card["module"];
            assert!(
                bytes(&card["cardId"]) <= 71
                    && bytes(&module["title"]) <= 24
                    && bytes(&module["question"]) <= 160
            );
            let lines: Vec<String> = serde_json::from_value(module["context"].clone()).unwrap();
            assert!(
                lines.iter().all(|line| line.len() <= 96) && lines.join(" · ").len() <= 191,
                "{lines:?}"
            );
        }
    }
    let plain = each(&rig.feed(&Who::nobody()).await["cards"], "cardId");
    assert_eq!((plain.len(), &plain[0]), (64, &format!("session:{}", ids[99])));
}

#[tokio::test]
async fn a_quota_window_is_known_by_its_length_and_not_its_position() {
    let rig = Rig::start().await;
    let (mut limits, mut week) = (RateLimits::default(), RateWindow::default());
    (week.used_percent, week.window_minutes) = (Some(41.4), Some(10_080));
    limits.primary = Some(week);
    rig.daemon.world().update_usage(|usage| usage.codex_rate_limits = Some(limits));
    assert_eq!(
        rig.feed(&Who::nobody()).await["glance"]["usage"],
        json!([{ "provider": "codex", "label": "Codex", "stale": false, "secondaryPercent": 41 }])
    );
}

#[tokio::test]
async fn a_scenarios_card_comes_first_until_it_is_answered() {
    let lunch = r#"
        [[card]]
        id = "lunch"
        kind = "quest"
        title = "LUNCH"
        question = "Where to?"
        choices = [{ id = "park", label = "The park", intent = "affirm" }]
    "#;
    let rig = Rig::with(|config| config.scenario = Some(scenario(lunch))).await;
    let card = rig.feed(&Who::pocket()).await["cards"][0].clone();
    assert_eq!(
        (&card["module"]["question"], &card["actionClass"]),
        (&json!("Where to?"), &json!("day"))
    );

    let choose =
        |choice| json!({ "cardId": card["cardId"], "action": "card_choice", "choiceId": choice });
    assert_eq!(rig.push(&[choose("useful"), choose("park")]).await, ["rejected", "applied"]);
    let rig = rig.restart().await;
    assert_ne!(rig.feed(&Who::pocket()).await["cards"][0]["cardId"], card["cardId"]);
}

#[tokio::test]
async fn the_operator_sees_sane_telemetry_and_odd_values_are_ignored() {
    let rig = Rig::start().await;
    rig.get("/feed?batt=81&mv=0&rssi=x&%ff", &Who::pocket()).await.ok();
    let overview = rig.get("/operator/portable", &Who::nobody()).await.ok();
    let reader = &overview["readers"][0];
    assert_eq!((&reader["board"], &reader["batteryPercent"]), (&json!("xteink_x4"), &json!(81)));
    assert!(reader["millivolts"].is_null() && reader["rssi"].is_null());
}

#[tokio::test]
async fn the_demo_brings_its_own_weather() {
    let demo = deckwire_daemon::Scenario::load("demo").unwrap();
    let rig = Rig::with(|config| config.scenario = Some(demo)).await;
    let weather = rig.feed(&Who::nobody()).await["glance"]["weather"].clone();
    assert_eq!(weather["days"].as_array().unwrap().len(), 7);
    assert!(weather["cues"][0]["notifyAt"].is_i64());
    assert_eq!(weather["source"]["id"], "scenario");
}

#[tokio::test]
async fn text_for_readers_marks_what_a_prompt_would_hide_and_obeys_no_override() {
    let rig = Rig::start().await;
    let _agent = rig.session("\u{202e}shop");
    for (asked, shown) in [
        ("ls #\nrm -rf ~", "ls #↵rm -rf ~"),
        ("cat \u{202e}gpj.hs", "cat ‹U+202E›gpj.hs"),
        ("rm a  b", "rm a␣␣b"),
        ("למחוק את הקובץ?", "למחוק את הקובץ?"),
    ] {
        let _gate =
            rig.daemon.world().ask("\u{202e}shop", deckwire_daemon::Ask::gate(asked)).unwrap();
        let feed = rig.feed(&Who::nobody()).await;
        assert_eq!(feed["glance"]["wrapup"][0], format!("shop: waiting · {shown}"));
        let nudge = &feed["cards"][1]["module"];
        assert_eq!(
            (&nudge["question"], &nudge["context"]),
            (&"shop is waiting for you.".into(), &[shown].into())
        );
        assert_eq!(feed["cards"][0]["session"]["question"], asked, "an echo needs the very bytes");
    }
}

#[tokio::test]
async fn a_title_does_not_replace_the_project() {
    let rig = Rig::start().await;
    let _agent = rig.session("shop");
    let world = rig.daemon.world();
    world.update_session("shop", |row| row.display_name = Some("Fix login".to_owned())).unwrap();
    assert_eq!(rig.feed(&Who::nobody()).await["glance"]["wrapup"][0], "shop · Fix login: idle");
}
