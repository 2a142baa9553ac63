//! One sync, as a state machine: it names the next request, and is told how that went.
//!
//! 1. `/health` says which daemon this is. Another's gets no decision.
//! 2. The decisions go out in batches. Before one, the [judge](super::judge) may ask whether the
//!    daemon has a ledger, and for a look at its feed.
//! 3. The feed is pulled, even if the push failed.
//!
//! Each step is one [`Transaction`], and what it names may be sent only once that is saved. A
//! [`Syncer`] may be dropped between any two steps.

mod push;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use deckwire_protocol::Session;
use deckwire_protocol::json::FromWire;
use deckwire_protocol::portable::{CardFeed, FeedCard};

use self::push::{Plan, Pushing};
use super::daemon::{self, Daemon};
use super::judge::{Look, Need};
use super::{
    Batch, DecisionResult, Failure, FeedChange, Memory, Reading, Reply, Request, Routes, Storage,
    SyncReport, Telemetry, Transaction,
};
use crate::error::{Error, ErrorCode};
use crate::trust::address::Address;

/// What a sync's driver does next.
#[derive(Debug)]
pub enum Step {
    /// Make one exchange, and give its outcome to the next step.
    Send {
        /// Where, and with which token.
        to: Address,
        /// What to send.
        request: Request,
        /// How long to wait first.
        after: Duration,
    },
    /// The sync has ended.
    Done(Result<SyncReport, Error>),
}

/// The request that is under way.
#[derive(Clone, Debug)]
enum Asked {
    Health,
    Ledger,
    Feed(Reading),
    Roster,
    Push(Batch),
}

/// One sync.
#[derive(Clone, Debug)]
pub struct Syncer(Stage);

#[derive(Clone, Debug)]
enum Stage {
    New(Result<Vec<Address>, Error>, Telemetry),
    Running(Box<Run>),
}

impl Syncer {
    /// A sync with the daemon at these addresses. Without any, it only ends what has grown too old,
    /// and fails with the error.
    pub fn new(addresses: Result<Vec<Address>, Error>, telemetry: Telemetry) -> Self {
        Self(Stage::New(addresses, telemetry))
    }

    /// Takes the outcome of the last request, or `None` at first. After an `Err`, drop the sync.
    pub fn step<S: Storage>(
        &mut self,
        tx: &mut Transaction<'_, S>,
        outcome: Option<Result<Reply, Failure>>,
    ) -> Result<Step, S::Error> {
        let (addresses, telemetry) = match &mut self.0 {
            Stage::Running(run) => return run.step(tx, outcome),
            Stage::New(addresses, telemetry) => (addresses.clone(), telemetry.clone()),
        };
        let ended = tx.expire()?;
        match addresses.and_then(|it| Routes::new(it, tx.store.memory().route.as_ref())) {
            Ok(routes) => {
                self.0 = Stage::Running(Box::new(Run::new(routes, telemetry, ended)));
                self.step(tx, None)
            }
            Err(error) => Ok(fail(tx, error)),
        }
    }
}

#[derive(Clone, Debug)]
struct Run {
    routes: Routes,
    telemetry: Telemetry,
    asked: Option<Asked>,
    pause: Duration,
    daemon: Option<Daemon>,
    has_ledger: Option<bool>,
    look: Option<Look>,
    pushing: Pushing,
    ended: Vec<DecisionResult>,
    feed: Option<FeedChange>,
    /// Whether the cards are from after all that this sync did.
    is_pulled: bool,
    /// Why pushing has stopped.
    stuck: Option<Error>,
}

impl Run {
    fn new(routes: Routes, telemetry: Telemetry, ended: Vec<DecisionResult>) -> Self {
        Self {
            routes,
            telemetry,
            asked: None,
            pause: Duration::ZERO,
            daemon: None,
            has_ledger: None,
            look: None,
            pushing: Pushing::default(),
            ended,
            feed: None,
            is_pulled: false,
            stuck: None,
        }
    }

