//! A call in progress.

use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Waker};

use serde::Serialize;

use crate::fork::ProcessBound;
use crate::runtime::Task;
use crate::{Bell, Error, ErrorCode, Runtime, lock, to_json};

type Ending = Result<String, Error>;

/// What a call does, up to its result as JSON.
pub(crate) type Work = Pin<Box<dyn Future<Output = Ending> + Send>>;

pub(crate) fn work<T: Serialize>(
    future: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Work {
    Box::pin(async { future.await.map(|value| to_json(&value)) })
}

/// The work of a call that is over already.
pub(crate) fn done(value: impl Serialize) -> Work {
    Box::pin(std::future::ready(Ok(to_json(&value))))
}

/// Where a long call leaves its latest news.
#[derive(Clone)]
pub(crate) struct Progress {
    latest: Arc<Mutex<Option<String>>>,
    bell: Bell,
}

impl Progress {
    pub(crate) fn new(bell: &Bell) -> Self {
        Self { latest: Arc::default(), bell: bell.clone() }
    }

    pub(crate) fn report(&self, news: &impl Serialize) {
        *lock(&self.latest) = Some(to_json(news));
        self.bell.ring();
    }
}

/// A call that was accepted. Dropping it cancels the wait, but recalls no command.
pub struct Call(ProcessBound<Inner>);

struct Inner {
    ending: Arc<OnceLock<Ending>>,
    progress: Arc<Mutex<Option<String>>>,
    _task: Option<Task>,
    _runtime: Runtime,
}

impl Call {
    pub(crate) fn start(runtime: &Runtime, work: Work, bell: &Bell) -> Result<Self, Error> {
        Self::start_with(runtime, work, Progress::new(bell))
    }

    /// Runs the work's first step on this thread, so that a press is checked against the state of
    /// this moment, and two calls are checked in the order in which they were made.
    pub(crate) fn start_with(
        runtime: &Runtime,
        mut work: Work,
        progress: Progress,
    ) -> Result<Self, Error> {
        let Progress { latest: progress, bell } = progress;
        let first_step =
            runtime.inside(|| work.as_mut().poll(&mut Context::from_waker(Waker::noop())))?;
        let ending = Arc::new(OnceLock::new());
        let task = match first_step {
            Poll::Ready(result) => {
                let _ = ending.set(Ok(result?));
                None
            }
            Poll::Pending => {
                let reporter = Reporter { ending: ending.clone(), bell };
                Some(runtime.spawn(async move { reporter.report(work.await) })?)
            }
        };
        Ok(Self(ProcessBound::new(Inner {
            ending,
            progress,
            _task: task,
            _runtime: runtime.clone(),
        })))
    }

    /// Starts a close, which is over already if the runtime has stopped.
    pub(crate) fn start_close(runtime: &Runtime, work: Work, bell: &Bell) -> Self {
        Self::start(runtime, work, bell).unwrap_or_else(|_| {
            let ending = Arc::new(OnceLock::from(Ok(to_json(&()))));
            Self(ProcessBound::new(Inner {
                ending,
                progress: Arc::default(),
                _task: None,
                _runtime: runtime.clone(),
            }))
        })
    }

    /// The result as JSON, once there is one. Ask straight after starting the call: one that needs
    /// no wait has its result at once, and rings no bell.
    pub fn result(&self) -> Option<Result<String, Error>> {
        self.0.get().map_or_else(|forked| Some(Err(forked)), |call| call.ending.get().cloned())
    }

    /// The latest news of a call that has any, as JSON, unless it was taken already.
    ///
    /// Ask after [`result`](Self::result), so as not to miss the last of it.
    pub fn take_progress(&self) -> Option<String> {
        lock(&self.0.get().ok()?.progress).take()
    }
}

/// Ends the call however its task ends, so that nobody waits on a runtime that has stopped.
struct Reporter {
    ending: Arc<OnceLock<Ending>>,
    bell: Bell,
}

impl Reporter {
    fn report(self, ending: Ending) {
        let _ = self.ending.set(ending);
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.ending.get_or_init(|| {
            let message = "The client stopped during the call. A command may have been delivered.";
            Err(Error::new(ErrorCode::ConnectionLost, message))
        });
        self.bell.ring();
    }
}
