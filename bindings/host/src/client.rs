//! The handle that a language holds for a live client.

use std::sync::{Arc, Mutex};

use crate::args::Args;
use crate::fork::ProcessBound;
use crate::live::Live;
use crate::mirror::Mirror;
use crate::{Bell, Call, Error, EventQueue, Runtime, Watch, lock};

/// A `Sign`, `Dashboard` or `Controller`. It closes once it and its calls are dropped.
pub struct Client(ProcessBound<Inner>);

struct Inner {
    live: Live,
    mirror: Arc<Mutex<Mirror>>,
    runtime: Runtime,
}

impl Client {
    /// Starts connecting. `class` is `Sign`, `Dashboard` or `Controller`.
    ///
    /// `options` is a JSON object. Each field may be absent or null: `url`, `urls`, `token`,
    /// `identity` (`clientId`, `clientVersion`, and perhaps `productId` and `label`),
    /// `capabilities`, `dataDir` and `deviceId`.
    pub fn open(runtime: &Runtime, class: &str, options: &str) -> Result<Self, Error> {
        let live = runtime.inside(|| Live::open(class, Args::parse(options)?))??;
        let inner = Inner { live, mirror: Arc::default(), runtime: runtime.clone() };
        Ok(Self(ProcessBound::new(inner)))
    }

    /// What has changed since version `have` of the state, or `None` if nothing has.
    ///
    /// The patch is `{"version": N, "set": {FIELD: VALUE…}}`. Each field replaces the old one. In a
    /// field that is a list, `[FROM, TO]` stands for that slice of the old list, and
    /// `[FROM, TO, FIELDS]` for the same items with those fields replaced. Pass 0 at first. Any
    /// version but the last one given gets the whole state, so a lost patch heals.
    pub fn state(&self, have: u32) -> Result<Option<String>, Error> {
        let inner = self.0.get()?;
        // The state is read under the lock, so that two threads cannot move the mirror backwards.
        let mut mirror = lock(&inner.mirror);
        Ok(mirror.advance(have, inner.live.surface().state()))
    }

    /// Subscribes to changes of the state.
    pub fn watch(&self, bell: &Bell) -> Result<Watch, Error> {
        let Inner { live, mirror, runtime } = self.0.get()?;
        Ok(Watch::start(runtime, live.surface().states(), mirror.clone(), bell))
    }

    /// Subscribes to timeline rows and review news.
    pub fn events(&self, bell: &Bell) -> Result<EventQueue, Error> {
        let Inner { live, runtime, .. } = self.0.get()?;
        Ok(EventQueue::start(runtime, live.surface().events(), bell))
    }

    /// Starts the SDK's method of this name, in camel case. A refusal comes back at once.
    ///
    /// `args` is a JSON object. A wait takes `timeoutMs`, and has no limit without it.
    ///
    /// | Class | Calls |
    /// |---|---|
    /// | all | `waitUntilLive`, `waitForIdle {sessionId}`, `refreshUsage`, `close` |
    /// | all, at once | `suspend`, `resume`, `networkChanged`, `setToken {token}`, `setUrls {urls}` |
    /// | `Sign`, `Dashboard` | `queryTimeline {sessionId}`; at once: `timeline {sessionId?}` |
    /// | `Controller` | `allow`, `deny {ticket}`, `select {ticket, index}`, `prompt`, `promptAndWait {sessionId, text}`, `interrupt`, `escape`, `focus`, `review {sessionId}`, `clearFocus` |
    ///
    /// `waitUntilLive` ends in null: read the state afterwards.
    pub fn call(&self, name: &str, args: &str, bell: &Bell) -> Result<Call, Error> {
        let Inner { live, runtime, .. } = self.0.get()?;
        let work = live.work(name, Args::parse(args)?)?;
        match name {
            "close" => Ok(Call::start_close(runtime, work, bell)),
            _ => Call::start(runtime, work, bell),
        }
    }
}
