use std::time::Duration;

use deckwire::{Controller, Options, Prompt, Session, SessionState};
use deckwire_daemon::{Config, Daemon};
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::task::JoinHandle;

use crate::kit::{Home, PATIENCE, run, soon};

/// The row of the Claude Code session that [`Rig::hook`] posts for.
pub(crate) const CLAUDE: &str = "observed:claude:c1";

pub(crate) struct Rig {
    pub(crate) daemon: Daemon,
    pub(crate) home: Home,
}

impl Rig {
    pub(crate) async fn with(configure: impl FnOnce(&mut Config)) -> Self {
        let home = Home::unnamed();
        Self { daemon: home.start_daemon(configure).await, home }
    }

    pub(crate) async fn new() -> Self {
        Self::with(|_| {}).await
    }

    pub(crate) fn options(&self) -> Options {
        Options::new().url(&self.daemon.url()).token(self.daemon.token().expose())
    }

    pub(crate) async fn controller(&self) -> Controller {
        let deck = Controller::new(self.options()).unwrap();
        deck.wait_until_live(PATIENCE).await.unwrap();
        deck
    }

    pub(crate) fn post(&self, route: &str) -> reqwest::RequestBuilder {
        self.post_as_nobody(route).bearer_auth(self.daemon.token().expose())
    }

    pub(crate) fn post_as_nobody(&self, route: &str) -> reqwest::RequestBuilder {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        client.post(format!("http://127.0.0.1:{}{route}", self.daemon.port()))
    }

    pub(crate) fn hook_input(&self, event: &str, mut fields: Value) -> Value {
        fields["session_id"] = "c1".into();
        fields["hook_event_name"] = event.into();
        fields["cwd"] = self.home.path().to_str().into();
        fields["transcript_path"] = "c1.jsonl".into();
        fields
    }

    /// Posts a hook. Its reply is null if it gives no opinion.
    pub(crate) fn start_hook(&self, event: &str, fields: Value) -> JoinHandle<Value> {
        let request = self.post(&format!("/hooks/{event}")).json(&self.hook_input(event, fields));
        tokio::spawn(async move {
            let response = request.send().await.unwrap();
            assert_eq!(response.status(), 200);
            let body = response.text().await.unwrap();
            if body.is_empty() { Value::Null } else { serde_json::from_str(&body).unwrap() }
        })
    }

    pub(crate) async fn hook(&self, event: &str, fields: Value) -> Value {
        reply_of(self.start_hook(event, fields)).await
    }

    pub(crate) fn row(&self, id: &str) -> Session {
        self.daemon.world().session(id).unwrap()
    }

    pub(crate) async fn until(&self, id: &str, wanted: impl Fn(&Session) -> bool) -> Session {
        soon(self.daemon.world().wait_for(|world| world.session(id).filter(&wanted))).await
    }

    pub(crate) async fn until_idle(&self, id: &str) -> Session {
        self.until(id, |row| row.state == Some(SessionState::Idle)).await
    }

    pub(crate) fn timeline(&self) -> Vec<String> {
        let rows = self.daemon.world().timeline();
        rows.iter().map(|row| format!("{} {}", row.kind, row.raw)).collect()
    }
}

pub(crate) async fn reply_of(hook: JoinHandle<Value>) -> Value {
    soon(hook).await.unwrap()
}

pub(crate) async fn seen<T>(
    deck: &Controller,
    find: impl Fn(&deckwire::DeckState) -> Option<T>,
) -> T {
    let mut states = deck.states();
    loop {
        if let Some(found) = find(&soon(states.next()).await.unwrap()) {
            return found;
        }
    }
}

pub(crate) async fn knows(deck: &Controller, id: &str) {
    seen(deck, |state| state.session(id).map(drop)).await;
}

/// The prompt whose question has `part` in it, once it can be answered.
pub(crate) async fn shown(deck: &Controller, part: &str) -> Prompt {
    let wanted = |prompt: &&Prompt| {
        prompt.ticket.is_some() && prompt.question.as_ref().is_some_and(|text| text.contains(part))
    };
    seen(deck, |state| state.prompts.iter().find(wanted).cloned()).await
}

pub(crate) fn bash(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command } })
}

pub(crate) fn bash_call(id: &str, command: &str) -> Value {
    let mut call = bash(command);
    call["tool_use_id"] = id.into();
    call
}

pub(crate) fn questions(texts: &[&str]) -> Value {
    let option = |label| json!({ "label": label, "description": "As it says" });
    let question = |text| {
        let options = [option("Yes"), option("No")];
        json!({ "question": text, "header": "Plan", "multiSelect": false, "options": options })
    };
    let questions: Vec<_> = texts.iter().map(question).collect();
    json!({ "tool_name": "AskUserQuestion", "tool_use_id": "q", "tool_input": { "questions": questions } })
}

/// Waits until a process has ended. A zombie has.
pub(crate) async fn gone(pid: &str) {
    soon(async {
        loop {
            let state = match std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())) {
                Ok(stat) => stat.rsplit(") ").next().unwrap().to_owned(),
                Err(_) if cfg!(target_os = "linux") => return,
                Err(_) => {
                    let mut ps = Command::new("ps");
                    ps.args(["-o", "stat=", "-p", pid.trim()]);
                    run(ps).await.out
                }
            };
            if state.trim().is_empty() || state.trim().starts_with('Z') {
                return;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}
