//! One sync: push, then pull. No transaction stays open across a request.

use deckwire_core::reader::{
    Batch, DecisionResult, FeedChange, Queued, Reading, Settings, SyncReport, Telemetry,
};
use deckwire_protocol::portable::MAX_BATCH_DECISIONS;

use super::device::{fresh, reading};
use super::lease::Held;
use super::routes::Routes;
use super::tables::Tables;
use super::{Reader, store};
use crate::{Error, ErrorCode};

impl Reader {
    /// Pushes the Outbox, then pulls the feed.
    ///
    /// If either fails, so does this; what was done stays done, nothing is lost, and
    /// [`state`](Self::state) says when to try again. It is safe to cancel.
    pub async fn sync(&self) -> Result<SyncReport, Error> {
        self.sync_with(Telemetry::default()).await
    }

    /// [`sync`](Self::sync), with readings of the battery and the link.
    pub async fn sync_with(&self, telemetry: Telemetry) -> Result<SyncReport, Error> {
        let _turn = self.0.syncing.lock().await;
        let _busy = self.0.pause.busy();
        let lease = self.0.pause.unless_suspended(Held::take(self)).await??;
        let mut run = Run { reader: self, telemetry, ended: Vec::new() };
        let outcome = tokio::select! {
            outcome = run.on_any_route() => outcome,
            never = lease.keep() => match never {},
        };
        let ended = run.ended;
        match outcome {
            Ok(feed) => {
                let finish = move |tables: &mut Tables<'_>| {
                    let pending = tables.pending()?;
                    Ok(tables.memory.finish_sync(ended, pending, feed))
                };
                lease.release_with(finish).await
            }
            Err(error) => {
                let fail = |tables: &mut Tables<'_>| {
                    tables.memory.fail_sync(&reading());
                    Ok(())
                };
                // The first failure is the one to tell.
                let _ = lease.release_with(fail).await;
                Err(error)
            }
        }
    }
}

struct Run<'a> {
    reader: &'a Reader,
    telemetry: Telemetry,
    ended: Vec<DecisionResult>,
}

impl Run<'_> {
    async fn on_any_route(&mut self) -> Result<FeedChange, Error> {
        // Before any request, so that a decision ends visibly even with no daemon in reach.
        let needs_pull = self.end_overdue().await?;
        let mut routes = Routes::find(self.reader).await?;
        let has_changed = needs_pull && self.pull(&mut routes).await? == FeedChange::Changed;
        let pushed = loop {
            match self.push(&mut routes).await {
                Err(error) if routes.recover(&error).await => {}
                pushed => break pushed,
            }
        };
        match pushed {
            Ok(()) => match self.pull(&mut routes).await? {
                FeedChange::Unchanged if has_changed => Ok(FeedChange::Changed),
                change => Ok(change),
            },
            Err(error) => {
                // A stuck Outbox must not keep the cards from being renewed.
                if !matches!(error.code(), ErrorCode::Unreachable | ErrorCode::Unauthorized) {
                    let _ = self.pull(&mut routes).await;
                }
                Err(error)
            }
        }
    }

    /// Says whether the daemon must be asked for its feed before the rest can be sent.
    async fn end_overdue(&mut self) -> Result<bool, Error> {
        let sweep = |tables: &mut Tables<'_>, settings: &Settings| {
            let (now, mut ended) = (reading(), Vec::new());
            let left = sendable(tables, settings, u32::MAX, &now, &mut ended)?;
            Ok((ended, left.iter().any(|queued| tables.memory.needs_pull_before(queued, &now))))
        };
        let (ended, needs_pull) = self.reader.write(sweep).await?;
        self.ended.extend(ended);
        Ok(needs_pull)
    }

    async fn push(&mut self, routes: &mut Routes<'_>) -> Result<(), Error> {
        while let Some(batch) = self.next_batch().await? {
            let reply = match routes.send(&batch.request).await {
                Ok(reply) => reply,
                Err(failure) if failure.may_have_arrived => return Err(failure.error),
                Err(failure) => {
                    let take_back = move |tables: &mut Tables<'_>, _: &Settings| {
                        tables.count_attempt(&batch.decisions, -1)
                    };
                    return self.reader.write(take_back).await.and(Err(failure.error));
                }
            };
            let settle = move |tables: &mut Tables<'_>, _: &Settings| {
                let (results, outcome) =
                    tables.memory.handle_push(&batch, &reply, &reading(), &mut fresh);
                let mut ended = Vec::new();
                for result in results {
                    ended.extend(tables.end(&result)?.then_some(result));
                }
                Ok((ended, outcome))
            };
            let (ended, outcome) = self.reader.write(settle).await?;
            self.ended.extend(ended);
            outcome?;
        }
        Ok(())
    }

    /// The next batch, with its attempt counted on disk.
    async fn next_batch(&mut self) -> Result<Option<Batch>, Error> {
        let plan = |tables: &mut Tables<'_>, settings: &Settings| {
            let (now, mut ended) = (reading(), Vec::new());
            let mut waiting = Vec::new();
            while waiting.is_empty() && tables.pending()? > 0 {
                waiting = sendable(tables, settings, MAX_BATCH_DECISIONS as u32, &now, &mut ended)?;
            }
            waiting.iter_mut().for_each(|queued| queued.attempts += 1);
            let batch = tables.memory.batch(settings, waiting, &now);
            tables.count_attempt(batch.as_ref().map_or(&[], |batch| &batch.decisions), 1)?;
            Ok((ended, batch))
        };
        let (ended, batch) = self.reader.write(plan).await?;
        self.ended.extend(ended);
        Ok(batch)
    }

    async fn pull(&self, routes: &mut Routes<'_>) -> Result<FeedChange, Error> {
        loop {
            match self.pull_once(routes).await {
                Ok(change) => {
                    routes.remember().await;
                    return Ok(change);
                }
                Err(error) if routes.recover(&error).await => {}
                Err(error) => return Err(error),
            }
        }
    }

    async fn pull_once(&self, routes: &mut Routes<'_>) -> Result<FeedChange, Error> {
        let telemetry = self.telemetry.clone();
        let plan = move |tables: &Tables<'_>, settings: &Settings| {
            let now = reading();
            Ok((tables.memory.pull(settings, &telemetry, &now), now))
        };
        let (request, asked) = self.reader.read(plan).await?;
        let reply = routes.send(&request).await.map_err(|failure| failure.error)?;
        let take = move |tables: &mut Tables<'_>, settings: &Settings| {
            Ok(tables.memory.handle_feed(settings, &reply, &asked, &mut fresh)?)
        };
        self.reader.write(take).await
    }
}

/// Ends those of the oldest `most` decisions that must not be sent, and gives the others.
fn sendable(
    tables: &mut Tables<'_>,
    settings: &Settings,
    most: u32,
    now: &Reading,
    ended: &mut Vec<DecisionResult>,
) -> store::Result<Vec<Queued>> {
    let mut left = Vec::new();
    for queued in tables.waiting(most)? {
        match tables.memory.end_if_overdue(settings, &queued, now, &mut fresh) {
            Some(result) => ended.extend(tables.end(&result)?.then_some(result)),
            None => left.push(queued),
        }
    }
    Ok(left)
}
