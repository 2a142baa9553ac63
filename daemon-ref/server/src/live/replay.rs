//! One socket's place in a recording.

use deckwire_world::{Class, Recording};
use tokio::time::Instant;

use super::distort::JUNK;
use super::grant::Grant;

pub(super) struct Replay {
    recording: Recording,
    started: Option<Instant>,
    position: usize,
}

impl Replay {
    pub(super) fn new(recording: Recording) -> Self {
        Self { recording, started: None, position: 0 }
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        Some(self.started? + self.recording.frame(self.position)?.0)
    }

    /// The next frame that is due and that the socket may hear. The first call starts the clock.
    pub(super) fn take_due(&mut self, grant: &Grant) -> Option<String> {
        self.started.get_or_insert_with(Instant::now);
        while self.next_due()? <= Instant::now() {
            let (_, frame) = self.recording.frame(self.position)?;
            self.position += 1;
            let heard = match frame.class {
                Class::Greeting => true,
                Class::Public(audience) => grant.hears(audience),
                Class::Internal => !grant.restricts() || JUNK.contains(&&*frame.text),
                Class::Reply => false,
            };
            if heard {
                return Some(frame.text.to_string());
            }
        }
        None
    }
}
