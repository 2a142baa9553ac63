//! The one thread on which a language's clients run.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use crate::fork::ProcessBound;
use crate::{Error, ErrorCode, lock};

/// A name lookup cannot be cancelled, and must not hold up an exit.
const BLOCKING_WORK_WITHIN: Duration = Duration::from_millis(500);

static SHARED: Mutex<Option<Runtime>> = Mutex::new(None);

/// A thread with a tokio runtime. It stops when told to, or with its last clone and client.
#[derive(Clone)]
pub struct Runtime(Arc<ProcessBound<Inner>>);

struct Inner {
    handle: Handle,
    /// Dropping the sender ends the thread.
    thread: Mutex<Option<(oneshot::Sender<()>, JoinHandle<()>)>>,
}

impl Runtime {
    /// Starts a thread.
    pub fn start() -> Result<Self, Error> {
        let refused = |error: std::io::Error| {
            let message = format!("Deckwire cannot start its thread: {error}. Check the limits.");
            Error::new(ErrorCode::Busy, message)
        };
        let runtime = Builder::new_current_thread().enable_all().build().map_err(refused)?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let run = move || {
            let _ = runtime.block_on(stopped);
            runtime.shutdown_timeout(BLOCKING_WORK_WITHIN);
        };
        let thread = std::thread::Builder::new().name("deckwire".into()).spawn(run);
        let thread = Mutex::new(Some((stop, thread.map_err(refused)?)));
        Ok(Self(Arc::new(ProcessBound::new(Inner { handle, thread }))))
    }

    /// The process's own runtime. A forked child gets a new one.
    pub fn shared() -> Result<Self, Error> {
        let mut shared = lock(&SHARED);
        match shared.as_ref().filter(|runtime| runtime.is_running()) {
            Some(runtime) => Ok(runtime.clone()),
            None => Ok(shared.insert(Self::start()?).clone()),
        }
    }

    /// Closes its clients, fails their calls, rings their bells, and waits for the thread to end.
    pub fn stop(&self) {
        if let Ok(inner) = self.0.get() {
            inner.stop();
        }
    }

    /// For spawning on the thread. It fails after a stop, and in a forked child.
    pub fn handle(&self) -> Result<&Handle, Error> {
        let inner = self.0.get()?;
        lock(&inner.thread).as_ref().map(|_| &inner.handle).ok_or_else(closed)
    }

    /// Runs `act` here, with tokio at hand. A stop waits for it, since tokio panics after one.
    pub(crate) fn inside<T>(&self, act: impl FnOnce() -> T) -> Result<T, Error> {
        let inner = self.0.get()?;
        let thread = lock(&inner.thread);
        let _entered = thread.as_ref().map(|_| inner.handle.enter()).ok_or_else(closed)?;
        Ok(act())
    }

    pub(crate) fn is_running(&self) -> bool {
        self.handle().is_ok()
    }

    pub(crate) fn spawn(
        &self,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Result<Task, Error> {
        Ok(Task(self.handle()?.spawn(work).abort_handle()))
    }
}

impl Inner {
    fn stop(&self) {
        let Some((stop, thread)) = lock(&self.thread).take() else { return };
        drop(stop);
        if thread.thread().id() != std::thread::current().id() {
            let _ = thread.join();
        }
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Work that ends when this is dropped.
pub(crate) struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn closed() -> Error {
    Error::new(ErrorCode::Closed, "The client was closed. Make a new one.")
}
