//! The host against a scripted daemon, used as a language would: with no runtime of its own.

mod peer;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use deckwire_host::{Bell, Call, Client, Error, ErrorCode, Runtime, call_function};
use serde_json::{Value, json};

use peer::Peer;

const PATIENCE: Duration = Duration::from_secs(60);

struct Waiter {
    bell: Bell,
    rings: mpsc::Receiver<()>,
}

impl Waiter {
    fn new() -> Self {
        let (ring, rings) = mpsc::channel();
        Self { bell: Bell::new(move || ring.send(()).unwrap_or_default()), rings }
    }

    fn until<T>(&self, mut fetch: impl FnMut() -> Option<T>) -> T {
        loop {
            self.bell.reset();
            if let Some(found) = fetch() {
                return found;
            }
            self.rings.recv_timeout(PATIENCE).expect("the bell rings");
        }
    }

    fn finish(&self, call: &Call) -> Result<String, Error> {
        self.until(|| call.result())
    }
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).expect("the host writes JSON")
}

fn row(id: &str, state: &str) -> Value {
    json!({"id": id, "projectName": id, "alive": true, "state": state})
}

fn gate(id: &str) -> Value {
    let mut row = row(id, "awaiting_permission");
    row["requestId"] = json!("request");
    row
}

/// A live controller that shows `rows`, and its first patch.
fn connect(runtime: &Runtime, waiter: &Waiter, rows: Value) -> (Peer, Client, Value) {
    let peer = Peer::start();
    peer.roster(rows);
    let options = json!({"url": peer.url}).to_string();
    let client = Client::open(runtime, "Controller", &options).expect("the options are sound");
    let live = client.call("waitUntilLive", "{}", &waiter.bell).expect("the wait starts");
    waiter.finish(&live).expect("the link comes up");
    let first = client.state(0).ok().flatten().expect("version 0 has nothing");
    (peer, client, parse(&first))
}

#[test]
fn the_first_patch_holds_every_field_of_the_state() {
    let runtime = Runtime::start().unwrap();
    let (_peer, _client, first) = connect(&runtime, &Waiter::new(), json!([]));

    let _inside = runtime.handle().unwrap().enter();
    let sign = deckwire::Sign::new(deckwire::Options::new().url(&Peer::start().url)).unwrap();
    let keys = |state: &Value| state.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys(&first["set"]), keys(&json!(sign.state())));
}

#[test]
fn a_patch_names_unchanged_rows_by_their_old_place() {
    let (runtime, waiter) = (Runtime::start().unwrap(), Waiter::new());
    let (a, b) = (row("a", "idle"), row("b", "idle"));
    let (peer, client, _) = connect(&runtime, &waiter, json!([a, b, row("c", "idle")]));
    let _watch = client.watch(&waiter.bell).unwrap();
    assert_eq!(client.state(1).unwrap(), None);

    let renamed = json!({"id": "c", "projectName": "new", "alive": true, "state": "idle"});
    peer.roster(json!([b, a, renamed]));

    let patch = parse(&waiter.until(|| client.state(1).unwrap()));
    let renaming = json!([[2], {"projectName": ["new"]}]);
    assert_eq!(
        patch,
        json!({"version": 2, "set": {"sessions": [[1, 2], [0, 1], [2, 3], renaming]}})
    );

    peer.roster(json!([b, a, row("c", "processing")]));
    let set = parse(&waiter.until(|| client.state(2).unwrap()))["set"].take();
    assert_eq!(
        set["sessions"],
        json!([[0, 3], [[2], {"projectName": ["c"], "state": ["processing"]}]])
    );
    let summary = json!({"status": ["working"], "activeSessionId": ["c"], "working": [1]});
    assert_eq!(set["agents"], json!([[0, 1], [[0], summary]]));
    assert_eq!(set["slots"], json!([[0, 3], [[2], {"status": ["working"]}]]));

    let claude = json!({"id": "d", "agentType": "claude-code"});
    peer.roster(json!([b, a, row("c", "processing"), claude]));
    let patch = parse(&waiter.until(|| client.state(3).unwrap()));
    assert_eq!(patch["set"]["agents"][1], json!([0, 1]), "a summary that only moved is kept");

    peer.roster(json!([b, a, {"id": "c"}]));
    let set = parse(&waiter.until(|| client.state(4).unwrap()))["set"].take();
    let gone = json!({"projectName": [""], "alive": [null], "state": [null]});
    assert_eq!(set["sessions"], json!([[0, 3], [[2], gone]]));
}

