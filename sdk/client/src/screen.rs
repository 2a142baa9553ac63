//! The prompt on screen, for a surface that shows one at a time.

use std::time::Instant;

use deckwire_core::ScreenMove;

use crate::live_client::LiveClient;
use crate::{AgentFamily, Answer, Error, Outcome, ScreenButton, ShownPrompt, Ticket};

/// Chooses the prompt to show, and answers only the one that it last gave out.
///
/// Call [`show`](Self::show) each time that you draw, and draw what it gives. A press within 400 ms
/// of a new prompt, or of another press, is refused as `too_soon`.
#[derive(Clone, Debug)]
pub struct Screen(pub(crate) LiveClient);

impl Screen {
    /// A client's one screen. That of a client which cannot control only shows.
    pub fn of(client: &LiveClient) -> Self {
        Self(client.clone())
    }

    /// The prompt to draw now, if one waits. It stays the same one until it ends.
    pub fn show(&self) -> Option<ShownPrompt> {
        self.turn(ScreenMove::Stay)
    }

    /// Turns to the next prompt, and gives it to draw.
    pub fn show_next(&self) -> Option<ShownPrompt> {
        self.turn(ScreenMove::Next)
    }

    /// Turns to a session's prompt if it has one, and gives what to draw.
    pub fn show_session(&self, session_id: &str) -> Option<ShownPrompt> {
        self.turn(ScreenMove::Session(session_id))
    }

    /// Prefers one agent's prompts from now on, or nobody's, and gives what to draw.
    pub fn prefer(&self, agent: Option<AgentFamily>) -> Option<ShownPrompt> {
        self.turn(ScreenMove::Prefer(agent))
    }

    /// Moves the highlight among the options, around either end, and gives what to draw.
    pub fn highlight(&self, steps: i32) -> Option<ShownPrompt> {
        self.turn(ScreenMove::Highlight(steps))
    }

    /// Says that the surface scrolls. Each prompt can then only be refused until it was seen.
    pub fn scrolls(&self) {
        self.0.deck(|deck, _| deck.screen().scrolls());
    }

    /// Says whether the start and the end of a `showing` are in view, and gives what to draw.
    ///
    /// Call it after each drawing and each scroll. It implies `scrolls`.
    pub fn see(&self, showing: i64, start: bool, end: bool) -> Option<ShownPrompt> {
        self.turn(ScreenMove::See(showing, start, end))
    }

    /// Says that the prompt is out of sight. The time to read it starts again when it is next shown.
    pub fn hide(&self) {
        self.0.deck(|deck, _| deck.screen().hide());
    }

    /// Says that a finger went down, anywhere. The next press counts from this moment.
    pub fn touch(&self) {
        self.0.deck(|deck, now| deck.screen().touch(now.mono));
    }

    /// [`touch`](Self::touch), for input that comes with the time at which it happened.
    pub fn touch_at(&self, then: Instant) {
        let mono = self.0.shared().clock.mono_at(then.into());
        self.0.deck(|deck, _| deck.screen().touch(mono));
    }

    /// Answers the prompt on screen as this button means it.
    pub async fn press(&self, button: ScreenButton) -> Result<Outcome, Error> {
        self.0.outcome_of(|deck, now| deck.press(now, &button)).await
    }

    /// Gives the prompt on screen any answer, such as an option that was tapped.
    pub async fn choose(&self, answer: Answer) -> Result<Outcome, Error> {
        self.0.outcome_of(|deck, now| deck.choose(now, answer)).await
    }

    /// Judges a press as [`choose`](Self::choose) does, but sends nothing and gives the ticket.
    /// This is for a surface with a step of its own to go, such as typing the answer.
    pub fn ticket_for(&self, answer: Answer) -> Result<Ticket, Error> {
        self.0.deck(|deck, now| Ok(deck.screen().choose(answer, now.mono)?.0))
    }

    fn turn(&self, first: ScreenMove<'_>) -> Option<ShownPrompt> {
        self.0.deck(|deck, now| deck.show(now, first))
    }
}
