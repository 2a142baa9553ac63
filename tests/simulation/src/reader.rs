//! A portable reader, its store, its requests, and the person who presses its buttons.

use std::collections::BTreeMap;

use deckwire_core::reader::{
    Card, DecisionStatus, Failure, MemoryStore, Press, Reading, Reply, Request, Settings, Step,
    Storage, Syncer, Telemetry, Transaction,
};
use deckwire_core::{Address, Error, ErrorCode};
use deckwire_daemon::Like;
use deckwire_protocol::Decision;

use crate::host::{MANAGED, place_of, sight_of};
use crate::oracle::{Grounds, PressId, Report, Tick, Wish};
use crate::stage::{self, Notification, PORTS, Run, Stage};

/// Something on the way refuses every push that holds this word, with the status after it.
const REFUSED: &str = "unwelcome ";

#[derive(Debug)]
pub(crate) enum Event {
    Press(Box<Card>),
    Send(Exchange),
    Arrives(Run, Exchange),
    Ends(Exchange, Ending),
}

#[derive(Clone, Debug)]
pub(crate) struct Exchange {
    /// Tells the request that a sync waits for from a copy, or from one that it gave up.
    number: u32,
    port: u16,
    request: Request,
    carried: Vec<PressId>,
    grounds: Grounds,
    touched: Vec<usize>,
}

#[derive(Debug)]
pub(crate) enum Ending {
    /// A status, a body, and when the daemon wrote them.
    Reply(u16, String, Tick),
    Failure {
        may_have_arrived: bool,
    },
}

/// A store, and the press behind each decision that waits in it, with the decision's JSON.
#[derive(Clone, Default)]
struct Disk {
    store: MemoryStore,
    waiting: BTreeMap<i64, (PressId, String)>,
}

struct Syncing {
    syncer: Syncer,
    greeted: Tick,
    looked: Option<Tick>,
    /// The sessions of the decisions that were pushed since that look.
    touched: Vec<usize>,
}

pub(crate) struct Reader {
    index: usize,
    settings: Settings,
    disk: Disk,
    backup: Option<Disk>,
    port: u16,
    boots: u32,
    exchanges: u32,
    syncing: Option<Syncing>,
}

impl Reader {
    pub(crate) fn new(index: usize) -> Self {
        Self {
            index,
            settings: Settings::new(None, None, false, None).unwrap(),
            disk: Disk::default(),
            backup: None,
            port: PORTS[0],
            boots: 0,
            exchanges: 0,
            syncing: None,
        }
    }

    pub(crate) fn is_syncing(&self) -> bool {
        self.syncing.is_some()
    }

    pub(crate) fn waiting(&self) -> Vec<PressId> {
        self.disk.waiting.values().map(|(press, _)| *press).collect()
    }

    /// The waiting decisions that no daemon will ever take.
    pub(crate) fn refused(&self) -> Vec<PressId> {
        let refused = self.disk.waiting.values().filter(|(_, json)| json.contains(REFUSED));
        refused.map(|(press, _)| *press).collect()
    }

    pub(crate) fn point_at(&mut self, port: u16) {
        self.port = port;
    }

    /// The person looks at a card, and presses a moment later.
    pub(crate) fn look(&mut self, stage: &mut Stage<'_>) {
        let cards = self.cards(stage).into_iter().filter(|card| card.ticket.is_some());
        let Some(card) = stage.rng.choice(cards.collect::<Vec<_>>()) else { return };
        let (fingerprint, row) = (card.fingerprint.clone().unwrap(), card.session.clone().unwrap());
        stage.notification = Some(Notification { fingerprint, row });
        let delay = stage.delay();
        self.after(stage, delay, Event::Press(card.into()));
    }

    /// A press on the first card that can be answered.
    pub(crate) fn press_now(&mut self, stage: &mut Stage<'_>) -> Option<PressId> {
        let card = self.cards(stage).into_iter().find(|card| card.ticket.is_some())?;
        self.answer(stage, &card)
    }

    pub(crate) fn write_text(&mut self, stage: &mut Stage<'_>) {
        let cards = self.cards(stage);
        let Some(card) = stage.rng.choice(cards) else { return };
        for _ in 0..stage.rng.u8(1..3) {
            self.write_on(stage, &card);
        }
        if stage.rng.bool() {
            self.sync(stage);
        }
    }