#[test]
fn rows_that_each_change_in_other_fields_are_edited_in_few_groups() {
    let (runtime, waiter) = (Runtime::start().unwrap(), Waiter::new());
    let keys = ["port", "pid", "weight", "totalTokens", "elapsedSec", "groupSize"];
    let rows = |step: usize| {
        let row = |at: usize| {
            let mut row = json!({"id": format!("{at:02}"), "projectName": "p"});
            (0..keys.len()).for_each(|bit| row[keys[bit]] = json!(step * (at >> bit & 1)));
            row
        };
        Value::from_iter((0..1 << keys.len()).map(row))
    };
    let (peer, client, _) = connect(&runtime, &waiter, rows(1));
    let _watch = client.watch(&waiter.bell).unwrap();

    peer.roster(rows(2));

    let parts = parse(&waiter.until(|| client.state(1).unwrap()))["set"]["sessions"].take();
    let (kept, groups) = parts.as_array().unwrap().split_first().unwrap();
    assert_eq!((kept, groups.len()), (&json!([0, 64]), 16));
    let mut edited = rows(1);
    for group in groups {
        for (next, at) in group[0].as_array().unwrap().iter().enumerate() {
            for (key, values) in group[1].as_object().unwrap() {
                edited[at.as_u64().unwrap() as usize][key] = values[next].clone();
            }
        }
    }
    assert_eq!(edited, rows(2));
}

#[test]
fn a_language_that_lost_a_patch_gets_the_whole_state() {
    let runtime = Runtime::start().unwrap();
    let (_peer, client, first) = connect(&runtime, &Waiter::new(), json!([gate("a")]));
    assert_eq!(parse(&client.state(0).unwrap().unwrap())["set"], first["set"]);
}

#[test]
fn a_bell_rings_once_until_it_is_reset() {
    let (runtime, waiter) = (Runtime::start().unwrap(), Waiter::new());
    let (peer, client, _) = connect(&runtime, &waiter, json!([]));
    let rings = Arc::new(AtomicUsize::new(0));
    let counter = rings.clone();
    let deaf = Bell::new(move || _ = counter.fetch_add(1, Ordering::SeqCst));
    let _watches = (client.watch(&deaf).unwrap(), client.watch(&waiter.bell).unwrap());

    for id in ["one", "two", "three"] {
        peer.roster(json!([row(id, "idle")]));
        waiter.until(|| client.state(0).unwrap().filter(|patch| patch.contains(id)));
    }
    runtime.stop();
    assert_eq!(rings.load(Ordering::SeqCst), 1);
}

#[test]
fn a_second_press_is_refused_before_the_call_returns() {
    let (runtime, waiter) = (Runtime::start().unwrap(), Waiter::new());
    let (peer, client, first) = connect(&runtime, &waiter, json!([gate("a")]));
    let press = json!({"ticket": first["set"]["prompts"][0]["ticket"]}).to_string();

    let allow = client.call("allow", &press, &waiter.bell).unwrap();
    let second = client.call("deny", &press, &waiter.bell).err().unwrap();
    assert_eq!(second.code(), &ErrorCode::AlreadyAnswered);
    let spent = json!({"ticket": [null], "reason": ["already_answered"], "canDecide": [false]});
    let patch = parse(&client.state(1).unwrap().unwrap());
    assert_eq!(patch["set"]["prompts"], json!([[0, 1], [[0], spent]]));

    assert_eq!(peer.next_of("permission_decision")["decision"], "allow");
    peer.roster(json!([row("a", "processing")]));
    assert_ne!(parse(&waiter.finish(&allow).unwrap()), "connection_lost");
}

