use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use deckwire_daemon::HOOK_EVENTS;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::rig::{CLAUDE, Home, Ran, Rig, bash, run, shown};

const THEIRS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "say d\u00f6ne" }] }
        ]
    },
    "apple": [12345678901234567890123, "가"]
}
"#;

pub(crate) fn settings_file(home: &Home) -> PathBuf {
    fs::create_dir_all(home.path().join(".claude")).unwrap();
    home.path().join(".claude/settings.local.json")
}

fn settings(home: &Home) -> Value {
    let text = fs::read_to_string(settings_file(home)).unwrap();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
}

/// Runs an installed hook as Claude Code does: in a shell, with its input on standard input.
pub(crate) async fn run_hook(home: &Home, input: &Value, proxy: Option<&str>) -> Ran {
    let settings = settings(home);
    let hooks = &settings["hooks"][input["hook_event_name"].as_str().unwrap()][0]["hooks"];
    let mut command = home.command("/bin/sh", &["-c", hooks[0]["command"].as_str().unwrap()]);
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "DECKWIRE_URL"] {
        command.envs(proxy.map(|proxy| (name, proxy)));
    }
    run(command, input.to_string().as_bytes()).await
}

#[tokio::test]
async fn install_keeps_all_else_and_uninstall_gives_back_the_same_bytes() {
    let home = Home::new();
    let file = settings_file(&home);
    let windows = format!("\u{feff}{}", THEIRS.replace('\n', "\r\n").replace("    ", "\t"));
    for theirs in [THEIRS, &windows, "{\n  \"model\": \"opus\"\n}\n"] {
        fs::write(&file, theirs).unwrap();
        home.succeed(&["hooks", "install"]).await;
        let installed = fs::read_to_string(&file).unwrap();
        assert_eq!(installed.matches("# deckwire").count(), HOOK_EVENTS.len());
        assert_eq!(settings(&home)["hooks"].as_object().unwrap().len(), HOOK_EVENTS.len());
        assert!(home.deckwire(&["hooks", "install"]).await.out.contains("already"));

        home.succeed(&["hooks", "install", "--data-dir", "elsewhere"]).await;
        let moved = fs::read_to_string(&file).unwrap();
        assert_eq!(moved.matches("elsewhere").count(), moved.matches("# deckwire").count());
        home.succeed(&["hooks", "uninstall"]).await;
        assert_eq!(fs::read_to_string(&file).unwrap(), theirs);
    }
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
}

#[tokio::test]
async fn a_file_that_cannot_be_understood_is_refused_and_left_alone() {
    let home = Home::new();
    let file = settings_file(&home);
    for (text, why) in [
        (&b"{\n\"a\": 1,\n}"[..], "line 3"),
        (b"// mine\n{}", "not plain JSON"),
        (b"[]", "one JSON object"),
        (br#"{"hooks": []}"#, "`hooks` must be an object"),
        (br#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` must be a list"),
        (br#"{"hooks": {}, "hooks": {}}"#, "twice"),
        (b"\xff\xfe{\0}\0", "Save it as UTF-8"),
    ] {
        fs::write(&file, text).unwrap();
        let ran = home.deckwire(&["hooks", "install"]).await;
        assert!(ran.status == 1 && ran.err.contains(why), "{ran:?}");
        assert_eq!(fs::read(&file).unwrap(), text);
    }
}

#[tokio::test]
async fn only_the_named_file_is_edited_and_a_link_and_its_mode_survive() {
    let home = Home::new();
    home.succeed(&["hooks", "uninstall"]).await;
    assert!(!home.path().join(".claude").exists());

    let (local, real) = (settings_file(&home), home.path().join("dotfiles.json"));
    let user = local.with_file_name("settings.json");
    fs::write(&real, "").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &user).unwrap();
    home.succeed(&["hooks", "install", "--user"]).await;
    assert!(user.is_symlink() && !local.exists());
    assert!(fs::read_to_string(&real).unwrap().contains("PermissionRequest"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[tokio::test]
async fn the_installed_command_follows_the_daemon_and_is_silent_without_one() {
    let home = Home::new();
    home.succeed(&["hooks", "install"]).await;
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy_url = format!("http://{}", proxy.local_addr().unwrap());
    let prompt =
        json!({ "session_id": "c1", "hook_event_name": "UserPromptSubmit", "prompt": "안녕 🚀" });
    let forward = async || {
        let ran = run_hook(&home, &prompt, Some(&proxy_url)).await;
        assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (0, "", ""));
    };
    forward().await;
    for _ in 0..2 {
        let daemon = home.start_daemon(|config| config.require_token = true).await;
        forward().await;
        assert_eq!(daemon.world().session(CLAUDE).unwrap().last_event_text.unwrap(), "안녕 🚀");
        daemon.shutdown().await;
    }
    // A stale file may name a port that is now another daemon's.
    let other = Rig::new().await;
    for file in ["{\"po".to_owned(), json!({ "port": other.daemon.port(), "pid": 1 }).to_string()] {
        fs::write(home.path().join(".deckwire/daemon.json"), file).unwrap();
        forward().await;
    }
    assert_eq!(other.daemon.world().sessions(), []);
    assert!(proxy.into_std().unwrap().accept().is_err());
    assert_eq!(home.deckwire(&["hooks", "forward", "Stop"]).await.status, 0);
}

#[tokio::test]
async fn a_press_reaches_claude_through_the_installed_command() {
    let rig = Rig::new().await;
    let deck = rig.controller().await;
    rig.home.succeed(&["hooks", "install"]).await;
    let input = rig.hook_input("PermissionRequest", bash("make"));
    let press = async { deck.allow(shown(&deck, "make").await.ticket.unwrap()).await.unwrap() };
    let (ran, _) = tokio::join!(run_hook(&rig.home, &input, None), press);
    let reply: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(reply["hookSpecificOutput"]["decision"], json!({ "behavior": "allow" }));
}
