//! `kill -9` for the reader at 200 seeded points and for the daemon at 50, with replies dropped.
//!
//! The programs are the shipped ones. The test stands between them as the network, and watches the
//! store's journal, so it knows from outside when a request or a transaction is under way.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use super::rig::{Rig, SERVE, each};
use crate::kit::PATIENCE;

const READER_KILLS: usize = 200;
const DAEMON_KILLS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Point {
    /// The reader, inside a transaction.
    InTransaction,
    /// The reader, just after a commit.
    AfterCommit,
    /// The reader, when its request has left but not arrived.
    RequestSent,
    /// The reader, when the daemon has acted on its request.
    RequestApplied,
    /// The reader, as it takes in a reply.
    ReplyDelivered,
    /// The daemon, as it works on a push.
    Daemon,
}

/// Where to kill, after how many such points have passed, and how long after that.
struct Plan {
    point: Option<Point>,
    skip: u32,
    delay: Duration,
}

impl Plan {
    fn reaches(&mut self, point: Point) -> bool {
        if self.point != Some(point) {
            return false;
        }
        let Some(left) = self.skip.checked_sub(1) else {
            sleep(self.delay);
            self.point = None;
            return true;
        };
        self.skip = left;
        false
    }
}

struct Trial {
    rig: Rig,
    network: TcpListener,
    dice: Rng,
    kills: BTreeMap<Point, usize>,
    dropped_replies: usize,
}

impl Trial {
    /// Runs one command to its end or its death, and gives what it printed if it succeeded.
    fn run(&mut self, arguments: &str, point: Option<Point>, most_skips: u32) -> Option<Value> {
        let delay = Duration::from_micros(match point {
            Some(Point::Daemon) => self.dice.u64(..6_000),
            Some(Point::ReplyDelivered) => self.dice.u64(..2_000),
            _ => 0,
        });
        let mut plan = Plan { point, skip: self.dice.u32(..=most_skips), delay };
        let url = self.network.local_addr().unwrap();
        let mut command = self.rig.command(&format!("{arguments} --json --url {url}"));
        command.env("DECKWIRE_TOKEN", &self.rig.daemon.as_ref().unwrap().token);
        let mut reader = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let journal = self.rig.home.file("store/reader.sqlite-journal");
        let (started, mut was_writing) = (Instant::now(), journal.exists());
        while reader.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < PATIENCE, "{arguments} hangs");
            let is_writing = journal.exists();
            let edge = if is_writing { Point::InTransaction } else { Point::AfterCommit };
            if std::mem::replace(&mut was_writing, is_writing) != is_writing && plan.reaches(edge) {
                reader.kill().unwrap();
            }
            match self.network.accept() {
                Ok((connection, _)) => drop(self.carry(&connection, &mut reader, &mut plan)),
                Err(_) => sleep(Duration::from_micros(50)),
            }
        }
        let output = reader.wait_with_output().unwrap();
        match (output.status.code(), output.status.signal()) {
            (Some(0), _) => return Some(serde_json::from_slice(&output.stdout).unwrap()),
            (Some(4 | 6), _) => {}
            (_, Some(9)) => *self.kills.entry(point.unwrap()).or_default() += 1,
            _ => panic!("{arguments}: {output:?}"),
        }
        None
    }

    /// Carries one request to the daemon, and perhaps its reply back.
    fn carry(&mut self, mut from: &TcpStream, reader: &mut Child, plan: &mut Plan) -> Option<()> {
        from.set_nonblocking(false).unwrap();
        let request = read_message(from)?;
        let mut kill_at =
            |point, plan: &mut Plan| plan.reaches(point).then(|| reader.kill().unwrap());
        kill_at(Point::RequestSent, plan);
        // Two requests precede a push, and most syncs should get that far.
        let is_push = request.starts_with(b"POST");
        let rarer = if is_push { 1 } else { 4 };
        // A request that has left a dying reader may arrive, or not.
        if self.dice.u8(..10 * rarer) == 0 {
            return None;
        }
        let mut daemon = TcpStream::connect(("127.0.0.1", self.rig.daemon.as_ref()?.port)).unwrap();
        daemon.write_all(&request).unwrap();
        if is_push && plan.reaches(Point::Daemon) {
            self.rig.daemon = None;
            *self.kills.entry(Point::Daemon).or_default() += 1;
            self.rig.daemon = Some(self.rig.home.serve(SERVE));
        }
        let reply = read_message(&daemon)?;
        kill_at(Point::RequestApplied, plan);
        if self.dice.u8(..4 * rarer) == 0 {
            self.dropped_replies += 1;
            // Of a dropped reply, any part may have got through.
            return from.write_all(&reply[..self.dice.usize(..reply.len())]).ok();
        }
        from.write_all(&reply).ok()?;
        kill_at(Point::ReplyDelivered, plan)
    }

    fn daemon_kills(&self) -> usize {
        self.kills.get(&Point::Daemon).copied().unwrap_or_default()
    }

    fn reader_kills(&self) -> usize {
        self.kills.values().sum::<usize>() - self.daemon_kills()
    }
}

