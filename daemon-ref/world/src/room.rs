//! The memory that all connections together can make the daemon hold.
//!
//! A limit on each message is not enough, since thousands of peers may each have one under way.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use crate::tasks::lock;

/// Limit (the daemon's connections): All messages, requests and replies under way. Beyond it the
/// daemon answers 503, or closes with 1013.
const MAX_CLAIMED_BYTES: usize = 64 << 20;
/// Limit (the daemon's connections): All frames that sockets have yet to take. The sockets that
/// have been stuck longest are cut.
const MAX_PINNED_BYTES: usize = 24 << 20;
/// Limit (the daemon's connections): A small message, which is never refused for room. So presses
/// and the operator always get through.
pub const FREE_BYTES: usize = 8 << 10;

#[derive(Default)]
pub struct Room {
    claimed: AtomicUsize,
    /// Oldest first.
    pinned: Mutex<VecDeque<Pinned>>,
}

/// There is no room just now.
pub struct Full;

/// Bytes that count against the room until this is dropped.
pub struct Claim {
    room: Arc<Room>,
    counted: usize,
}

impl Claim {
    pub fn new(room: Arc<Room>) -> Self {
        Self { room, counted: 0 }
    }

    /// Shrinking never fails.
    pub fn resize(&mut self, bytes: usize) -> Result<(), Full> {
        let wanted = bytes.saturating_sub(FREE_BYTES);
        let resized =
            |all| Some(all - self.counted + wanted).filter(|&all| all <= MAX_CLAIMED_BYTES);
        let claimed = &self.room.claimed;
        claimed.fetch_update(Ordering::Relaxed, Ordering::Relaxed, resized).map_err(|_| Full)?;
        self.counted = wanted;
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.room.claimed.fetch_sub(self.counted, Ordering::Relaxed);
    }
}

/// What the present request of one HTTP connection holds. Clones share it.
#[derive(Clone)]
pub struct Intake(Arc<Mutex<Taken>>);

struct Taken {
    claim: Claim,
    request: usize,
    /// What earlier requests left in the connection's buffer, which does not shrink.
    buffer: usize,
}

impl Intake {
    pub fn new(room: Arc<Room>) -> Self {
        Self(Arc::new(Mutex::new(Taken { claim: Claim::new(room), request: 0, buffer: 0 })))
    }

    pub fn add(&self, bytes: usize) -> Result<(), Full> {
        let Taken { claim, request, buffer } = &mut *lock(&self.0);
        claim.resize((*request + bytes).max(*buffer))?;
        *request += bytes;
        Ok(())
    }

    pub fn end_request(&self, max_buffer: usize) {
        let Taken { claim, request, buffer } = &mut *lock(&self.0);
        *buffer = std::mem::take(request).min(max_buffer).max(*buffer);
        let _ = claim.resize(*buffer);
    }
}

struct Pinned {
    /// Where the first and the last frame are in memory. Sockets that share frames count once.
    places: [usize; 2],
    bytes: usize,
    is_evicted: watch::Sender<bool>,
}

impl Room {
    /// Runs `write`, which keeps `frames` in memory. Where newer frames need the room, it is the
    /// writes that have lasted longest that are given up, since their clients are not reading.
    pub async fn pinning<T>(
        &self,
        frames: &[impl AsRef<str>],
        write: impl Future<Output = T>,
    ) -> Result<T, Full> {
        let bytes = frames.iter().map(|frame| frame.as_ref().len()).sum();
        if bytes <= FREE_BYTES {
            return Ok(write.await);
        }
        let places = [0, frames.len() - 1].map(|at| frames[at].as_ref().as_ptr().addr());
        let mut is_evicted = self.pin(places, bytes)?;
        tokio::select! {
            biased;
            written = write => Ok(written),
            () = async { drop(is_evicted.wait_for(|&is| is).await) } => Err(Full),
        }
    }

    fn pin(&self, places: [usize; 2], bytes: usize) -> Result<watch::Receiver<bool>, Full> {
        let mut pinned = lock(&self.pinned);
        pinned.retain(|it| !it.is_evicted.is_closed());
        if let Some(shared) = pinned.iter().find(|it| it.places == places) {
            return Ok(shared.is_evicted.subscribe());
        }
        let mut all = bytes + pinned.iter().map(|it| it.bytes).sum::<usize>();
        // An evicted write lets go only when its task next runs.
        if all > 2 * MAX_PINNED_BYTES {
            return Err(Full);
        }
        for oldest in pinned.iter() {
            if all <= MAX_PINNED_BYTES {
                break;
            }
            oldest.is_evicted.send_replace(true);
            all -= oldest.bytes;
        }
        let (is_evicted, heard) = watch::channel(false);
        pinned.push_back(Pinned { places, bytes, is_evicted });
        Ok(heard)
    }
}
