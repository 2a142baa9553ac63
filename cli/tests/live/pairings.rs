//! Saved pairings, and several daemons at once.

use deckwire_daemon::protocol::Decision;
use deckwire_daemon::{Answer, Ask, Config, Daemon, NewSession, TestDaemon};
use serde_json::json;

use super::rig::Rig;
use crate::kit::run;

async fn locked() -> TestDaemon {
    let daemon = TestDaemon::start_with(|config| config.require_token = Some(true)).await.unwrap();
    daemon.create_session(NewSession::new("shop").with_id("s1")).unwrap();
    daemon
}

async fn add(rig: &Rig, name: &str, daemon: &Daemon) -> i32 {
    let url = format!("{}?token={}", daemon.url(), daemon.token().expose());
    let ran = rig.run(&["daemons", "add", name, &url]).await;
    assert!(!format!("{ran:?}").contains(daemon.token().expose()));
    ran.status
}

#[tokio::test]
async fn a_pairing_is_private_is_listed_without_its_token_and_is_never_replaced_by_another() {
    let (rig, studio, other) = (Rig::new(|_| {}).await, locked().await, locked().await);
    assert_eq!(add(&rig, "Studio", &studio).await, 0);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&rig.home.file("pairings.json").metadata().unwrap())
            & 0o777,
        0o600
    );
    assert_eq!((add(&rig, "studio", &other).await, add(&rig, "a/b", &other).await), (2, 2));
    let listed =
        json!([{ "name": "Studio", "url": studio.url(), "hasToken": true, "isIdentified": true }]);
    assert_eq!(rig.run(&["daemons", "list", "--json"]).await.json(), listed);

    let mut elsewhere = rig.command(&["status", "--daemon", " studio"]);
    assert_eq!(
        run(elsewhere.env("DECKWIRE_URL", other.url()).env("DECKWIRE_TOKEN", "x")).await.status,
        0
    );
    let wrong = rig.run(&["status", "--daemon", "studi"]).await;
    assert!(wrong.status == 2 && wrong.err.contains("are: Studio."), "{wrong:?}");
    let store = rig.home.file("store");
    let sync = rig
        .run(&["reader", "sync", "--daemon", "studio", "--store", store.to_str().unwrap()])
        .await;
    assert_eq!(sync.status, 0, "{sync:?}");

    studio.rotate_token().unwrap();
    assert_eq!(rig.run(&["status", "--daemon", "studio"]).await.status, 5);
    let code = rig
        .run(&["pair", "--json", "--data-dir", studio.data_dir().to_str().unwrap()])
        .await
        .json();
    let pair = async |name| {
        rig.run(&["pair", code["code"].as_str().unwrap(), "--url", &studio.url(), "--save", name])
            .await
    };
    assert_eq!(pair("no good").await.status, 2);
    let paired = pair("studio").await;
    assert!(paired.status == 0 && !paired.out.contains("token="), "{paired:?}");
    assert_eq!(rig.run(&["status", "--daemon", "studio"]).await.status, 0);
    assert_eq!(rig.run(&["daemons", "remove", "studio"]).await.status, 0);
    assert_eq!(rig.run(&["daemons", "list"]).await.out, "");
}

#[tokio::test]
async fn a_saved_daemon_is_followed_to_a_new_port_and_its_successor_gets_nothing() {
    let (rig, folder) = (Rig::new(|_| {}).await, tempfile::tempdir().unwrap());
    let mut config = Config::new(folder.path());
    config.require_token = Some(true);
    let first = Daemon::start(config.clone()).await.unwrap();
    add(&rig, "studio", &first).await;
    let port = first.port();
    first.shutdown().await;

    let successor = TestDaemon::start_with(|config| config.port = port).await.unwrap();
    let taken = rig.run(&["status", "--daemon", "studio"]).await;
    assert!(taken.status == 4 && taken.err.contains("is another daemon"), "{taken:?}");
    let moved = Daemon::start(config).await.unwrap();
    assert_eq!(rig.run(&["status", "--daemon", "studio"]).await.status, 0);
    assert_eq!(rig.run(&["daemons", "list", "--json"]).await.json()[0]["url"], moved.url());
    assert!(successor.commands().is_empty());
}

#[tokio::test]
async fn no_pairing_is_lost_to_another_writer_or_to_a_damaged_file() {
    let rig = Rig::new(|_| {}).await;
    let url = format!("{}?token={}", rig.daemon.url(), rig.daemon.token().expose());
    let start = |at| {
        rig.command(&["daemons", "add", &format!("d{at}"), &url])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut writer in (0..12).map(start).collect::<Vec<_>>() {
        assert!(writer.wait().await.unwrap().success());
    }
    assert_eq!(rig.run(&["daemons", "list"]).await.out.lines().count(), 12);

    let file = rig.home.file("pairings.json");
    let saved = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, format!("\u{feff}{}", saved.replace('\n', "\r\n"))).unwrap();
    assert_eq!(rig.run(&["status", "--daemon", "d7"]).await.status, 0);
    for (text, cause) in [
        (saved.replace("\",\n", "\"\n"), "broken JSON at line"),
        (saved.replace("\"url\"", "\"address\""), "missing or wrong field"),
        (saved.replace("ws://", "ftp://"), "wrong name or url in its entry 1"),
        (saved.replace("\"format\": 1", "\"format\": 2"), "later version"),
    ] {
        std::fs::write(&file, &text).unwrap();
        let ran = rig.run(&["daemons", "add", "new", &url]).await;
        assert!(
            ran.status == 1 && ran.err.contains("pairings.json") && ran.err.contains(cause),
            "{ran:?}"
        );
        assert!(!ran.err.contains(rig.daemon.token().expose()));
        assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    }
}

#[tokio::test]
async fn several_daemons_are_one_status_and_an_answer_reaches_only_its_own() {
    let (rig, laptop, server) = (Rig::new(|_| {}).await, locked().await, locked().await);
    assert_eq!((add(&rig, "laptop", &laptop).await, add(&rig, "server", &server).await), (0, 0));
    let ask =
        |daemon: &Daemon| daemon.world().ask("s1", Ask::gate("Allow?").request_id("r")).unwrap();
    let (_here, mut there) = (ask(&laptop), ask(&server));
    let both = async |args: &[&str]| {
        rig.run(&[args, &["--daemon", "laptop", "--daemon", "server"]].concat()).await
    };

    let state = both(&["status", "--json"]).await.json();
    assert_eq!(
        (&state["sessions"][1]["daemon"], &state["sessions"][1]["id"]),
        (&json!("server"), &json!("s1"))
    );
    let prompts = state["prompts"].as_array().unwrap();
    let prompt = prompts.iter().find(|prompt| prompt["daemon"] == "server").unwrap();
    let answer = ["answer", prompt["fingerprint"].as_str().unwrap(), "deny"];
    assert_eq!((both(&answer).await.status, both(&answer).await.status), (0, 3));
    assert_eq!(there.answer().await, Answer::Decided(Decision::Deny));
    assert!(laptop.commands().iter().all(|record| record.kind() != "permission_decision"));
    assert_eq!(both(&["allow", "r"]).await.status, 2);

    drop(server);
    let ran = both(&["status", "--format", "{status} {sessions} {waiting} {silent}"]).await;
    assert_eq!((ran.status, ran.out.as_str()), (0, "approval 1 1 1\n"));
}