    fn step<S: Storage>(
        &mut self,
        tx: &mut Transaction<'_, S>,
        outcome: Option<Result<Reply, Failure>>,
    ) -> Result<Step, S::Error> {
        let was_push = matches!(self.asked, Some(Asked::Push(_)));
        let taken = match self.asked.take().zip(outcome) {
            None => Ok(()),
            Some((Asked::Push(batch), outcome)) => self.take_push(tx, batch, outcome)?,
            Some((_, Err(failure))) => Err(failure.error),
            Some((Asked::Health, Ok(reply))) => self.take_health(tx, reply)?,
            Some((Asked::Ledger, Ok(reply))) => self.take_ledger(reply),
            Some((Asked::Feed(asked), Ok(reply))) => self.take_feed(tx, reply, asked)?,
            Some((Asked::Roster, Ok(reply))) => self.take_roster(reply),
        };
        if let Err(error) = taken {
            let is_redirect = self.routes.is_redirected();
            let is_final = matches!(
                error.code(),
                ErrorCode::Unreachable
                    | ErrorCode::Unauthorized
                    | ErrorCode::Cancelled
                    | ErrorCode::OtherDaemon
            );
            self.look = None;
            match self.routes.recover(&error) {
                Some(_) if is_redirect => {}
                Some(pause) => (self.pause, self.daemon, self.has_ledger) = (pause, None, None),
                // A stuck Outbox must not keep the cards from being renewed.
                None if was_push && !is_final => self.stuck = Some(error),
                None => return Ok(fail(tx, self.stuck.take().unwrap_or(error))),
            }
            tx.store.memory().route.take_if(|_| self.routes.route().is_none());
        }
        self.next(tx)
    }

