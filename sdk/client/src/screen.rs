//! The prompt on screen, for a surface that shows one at a time.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use deckwire_core::{Action, PromptScreen};
use tokio::time::Instant;

use crate::{
    AgentFamily, Answer, DeckState, Error, LiveClient, Outcome, ScreenButton, ShownPrompt,
};

/// Chooses the prompt to show, and answers only the one that it last gave out.
///
/// Call [`show`](Self::show) each time that you draw, and draw what it gives. A press within 400 ms
/// of a new prompt, or of another press, is refused as `too_soon`.
#[derive(Clone, Debug)]
pub struct Screen {
    pub(crate) client: LiveClient,
    rules: Arc<Mutex<PromptScreen>>,
    start: Instant,
}

impl Screen {
    pub(crate) fn new(client: LiveClient) -> Self {
        Self { client, rules: Arc::default(), start: Instant::now() }
    }

    /// The prompt to draw now, if one waits. It stays the same one until it ends.
    pub fn show(&self) -> Option<ShownPrompt> {
        self.turn(PromptScreen::follow)
    }

    /// Turns to the next prompt, and gives it to draw.
    pub fn show_next(&self) -> Option<ShownPrompt> {
        self.turn(PromptScreen::turn_to_next)
    }

    /// Turns to a session's prompt if it has one, and gives what to draw.
    pub fn show_session(&self, session_id: &str) -> Option<ShownPrompt> {
        self.turn(|rules, state| rules.turn_to_session(state, session_id))
    }

    /// Prefers one agent's prompts from now on, or nobody's, and gives what to draw.
    pub fn prefer(&self, agent: Option<AgentFamily>) -> Option<ShownPrompt> {
        self.turn(|rules, state| rules.prefer(state, agent))
    }

    /// Moves the highlight among the options, around either end, and gives what to draw.
    pub fn highlight(&self, steps: i32) -> Option<ShownPrompt> {
        self.turn(|rules, state| {
            rules.move_highlight(steps);
            rules.follow(state);
        })
    }

    /// Says that the surface scrolls. Each prompt can then only be refused until it was seen.
    pub fn scrolls(&self) {
        self.with(|rules, _| rules.scrolls());
    }

    /// Says whether the start and the end of a `showing` are in view, and gives what to draw.
    ///
    /// Call it after each drawing and each scroll. It implies `scrolls`.
    pub fn see(&self, showing: i64, start: bool, end: bool) -> Option<ShownPrompt> {
        self.turn(|rules, state| {
            rules.see(showing, start, end);
            rules.follow(state);
        })
    }

    /// Says that a finger went down, anywhere. The next press counts from this moment.
    pub fn touch(&self) {
        self.with(PromptScreen::touch);
    }

    /// Answers the prompt on screen as this button means it.
    pub async fn press(&self, button: ScreenButton) -> Result<Outcome, Error> {
        let (ticket, answer) = self.with(|rules, now| rules.press(&button, now))?;
        self.client.press(Action::Answer(ticket, answer)).await
    }

    /// Gives the prompt on screen any answer, such as an option that was tapped.
    pub async fn choose(&self, answer: Answer) -> Result<Outcome, Error> {
        let (ticket, answer) = self.with(|rules, now| rules.choose(answer, now))?;
        self.client.press(Action::Answer(ticket, answer)).await
    }

    fn turn(&self, act: impl FnOnce(&mut PromptScreen, &DeckState)) -> Option<ShownPrompt> {
        self.with(|rules, now| {
            act(rules, &self.client.state());
            rules.draw(now)
        })
    }

    fn with<T>(&self, act: impl FnOnce(&mut PromptScreen, Duration) -> T) -> T {
        act(&mut self.rules.lock().unwrap_or_else(PoisonError::into_inner), self.start.elapsed())
    }
}