/// One HTTP message with a `Content-Length`, unless its sender died first.
fn read_message(stream: &TcpStream) -> Option<Vec<u8>> {
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).ok().filter(|read| *read > 0)?;
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).ok()?;
    Some([head.into_bytes(), body].concat())
}

#[test]
fn kills_and_dropped_replies_lose_nothing_repeat_nothing_and_keep_the_order() {
    use Point::*;
    let network = TcpListener::bind("127.0.0.1:0").unwrap();
    network.set_nonblocking(true).unwrap();
    let (rig, dice) = (Rig::new(""), Rng::with_seed(3));
    let mut trial = Trial { rig, network, dice, kills: BTreeMap::new(), dropped_replies: 0 };
    // Each press, with its decision's id if the command lived to say that it was recorded.
    let mut presses = Vec::new();
    // Only Linux shows that a lease's holder has died. Elsewhere each such kill costs ten seconds.
    let reader_kills = if cfg!(target_os = "linux") { READER_KILLS } else { 5 };

    while trial.reader_kills() < reader_kills || trial.daemon_kills() < DAEMON_KILLS {
        let wants_more = trial.reader_kills() < reader_kills;
        for _ in 0..trial.dice.u8(1..=2) {
            // Every text is pressed twice, so that identical prompts are among them.
            let text = format!("p{}", presses.len() / 2);
            let point = trial.dice.choice([InTransaction, AfterCommit]);
            let point = point.filter(|_| wants_more && trial.dice.u8(..3) == 0);
            let recorded = trial.run(&format!("prompt session:shop {text}"), point, 0);
            presses.push((text, recorded.map(|decision| decision["id"].clone())));
        }
        let points = [InTransaction, AfterCommit, RequestSent, RequestApplied, ReplyDelivered];
        let is_daemons_turn =
            trial.daemon_kills() * reader_kills <= trial.reader_kills() * DAEMON_KILLS;
        match trial.dice.choice(points).filter(|_| wants_more && !is_daemons_turn) {
            Some(point @ (InTransaction | AfterCommit)) => trial.run("sync", Some(point), 5),
            Some(point) => trial.run("sync", Some(point), 3),
            None => trial.run("sync", Some(Daemon), 0),
        };
    }
    trial.rig.ok("sync");

    let state = trial.rig.show();
    let results = state["results"].as_array().unwrap();
    assert_eq!(
        (&state["outbox"], &state["damagedStores"]),
        (&Value::Array(vec![]), &Value::Array(vec![]))
    );
    assert!(results.iter().all(|result| result["status"] == "applied"), "{results:?}");
    // The results are the presses in order: all that were confirmed, and any that a kill cut short.
    let confirmed: HashSet<_> = presses.iter().filter_map(|(_, id)| id.as_ref()).collect();
    let mut left = results.iter().peekable();
    for (text, id) in &presses {
        let is_its = |result: &&Value| {
            result["answer"] == *text
                && id.as_ref().map_or(!confirmed.contains(&result["id"]), |id| result["id"] == *id)
        };
        assert!(left.next_if(is_its).is_some() || id.is_none(), "{text} was lost");
    }
    assert_eq!(left.next(), None);
    assert_eq!(trial.rig.effects(), each(&state["results"], "answer"));

    let replays = results.iter().filter(|result| result["attempts"] != 1).count();
    assert!(replays > 0 && trial.dropped_replies > 0);
    println!(
        "{} decisions, {replays} of them sent again; {} replies dropped; kills: {:?}",
        results.len(),
        trial.dropped_replies,
        trial.kills
    );
}
