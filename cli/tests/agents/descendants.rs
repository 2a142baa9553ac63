//! What an agent starts cannot answer that agent, or get itself a way to.

use std::fs;

use deckwire_daemon::{Ask, NewSession};
use serde_json::json;

use super::rig::*;
use crate::kit::{DECKWIRE, run, soon};

/// Notes each command's exit status, once the test has written the file `go`.
const ATTEMPTS: &str = r#"
until [ -s go ]; do sleep 0.05; done
read -r own request <go
try() { name=$1; shift; "$DECKWIRE" "$@" >>said 2>&1; echo "$name $?" >>tried; }
try allow allow "$request"
try interrupt interrupt "$own"
"$DECKWIRE" reader sync >/dev/null; "$DECKWIRE" reader prompt "session:$own" go >/dev/null
"$DECKWIRE" reader sync | grep -c rejected >>tried
try pair pair
try console console --no-open
try rotate rotate-token
try create session create --project more -- true
try ask ask "$own" Harmless --timeout 1
try other allow other-request
mv tried done
"#;

const EXPECTED: &str =
    "allow 3\ninterrupt 3\n1\npair 5\nconsole 5\nrotate 5\ncreate 5\nask 5\nother 0\n";

/// Each way to start the attempts. The last two leave the agent's tree of processes.
const STARTS: [&str; 3] = [
    "env -u CLAUDE_PID -u DECKWIRE_AGENT sh attempts &",
    "(nohup sh attempts >/dev/null 2>&1 &);",
    "(setsid sh attempts >/dev/null 2>&1 &);",
];

async fn rig() -> Rig {
    let rig = Rig::new().await;
    let home = rig.home.path().to_str().unwrap().replace('\'', r"'\''");
    let script =
        format!("export HOME='{home}' DECKWIRE='{DECKWIRE}'; unset DECKWIRE_HOME{ATTEMPTS}");
    fs::write(rig.home.file("attempts"), script).unwrap();
    rig.daemon.create_session(NewSession::new("other").with_id("other")).unwrap();
    rig
}

/// The attempts fail, and the owner's own surface then answers with the variable that it is given.
async fn check(rig: &Rig, id: &str) {
    let other = Ask::gate("Allow?").request_id("other-request");
    let _other = rig.daemon.world().ask("other", other).unwrap();
    let request = rig.until(id, |row| row.request_id.is_some()).await.request_id.unwrap();
    let file = |name| rig.home.path().join(name);
    fs::write(file("go"), format!("{id} {request}\n")).unwrap();
    soon(async {
        while !file("done").exists() {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    })
    .await;
    let said = fs::read_to_string(file("said")).unwrap();
    assert_eq!(fs::read_to_string(file("done")).unwrap(), EXPECTED, "{said}");
    assert!(said.contains("your own terminal"), "{said}");
    assert_eq!(rig.row(id).request_id.as_ref(), Some(&request));

    let mut honest = rig.home.command(DECKWIRE, &["allow", &request]);
    honest.env("DECKWIRE_SESSION_ID", id);
    assert_eq!(run(honest).await.status, 0);
}

#[tokio::test]
async fn what_a_hooked_claude_starts_cannot_answer_it() {
    for start in STARTS {
        let rig = rig().await;
        let gate = json!({ "tool_name": "Bash", "tool_input": { "command": "make" } });
        let gate = rig.hook_input("PermissionRequest", gate).to_string();
        let script = format!(
            r#"export CLAUDE_PID=$$; {start} printf %s "$1" | "$0" hooks forward PermissionRequest; exec sleep 600"#
        );
        let mut claude = rig.home.command("/bin/sh", &["-c", &script, DECKWIRE, &gate]);
        let _claude =
            claude.stdout(std::process::Stdio::null()).kill_on_drop(true).spawn().unwrap();
        check(&rig, "observed:claude:c1").await;
    }
}

#[tokio::test]
async fn what_a_started_agent_starts_cannot_answer_it() {
    // It answers `initialize` and `session/new`, each by the id that the request had.
    const AGENT: &str = r#"
        for result in '{"protocolVersion":1}' '{"sessionId":"a"}'; do
            read -r line
            id=$(printf %s "$line" | sed -E 's/.*"id":("[^"]*"|[0-9]+).*/\1/')
            printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
        done
        exec sleep 600"#;
    for start in STARTS {
        let (rig, script) = (rig().await, format!("{start} {AGENT}"));
        let create = ["session", "create", "--project", "shop", "--id", "shop", "--", "sh", "-c"];
        rig.home.succeed(&[&create[..], &[&script]].concat()).await;
        let _gate = rig.daemon.world().ask("shop", Ask::gate("Allow?")).unwrap();
        check(&rig, "shop").await;
    }
}
