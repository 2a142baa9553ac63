//! How the runtime's thread tells a language that there is something to fetch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Rings once, and then stays silent until it is [`reset`](Self::reset).
///
/// Clones are one bell, so one may serve any number of calls and subscriptions.
#[derive(Clone)]
pub struct Bell(Arc<Inner>);

struct Inner {
    rung: AtomicBool,
    wake: Box<dyn Fn() + Send + Sync>,
}

impl Bell {
    /// `wake` runs on any thread. It must not block, nor enter the language: it writes a byte to a
    /// socket, signals a condition or queues a callback.
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(Inner { rung: AtomicBool::new(false), wake: Box::new(wake) }))
    }

    /// Lets the bell ring again. Call it before fetching, so that nothing slips in between.
    pub fn reset(&self) {
        self.0.rung.store(false, Ordering::SeqCst);
    }

    pub(crate) fn ring(&self) {
        if !self.0.rung.swap(true, Ordering::SeqCst) {
            (self.0.wake)();
        }
    }

    pub(crate) fn is_rung(&self) -> bool {
        self.0.rung.load(Ordering::SeqCst)
    }
}
