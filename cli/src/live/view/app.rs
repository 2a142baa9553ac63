//! What the view shows, and what each key means.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deckwire::{DeckState, MAX_PROMPT_CHARS, Prompt, Ticket, TimelineEntry};
use ratatui::crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers};

/// A key that comes this soon after a prompt was drawn was meant for the one before it.
const READING_TIME: Duration = Duration::from_millis(400);

#[derive(Debug, PartialEq)]
pub(super) enum Request {
    Allow(Ticket),
    Deny(Ticket),
    Select(Ticket, u32),
    Prompt(String, String),
    Interrupt(String),
    Escape(String),
    Review(String),
    Quit,
}

/// A prompt that is being typed.
pub(super) struct Draft {
    pub(super) session_id: String,
    pub(super) project: String,
    pub(super) text: String,
}

pub(super) struct App {
    pub(super) state: Arc<DeckState>,
    pub(super) place: String,
    pub(super) in_control: bool,
    pub(super) timeline: Vec<TimelineEntry>,
    pub(super) notice: Option<String>,
    pub(super) draft: Option<Draft>,
    /// The highlighted option's position.
    pub(super) option: usize,
    /// How many of the prompt's lines are scrolled away.
    pub(super) scroll: usize,
    /// Whether the last drawing had room for the prompt.
    pub(super) prompt_visible: bool,
    /// The chosen session's id. It stays when the session ends, so that no key hits a neighbour.
    chosen: Option<String>,
    /// The serial of the prompt in the panel, which stays there until it ends.
    pinned: Option<i64>,
    on_screen: Option<(Ticket, Instant)>,
}

impl App {
    pub(super) fn new(state: Arc<DeckState>, place: String, in_control: bool) -> Self {
        let mut app = Self {
            state: state.clone(),
            place,
            in_control,
            timeline: Vec::new(),
            notice: None,
            draft: None,
            option: 0,
            scroll: 0,
            prompt_visible: false,
            chosen: None,
            pinned: None,
            on_screen: None,
        };
        app.show(state);
        app
    }

    pub(super) fn show(&mut self, state: Arc<DeckState>) {
        self.state = state;
        if self.prompt().is_none() {
            self.pin(0);
        }
        if self.chosen.is_none() {
            self.chosen = self.state.sessions.first().map(|session| session.id.clone());
        }
    }

    /// The prompt in the panel, and its position in the queue.
    pub(super) fn prompt(&self) -> Option<(usize, &Prompt)> {
        self.state.prompts.iter().enumerate().find(|(_, prompt)| Some(prompt.serial) == self.pinned)
    }

    /// The chosen session's position in the roster.
    pub(super) fn chosen(&self) -> Option<usize> {
        self.state.sessions.iter().position(|session| Some(&session.id) == self.chosen.as_ref())
    }

    /// Notes which ticket has just been put before the user's eyes.
    pub(super) fn drawn(&mut self, now: Instant) {
        let ticket =
            self.prompt().and_then(|(_, prompt)| prompt.ticket).filter(|_| self.prompt_visible);
        if ticket != self.on_screen.map(|(shown, _)| shown) {
            self.on_screen = ticket.map(|ticket| (ticket, now));
        }
    }

    pub(super) fn handle(&mut self, event: Event, at: Instant) -> Option<Request> {
        let key = match event {
            Event::Key(key) if key.kind == KeyEventKind::Press => key,
            Event::Paste(text) => return self.write(&text),
            _ => return None,
        };
        if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
            return (key.code == KeyCode::Char('c')).then_some(Request::Quit);
        }
        if self.draft.is_some() {
            self.read_ticket(at);
            return self.edit(key.code);
        }
        let (position, options) =
            self.prompt().map_or((0, 0), |(at, prompt)| (at, prompt.options.len()));
        match key.code {
            KeyCode::Char('q') => return Some(Request::Quit),
            KeyCode::Tab => self.pin((position + 1) % self.state.prompts.len().max(1)),
            KeyCode::Up | KeyCode::Char('k') => self.choose(-1),
            KeyCode::Down | KeyCode::Char('j') => self.choose(1),
            KeyCode::Left => self.option = self.option.saturating_sub(1),
            KeyCode::Right => self.option = (self.option + 1).min(options.saturating_sub(1)),
            KeyCode::PageUp => self.scroll = self.scroll.saturating_sub(3),
            KeyCode::PageDown => self.scroll += 3,
            code @ (KeyCode::Char('y' | 'n' | '1'..='9') | KeyCode::Enter) => {
                return self.answer(code, at);
            }
            KeyCode::Char(letter) if self.in_control => return self.steer(letter),
            _ => {}
        }
        None
    }

    /// The ticket on screen, if there was time to read it. Any key that might answer starts that
    /// time again, so that a key which is held down answers one prompt at most.
    fn read_ticket(&mut self, at: Instant) -> Option<Ticket> {
        let (ticket, since) = self.on_screen.as_mut()?;
        let was_read = *since + READING_TIME <= at;
        *since = at.max(*since);
        was_read.then_some(*ticket)
    }

    fn answer(&mut self, key: KeyCode, at: Instant) -> Option<Request> {
        let ticket = self.read_ticket(at)?;
        let (_, prompt) = self.prompt().filter(|(_, prompt)| prompt.ticket == Some(ticket))?;
        let position = match key {
            KeyCode::Char('y') => return prompt.can_decide.then_some(Request::Allow(ticket)),
            KeyCode::Char('n') => return prompt.can_decide.then_some(Request::Deny(ticket)),
            KeyCode::Char(digit) => digit.to_digit(10)? as usize - 1,
            _ => self.option,
        };
        let option = prompt.options.get(position).filter(|_| prompt.can_select)?;
        Some(Request::Select(ticket, option.index))
    }

    fn steer(&mut self, letter: char) -> Option<Request> {
        let session = &self.state.sessions[self.chosen()?];
        let session_id = session.id.clone();
        match letter {
            'i' => return Some(Request::Interrupt(session_id)),
            'e' => return Some(Request::Escape(session_id)),
            'r' => return Some(Request::Review(session_id)),
            'p' => {
                self.draft = Some(Draft {
                    session_id,
                    project: session.project_name.clone(),
                    text: String::new(),
                })
            }
            _ => {}
        }
        None
    }

    fn edit(&mut self, key: KeyCode) -> Option<Request> {
        match key {
            KeyCode::Char(letter) => return self.write(&letter.to_string()),
            KeyCode::Backspace => drop(self.draft.as_mut()?.text.pop()),
            KeyCode::Esc => self.draft = None,
            KeyCode::Enter => {
                return self
                    .draft
                    .take()
                    .map(|draft| Request::Prompt(draft.session_id, draft.text));
            }
            _ => {}
        }
        None
    }

    fn write(&mut self, more: &str) -> Option<Request> {
        let text = &mut self.draft.as_mut()?.text;
        if text.chars().chain(more.chars()).count() <= MAX_PROMPT_CHARS {
            text.push_str(more);
        } else {
            self.notice = Some(format!(
                "That would make the prompt longer than {MAX_PROMPT_CHARS} characters."
            ));
        }
        None
    }

    fn choose(&mut self, step: isize) {
        let last = self.state.sessions.len().saturating_sub(1);
        let next = self.chosen().map_or(0, |at| at.saturating_add_signed(step).min(last));
        self.chosen = self.state.sessions.get(next).map(|session| session.id.clone());
    }

    fn pin(&mut self, position: usize) {
        self.pinned = self.state.prompts.get(position).map(|prompt| prompt.serial);
        (self.option, self.scroll) = (0, 0);
    }
}
