use std::process::Stdio;
use std::time::Duration;

use deckwire_daemon::{Config, Daemon, NewSession};
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

const PATIENCE: Duration = Duration::from_secs(120);

/// A daemon with one idle session, `s1`, which commands find through its data folder.
pub(crate) struct Rig {
    pub(crate) daemon: Daemon,
    pub(crate) home: TempDir,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Ran {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Rig {
    pub(crate) async fn new(configure: impl FnOnce(&mut Config)) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut config = Config::new(home.path());
        configure(&mut config);
        let daemon = Daemon::start(config).await.unwrap();
        daemon.create_session(NewSession::new("shop").with_id("s1")).unwrap();
        Self { daemon, home }
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_deckwire"));
        command
            .args(args)
            .env_clear()
            .env("HOME", self.home.path())
            .env("DECKWIRE_HOME", self.home.path());
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    pub(crate) async fn run(&self, args: &[&str]) -> Ran {
        run(&mut self.command(args)).await
    }

    pub(crate) fn follow(&self, args: &[&str]) -> Following {
        let mut child = self.command(args).stdout(Stdio::piped()).spawn().unwrap();
        Following { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }
}

pub(crate) async fn run(command: &mut Command) -> Ran {
    let output = tokio::time::timeout(PATIENCE, command.output()).await.unwrap().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

pub(crate) struct Following {
    pub(crate) child: Child,
    pub(crate) lines: Lines<BufReader<ChildStdout>>,
}

impl Following {
    pub(crate) async fn line_with(&mut self, text: &str) -> String {
        loop {
            let line = tokio::time::timeout(PATIENCE, self.lines.next_line()).await.expect(text);
            if let Some(line) = Some(line.unwrap().expect(text)).filter(|line| line.contains(text))
            {
                return line;
            }
        }
    }
}