    fn write_on(&mut self, stage: &mut Stage<'_>, card: &Card) {
        let text = match stage.mishap(10) {
            true => {
                format!("{REFUSED}{} {}", [400, 413, 500][stage.rng.usize(..3)], stage.unique())
            }
            false => format!("task {}", stage.unique()),
        };
        self.record(stage, card, &card.card_id, &Press::Prompt(text.clone()), Wish::Text(text));
    }

    pub(crate) fn withdraw(&mut self, stage: &mut Stage<'_>) {
        if let Some(&id) = stage.rng.choice(self.disk.waiting.keys()) {
            self.transact(stage, |tx| tx.withdraw(id)).unwrap();
            self.report_endings(stage, 0);
        }
    }

    pub(crate) fn crash(&mut self, stage: &mut Stage<'_>) {
        self.syncing = None;
        self.boots += stage.rng.u32(..2);
    }

    /// Copies the store, or puts the last copy in its place.
    pub(crate) fn back_up_or_restore(&mut self, stage: &mut Stage<'_>) {
        let Some(backup) = self.backup.take() else {
            self.backup = Some(Disk { store: self.disk.store.backup(), ..self.disk.clone() });
            return;
        };
        self.crash(stage);
        let lost = self.waiting();
        self.disk = backup;
        stage.oracle.store_is_restored(&lost, &self.waiting());
    }

    pub(crate) fn sync(&mut self, stage: &mut Stage<'_>) {
        if self.syncing.is_none() {
            let syncer = Syncer::new(Ok(vec![Address::loopback(self.port)]), Telemetry::default());
            self.syncing = Some(Syncing { syncer, greeted: 0, looked: None, touched: Vec::new() });
            self.step(stage, None);
        }
    }

    pub(crate) fn handle(&mut self, stage: &mut Stage<'_>, event: Event) {
        match event {
            Event::Press(card) => {
                self.answer(stage, &card);
                if stage.mishap(3) {
                    self.press_now(stage);
                }
                if stage.rng.bool() {
                    self.sync(stage);
                }
            }
            Event::Send(exchange) => self.send(stage, exchange),
            Event::Arrives(run, exchange) => {
                let (ending, delay) = (serve(stage, run, &exchange), stage.delay());
                stage.race(run);
                self.after(stage, delay, Event::Ends(exchange, ending));
            }
            Event::Ends(exchange, ending) if exchange.number == self.exchanges => {
                self.take(stage, &exchange, ending);
            }
            Event::Ends(..) => {}
        }
    }

    fn cards(&mut self, stage: &mut Stage<'_>) -> Vec<Card> {
        let mut cards = self.transact(stage, |tx| tx.state()).unwrap().cards;
        cards.retain(|card| card.session.is_some());
        cards
    }

    fn answer(&mut self, stage: &mut Stage<'_>, card: &Card) -> Option<PressId> {
        // Mostly the same answer, so that a second press often has the content of the first.
        let (press, words) = match (card.can_decide, stage.rng.u32(..4) / 3) {
            (true, 0) => (Press::Decide(Decision::Deny), "deny".to_owned()),
            (true, _) => (Press::Decide(Decision::Allow), "allow".to_owned()),
            (false, index) => (Press::Select(index), index.to_string()),
        };
        let wish = Wish::Answer(sight_of(card.session.as_ref()?), words);
        self.record(stage, card, card.ticket.as_ref()?, &press, wish)
    }

    fn record(
        &mut self,
        stage: &mut Stage<'_>,
        card: &Card,
        named: &str,
        press: &Press,
        wish: Wish,
    ) -> Option<PressId> {
        let id = self.transact(stage, |tx| tx.record(named, press)).ok()?.id;
        let press = stage.oracle.person_presses(place_of(card.session.as_ref()?), wish, true);
        let entry =
            serde_json::to_value(&self.disk.store.waiting(id, 1).unwrap()[0].entry).unwrap();
        let json = entry["body"].as_str().unwrap().trim_end_matches('}').to_owned();
        self.disk.waiting.insert(id, (press, json));
        Some(press)
    }

