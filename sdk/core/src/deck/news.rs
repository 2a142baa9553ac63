//! Tells once of each prompt that opens, and once when it ends.

use foldhash::HashMap;

use crate::link::mailbox::DeckEvent;
use crate::order::sorted;
use crate::roster::state::{DeckState, LinkState, Prompt};

/// The prompts that were announced, by serial. A serial lasts through a reconnect.
#[derive(Debug, Default)]
pub(super) struct PromptNews(HashMap<i64, Prompt>);

impl PromptNews {
    pub(super) fn follow(&mut self, state: &DeckState) -> Vec<DeckEvent> {
        let mut before = std::mem::take(&mut self.0);
        let mut opened = Vec::new();
        for prompt in &state.prompts {
            let own = state.daemons.iter().find(|it| Some(&it.name) == prompt.daemon.as_ref());
            if before.remove(&prompt.serial).is_none() {
                // Until then it has no ticket and no fingerprint.
                if own.map_or(&state.link, |daemon| &daemon.link) != &LinkState::Live {
                    continue;
                }
                opened.push(DeckEvent::PromptOpened { prompt: prompt.clone() });
            }
            self.0.insert(prompt.serial, prompt.clone());
        }
        sorted(before.into_values(), |it| it.serial)
            .map(|prompt| DeckEvent::PromptEnded { prompt })
            .chain(opened)
            .collect()
    }

    pub(super) fn so_far(&self) -> impl Iterator<Item = DeckEvent> {
        sorted(self.0.values().cloned(), |it| it.serial)
            .map(|prompt| DeckEvent::PromptOpened { prompt })
    }
}
