use std::fs;

use crate::kit::{Home, Served};

#[test]
fn a_pairing_code_becomes_a_url_that_works_until_the_token_is_rotated() {
    let (home, device) = (Home::new(), Home::new());
    let Served { url, process: _daemon, .. } = home.serve("--require-token");
    device.run(&["pair", "123456", "--url", &url]).fails(5, "[pairing_closed]");

    let offer = home.json(&["pair"]);
    let code = offer["code"].as_str().unwrap();
    let wrong = if code == "000000" { "000001" } else { "000000" };
    device.run(&["pair", "12345", "--url", &url]).fails(2, "six digits");
    device.run(&["pair", wrong, "--url", &url]).fails(5, "Tries left: 4. [pairing_wrong_code]");
    let paired = device.ok(&["pair", &format!("{} {}", &code[..3], &code[3..]), "--url", &url]);
    assert_eq!(paired, offer["urls"][0]);
    assert_eq!(device.json(&["status", "--url", &paired])["link"], "live");

    home.ok(&["rotate-token"]);
    assert_eq!(device.run(&["status", "--url", &paired]).status, 5);
    assert_eq!(home.json(&["status"])["link"], "live");
}

#[test]
fn doctor_says_how_it_found_the_daemon_and_what_it_was_granted() {
    let home = Home::new();
    let Served { url, process: _daemon, .. } = home.serve("--fault fail-delivery");
    let report = home.ok(&["doctor"]);
    let found = format!("{url}, from {}", home.file("daemon.json").display());
    for fact in [
        &found,
        "reference daemon",
        "negotiated companion-control/v1",
        "permission.decide",
        "!! fault    fail-delivery",
    ] {
        assert!(report.contains(fact), "{fact}: {report}");
    }
    assert!(!report.contains("stall"), "{report}");
    assert!(!report.contains(fs::read_to_string(home.file("auth-token")).unwrap().trim()));
}

#[test]
fn doctor_gives_a_mend_for_each_thing_that_is_wrong() {
    let home = Home::new();
    let advises = |flags: &[&str], status, words: &[&str]| {
        let ran = home.run(&[&["doctor"], flags].concat());
        assert!(
            ran.status == status && words.iter().all(|words| ran.out.contains(words)),
            "{ran:?}"
        );
    };
    fs::write(home.file("daemon.json"), "{").unwrap();
    advises(&[], 4, &["names no running daemon", "deckwire up"]);

    let Served { url, process: _daemon, .. } = home.serve("--like legacy --require-token");
    advises(
        &[],
        0,
        &["legacy, so read-only", "update the daemon", "--legacy-gates", "with a socket"],
    );
    advises(
        &["--url", &url, "--data-dir", "elsewhere"],
        5,
        &["No token was sent", "deckwire pair"],
    );
    advises(&["--url", &url, "--token", "old"], 5, &["wrong, or was revoked"]);
}

#[test]
fn completions_know_the_commands_and_their_values() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = home.ok(&["completions", shell]);
        assert!(script.contains("doctor") && script.contains("late-welcome"), "{shell}");
    }
}

#[test]
fn doctor_says_what_can_be_answered_on_agentdeck() {
    for (like, words) in
        [("node", "a browser and a reader get fewer"), ("swift", "while they are held")]
    {
        let home = Home::new();
        let _daemon = home.serve(&format!("--like {like}"));
        let report = home.ok(&["doctor"]);
        assert!(report.contains(words) && report.contains("!! gates"), "{report}");
    }
}