    fn step(&mut self, stage: &mut Stage<'_>, outcome: Option<Result<Reply, Failure>>) {
        let Some(mut syncing) = self.syncing.take() else { return };
        let step = self.transact(stage, |tx| syncing.syncer.step(tx, outcome)).unwrap();
        self.report_endings(stage, syncing.greeted);
        self.exchanges += 1;
        let (to, request, after) = match step {
            Step::Send { to, request, after } => (to, request, after),
            Step::Done(Err(_))
                if !self.disk.waiting.is_empty() && !stage.is_calm && stage.rng.u8(..4) > 0 =>
            {
                return self.sync(stage);
            }
            Step::Done(_) => return,
        };
        let mut body = request.body.clone().unwrap_or_default();
        let mut carried = Vec::new();
        for (press, json) in self.disk.waiting.values() {
            if let Some(at) = body.find(json) {
                body.replace_range(at..at + json.len(), "");
                carried.push(*press);
            }
        }
        // An answer's look is the very last request. One look may serve several pushes of text.
        let is_just_after_look = syncing.touched.is_empty() && after.is_zero();
        let is_text = request
            .body
            .as_ref()
            .is_some_and(|body| body.matches("send_prompt").count() == carried.len());
        let looked = syncing.looked.filter(|_| is_just_after_look || is_text);
        let touched = syncing.touched.clone();
        syncing.touched.extend(carried.iter().map(|press| stage.oracle.place(*press).session));
        let grounds = Grounds { looked, greeted: syncing.greeted };
        let (number, port) = (self.exchanges, to.port());
        let exchange = Exchange { number, port, request, carried, grounds, touched };
        self.syncing = Some(syncing);
        self.after(stage, after.as_millis() as u64, Event::Send(exchange));
    }

    fn send(&mut self, stage: &mut Stage<'_>, exchange: Exchange) {
        if exchange.number != self.exchanges || self.syncing.is_none() {
            return;
        }
        let (is_push, delay) = (exchange.request.body.is_some(), stage.delay());
        if is_push && stage.like.is_none() && stage.mishap(10) {
            stage.swap_ports();
        }
        // The worst moment for a restart is just before a replay.
        let is_replay = exchange.carried.iter().any(|press| stage.oracle.was_accepted(*press));
        if let Some(run) = stage.run_at(exchange.port).filter(|_| is_replay && stage.mishap(2)) {
            stage.restart(run.host);
        }
        let Some(run) = stage.run_at(exchange.port).filter(|_| !stage.mishap(30)) else {
            let ending = Ending::Failure { may_have_arrived: false };
            return self.after(stage, delay, Event::Ends(exchange, ending));
        };
        // With no ledger, nobody could know of a copy that the network made.
        if is_push && stage.like != Some(Like::Node1_0_15) && stage.mishap(10) {
            let (copy, late) = (Exchange { number: 0, ..exchange.clone() }, delay + stage.delay());
            self.after(stage, late + 1, Event::Arrives(run, copy));
        }
        if is_push && stage.mishap(12) {
            // The reader gives up. The request may arrive long after, or never.
            if stage.rng.bool() {
                let (copy, late) =
                    (Exchange { number: 0, ..exchange.clone() }, stage.rng.u64(..5_000));
                self.after(stage, late, Event::Arrives(run, copy));
            }
            let ending = Ending::Failure { may_have_arrived: true };
            return self.after(stage, delay, Event::Ends(exchange, ending));
        }
        self.after(stage, delay, Event::Arrives(run, exchange));
        if is_push && stage.mishap(12) {
            self.crash(stage);
        }
    }

    fn take(&mut self, stage: &mut Stage<'_>, exchange: &Exchange, ending: Ending) {
        let Some(syncing) = &mut self.syncing else { return };
        let outcome = match ending {
            Ending::Reply(status, body, written) => {
                match exchange.request.route {
                    "/health" => (syncing.greeted, syncing.looked) = (written, None),
                    "/feed" => {
                        let is_look = status == 200 && exchange.request.headers.is_empty();
                        (syncing.looked, syncing.touched) =
                            (is_look.then_some(written), Vec::new());
                    }
                    _ => {}
                }
                let from = Address::loopback(exchange.port);
                Ok(Reply { from, status, headers: Vec::new(), body: body.into_bytes() })
            }
            Ending::Failure { may_have_arrived } => {
                let error = Error::new(ErrorCode::Unreachable, "No reply came.");
                Err(Failure { error, may_have_arrived })
            }
        };
        self.step(stage, Some(outcome));
    }

