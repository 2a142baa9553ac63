//! A thousand clients, some deaf, while the daemon restarts and links drop.
//!
//! Each prompt's text names its one right answer. Controllers keep the prompts that they were shown
//! and press late, so a press that reached any other prompt would show as a wrong answer there.

use std::alloc::System;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use deckwire::{Controller, LinkState, Options, Prompt};
use reqwest::Method;
use serde_json::{Value, json};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::{TcpSocket, TcpStream};
use tokio::process::{Child, ChildStderr, Command};

const DAEMON_HOME: &str = "DECKWIRE_SOAK_DAEMON_HOME";
const PRESSING: usize = 20;
const PROMPTS_A_ROUND: u32 = 12;
const ROUNDS_A_DAEMON: u32 = 3;
const PATIENCE: Duration = Duration::from_secs(120);

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Memory that a small soak loses on purpose, to show that the check notices.
#[derive(Clone, Copy, PartialEq)]
enum Leak {
    Nothing,
    InClients,
    InDaemon,
}

/// This test program, run again as a daemon. Only so can its live heap be read: its resident size
/// keeps the peak of however many handshakes happened to overlap.
struct Daemon {
    process: Child,
    figures: Lines<BufReader<ChildStderr>>,
    port: u16,
    token: String,
    http: reqwest::Client,
}

/// Prints its port, and then its heap's size for each line that it reads.
async fn be_the_daemon(home: OsString) {
    let daemon = deckwire_daemon::Daemon::start(deckwire_daemon::Config::new(home)).await.unwrap();
    eprintln!("{}", daemon.port());
    let report = || std::io::stdin().lines().for_each(|_| eprintln!("{}", heap_kib()));
    tokio::task::spawn_blocking(report).await.unwrap();
}

impl Daemon {
    async fn start(home: &TempDir) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--nocapture", "soak_of_a_thousand_clients"]);
        command.env(DAEMON_HOME, home.path()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut figures = BufReader::new(process.stderr.take().unwrap()).lines();
        let port = figures.next_line().await.unwrap().unwrap().parse().unwrap();
        let http = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
        let token = std::fs::read_to_string(home.path().join("auth-token")).unwrap().trim().into();
        let daemon = Self { process, figures, port, token, http };
        // The long row soon fills a deaf client's buffers.
        for (id, goal) in [("asks", String::new()), ("long", "x".repeat(16_000))] {
            let row = json!({ "id": id, "projectName": id, "goal": goal, "lasting": false });
            daemon.call(Method::POST, "/sessions", row).await;
        }
        daemon
    }

    async fn call(&self, method: Method, route: &str, body: Value) -> Value {
        let url = format!("http://127.0.0.1:{}/operator{route}", self.port);
        let reply = self.http.request(method, url).bearer_auth(&self.token).json(&body).send();
        reply.await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    async fn heap_kib(&mut self) -> u64 {
        self.process.stdin.as_mut().unwrap().write_all(b"\n").await.unwrap();
        self.figures.next_line().await.unwrap().unwrap().parse().unwrap()
    }

    fn head(&self, request: &str, headers: &str) -> String {
        let token = &self.token;
        format!("{request}?token={token} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n")
    }

    async fn deaf_client(&self) -> TcpStream {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(4096).unwrap();
        let mut stream = socket.connect(([127, 0, 0, 1], self.port).into()).await.unwrap();
        let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                       Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
        stream.write_all(self.head("GET /", upgrade).as_bytes()).await.unwrap();
        let mut status = [0; 12];
        stream.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 101");
        stream
    }

    /// Makes the daemon keep nearly a megabyte more: a connection whose body never ends.
    async fn hoard(&self) {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).await.unwrap();
        let head = self.head("POST /operator/sessions", "Content-Length: 999999");
        stream.write_all(format!("{head}{}", " ".repeat(900_000)).as_bytes()).await.unwrap();
        std::mem::forget(stream.into_std().unwrap());
    }

    /// Raises a prompt in place of the last, and gives the route of its outcome.
    async fn ask(&self, number: u32) -> String {
        let options = if is_gate(number) { json!([]) } else { json!(["0", "1", "2"]) };
        let body = json!({ "question": number.to_string(), "options": options, "replace": true });
        format!("/prompts/{}", self.call(Method::POST, "/sessions/asks/prompts", body).await["id"])
    }
}

fn is_gate(number: u32) -> bool {
    number % 6 < 3
}

fn right_answer(number: u32) -> String {
    match is_gate(number) {
        true => ["allow", "deny"][number as usize % 2].into(),
        false => (number % 3).to_string(),
    }
}

/// Answers each prompt at once or some prompts late, always with the ticket that was shown.
async fn press(deck: Controller, seed: u64, refusals: Arc<AtomicU32>) {
    let (mut states, mut random) = (deck.states(), fastrand::Rng::with_seed(seed));
    let mut shown = VecDeque::<Prompt>::new();
    while let Some(state) = states.next().await {
        let Some(prompt) = state.prompts.first().filter(|it| it.ticket.is_some()) else { continue };
        shown.push_back(prompt.clone());
        while shown.len() > random.usize(..3) {
            let Prompt { question, ticket, .. } = shown.pop_front().unwrap();
            let (number, ticket) = (question.unwrap().parse().unwrap(), ticket.unwrap());
            let outcome = match right_answer(number).as_str() {
                "allow" => deck.allow(ticket).await,
                "deny" => deck.deny(ticket).await,
                index => deck.select(ticket, index.parse().unwrap()).await,
            };
            refusals.fetch_add(outcome.is_err().into(), Ordering::Relaxed);
        }
    }
}

