//! What the command's tests share: a scratch home, processes, daemons and waiting.

use std::borrow::BorrowMut;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use deckwire_daemon::{Config, Daemon};
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

pub(crate) const DECKWIRE: &str = env!("CARGO_BIN_EXE_deckwire");
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("it never happened")
}

#[track_caller]
pub(crate) fn eventually<T>(look: impl Fn() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// How a program ended.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: status.code().unwrap(), out: text(stdout), err: text(stderr) }
    }
}

impl Ran {
    /// The output of a success, without its last line end.
    #[track_caller]
    pub(crate) fn ok(&self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        self.out.trim_end().to_owned()
    }

    #[track_caller]
    pub(crate) fn fails(&self, status: i32, words: &str) {
        assert!(self.status == status && self.err.contains(words), "{self:?}");
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// The status, and both outputs as one.
    pub(crate) fn said(self) -> (i32, String) {
        (self.status, self.out + &self.err)
    }
}

pub(crate) async fn run(command: impl BorrowMut<tokio::process::Command>) -> Ran {
    feed(command, b"").await
}

pub(crate) async fn feed(
    mut command: impl BorrowMut<tokio::process::Command>,
    input: &[u8],
) -> Ran {
    let command = command.borrow_mut().kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input).await;
    soon(child.wait_with_output()).await.unwrap().into()
}

/// A child that is killed outright when it is dropped.
pub(crate) struct Process(Option<Child>);

impl Process {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self(Some(command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap()))
    }

    pub(crate) fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub(crate) fn first_line(&mut self) -> String {
        let mut line = String::new();
        BufReader::new(self.child().stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line
    }

    pub(crate) fn finish(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// A scratch home, in which programs run with no other variables. Its name needs quoting in a shell.
pub(crate) struct Home {
    folder: TempDir,
    is_named: bool,
}

impl Home {
    /// One that `DECKWIRE_HOME` names as the data folder too.
    pub(crate) fn new() -> Self {
        Self::made(true)
    }

    /// One whose data folder is the default, `.deckwire`.
    pub(crate) fn unnamed() -> Self {
        Self::made(false)
    }

    fn made(is_named: bool) -> Self {
        Self {
            folder: tempfile::Builder::new().prefix("ann's $shop ").tempdir().unwrap(),
            is_named,
        }
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    fn data_dir(&self) -> PathBuf {
        if self.is_named { self.path().into() } else { self.file(".deckwire") }
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env_clear().env("HOME", self.path());
        command.envs(self.is_named.then(|| ("DECKWIRE_HOME", self.path())));
        command
    }

    pub(crate) fn command(&self, program: &str, args: &[&str]) -> tokio::process::Command {
        let mut command = tokio::process::Command::from(self.program(program));
        command.args(args);
        command
    }

    /// Runs `deckwire` without blocking a daemon in this process.
    pub(crate) async fn deckwire(&self, args: &[&str]) -> Ran {
        run(self.command(DECKWIRE, args)).await
    }

    pub(crate) async fn succeed(&self, args: &[&str]) {
        self.deckwire(args).await.ok();
    }

    /// Starts a daemon in this process.
    pub(crate) async fn start_daemon(&self, configure: impl FnOnce(&mut Config)) -> Daemon {
        let mut config = Config::new(self.data_dir());
        config.hook_wait = PATIENCE;
        configure(&mut config);
        Daemon::start(config).await.unwrap()
    }

    pub(crate) fn start(&self, args: &[&str]) -> Process {
        // With nothing in its path, no browser is started.
        let mut command = self.program(DECKWIRE);
        Process::start(command.args(args).env("PATH", self.path()).stderr(Stdio::piped()))
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.start(args).finish()
    }

    /// Runs it with arguments that hold no spaces, and gives its status and all that it printed.
    pub(crate) fn say(&self, arguments: &str) -> (i32, String) {
        self.run(&arguments.split(' ').collect::<Vec<_>>()).said()
    }

    #[track_caller]
    pub(crate) fn ok(&self, args: &[&str]) -> String {
        self.run(args).ok()
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[&["--json"], args].concat())).unwrap()
    }

    pub(crate) fn first_prompt(&self) -> Value {
        eventually(|| self.json(&["status"])["prompts"].get(0).cloned())
    }

    /// Runs `serve` on a free port, with flags that hold no spaces.
    pub(crate) fn serve(&self, flags: &str) -> Served {
        self.serve_by(self.program(DECKWIRE), flags)
    }

    pub(crate) fn serve_by(&self, mut deckwire: Command, flags: &str) -> Served {
        let log = self.file("serve.log");
        deckwire.args(["serve", "--port", "0"]).args(flags.split_whitespace());
        let mut process = Process::start(deckwire.stderr(File::create(&log).unwrap()));
        let line = process.first_line();
        let Some(url) = line.trim_end().strip_prefix("listening on ") else {
            panic!("{line} {}", fs::read_to_string(log).unwrap())
        };
        let token = fs::read_to_string(self.data_dir().join("auth-token")).unwrap().trim().into();
        Served { port: port_of(url).parse().unwrap(), url: url.into(), token, process }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        // Only a daemon that was started in the background has this log.
        if self.data_dir().join("daemon.log").exists() {
            self.run(&["down"]);
        }
    }
}

pub(crate) fn port_of(url: &str) -> &str {
    url.rsplit(':').next().unwrap()
}

/// A `deckwire serve` process.
pub(crate) struct Served {
    pub(crate) url: String,
    pub(crate) port: u16,
    pub(crate) token: String,
    pub(crate) process: Process,
}

impl Served {
    /// Sends a request, whose reply [`reply`] reads.
    pub(crate) fn send(&self, method_and_path: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let head = format!(
            "Host: localhost\r\nAuthorization: Bearer {}\r\nConnection: close\r\nContent-Length: {}",
            self.token,
            body.len()
        );
        stream
            .write_all(format!("{method_and_path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())
            .unwrap();
        stream
    }

    pub(crate) fn get(&self, path: &str) -> Value {
        reply(self.send(&format!("GET {path}"), "")).unwrap()
    }
}

/// The JSON of a reply, unless the connection ended without a whole one.
pub(crate) fn reply(mut stream: TcpStream) -> Option<Value> {
    let mut text = String::new();
    stream.read_to_string(&mut text).ok()?;
    serde_json::from_str(text.split_once("\r\n\r\n")?.1).ok()
}