    fn report_endings(&mut self, stage: &mut Stage<'_>, greeted: Tick) {
        if self.disk.store.pending().unwrap() as usize == self.disk.waiting.len() {
            return;
        }
        for result in self.disk.store.ended() {
            let Some((press, _)) = self.disk.waiting.remove(&result.id) else { continue };
            let admits_repeat = result.reason.is_some_and(|reason| reason.contains("repeat"));
            let report = match result.status {
                DecisionStatus::Applied => Report::Delivered { admits_repeat },
                DecisionStatus::Unconfirmed => Report::Unknown,
                DecisionStatus::UnknownCard => Report::SessionGone(greeted),
                _ => Report::NotDelivered,
            };
            stage.oracle.client_reports(press, report);
        }
    }

    fn transact<T>(
        &mut self,
        stage: &mut Stage<'_>,
        work: impl FnOnce(&mut Transaction<'_, MemoryStore>) -> T,
    ) -> T {
        let (wall_ms, steady_ms) = (stage.wall_ms(), stage.now_ms as i64);
        let now = Reading { wall_ms, steady_ms, steady_id: self.boots.to_string() };
        work(&mut Transaction::new(&mut self.disk.store, &self.settings, now, &mut || {
            stage.unique()
        }))
    }

    fn after(&self, stage: &mut Stage<'_>, delay_ms: u64, event: Event) {
        stage.after(delay_ms, stage::Event::Reader(self.index, event));
    }
}

/// What the daemon, and whatever stands before it, do with a request.
fn serve(stage: &mut Stage<'_>, run: Run, exchange: &Exchange) -> Ending {
    const LOST: Ending = Ending::Failure { may_have_arrived: true };
    let Exchange { request, carried, grounds, touched, .. } = exchange;
    let failure = |status| Ending::Reply(status, r#"{"error":"it failed"}"#.to_owned(), 0);
    let (is_push, body) = (request.body.is_some(), request.body.as_deref().unwrap_or_default());
    if !stage.is_alive(run) {
        return LOST;
    }
    if let Some((_, rest)) = body.split_once(REFUSED) {
        return failure(rest[..3].parse().unwrap());
    }
    if is_push && stage.mishap(if carried.len() > 1 { 4 } else { 16 }) {
        carried.iter().for_each(|press| stage.oracle.daemon_fails(*press));
        return failure(500);
    }
    let query: Vec<_> =
        request.query.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let target = format!("{}?{}", request.route, query.join("&"));
    let headers: Vec<_> = request.headers.iter().map(|(name, value)| (*name, &**value)).collect();
    if is_push && stage.mishap(10) {
        let delivers = stage.rng.bool();
        stage.hosts[run.host].daemon.die_during_push(&target, &headers, body, delivers);
        stage.judge_request(run, carried, *grounds, touched);
        // The agent may be quicker than the ledger.
        if stage.like.is_none() && stage.rng.bool() {
            stage.hosts[run.host].work(MANAGED, &mut stage.rng, &mut stage.oracle);
        }
        stage.restart(run.host);
        return LOST;
    }
    let written = stage.oracle.tick();
    let (status, reply) = stage
        .request(run, |daemon, meanwhile| daemon.http_while(&target, &headers, body, meanwhile));
    if !is_push {
        return if stage.mishap(40) { LOST } else { Ending::Reply(status, reply, written) };
    }
    stage.judge_request(run, carried, *grounds, touched);
    match () {
        () if stage.mishap(5) => LOST,
        () if stage.mishap(16) => failure(502),
        // A daemon with a ledger can fail to save it.
        () if stage.like != Some(Like::Node1_0_15) && stage.mishap(16) => {
            carried.iter().for_each(|press| stage.oracle.daemon_fails(*press));
            failure(500)
        }
        () => Ending::Reply(status, reply, written),
    }
}
