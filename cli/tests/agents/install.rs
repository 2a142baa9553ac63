use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use deckwire_daemon::HOOK_EVENTS;
use deckwire_protocol::text::decode;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;

use super::rig::{CLAUDE, Rig, bash, shown};
use crate::kit::{DECKWIRE, Home, Ran, feed, run, soon};

const THEIRS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "say d\u00f6ne" }] }
        ]
    },
    "statusLine": { "type": "command", "command": "grep -o 'c1' | sed 's\/c\/\u00e9\/' # mine", "padding": 2 },
    "apple": [12345678901234567890123, "가"]
}
"#;

/// Installs for a Claude Code that knows every event.
pub(crate) const INSTALL: [&str; 4] = ["hooks", "install", "--claude-version", "2.1.358"];

pub(crate) fn settings_file(home: &Home) -> PathBuf {
    fs::create_dir_all(home.file(".claude")).unwrap();
    home.file(".claude/settings.local.json")
}

fn settings(home: &Home) -> Value {
    let text = fs::read_to_string(settings_file(home)).unwrap();
    serde_json::from_str(&decode(text.as_bytes()).text).unwrap()
}

fn events(home: &Home) -> Vec<String> {
    settings(home)["hooks"].as_object().unwrap().keys().cloned().collect()
}

fn write_script(path: &Path, script: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // A file that this process had open for writing may be busy when another thread forks.
    let mut write = std::process::Command::new("/bin/sh");
    write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#]);
    assert!(write.arg(path).arg(script).status().unwrap().success());
}

/// Runs `deckwire` with this version of Claude Code on the PATH, or with none.
async fn with_claude(home: &Home, version: Option<&str>, args: &[&str]) -> Ran {
    let bin = home.path().join(version.unwrap_or("nothing"));
    version.inspect(|it| write_script(&bin.join("claude"), &format!("echo '{it} (Claude Code)'")));
    let mut command = home.command(DECKWIRE, args);
    command.env("PATH", bin);
    run(command).await
}

/// What `doctor` says of hooks, each with its mend.
async fn diagnosis(rig: &Rig, version: Option<&str>) -> Vec<String> {
    let ran = with_claude(&rig.home, version, &["doctor", "--json"]).await;
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let findings = findings.filter(|finding| finding["check"] == "hooks");
    findings
        .map(|it| format!("{} => {}", it["found"], it["mend"].as_str().unwrap_or("ok")))
        .collect()
}

async fn run_status_line(home: &Home) -> String {
    let settings = settings(home);
    let mut shell =
        home.command("/bin/sh", &["-c", settings["statusLine"]["command"].as_str().unwrap()]);
    shell.env("PATH", "/usr/bin:/bin");
    let input = json!({
        "session_id": "c1", "session_name": "It's \\n $5",
        "model": { "display_name": "Opus" }, "context_window": { "used_percentage": 8.2 },
    });
    feed(shell, input.to_string().as_bytes()).await.out
}

/// Runs an installed hook as Claude Code does: in a shell, with its input on standard input.
pub(crate) async fn run_hook(home: &Home, input: &Value, proxy: Option<&str>) -> Ran {
    let mut command = hook_command(home, input);
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "DECKWIRE_URL"] {
        command.envs(proxy.map(|proxy| (name, proxy)));
    }
    feed(command, input.to_string().as_bytes()).await
}

pub(crate) fn hook_command(home: &Home, input: &Value) -> tokio::process::Command {
    let settings = settings(home);
    let hooks = &settings["hooks"][input["hook_event_name"].as_str().unwrap()][0]["hooks"];
    home.command("/bin/sh", &["-c", hooks[0]["command"].as_str().unwrap()])
}

