use std::process::Stdio;

use deckwire_daemon::{Config, Daemon, NewSession};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::kit::{DECKWIRE, Home, PATIENCE, Ran};

/// A daemon with one idle session, `s1`, which commands find through its data folder.
pub(crate) struct Rig {
    pub(crate) daemon: Daemon,
    pub(crate) home: Home,
}

impl Rig {
    pub(crate) async fn new(configure: impl FnOnce(&mut Config)) -> Self {
        let home = Home::new();
        let daemon = home.start_daemon(configure).await;
        daemon.create_session(NewSession::new("shop").with_id("s1")).unwrap();
        Self { daemon, home }
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.home.command(DECKWIRE, args);
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    pub(crate) async fn run(&self, args: &[&str]) -> Ran {
        self.home.deckwire(args).await
    }

    pub(crate) fn follow(&self, args: &[&str]) -> Following {
        let mut child = self.command(args).stdout(Stdio::piped()).spawn().unwrap();
        Following { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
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
