//! How many may connect. Callers that have shown no token give way to newcomers.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use deckwire_world::tasks::lock;
use tokio::sync::Notify;
use tokio::time::Instant;

/// Loopback has a limit of its own, so that the LAN can never lock the operator out.
/// Limit (the daemon's connections): Connections on loopback. More get 503 `daemon_full`, unless
/// one that has shown no token can give way.
const MAX_LOCAL_CONNECTIONS: usize = 4096;
/// Limit (the daemon's connections): Connections from the LAN.
const MAX_LAN_CONNECTIONS: usize = 512;
/// Limit (the daemon's connections): Connections from one peer on the LAN.
const MAX_CONNECTIONS_PER_LAN_PEER: usize = 32;

/// File descriptors that no connection gets: for the store, saved sessions, agents and refusals.
/// Limit (the daemon's connections): File descriptors that no connection gets. Raise `ulimit -n`
/// for more connections.
const SPARE_DESCRIPTORS: usize = 64;

/// How long a connection has to show a token, before it may have to give way.
const GRACE: Duration = Duration::from_millis(250);

pub(super) struct Slots {
    max_connections: usize,
    /// How many connections each peer has. All of loopback counts as one, under `None`.
    counts: HashMap<Option<IpAddr>, usize>,
    /// The connections that have not been let in, oldest first.
    strangers: BTreeMap<u64, Stranger>,
    taken: u64,
}

struct Stranger {
    since: Instant,
    is_local: bool,
    eviction: Arc<Notify>,
}

impl Slots {
    /// For as many connections as the process has file descriptors.
    pub(super) fn new() -> Arc<Mutex<Self>> {
        #[cfg(unix)]
        let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
        #[cfg(not(unix))]
        let limit = None::<u64>;
        let limit = limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
        let max_connections = limit - SPARE_DESCRIPTORS.min(limit / 2);
        let (counts, strangers, taken) = Default::default();
        Arc::new(Mutex::new(Self { max_connections, counts, strangers, taken }))
    }

    fn make_room(&mut self, lan_peer: Option<IpAddr>) -> bool {
        let count = |peer| self.counts.get(&peer).copied().unwrap_or(0);
        let (all, local) = (self.counts.values().sum::<usize>(), count(None));
        let has_room = match lan_peer {
            None => local < MAX_LOCAL_CONNECTIONS,
            Some(_) if count(lan_peer) >= MAX_CONNECTIONS_PER_LAN_PEER => return false,
            Some(_) => all - local < MAX_LAN_CONNECTIONS.min(self.max_connections / 4 * 3),
        };
        if has_room && all < self.max_connections {
            return true;
        }
        let gives_way = |it: &Stranger| {
            it.since.elapsed() >= GRACE && (has_room || it.is_local == lan_peer.is_none())
        };
        let oldest = self.strangers.iter().find(|(_, it)| gives_way(it)).map(|(id, _)| *id);
        let evicted = oldest.and_then(|id| self.strangers.remove(&id));
        evicted.inspect(|it| it.eviction.notify_one()).is_some()
    }
}

/// One connection's place under the limits. A socket keeps its request's slot.
pub(crate) struct Slot {
    slots: Arc<Mutex<Slots>>,
    id: u64,
    lan_peer: Option<IpAddr>,
    pub(super) eviction: Arc<Notify>,
}

impl Slot {
    pub(super) fn take(slots: &Arc<Mutex<Slots>>, peer: IpAddr) -> Option<Self> {
        let (mut all, lan_peer) = (lock(slots), Some(peer).filter(|peer| !peer.is_loopback()));
        all.make_room(lan_peer).then(|| {
            *all.counts.entry(lan_peer).or_default() += 1;
            all.taken += 1;
            let (id, eviction) = (all.taken, Arc::<Notify>::default());
            let (since, is_local) = (Instant::now(), lan_peer.is_none());
            all.strangers.insert(id, Stranger { since, is_local, eviction: eviction.clone() });
            Self { slots: slots.clone(), id, lan_peer, eviction }
        })
    }

    /// Its caller has been let in, and gives way to nobody.
    pub(super) fn keep(&self) {
        lock(&self.slots).strangers.remove(&self.id);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut slots = lock(&self.slots);
        slots.strangers.remove(&self.id);
        if let Some(count) = slots.counts.remove(&self.lan_peer).filter(|&count| count > 1) {
            slots.counts.insert(self.lan_peer, count - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn strangers_that_fill_the_daemon_give_way_and_those_let_in_do_not() {
        for peers in [[127, 0, 0], [192, 0, 2]] {
            let slots = Slots::new();
            lock(&slots).max_connections = 8;
            let take = |n| Slot::take(&slots, [peers[0], peers[1], peers[2], n].into());
            let held: Vec<_> = (1..).map_while(take).collect();
            assert_eq!(held.len(), if peers[0] == 127 { 8 } else { 6 });
            held.iter().take(held.len() - 1).for_each(Slot::keep);
            tokio::time::advance(GRACE).await;

            let newcomer = take(99).unwrap();
            let evicted =
                held.iter().position(|it| it.eviction.notified().now_or_never().is_some());
            assert_eq!(evicted, Some(held.len() - 1));
            newcomer.keep();
            tokio::time::advance(GRACE).await;
            assert!(take(100).is_none());
        }
    }
}