async fn converge(daemon: &Daemon, clients: &[Controller], mark: &str) {
    daemon.call(Method::PATCH, "/sessions/asks", json!({ "activity": mark })).await;
    for client in clients {
        let mut states = client.states();
        let caught_up = async {
            while states.next().await.is_some_and(|state| {
                let activity = state.session("asks").and_then(|row| row.activity.as_deref());
                state.link != LinkState::Live || activity != Some(mark)
            }) {}
        };
        tokio::time::timeout(PATIENCE, caught_up).await.expect("a client never converged");
    }
}

/// What this process has allocated and not freed. Its resident size swings by a third.
fn heap_kib() -> u64 {
    let stats = HEAP.stats();
    (stats.bytes_allocated - stats.bytes_deallocated) as u64 / 1024
}

#[tokio::test]
#[ignore = "it takes a minute, and needs 4,096 file descriptors; run `tests/run hardening`"]
async fn soak_of_a_thousand_clients() {
    if let Some(home) = std::env::var_os(DAEMON_HOME) {
        return be_the_daemon(home).await;
    }
    let daemons = std::env::var("DECKWIRE_SOAK_DAEMONS").map_or(2, |it| it.parse().unwrap());
    soak(daemons, 950, 50, Leak::Nothing).await;
}

#[tokio::test]
#[ignore = "it must have the heap to itself; run `tests/run hardening`"]
#[should_panic(expected = "the memory of the clients grew")]
async fn soak_notices_clients_that_keep_every_state() {
    soak(1, PRESSING, 0, Leak::InClients).await;
}

#[tokio::test]
#[ignore = "it belongs to the soak; run `tests/run hardening`"]
#[should_panic(expected = "the memory of the daemon grew")]
async fn soak_notices_a_daemon_that_grows() {
    soak(1, PRESSING, 0, Leak::InDaemon).await;
}

async fn keep_every_state(deck: Controller) {
    let (mut states, mut kept) = (deck.states(), Vec::new());
    while let Some(state) = states.next().await {
        kept.push(format!("{state:?}"));
    }
}

async fn soak(daemons: u32, hearing: usize, deaf_clients: usize, leak: Leak) {
    let (home, refusals) = (TempDir::new().unwrap(), Arc::<AtomicU32>::default());
    let mut clients = Vec::new();
    let (mut number, mut answered, mut clients_kib) = (0, 0, Vec::new());
    for life in 0..daemons {
        // Dropped at the end of this turn, by SIGKILL. The next has another port.
        let mut daemon = Daemon::start(&home).await;
        for seed in clients.len()..hearing {
            clients.push(Controller::new(Options::new().data_dir(home.path())).unwrap());
            if seed % (hearing / PRESSING) == 0 {
                tokio::spawn(press(clients[seed].clone(), seed as u64, refusals.clone()));
            }
            if leak == Leak::InClients {
                tokio::spawn(keep_every_state(clients[seed].clone()));
            }
        }
        let mut daemon_kib = Vec::new();
        for round in 0..ROUNDS_A_DAEMON {
            converge(&daemon, &clients, &format!("start of {life}.{round}")).await;
            let mut deaf = Vec::new();
            for _ in 0..deaf_clients {
                deaf.push(daemon.deaf_client().await);
            }
            let mut asked = Vec::new();
            for _ in 0..PROMPTS_A_ROUND {
                number += 1;
                asked.push((number, daemon.ask(number).await));
                // A prompt in three is replaced at once, while presses for it are on their way.
                let wait = if number % 3 == round { 0.0 } else { 0.6 };
                let outcome = format!("{}?waitSec={wait}", asked[asked.len() - 1].1);
                daemon.call(Method::GET, &outcome, json!({})).await;
            }
            for _ in 0..if leak == Leak::InDaemon { 12 } else { 0 } {
                daemon.hoard().await;
            }
            converge(&daemon, &clients, &format!("end of {life}.{round}")).await;
            daemon_kib.push(daemon.heap_kib().await);
            clients_kib.push(heap_kib());

            // The links drop, or the daemon dies, with a prompt on show.
            number += 1;
            asked.push((number, daemon.ask(number).await));
            if round + 1 < ROUNDS_A_DAEMON {
                daemon.call(Method::POST, "/drop-sockets", json!({})).await;
            }
            for (number, outcome) in asked {
                let outcome = daemon.call(Method::GET, &outcome, json!({})).await;
                if let Some(answer) = outcome["answer"].as_str() {
                    assert_eq!(answer, right_answer(number), "prompt {number}");
                    answered += 1;
                }
            }
        }
        daemon.process.kill().await.unwrap();
        println!("daemon {life}: {daemon_kib:?} KiB");
        assert_flat("the daemon", &daemon_kib);
    }
    let refusals = refusals.load(Ordering::Relaxed);
    println!("clients: {clients_kib:?} KiB");
    println!("{number} prompts, {answered} answered rightly, {refusals} late presses refused");
    assert_flat("the clients", &clients_kib);
    assert!(answered > 0 && refusals > 0, "the soak tried nothing");
}

/// Two rounds fill the daemon's bounded logs. A roster kept for each deaf client would be 10 MiB
/// a round.
fn assert_flat(whose: &str, kib: &[u64]) {
    let (settled, last) = (kib[0].max(kib[1]), kib[kib.len() - 1]);
    assert!(last < settled + settled / 10 + 2048, "the memory of {whose} grew: {kib:?} KiB");
}