#[tokio::test]
async fn install_keeps_all_else_and_uninstall_gives_back_the_same_bytes() {
    let home = Home::unnamed();
    let file = settings_file(&home);
    let windows = format!("\u{feff}{}", THEIRS.replace('\n', "\r\n").replace("    ", "\t"));
    for theirs in [THEIRS, &windows, "{\n  \"model\": \"opus\"\n}\n"] {
        fs::write(&file, theirs).unwrap();
        home.succeed(&INSTALL).await;
        let installed = fs::read_to_string(&file).unwrap();
        assert_eq!(installed.matches("# deckwire").count(), HOOK_EVENTS.len() + 1);
        assert_eq!(settings(&home)["hooks"].as_object().unwrap().len(), HOOK_EVENTS.len());
        assert!(home.deckwire(&INSTALL).await.out.contains("already"));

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
    let home = Home::unnamed();
    let file = settings_file(&home);
    for (text, why) in [
        (&b"{\n\"a\": 1,\n}"[..], "line 3"),
        (b"// mine\n{}", "not plain JSON"),
        (b"[]", "one JSON object"),
        (br#"{"hooks": []}"#, "`hooks` must be an object"),
        (br#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` must be a list"),
        (br#"{"hooks": {}, "hooks": {}}"#, "twice"),
        (b"{\"a\": \"caf\xe9\"}", "Save it as UTF-8"),
    ] {
        fs::write(&file, text).unwrap();
        let ran = home.deckwire(&["hooks", "install"]).await;
        assert!(ran.status == 1 && ran.err.contains(why), "{ran:?}");
        assert_eq!(fs::read(&file).unwrap(), text);
    }
}

#[tokio::test]
async fn only_the_named_file_is_edited_and_a_link_and_its_mode_survive() {
    let home = Home::unnamed();
    home.succeed(&["hooks", "uninstall"]).await;
    assert!(!home.file(".claude").exists());

    let (local, real) = (settings_file(&home), home.file("dotfiles.json"));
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
    let home = Home::unnamed();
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
        let daemon = home.start_daemon(|config| config.require_token = Some(true)).await;
        forward().await;
        assert_eq!(daemon.world().session(CLAUDE).unwrap().last_event_text.unwrap(), "안녕 🚀");
        daemon.shutdown().await;
    }
    // A stale file may name a port that is now another daemon's.
    let other = Rig::new().await;
    for file in ["{\"po".to_owned(), json!({ "port": other.daemon.port(), "pid": 1 }).to_string()] {
        fs::write(home.file(".deckwire/daemon.json"), file).unwrap();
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
    let mut claude = start_claude(&rig.home, &input, "");
    deck.allow(shown(&deck, "make").await.ticket.unwrap()).await.unwrap();
    let reply: Value = serde_json::from_str(&reply_to(&mut claude).await).unwrap();
    assert_eq!(reply["hookSpecificOutput"]["decision"], json!({ "behavior": "allow" }));
}

#[tokio::test]
async fn a_claude_gets_only_the_events_that_it_is_known_to_accept() {
    let home = Home::unnamed();
    let newer =
        ["Elicitation", "ElicitationResult", "Interrupt", "PostToolUseFailure", "StopFailure"];
    for (version, wanted) in [
        (Some("2.2.0"), 5),
        (Some("2.1.260"), 4),
        (Some("2.1.87"), 4),
        (Some("2.1.9"), 0),
        (Some("2.1.358"), 5),
        (None, 0),
    ] {
        let ran = with_claude(&home, version, &["hooks", "install"]).await;
        assert_eq!((ran.status, ran.err.contains("--claude-version")), (0, version.is_none()));
        let events = events(&home);
        let found = events.iter().filter(|event| newer.contains(&event.as_str())).count();
        assert_eq!((found, events.len()), (wanted, 9 + wanted), "{version:?}");
        assert_eq!(events.contains(&"Interrupt".to_owned()), wanted == 5);
    }
    fs::remove_file(settings_file(&home)).unwrap();
    let ran = with_claude(&home, Some("1.0.128"), &["hooks", "install"]).await;
    assert!(ran.status == 1 && ran.err.contains("Update it") && !settings_file(&home).exists());
}

#[tokio::test]
async fn doctor_finds_what_the_first_release_wrote_in_any_project_and_an_install_mends_it() {
    let rig = Rig::new().await;
    let project = rig.home.file("elsewhere");
    let hook = |event: &str| {
        let program = DECKWIRE;
        let command =
            format!("{program} --data-dir /d hooks forward {event} 2>/dev/null || true # deckwire");
        json!([{ "hooks": [{ "type": "command", "command": command, "timeout": 10 }] }])
    };
    let hooks = json!({ "Stop": hook("Stop"), "Interrupt": hook("Interrupt") });
    let old = json!({ "permissions": { "deny": ["Bash(rm:*)"] }, "hooks": hooks });
    let file = project.join(".claude/settings.local.json");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, old.to_string()).unwrap();
    let list = json!({ "projects": { project.to_str().unwrap(): {} } });
    fs::write(rig.home.file(".claude.json"), list.to_string()).unwrap();

    for version in [None, Some("2.1.87")] {
        let found = diagnosis(&rig, version).await.concat();
        assert!(found.contains("has Interrupt") && found.contains("deny rules"), "{found}");
        assert!(found.contains("=> Run `deckwire hooks install --settings "), "{found}");
    }
    with_claude(&rig.home, Some("2.1.87"), &["hooks", "install", "--project", "elsewhere"]).await;
    let mended = fs::read_to_string(&file).unwrap();
    assert!(!mended.contains("Interrupt") && mended.contains("Bash(rm:*)"));
    assert!(diagnosis(&rig, Some("2.1.87")).await.concat().ends_with("json\" => ok"));
    assert!(diagnosis(&rig, Some("2.1.358")).await.concat().contains("would add Interrupt"));
    assert!(diagnosis(&rig, Some("2.1.9")).await.concat().contains("Elicitation, "));
}

#[tokio::test]
async fn an_install_through_a_link_outlives_its_target_and_doctor_checks_the_link() {
    let rig = Rig::new().await;
    let (bin, program) = (rig.home.file("bin"), DECKWIRE);
    let link = bin.join("deckwire");
    fs::create_dir(&bin).unwrap();
    symlink(program, &link).unwrap();
    for typed in ["deckwire", "bin/deckwire"] {
        let mut shell = rig.home.command("/bin/sh", &["-c", &format!("{typed} hooks install")]);
        shell.env("PATH", &bin);
        assert_eq!(run(shell).await.status, 0);
        let installed = fs::read_to_string(settings_file(&rig.home)).unwrap();
        assert!(installed.contains("/bin/deckwire") && !installed.contains(program), "{typed}");
    }
    assert!(diagnosis(&rig, None).await.concat().ends_with("=> ok"));
    fs::remove_file(&link).unwrap();
    symlink("moved", &link).unwrap();
    assert!(diagnosis(&rig, None).await.concat().contains("bin/deckwire, which is gone"));
}

#[tokio::test]
async fn a_persons_status_line_shows_from_whichever_file_has_it() {
    let rig = Rig::new().await;
    let local = settings_file(&rig.home);
    fs::write(&local, THEIRS).unwrap();
    rig.home.succeed(&INSTALL).await;
    assert_eq!(run_status_line(&rig.home).await, "é1\n");
    assert_eq!(settings(&rig.home)["statusLine"]["padding"], 2);
    let row = rig.until(CLAUDE, |row| row.display_name.is_some()).await;
    assert_eq!(row.display_name.unwrap(), "It's \\n $5");
    rig.home.succeed(&["hooks", "install", "--no-status-line"]).await;
    let theirs: Value = serde_json::from_str(THEIRS).unwrap();
    assert_eq!(settings(&rig.home)["statusLine"], theirs["statusLine"]);

    fs::remove_file(&local).unwrap();
    rig.home.succeed(&INSTALL).await;
    assert_eq!(
        run_status_line(&rig.home).await,
        "Opus · context 8% · Deckwire on · ? for shortcuts\n"
    );
    fs::write(local.with_file_name("settings.json"), THEIRS).unwrap();
    assert_eq!(run_status_line(&rig.home).await, "é1\n");
    rig.home.succeed(&["hooks", "install", "--user"]).await;
    assert_eq!(run_status_line(&rig.home).await, "é1\n");
}

/// Installs a tool that makes itself the status line of `file`, and calls the one that was there.
fn wrap_status_line(home: &Home, file: &Path) {
    let mut all: Value = serde_json::from_str(&fs::read_to_string(file).unwrap()).unwrap();
    let before = std::mem::replace(&mut all["statusLine"]["command"], "sh tool".into());
    fs::write(home.file("before"), before.as_str().unwrap()).unwrap();
    let tool = "echo >> runs; [ $(wc -l < runs) -lt 9 ] && sh before; echo tool";
    fs::write(home.file("tool"), tool).unwrap();
    fs::write(file, all.to_string()).unwrap();
    fs::write(home.file("runs"), "").unwrap();
}

#[tokio::test]
async fn a_tool_that_wraps_our_status_line_while_ours_wraps_it_runs_once() {
    let rig = Rig::new().await;
    let (home, local) = (&rig.home, settings_file(&rig.home));
    let user = local.with_file_name("settings.json");
    let runs = || fs::read_to_string(home.file("runs")).unwrap().len();
    let tool = json!({ "statusLine": { "type": "command", "command": "sh tool" } }).to_string();

    // In one file: the tool, ours, the tool again, and ours again.
    fs::write(&local, &tool).unwrap();
    home.succeed(&INSTALL).await;
    wrap_status_line(home, &local);
    home.succeed(&INSTALL).await;
    assert_eq!((run_status_line(home).await.as_str(), runs()), ("tool\n", 1));

    // A person's own line still shows from beneath them all.
    fs::write(&local, THEIRS).unwrap();
    home.succeed(&INSTALL).await;
    wrap_status_line(home, &local);
    home.succeed(&INSTALL).await;
    assert_eq!((run_status_line(home).await.as_str(), runs()), ("é1\ntool\n", 1));

    // Across two files, with the tool outermost, and then with ours.
    fs::write(&user, &tool).unwrap();
    fs::remove_file(&local).unwrap();
    home.succeed(&INSTALL).await;
    let ours = fs::read(&local).unwrap();
    wrap_status_line(home, &local);
    assert!(run_status_line(home).await.ends_with("tool\n") && runs() == 1);
    fs::write(&local, ours).unwrap();
    assert_eq!((run_status_line(home).await.as_str(), runs()), ("tool\n", 2));
}

#[tokio::test]
async fn git_takes_nothing_that_an_install_wrote() {
    let home = Home::unnamed();
    let git = async |script: &str| {
        let mut shell = home.command("/bin/sh", &["-c", script]);
        shell.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        let ran = run(shell).await;
        assert_eq!(ran.status, 0, "{ran:?}");
        ran.out
    };
    home.succeed(&INSTALL).await;
    assert_eq!(git("git init -q && git add -A && git ls-files").await, "");

    let rules = home.file(".claude/.gitignore");
    fs::write(&rules, "notes\r\nplans").unwrap();
    for command in [&INSTALL[..], &INSTALL, &["hooks", "uninstall"]] {
        home.succeed(command).await;
        assert_eq!(fs::read(&rules).unwrap(), b"notes\r\nplans\r\n/settings.local.json\r\n");
    }
    assert_eq!(git("git add -A && git ls-files").await, ".claude/.gitignore\n");

    git("git add -f .claude").await;
    let ran = home.deckwire(&INSTALL).await;
    assert!(ran.status == 1 && ran.err.contains("git rm --cached"), "{ran:?}");
    assert_eq!(git("git diff").await, "");
}

#[tokio::test]
async fn a_git_that_never_answers_ends_an_install_with_nothing_written() {
    let home = Home::unnamed();
    fs::create_dir(home.file(".claude")).unwrap();
    write_script(&home.path().join("nothing/git"), "exec /bin/sleep 600");
    let ran = with_claude(&home, None, &INSTALL).await;
    assert!(ran.status == 1 && ran.err.contains("Git did not say in time"), "{ran:?}");
    assert!(!settings_file(&home).exists());
}

#[tokio::test]
async fn doctor_says_ok_only_if_a_hook_arrives_and_else_names_the_cause() {
    let mut rig = Rig::new().await;
    let local = settings_file(&rig.home);
    let user = local.with_file_name("settings.json");
    let says = async |rig: &Rig, cause: &str| {
        let found = diagnosis(rig, Some("2.1.358")).await;
        assert!(found.len() == 1 && found[0].contains(cause), "{cause}: {found:?}");
        assert_eq!(found[0].ends_with("=> ok"), cause == "test hook arrived", "{found:?}");
    };
    says(&rig, "in this folder has none").await;
    rig.home.succeed(&INSTALL).await;
    says(&rig, "test hook arrived").await;
    assert_eq!(rig.daemon.world().sessions(), []);

    let (text, installed) = (fs::read_to_string(&local).unwrap(), settings(&rig.home));
    let with = |edit: fn(&mut Value)| {
        let mut edited = installed.clone();
        edit(&mut edited);
        edited.to_string()
    };
    let off = r#"{"disableAllHooks": true}"#;
    for (ours, users, cause) in [
        (with(|it| it["disableAllHooks"] = true.into()), "", "disableAllHooks in"),
        (text.clone(), off, "settings.json switches them off"),
        (with(|it| it["disableAllHooks"] = false.into()), off, "test hook arrived"),
        (text.clone(), r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#, "CLAUDE_CODE_SIMPLE in"),
        (format!("// mine\n{text}"), "", "not plain JSON"),
        (with(|it| it["hooks"]["Stop"] = json!([])), "", "lacks Stop"),
        (with(|it| it["hooks"]["PreToolUse"][0]["matcher"] = "Edit".into()), "", "narrowed"),
        (text.replace("Request --parent", "Request --parent; touch ran; :"), "", "not tried"),
    ] {
        fs::write(&local, ours).unwrap();
        fs::write(&user, users).unwrap();
        says(&rig, cause).await;
    }
    assert!(!rig.home.file("ran").exists());

    fs::write(&local, text).unwrap();
    let policy = local.with_file_name("remote-settings.json");
    fs::write(&policy, r#"{"allowManagedHooksOnly": true}"#).unwrap();
    says(&rig, "Ask your administrator").await;
    fs::remove_file(policy).unwrap();
    rig.daemon.shutdown().await;
    rig.daemon = rig.home.start_daemon(|config| config.hooks = false).await;
    says(&rig, "the daemon takes no hooks").await;
    rig.home.succeed(&[&INSTALL[..], &["--data-dir", "elsewhere"]].concat()).await;
    says(&rig, "no daemon runs from the data folder").await;
}

#[tokio::test]
async fn a_row_is_named_after_the_project_wherever_claude_works() {
    for (project, cwd) in [
        ("/w/shop", "/w/shop/src"),
        ("/w/shop/.claude/worktrees/fix", "/w/shop/.claude/worktrees/fix"),
    ] {
        let rig = Rig::new().await;
        rig.home.succeed(&INSTALL).await;
        let mut input = rig.hook_input("PreToolUse", bash("ls"));
        input["cwd"] = cwd.into();
        let variables = format!("CLAUDE_PROJECT_DIR={project}");
        let mut claude = start_claude(&rig.home, &input, &variables);
        reply_to(&mut claude).await;
        rig.hook("statusLine", json!({ "workspace": { "project_dir": "/w/other" } })).await;
        let row = rig.row(CLAUDE);
        assert_eq!((row.project_name.as_str(), row.cwd.as_deref()), ("shop", Some(project)));
    }
}

#[tokio::test]
async fn a_file_that_powershell_saved_is_read_and_written_as_utf_8() {
    let home = Home::unnamed();
    let saved = format!("\u{feff}{THEIRS}");
    let saved: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(settings_file(&home), saved).unwrap();
    home.succeed(&INSTALL).await;
    home.succeed(&["hooks", "uninstall"]).await;
    assert_eq!(fs::read_to_string(settings_file(&home)).unwrap(), THEIRS);
}

/// Runs an installed hook in a shell whose parent stands in for Claude. That has `variables`, and
/// lives until it is killed. The first line of its output is the hook's reply.
pub(crate) fn start_claude(home: &Home, input: &Value, variables: &str) -> tokio::process::Child {
    let settings = settings(home);
    let hook = &settings["hooks"][input["hook_event_name"].as_str().unwrap()][0]["hooks"][0];
    let script = format!(r#"printf %s "$1" | {variables} /bin/sh -c "$0"; echo; exec sleep 600"#);
    let args = ["-c", &script, hook["command"].as_str().unwrap(), &input.to_string()];
    let mut claude = home.command("/bin/sh", &args);
    claude.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap()
}

/// A process to name as Claude's. The test's own would make each of its surfaces Claude's descendant.
pub(crate) fn idle_process(home: &Home) -> (tokio::process::Child, u32) {
    let child = home.command("/bin/sleep", &["600"]).kill_on_drop(true).spawn().unwrap();
    let pid = child.id().unwrap();
    (child, pid)
}

pub(crate) async fn reply_to(claude: &mut tokio::process::Child) -> String {
    let mut lines = BufReader::new(claude.stdout.take().unwrap()).lines();
    soon(lines.next_line()).await.unwrap().unwrap()
}

#[tokio::test]
async fn a_killed_claude_leaves_the_roster_and_one_that_a_daemon_started_never_joins_it() {
    let rig = Rig::new().await;
    rig.home.succeed(&INSTALL).await;
    let prompt = rig.hook_input("UserPromptSubmit", json!({ "prompt": "Go" }));
    reply_to(&mut start_claude(&rig.home, &prompt, "DECKWIRE_SESSION_ID=shop-1")).await;
    assert_eq!(rig.daemon.world().sessions(), []);

    let mut claude = start_claude(&rig.home, &prompt, "");
    reply_to(&mut claude).await;
    assert_eq!(rig.row(CLAUDE).pid, claude.id());
    claude.kill().await.unwrap();
    soon(rig.daemon.world().wait_for(|world| world.sessions().is_empty().then_some(()))).await;
    assert_eq!(rig.timeline()[1], "error Claude Code's process ended abruptly");
    rig.hook("PostToolUse", bash("a straggler")).await;
    assert_eq!(rig.daemon.world().sessions(), []);
}

#[tokio::test]
async fn a_gate_lasts_as_long_as_the_dialog_that_claudes_status_file_reports() {
    let rig = Rig::with(|config| config.hook_wait = Duration::from_nanos(1)).await;
    rig.home.succeed(&INSTALL).await;
    let (_process, pid) = idle_process(&rig.home);
    let file = rig.home.path().join(format!(".claude/sessions/{pid}.json"));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let report = |status: &str| {
        let now = json!({ "sessionId": "c1", "status": status, "statusUpdatedAt": u64::MAX });
        fs::write(&file, now.to_string()).unwrap();
    };
    let gate = rig.hook_input("PermissionRequest", bash("make"));
    let pid = format!("CLAUDE_PID={pid}");

    report("waiting");
    let mut claude = start_claude(&rig.home, &gate, &pid);
    rig.until(CLAUDE, |row| row.request_id.is_some()).await;
    let late = rig.controller().await;
    late.allow(shown(&late, "make").await.ticket.unwrap()).await.unwrap();
    assert!(reply_to(&mut claude).await.contains(r#""behavior":"allow""#));

    let mut claude = start_claude(&rig.home, &gate, &pid);
    rig.until(CLAUDE, |row| row.request_id.is_some()).await;
    report("busy");
    assert_eq!(reply_to(&mut claude).await, "");
    rig.until(CLAUDE, |row| row.question.is_none()).await;
}

#[tokio::test]
async fn remote_hooks_go_to_the_saved_daemon_and_its_token_stays_out_of_the_settings() {
    let rig = Rig::with(|config| config.require_token = Some(true)).await;
    let (home, url) = (Home::unnamed(), rig.daemon.url());
    assert_eq!(home.deckwire(&["hooks", "install", "--remote"]).await.status, 2);
    assert_eq!(home.deckwire(&["hooks", "install", "--remote", "--url", &url]).await.status, 5);
    assert!(!settings_file(&home).exists());
    let token = rig.daemon.token().expose().to_owned();
    home.succeed(&["hooks", "install", "--remote", "--url", &url, "--token", &token]).await;
    assert!(!fs::read_to_string(settings_file(&home)).unwrap().contains(&token));
    let saved = fs::metadata(home.file(".deckwire/hooks-remote.json")).unwrap();
    assert_eq!(saved.permissions().mode() & 0o077, 0);

    run_hook(&home, &rig.hook_input("UserPromptSubmit", json!({ "prompt": "Go" })), None).await;
    let row = rig.row(CLAUDE);
    assert_eq!((row.last_event_text.as_deref(), row.pid), (Some("Go"), None));
}
