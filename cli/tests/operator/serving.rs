use std::fs;

use crate::kit::{Home, Served, eventually, port_of};

#[test]
fn ask_prints_what_a_surface_answered() {
    let home = Home::new();
    let _daemon = home.serve("--require-token");
    let id = home.ok(&["session", "create", "--project", "shop"]);

    let asker = home.start(&["ask", &id, "Allow Bash: make"]);
    home.run(&["deny", home.first_prompt()["requestId"].as_str().unwrap()]);
    assert_eq!(asker.finish().ok(), "deny");

    let asker = home.start(&["ask", &id, "어느 것?", "--option", "--dry-run", "--option", "둘째"]);
    home.first_prompt();
    home.run(&["select", &id, "1", "--question", "어느 것?", "--label", "둘째"]);
    assert_eq!(asker.finish().ok(), "둘째");

    for (label, printed) in
        [("\x1b[31mred\u{202e}", "‹ESC›[31mred‹U+202E›"), ("two  spaces", "two  spaces")]
    {
        let asker = home.start(&["ask", &id, "Which?", "--option", label]);
        home.run(&["answer", home.first_prompt()["fingerprint"].as_str().unwrap(), "0"]);
        assert_eq!(asker.finish().ok(), printed);
    }
}

#[test]
fn ask_says_by_its_status_why_there_is_no_answer() {
    let home = Home::new();
    home.run(&["ask", "s1", "Allow?"]).fails(4, "No daemon");
    let Served { url, process: daemon, .. } = home.serve("--require-token");
    home.ok(&["session", "create", "--project", "shop", "--id", "s1"]);

    home.run(&["ask", "s9", "Allow?"]).fails(3, "s1 (shop, idle)");
    home.run(&["ask", "s1", " "]).fails(2, "characters");
    Home::new().run(&["ask", "s1", "Allow?", "--url", &url]).fails(5, "--token");
    home.run(&["ask", "s1", "Allow?", "--timeout", "0.05"]).fails(6, "in time");

    let asker = home.start(&["ask", "s1", "Allow?"]);
    home.first_prompt();
    home.run(&["escape", "s1"]);
    asker.finish().fails(6, "dismissed");

    let asker = home.start(&["ask", "s1", "Allow?"]);
    home.first_prompt();
    drop(daemon);
    asker.finish().fails(4, "closed the connection");
}

#[test]
fn sessions_and_their_timelines_outlast_a_killed_daemon_but_prompts_do_not() {
    let home = Home::new();
    let daemon = home.serve("");
    let odd_id = "a/b c?#%";
    for id in [odd_id, "stopped", "deleted"] {
        assert_eq!(home.ok(&["session", "create", "--project", "shop", "--id", id]), id);
    }
    home.ok(&["session", "kill", "stopped"]);
    home.ok(&["session", "delete", "deleted"]);
    home.ok(&["prompt", odd_id, "remember me"]);
    let _asker = home.start(&["ask", odd_id, "Allow?"]);
    home.first_prompt();
    eventually(|| fs::read_to_string(home.file("sessions/1.json")).unwrap().find("Done."));
    drop(daemon);

    let _daemon = home.serve("");
    assert_eq!(
        home.ok(&["session", "list"]),
        "a/b c?#%  idle     claude-code  shop\nstopped   stopped  claude-code  shop"
    );
    assert_eq!(home.json(&["status"])["prompts"], serde_json::json!([]));
    home.ok(&["record", "after.jsonl", "--for", "3"]);
    assert!(fs::read_to_string(home.file("after.jsonl")).unwrap().contains("remember me"));
    home.ok(&["session", "reopen", "stopped"]);
    assert_eq!(home.json(&["session", "list"])[1]["state"], "idle");
    home.run(&["session", "kill", "deleted"]).fails(3, "no session");
}

#[test]
fn serve_refuses_a_mistake_before_it_listens() {
    let home = Home::new();
    let serve = |flags: &[&str]| home.run(&[&["serve", "--port", "0"], flags].concat());
    fs::write(home.file("my.toml"), "[[session]]\nprojcet = 'shop'\n").unwrap();
    serve(&["--scenario", "my.toml"])
        .fails(2, "my.toml:2: a session has no key \"projcet\"; did you mean `project`?");
    serve(&["--scenario", "gone.toml"]).fails(2, "gone.toml");
    serve(&["--scenario", "demo", "--speed", "0"]).fails(2, "0.01 to 1000");
    serve(&["--fault", "silense"]).fails(2, "silence");
    serve(&["--bind", "192.0.2.1"]).fails(2, "--allow-lan");

    let Served { url, process: _daemon, .. } = home.serve("");
    serve(&[]).fails(1, "another daemon is using");
    Home::new().run(&["serve", "--port", port_of(&url)]).fails(1, "choose another port");
}

#[test]
fn what_record_wrote_serve_replays() {
    let (home, elsewhere) = (Home::new(), Home::new());
    let _real = home.serve("--scenario unicode --like node --require-token");
    home.ok(&["record", "r.jsonl", "--for", "2"]);
    home.run(&["record", "r.jsonl", "--for", "0"]).fails(1, "Choose another name");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&home.file("r.jsonl").metadata().unwrap()) & 0o077,
        0
    );
    let token = fs::read_to_string(home.file("auth-token")).unwrap();
    assert!(!fs::read_to_string(home.file("r.jsonl")).unwrap().contains(token.trim()));

    fs::copy(home.file("r.jsonl"), elsewhere.file("r.jsonl")).unwrap();
    let _replay = elsewhere.serve("--replay r.jsonl");
    assert_eq!(elsewhere.json(&["status"])["sessions"][0]["projectName"], "결제-서버");
}
