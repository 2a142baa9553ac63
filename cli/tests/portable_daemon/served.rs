//! A `deckwire serve` process in a scratch folder.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub(crate) const DECKWIRE: &str = env!("CARGO_BIN_EXE_deckwire");

/// Makes a command run in `folder`, with its daemon's data there too.
pub(crate) fn within(folder: &Path, mut command: Command) -> Command {
    command.current_dir(folder).env("HOME", folder).env("DECKWIRE_HOME", folder);
    command.env_remove("DECKWIRE_URL").env_remove("DECKWIRE_TOKEN");
    command
}

/// Runs `deckwire` with arguments that hold no spaces, and gives its status and all it printed.
pub(crate) fn run(folder: &Path, arguments: &str) -> (i32, String) {
    let output =
        within(folder, Command::new(DECKWIRE)).args(arguments.split(' ')).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// A child that is killed outright when it is dropped.
pub(crate) struct Process(pub(crate) Child);

impl Process {
    /// Starts a command, and waits for its first line.
    pub(crate) fn start(command: &mut Command) -> (Self, String) {
        let mut process = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(process.0.stdout.take().unwrap()).read_line(&mut line).unwrap();
        (process, line)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) struct Served {
    pub(crate) port: u16,
    pub(crate) token: String,
    _process: Process,
}

impl Served {
    pub(crate) fn start(folder: &Path, flags: &str) -> Self {
        Self::by(Command::new(DECKWIRE), folder, flags)
    }

    pub(crate) fn by(deckwire: Command, folder: &Path, flags: &str) -> Self {
        let log = folder.join("serve.log");
        let mut serve = within(folder, deckwire);
        serve.stderr(File::create(&log).unwrap());
        let (process, line) =
            Process::start(serve.args(["serve", "--port", "0"]).args(flags.split_whitespace()));
        let port = line.trim().rsplit(':').next().unwrap().parse();
        let port = port.unwrap_or_else(|_| panic!("{}", fs::read_to_string(log).unwrap()));
        let token = fs::read_to_string(folder.join("auth-token")).unwrap().trim().to_owned();
        Self { port, token, _process: process }
    }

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
