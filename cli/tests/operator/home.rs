use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// A scratch home. Whatever daemon runs from it is stopped with it.
pub(crate) struct Home(TempDir);

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn fails(&self, status: i32, words: &str) {
        assert!(self.status == status && self.err.contains(words), "{self:?}");
    }
}

/// A child that is killed outright when it is dropped.
pub(crate) struct Running(Option<Child>);

impl Running {
    pub(crate) fn finish(mut self) -> Ran {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap().trim_end().to_owned();
        Ran {
            status: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl Home {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn start(&self, args: &[&str]) -> Running {
        let mut command = Command::new(env!("CARGO_BIN_EXE_deckwire"));
        command.args(args).current_dir(self.0.path()).env_clear();
        // With nothing in its path, no browser is started.
        command
            .env("PATH", self.0.path())
            .env("HOME", self.0.path())
            .env("DECKWIRE_HOME", self.0.path());
        Running(Some(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        ))
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.start(args).finish()
    }

    #[track_caller]
    pub(crate) fn ok(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!(ran.status, 0, "{args:?}: {ran:?}");
        ran.out
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[&["--json"], args].concat())).unwrap()
    }

    /// Runs `serve` on a free port, and gives the URL from its first line.
    pub(crate) fn serve(&self, flags: &[&str]) -> (Running, String) {
        let mut daemon = self.start(&[&["serve", "--port", "0"], flags].concat());
        let mut line = String::new();
        BufReader::new(daemon.0.as_mut().unwrap().stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let Some(port) = line.trim_end().strip_prefix("listening on ws://127.0.0.1:") else {
            panic!("{line} {:?}", daemon.finish())
        };
        let url = format!("ws://127.0.0.1:{}", port.parse::<u16>().unwrap());
        (daemon, url)
    }

    pub(crate) fn first_prompt(&self) -> Value {
        eventually(|| self.json(&["status"])["prompts"].get(0).cloned())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.run(&["down"]);
    }
}

pub(crate) fn eventually<T>(look: impl Fn() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub(crate) fn port_of(url: &str) -> &str {
    url.rsplit(':').next().unwrap()
}
