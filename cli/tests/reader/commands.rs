//! Each command, as a person or a script would use it.

use std::process::Stdio;

use serde_json::{Value, json};

use super::rig::{Rig, SERVE, each};

#[test]
fn cards_are_shown_and_answered_with_no_daemon_and_sent_when_one_is_back() {
    let mut rig = Rig::new("");
    rig.daemon = None;
    let state = rig.show();
    let card =
        state["cards"].as_array().unwrap().iter().find(|it| it["canChoose"] == true).unwrap();
    let (id, choice) =
        (card["cardId"].as_str().unwrap(), card["module"]["choices"][0]["id"].as_str().unwrap());
    assert!(rig.ok("show").contains(&format!("[{choice}] ")));
    assert_eq!(rig.run(&format!("choose {id} nonsense")).0, 3);
    assert_eq!(rig.run("choose nonsense allow").0, 3);
    assert_eq!(rig.run("choose session:shop allow").0, 3);
    rig.ok(&format!("choose {id} {choice}"));
    assert_eq!(rig.run(&format!("choose {id} {choice}")).0, 3);
    for action in [
        "prompt session:shop again",
        "prompt session:shop oops",
        "withdraw 3",
        "dismiss session:shop",
    ] {
        rig.ok(action);
    }
    assert_eq!(rig.run("sync").0, 4);
    let state = rig.show();
    assert_eq!(each(&state["outbox"], "action"), ["card_choice", "send_prompt", "dismiss"]);
    assert!(!each(&state["cards"], "cardId").iter().any(|it| it == id || it == "session:shop"));
    assert!(state.as_object().unwrap().contains_key("glance"));

    rig.daemon = Some(rig.home.serve(SERVE));
    rig.ok("sync --battery 80 --rssi -60");
    let state = rig.show();
    assert_eq!(state["outbox"], json!([]));
    assert_eq!(each(&state["results"], "status"), ["withdrawn", "applied", "applied", "applied"]);
    assert_eq!(rig.effects()[..2], [choice, "again"]);
}

#[test]
fn an_id_or_a_ticket_names_the_card_as_it_was_shown() {
    let rig = Rig::new("");
    let first = rig.ask("Allow Bash: ls", &[]);
    rig.ok("sync");
    let shown = rig.show()["cards"][0]["ticket"].as_str().unwrap().to_owned();
    drop(first);
    rig.wait_for_question(Value::Null);
    let second = rig.ask("Allow Bash: make clean", &[]);
    rig.ok("sync");
    for named in ["session:shop", &shown] {
        assert_eq!(rig.run(&format!("choose {named} allow")).0, 3);
        assert_eq!(rig.run(&format!("dismiss {named}")).0, 3);
    }
    assert!(rig.ok("show").contains("Allow Bash: make clean"));
    rig.ok("choose session:shop deny");
    rig.ok("sync");
    assert_eq!(second.finish().ok(), "deny");

    let third = rig.ask("Database?", &["Postgres", "SQLite"]);
    rig.ok("sync");
    rig.ok(&format!("choose {} 1", rig.show()["cards"][0]["ticket"].as_str().unwrap()));
    rig.ok("sync");
    assert_eq!(third.finish().ok(), "SQLite");
}

#[test]
fn failures_have_their_exit_statuses_and_print_no_token() {
    let rig = Rig::new("--require-token --fault drop-outbox-reply");
    let token = std::fs::read_to_string(rig.home.file("auth-token")).unwrap();
    let url = format!("127.0.0.1:{}", rig.daemon.as_ref().unwrap().port);
    let paired = format!("--url {url}?token={}", token.trim());
    for (arguments, status) in [
        (format!("sync --url {url}?token=wrong"), 5),
        (format!("sync {paired} --product-id org.example.pad --board pi"), 4),
        ("sync --board pi".into(), 2),
        ("sync --manifest missing.json".into(), 2),
        ("download firmware fw.bin".into(), 2),
        ("frame frame.png --saved".into(), 1),
        ("prompt session:shop \u{1b}[31mgo".into(), 0),
        (format!("sync {paired} --json"), 6),
        ("show".into(), 0),
    ] {
        let output = rig.command(&arguments).env("DECKWIRE_LOG", "trace").output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {printed}");
        assert!(!printed.contains(token.trim()) && !printed.contains('\u{1b}'), "{printed}");
    }
}

