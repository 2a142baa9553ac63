//! What a link asks over HTTP, beside its frames.

use super::Machine;
use crate::http::{Failure, Reply};
use crate::time::Now;

impl Machine {
    /// The [`Output::Request`](crate::Output::Request) with this number has ended.
    pub fn handle_reply(&mut self, now: Now, _number: u64, _result: Result<Reply, Failure>) {
        self.handle_time(now);
    }
}
