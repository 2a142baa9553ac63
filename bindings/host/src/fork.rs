//! A forked child has its parent's memory and sockets, but none of its threads.

use crate::{Error, ErrorCode};

/// A value that only the process that made it may use or drop.
///
/// In a child its locks may be held for ever, and its sockets are still the parent's.
pub(crate) struct ProcessBound<T> {
    process: u32,
    value: Option<T>,
}

impl<T> ProcessBound<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { process: std::process::id(), value: Some(value) }
    }

    pub(crate) fn get(&self) -> Result<&T, Error> {
        self.value.as_ref().filter(|_| self.process == std::process::id()).ok_or_else(|| {
            let message = "A client cannot be used after a fork. Make a new one in this process.";
            Error::new(ErrorCode::Closed, message)
        })
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.value.take());
        }
    }
}