#[test]
fn show_hides_nothing_of_a_prompt() {
    let rig = Rig::new("");
    let at_the_limit = "x".repeat(120);
    for (asked, options, shown) in [
        ("ls #\nrm  -rf ~", &[][..], "ls #↵\n         rm␣␣-rf ~\n"),
        ("cat \u{202e}gpj.hs", &["a\nb", "c"], "cat ‹U+202E›gpj.hs\n         [0] a↵b  [1] c\n"),
        (&at_the_limit, &[], "x… (possibly cut)\n"),
    ] {
        let asking = rig.ask(asked, options);
        rig.ok("sync");
        let printed = rig.ok("show");
        assert!(printed.contains(shown), "{printed}");
        assert!(!printed.contains("# rm") && !printed.contains(['\u{202e}']), "{printed}");
        assert!(!printed.contains("‹↵›") && !printed.contains("U+2039"), "marked twice: {printed}");
        drop(asking);
        rig.wait_for_question(Value::Null);
    }
}

#[test]
fn another_daemon_gets_a_decision_only_after_a_rebind() {
    let (rig, other) = (Rig::new(""), Rig::new(""));
    let daemon = other.daemon.as_ref().unwrap();
    let sync = format!("sync --url 127.0.0.1:{}?token={}", daemon.port, daemon.token);
    rig.ok("prompt session:shop deploy");
    let (status, said) = rig.run(&sync);
    assert!(status == 4 && said.contains("reader rebind") && other.effects().is_empty(), "{said}");
    rig.ok("rebind");
    assert!(rig.ok(&sync).contains("deploy  applied"));
    assert_eq!((rig.effects(), other.effects()), (vec![], vec!["deploy".into()]));
}

#[test]
fn proxy_variables_capture_nothing() {
    let rig = Rig::new("");
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    let variables = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].map(|it| (it, &address));
    let mut sync = rig.command("sync");
    assert!(
        sync.envs(variables)
            .env_remove("NO_PROXY")
            .env_remove("no_proxy")
            .output()
            .unwrap()
            .status
            .success()
    );
    proxy.set_nonblocking(true).unwrap();
    assert_eq!(proxy.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn a_manifests_reader_installs_its_firmware_and_keeps_its_frame() {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/conformance/sdk-manifest.json");
    let mut rig = Rig::new("");
    std::fs::copy(manifest, rig.home.file("m.json")).unwrap();
    rig.daemon = None;
    rig.daemon = Some(rig.home.serve("--manifest m.json"));
    let image = b"CrossPoint version: 2.0\0";
    std::fs::write(rig.home.file("new.bin"), image).unwrap();
    let identity = "--manifest m.json --board xteink_x3";
    assert_eq!(rig.home.say(&format!("stage new.bin {identity}")).0, 0);

    assert!(rig.ok(&format!("sync {identity}")).contains("firmware  24 bytes"));
    rig.ok(&format!("download firmware fw.bin {identity}"));
    assert_eq!(std::fs::read(rig.home.file("fw.bin")).unwrap(), image);
    assert!(!rig.ok(&format!("sync {identity} --client-version 2.0")).contains("firmware"));

    rig.ok("frame a.bin --board xteink_x4");
    rig.daemon = None;
    rig.ok("frame b.bin --board xteink_x4 --saved");
    let [fetched, saved] = ["a.bin", "b.bin"].map(|it| std::fs::read(rig.home.file(it)).unwrap());
    assert!(fetched.len() == 48_000 && fetched == saved);
}

#[test]
fn processes_that_share_a_store_lose_and_repeat_nothing() {
    let rig = Rig::new("");
    let start = |arguments: &str| rig.command(arguments).stdout(Stdio::null()).spawn().unwrap();
    let running: Vec<_> =
        (0..6).flat_map(|n| [start(&format!("prompt session:shop p{n}")), start("sync")]).collect();
    for mut process in running {
        assert!(process.wait().unwrap().success());
    }
    rig.ok("sync");
    let results = rig.show()["results"].take();
    assert!(results.as_array().unwrap().iter().all(|result| result["attempts"] == 1), "{results}");
    assert_eq!((rig.effects().len(), rig.effects()), (6, each(&results, "answer")));
}
