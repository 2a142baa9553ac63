//! What the console's stream tells its page. `tests/console` drives the page itself.

use std::time::Duration;

use deckwire_daemon::protocol::AgentType;
use deckwire_daemon::{Answer, Ask, Fault, Like, Question, Role};
use serde_json::{Value, json};

use super::rig::*;

struct Page(Client);

impl Page {
    async fn open(rig: &Rig, query: &str) -> Self {
        let path = format!("/operator/events?{query}&token={}", rig.token().expose());
        Self(rig.dial("127.0.0.1", &path, &[]).await.unwrap())
    }

    async fn next(&mut self) -> Option<Value> {
        Some(serde_json::from_str(&self.0.try_text().await.ok()?).unwrap())
    }

    async fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        soon(async {
            loop {
                let update = self.next().await.unwrap();
                if wanted(&update) {
                    return update;
                }
            }
        })
        .await
    }
}

async fn history(rig: &Rig) -> Value {
    Page::open(rig, "").await.next().await.unwrap()["prompts"].take()
}

/// Each press as `what: verdict`.
fn verdicts(presses: &Value) -> Vec<String> {
    let verdict = |press: &Value| {
        let code = press["refused"]["code"].as_str().unwrap_or("accepted");
        format!("{}: {code}", press["what"].as_str().unwrap())
    };
    presses.as_array().unwrap().iter().map(verdict).collect()
}

#[tokio::test]
async fn a_late_press_is_listed_under_the_prompt_that_it_named_and_not_the_one_shown() {
    let rig = Rig::new().await;
    let (mut deck, mut sign) = (rig.controller().await, rig.negotiated(DISPLAY, &[]).await);
    let group = vec![Question::new("Which?", &["a", "b"]), Question::new("Sure?", &["yes"])];
    let _group = rig.world().ask("s1", Ask::group(group)).unwrap();
    let _gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    let press = |index: u32| {
        let id = rig.world().session("s1").unwrap().prompt_id;
        wrapped("s1", json!({ "type": "select_option", "index": index, "promptId": id }))
    };
    rig.verdict(&mut deck, press(7)).await;
    rig.verdict(&mut deck, press(1)).await;
    let last = press(0);
    rig.verdict(&mut deck, &last).await;
    rig.verdict(&mut deck, &last).await;
    rig.verdict(&mut deck, select("s1", 0, "Which?")).await;
    rig.verdict(&mut sign, decide("r1", "allow")).await;
    rig.verdict(&mut deck, decide("r9", "allow")).await;
    rig.verdict(&mut deck, decide("r1", "deny")).await;

    let history = history(&rig).await;
    let (group, gate) = (&history["changed"][0], &history["changed"][1]);
    assert_eq!(
        verdicts(&group["presses"]),
        [
            "option 7: no_such_option",
            "[1] b: accepted",
            "[0] yes: accepted",
            "option 0: wrong_prompt",
            "option 0: not_answerable"
        ]
    );
    assert_eq!(verdicts(&gate["presses"]), ["allow: not_granted", "deny: accepted"]);
    assert_eq!(
        gate["presses"][1]["by"],
        json!({ "socket": 1, "name": "org.example.test", "device": "owner" })
    );
    assert_eq!(verdicts(&history["strays"]), ["allow: unknown_request"]);
}

#[tokio::test]
async fn the_history_tells_each_ending_apart() {
    let rig = Rig::with(|config| config.like = Some(Like::Node)).await;
    // AgentDeck holds no gate of Claude's.
    rig.world().update_session("s1", |row| row.agent_type = Some(AgentType::Opencode)).unwrap();
    let mut deck = rig.controller().await;
    let ask = |session| rig.world().ask(session, Ask::gate("Allow?")).unwrap();
    assert_eq!(ask("s1").answer_within(Duration::ZERO).await, Answer::TimedOut);
    drop(ask("s1"));
    let _prompts = [ask("s1"), ask("s1"), ask("s1"), ask("s2")];
    rig.verdict(&mut deck, wrapped("s1", json!({ "type": "escape" }))).await;
    rig.verdict(&mut deck, select("s1", 0, "Allow?")).await;
    rig.world().remove_session("s2").unwrap();

    let history = history(&rig).await;
    let endings: Vec<_> = (0..6).map(|at| history["changed"][at]["status"].clone()).collect();
    assert_eq!(endings, ["timed_out", "withdrawn", "dismissed", "answered", "open", "withdrawn"]);
    assert_eq!(history["changed"][3]["presses"][0]["by"]["socket"], 1);
}

#[tokio::test]
async fn a_full_history_keeps_what_is_open_and_the_press_that_counted() {
    let rig = Rig::new().await;
    let mut deck = rig.controller().await;
    let _open = rig.world().ask("s1", Ask::gate("Still open")).unwrap();
    (0..300).for_each(|_| drop(rig.world().ask("s2", Ask::gate("Brief"))));
    let _gate = rig.world().ask("s2", Ask::gate(&"가".repeat(4096)).request_id("r1")).unwrap();
    for _ in 0..20 {
        rig.verdict(&mut deck, decide("r1", "allow")).await;
    }

    let history = history(&rig).await;
    assert_eq!(history["kept"].as_array().unwrap().len(), 200);
    assert_eq!(history["changed"][0]["questions"][0]["text"], json!(["Still open"]));
    let last = &history["changed"][199];
    assert_eq!(last["questions"][0]["text"][0].as_str().unwrap().chars().count(), 500);
    let presses = verdicts(&last["presses"]);
    assert_eq!(
        (&*presses[0], presses.len(), &last["forgotten"]),
        ("allow: accepted", 16, &json!(4))
    );
}

