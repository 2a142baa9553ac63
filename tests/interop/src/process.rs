//! The two programs of a run. Each is killed when it is dropped.

use std::path::Path;
use std::process::Stdio;

use deckwire_protocol::local::CHALLENGE_HEADER;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::Fallible;

struct Process {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn start(command: &mut Command) -> Fallible<Self> {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let spawned = piped.spawn();
        let mut child =
            spawned.map_err(|error| format!("{:?}: {error}", command.as_std().get_program()))?;
        let output = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        Ok(Self { child, output })
    }

    async fn line(&mut self) -> Fallible<String> {
        match self.output.next_line().await? {
            Some(line) => Ok(line),
            None => Err(format!("the program ended ({})", self.child.wait().await?).into()),
        }
    }
}

pub(crate) struct Daemon {
    process: Process,
    pub(crate) port: u16,
    pub(crate) token: String,
    http: reqwest::Client,
}

impl Daemon {
    pub(crate) async fn start(binary: &Path, folder: &Path, flags: &[String]) -> Fallible<Self> {
        let mut serve = Command::new(binary);
        serve.args(["serve", "--port", "0", "--require-token", "--data-dir"]).arg(folder);
        let mut process = Process::start(serve.args(flags).stderr(Stdio::null()))?;
        let ready = process.line().await.map_err(|why| format!("{:?}: {why}", serve.as_std()))?;
        let port = ready.rsplit(':').next().unwrap_or_default().parse()?;
        let token = std::fs::read_to_string(folder.join("auth-token"))?.trim().into();
        Ok(Self { process, port, token, http: reqwest::Client::builder().no_proxy().build()? })
    }

    pub(crate) async fn kill(&mut self) -> Fallible {
        Ok(self.process.child.kill().await?)
    }

    /// The pin of its certificate, which is in every proof.
    pub(crate) async fn pin(&self) -> Fallible<Value> {
        let request = self.http.get(format!("http://127.0.0.1:{}/health", self.port));
        let health: Value = request.header(CHALLENGE_HEADER, "0").send().await?.json().await?;
        Ok(health["proof"]["pin"].clone())
    }

    /// `route` is a method and a path.
    pub(crate) async fn operate(&self, route: &str, body: Option<&Value>) -> Fallible<Value> {
        let (method, path) = route.split_once(' ').ok_or("a route is a method and a path")?;
        let url = format!("http://127.0.0.1:{}{path}", self.port);
        let mut request = self.http.request(method.parse()?, url).bearer_auth(&self.token);
        if let Some(body) = body {
            request = request.json(body);
        }
        let reply = request.send().await?;
        if !reply.status().is_success() {
            return Err(format!("{}: {}", reply.status(), reply.text().await?).into());
        }
        Ok(reply.json().await?)
    }
}

pub(crate) struct Adapter {
    process: Process,
    last_id: u64,
}

impl Adapter {
    pub(crate) fn start(command: &[String]) -> Fallible<Self> {
        let process = Process::start(Command::new(&command[0]).args(&command[1..]))?;
        Ok(Self { process, last_id: 0 })
    }

    pub(crate) async fn kill(&mut self) -> Fallible {
        Ok(self.process.child.kill().await?)
    }

    /// The whole reply, whether it is a result or an error.
    pub(crate) async fn call(&mut self, name: &str, mut fields: Value) -> Fallible<Value> {
        self.last_id += 1;
        (fields["id"], fields["call"]) = (self.last_id.into(), name.into());
        let input = self.process.child.stdin.as_mut().ok_or("the adapter has ended")?;
        input.write_all(format!("{fields}\n").as_bytes()).await?;
        loop {
            let line = self.process.line().await?;
            match serde_json::from_str::<Value>(&line) {
                Ok(reply) if reply["id"] == self.last_id => return Ok(reply),
                _ => eprintln!("{line}"),
            }
        }
    }

    /// The result of a call that must succeed.
    pub(crate) async fn result(&mut self, name: &str, fields: Value) -> Fallible<Value> {
        let reply = self.call(name, fields).await?;
        Ok(reply.get("ok").ok_or_else(|| format!("`{name}` gave {reply}"))?.clone())
    }

    /// Closes the client. The program must then end by itself, and cleanly.
    pub(crate) async fn finish(&mut self) -> Fallible {
        self.result("close", Value::Null).await?;
        match self.process.child.wait().await? {
            status if status.success() => Ok(()),
            status => Err(format!("the adapter ended with {status}").into()),
        }
    }
}