#[test]
fn cancelled_waits_give_their_places_back() {
    let (runtime, waiter) = (Runtime::start().unwrap(), Waiter::new());
    let (_peer, client, _) = connect(&runtime, &waiter, json!([row("a", "processing")]));
    let wait = || client.call("waitForIdle", r#"{"sessionId":"a"}"#, &waiter.bell);

    let waits: Vec<_> = std::iter::from_fn(|| wait().ok()).take(100_000).collect();
    assert_eq!(wait().err().unwrap().code(), &ErrorCode::Busy);
    drop(waits);
    waiter.until(|| wait().ok());
}

#[test]
fn events_wait_in_order_until_they_are_taken() {
    let (runtime, waiter) = (Runtime::start().unwrap(), Waiter::new());
    let (peer, client, _) = connect(&runtime, &waiter, json!([]));
    let events = client.events(&waiter.bell).unwrap();
    for id in ["a", "b"] {
        peer.send(json!({"type": "review_status", "sessionId": id, "status": "running"}));
    }
    for id in ["a", "b"] {
        let event = parse(&waiter.until(|| events.take().unwrap()));
        assert_eq!(event["review"]["sessionId"], id);
    }
}

#[test]
fn stopping_the_runtime_ends_every_wait_and_leaves_no_live_state() {
    let (runtime, waiter) = (Runtime::start().unwrap(), Waiter::new());
    let (_peer, client, _) = connect(&runtime, &waiter, json!([row("a", "processing")]));
    let (watch, events) = (client.watch(&waiter.bell), client.events(&waiter.bell));
    let wait = client.call("waitForIdle", r#"{"sessionId":"a"}"#, &waiter.bell).unwrap();

    runtime.stop();

    assert!(wait.result().unwrap().is_err());
    assert!(watch.unwrap().is_over() && events.unwrap().is_over());
    assert_eq!(parse(&client.state(1).unwrap().unwrap())["set"]["link"], "offline");
    for name in ["refreshUsage", "waitUntilLive"] {
        let refusal = client.call(name, "{}", &waiter.bell).err().unwrap();
        assert_eq!(refusal.code(), &ErrorCode::Closed);
    }
    assert!(client.call("close", "{}", &waiter.bell).unwrap().result().unwrap().is_ok());
}

#[test]
fn bad_options_are_named_and_never_quoted() {
    let runtime = Runtime::start().unwrap();
    for (options, named) in [
        (r#"{"URL":"ws://127.0.0.1:1?token=s3cret"}"#, "`URL`"),
        (r#"{"urls":"ws://127.0.0.1:1?token=s3cret"}"#, "`urls`"),
        (r#""ws://127.0.0.1:1?token=s3cret""#, "object"),
        (r#"{"identity":{"clientId":"s3cret"}}"#, "`clientVersion`"),
    ] {
        let error = Client::open(&runtime, "Sign", options).err().unwrap();
        assert!(error.message().contains(named) && !error.message().contains("s3cret"), "{error}");
    }
}

#[test]
fn a_parsed_address_keeps_its_token_out_of_its_url() {
    let (runtime, waiter) = (Runtime::start().unwrap(), Waiter::new());
    let args = r#"{"url":"ws://127.0.0.1:7?token=s3cret"}"#;
    let call = call_function(&runtime, "parseAddress", args, &waiter.bell).unwrap();
    let address = parse(&call.result().unwrap().unwrap());
    assert_eq!(
        (&address["url"], &address["token"]),
        (&json!("ws://127.0.0.1:7"), &json!("s3cret"))
    );
}