    fn next<S: Storage>(&mut self, tx: &mut Transaction<'_, S>) -> Result<Step, S::Error> {
        let Some(daemon) = self.daemon.clone() else {
            return Ok(self.send(Asked::Health, Daemon::request(tx.settings)));
        };
        // Asked at each step: a press, or another process, may have come between.
        let is_owner = match self.check_owner(tx, &daemon)? {
            Ok(is_owner) => is_owner,
            Err(error) => return Ok(fail(tx, error)),
        };
        let plan = match is_owner && self.stuck.is_none() {
            true => self.plan(tx, &daemon)?,
            false => Plan::Nothing,
        };
        let pull = |tx: &mut Transaction<'_, S>, is_whole: bool| {
            let mut request = tx.store.memory().pull(tx.settings, &self.telemetry, &tx.now);
            request.query.retain(|(name, _)| !is_whole || *name != "sig");
            (Asked::Feed(tx.now.clone()), request)
        };
        let (asked, request) = match (plan, self.feed.clone().filter(|_| self.is_pulled)) {
            (Plan::Push(batch), _) => (Asked::Push(batch.clone()), batch.request),
            (Plan::Ask(Need::Ledger), _) => (Asked::Ledger, daemon::ledger_probe()),
            (Plan::Ask(Need::Roster), _) => (Asked::Roster, Request::feed()),
            // A signature of 32 bits is no proof that nothing changed.
            (Plan::Ask(Need::Look), _) => pull(tx, true),
            (Plan::Nothing, None) => pull(tx, !is_owner),
            (Plan::Nothing, Some(feed)) => return self.finish(tx, feed),
        };
        // The reference daemon refuses a request that was meant for the last holder of its port.
        Ok(self.send(asked, request.with("daemonId", daemon.id)))
    }

    fn send(&mut self, asked: Asked, request: Request) -> Step {
        self.asked = Some(asked);
        let after = std::mem::take(&mut self.pause);
        Step::Send { to: self.routes.to().clone(), request, after }
    }

    fn finish<S: Storage>(
        &mut self,
        tx: &mut Transaction<'_, S>,
        feed: FeedChange,
    ) -> Result<Step, S::Error> {
        if let Some(error) = self.stuck.take().or_else(|| self.pushing.refusal()) {
            return Ok(fail(tx, error));
        }
        let (pending, ended) = (tx.store.pending()?, std::mem::take(&mut self.ended));
        let report = tx.store.memory().finish_sync(ended, pending, self.pushing.held, feed);
        Ok(Step::Done(Ok(report)))
    }

    /// Whether the store is this daemon's, or nobody's yet. Another's may pass to it only while no
    /// decision waits, and not by a remembered route, which on another network may be anybody's.
    fn check_owner<S: Storage>(
        &self,
        tx: &mut Transaction<'_, S>,
        found: &Daemon,
    ) -> Result<Result<bool, Error>, S::Error> {
        let Some(owner) = tx.store.memory().notes.owner.clone().filter(|it| !it.is(found)) else {
            return Ok(Ok(true));
        };
        let may_pass = !self.routes.is_remembered() && tx.store.pending()? == 0;
        Ok(if may_pass { Ok(false) } else { Err(owner.is_not_at(self.routes.to())) })
    }

    fn take_health<S: Storage>(
        &mut self,
        tx: &mut Transaction<'_, S>,
        reply: Reply,
    ) -> Result<Result<(), Error>, S::Error> {
        let found = match reply.status {
            404 => Ok(Daemon::nameless(self.routes.daemon())),
            _ => self.routes.check(reply).and_then(|it| Daemon::read(self.routes.daemon(), &it)),
        };
        let found = match found {
            Ok(found) => found,
            Err(error) => return Ok(Err(error)),
        };
        Ok(self.check_owner(tx, &found)?.map(|_| self.daemon = Some(found)))
    }

    fn take_ledger(&mut self, reply: Reply) -> Result<(), Error> {
        let has_ledger = daemon::shows_ledger(&reply);
        if reply.status != 400 {
            self.routes.check(reply)?;
        }
        // A look must be the last request before its push.
        (self.has_ledger, self.look) = (Some(has_ledger), None);
        Ok(())
    }

    fn take_feed<S: Storage>(
        &mut self,
        tx: &mut Transaction<'_, S>,
        reply: Reply,
        asked: Reading,
    ) -> Result<Result<(), Error>, S::Error> {
        let Some(daemon) = self.daemon.clone() else { return Ok(Ok(())) };
        let is_owner = self.check_owner(tx, &daemon)?;
        let take = || {
            let reply = self.routes.check(reply)?;
            let (memory, mut new) = (tx.store.memory(), Memory::default());
            let is_owner = is_owner?;
            // The last daemon's cards go, with their tickets, once this one has shown itself real.
            let taker = if is_owner { &mut *memory } else { &mut new };
            let change = taker.handle_feed(tx.settings, &reply, &asked, tx.fresh)?;
            if !is_owner {
                *memory = new;
            }
            (memory.notes.owner, memory.route) = (Some(daemon), self.routes.route());

            let is_current = change != FeedChange::Withheld;
            let rows = Some(by_id(memory.deck.cards()))
                .filter(|rows| is_current && (tx.settings.is_plain() || !rows.is_empty()));
            let touched = HashSet::new();
            self.look = Some(Look { asked, is_current, rows, is_used: false, touched });
            if self.feed != Some(FeedChange::Changed) || change != FeedChange::Unchanged {
                self.feed = Some(change);
            }
            self.is_pulled = true;
            Ok(())
        };
        Ok(take())
    }

    fn take_roster(&mut self, reply: Reply) -> Result<(), Error> {
        let reply = self.routes.check(reply)?;
        let feed = reply.text().and_then(|body| CardFeed::from_wire(&body));
        let feed = feed.filter(|it| it.kind == "card_feed").ok_or_else(|| reply.not_a_daemon())?;
        if let Some(look) = &mut self.look {
            look.rows = Some(by_id(feed.cards.iter()));
        }
        Ok(())
    }
}

fn by_id<'a>(cards: impl Iterator<Item = &'a FeedCard>) -> HashMap<String, Session> {
    cards.filter_map(|card| card.session.clone()).map(|row| (row.id.clone(), row)).collect()
}

fn fail<S: Storage>(tx: &mut Transaction<'_, S>, error: Error) -> Step {
    tx.store.memory().fail_sync(&tx.now);
    Step::Done(Err(error))
}
