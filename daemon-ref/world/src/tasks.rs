//! The tasks of one daemon, which end with it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::runtime::Handle;
use tokio::task::JoinSet;

#[derive(Clone)]
pub struct Tasks {
    runtime: Handle,
    /// `None` once the daemon has stopped.
    running: Arc<Mutex<Option<JoinSet<()>>>>,
}

impl Tasks {
    pub fn on_this_runtime() -> Self {
        Self { runtime: Handle::current(), running: Arc::new(Mutex::new(Some(JoinSet::new()))) }
    }

    /// Runs a task until it ends or the daemon stops.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(tasks) = &mut *lock(&self.running) {
            while tasks.try_join_next().is_some() {}
            tasks.spawn_on(task, &self.runtime);
        }
    }

    /// Takes every task, and lets no more start. Dropping the set ends them.
    pub fn take(&self) -> Option<JoinSet<()>> {
        lock(&self.running).take()
    }
}

/// Locks a mutex whose data stays sound even if a holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