#[tokio::test]
async fn traffic_goes_only_to_a_page_that_asks_and_has_no_token() {
    let rig = Rig::with(|config| config.like = Some(Like::Node)).await;
    let (mut page, mut other) =
        (Page::open(&rig, "traffic=true").await, Page::open(&rig, "").await);
    let (token, mut client) = (rig.token(), rig.connect().await);
    client.text_with("pairingUrl").await;
    rig.verdict(&mut client, prompt("s1", token.expose())).await;

    let mut lines = Vec::new();
    while !lines.iter().any(|line: &Value| line["dir"] == "out") {
        let update = page.until(|update| update["traffic"].is_object()).await;
        lines.extend(update["traffic"]["lines"].as_array().unwrap().clone());
    }
    let has_zeros = |line: &&Value| line["text"].as_str().unwrap().contains(&"0".repeat(32));
    let hidden: Vec<_> = lines.iter().filter(has_zeros).map(|line| line["dir"].clone()).collect();
    assert_eq!(hidden[..2], ["in", "out"]);
    assert!(!json!(lines).to_string().contains(token.expose()));
    other
        .until(|update| {
            assert_eq!(update["traffic"], Value::Null);
            update["commands"][0].is_object()
        })
        .await;
}

#[tokio::test]
async fn a_rotation_ends_the_stream_only_of_a_page_that_the_token_let_in() {
    for require_token in [true, false] {
        let rig = Rig::with(|config| config.require_token = Some(require_token)).await;
        let mut page = Page::open(&rig, "").await;
        page.next().await;
        rig.rotate_token().unwrap();
        rig.set_fault(deckwire_daemon::Fault::Silence, true);
        let told =
            page.until(|update| update["cutOff"] == true || update["faults"].is_array()).await;
        assert_eq!(told == json!({ "cutOff": true }), require_token);
        assert_eq!(page.next().await.is_none(), require_token);
    }
}

#[tokio::test]
async fn a_surface_that_hangs_up_in_the_silence_goes_and_what_it_sent_stays_unread() {
    let rig = Rig::new().await;
    let mut page = Page::open(&rig, "").await;
    let mut client = rig.controller().await;
    client.next_of("sessions_list").await;
    rig.set_fault(Fault::Silence, true);
    client.send(prompt("s1", "unheard")).await;
    drop(client);

    let update = page.until(|update| update["surfaces"]["gone"][0].is_object()).await;
    assert_eq!(update["surfaces"]["gone"][0]["why"], "it hung up in the silence");
    assert_eq!((rig.surfaces().len(), rig.commands().len()), (0, 1));
}

#[tokio::test]
async fn a_socket_that_follows_a_rejected_offer_is_told_from_one_that_never_offered() {
    let rig = Rig::with(|config| config.faults = vec![Fault::RejectOffer]).await;
    let register = |kind| json!({ "type": "client_register", "clientType": kind });
    let mut clients = Vec::new();
    for frame in [offer(CONTROL, &[]), register("test"), register("stranger")] {
        clients.push(rig.connect().await);
        rig.verdict(clients.last_mut().unwrap(), frame).await;
    }
    let listed = rig.ok("GET", "/operator/surfaces", Value::Null).await;
    let [.., again, stranger] = &listed["surfaces"].as_array().unwrap()[..] else { panic!() };
    assert_eq!(again["rejection"]["message"], "the fault reject-offer is on");
    assert_eq!((&stranger["offer"], &stranger["rejection"]), (&json!("none"), &Value::Null));
}

#[tokio::test]
async fn the_focus_comes_with_the_command_that_moved_it() {
    let rig = Rig::new().await;
    let (mut deck, mut page) = (rig.controller().await, Page::open(&rig, "").await);
    page.next().await;
    deck.send(json!({ "type": "focus_session", "sessionId": "s2" })).await;
    let update = page.until(|update| update["commands"][0]["seq"] == 2).await;
    assert_eq!(update["world"]["focus"], "s2");
}

#[tokio::test]
async fn the_stream_is_for_the_owner_and_for_no_other_sites_page() {
    let rig = Rig::new().await;
    let device = rig.add_device("pad", Role::Answer).unwrap();
    let as_device = format!("/operator/events?token={}", device.expose());
    assert_eq!(rig.dial("127.0.0.1", "/operator/events", &[]).await.err(), Some(401));
    assert_eq!(rig.dial("127.0.0.1", &as_device, &[]).await.err(), Some(403));
    let (open, elsewhere) = (Rig::open().await, [("origin", "http://127.0.0.1:1")]);
    assert_eq!(open.dial("127.0.0.1", "/operator/events", &elsewhere).await.err(), Some(403));
}

#[tokio::test]
async fn no_fault_touches_the_stream() {
    let rig = Rig::with(|config| config.faults = Fault::ALL.to_vec()).await;
    let first = Page::open(&rig, "").await.next().await.unwrap();
    assert_eq!(first["surfaces"], json!({ "open": [], "gone": [] }));
}

#[tokio::test]
async fn refuse_401_spares_the_operator() {
    let rig = Rig::with(|config| config.faults = vec![Fault::Refuse401]).await;
    assert_eq!(rig.http("GET", "/glance-frame", Value::Null).await.0, 401);
    assert_ne!(rig.http("GET", "/operator/glance-frame", Value::Null).await.0, 401);
    rig.ok("GET", "/operator/portable", Value::Null).await;
}
