use deckwire_protocol::{SessionState, TimelineEntry};

use super::feedback::Answered;
use super::*;
use crate::store::{self, Store};

/// An idle session, a working one and a finished turn, on any day of March.
struct Desk {
    store: Store,
    activity: Activity,
}

fn day(of_march: u32) -> LocalTime {
    crate::local_time(&format!("2026-03-{of_march:02}T10:00:00Z"), "UTC")
}

impl Desk {
    fn new() -> Self {
        let session = |id: &str, state| {
            let mut row = Session::default();
            (row.id, row.state) = (id.to_owned(), Some(state));
            row
        };
        let sessions =
            vec![session("api", SessionState::Processing), session("web", SessionState::Idle)];
        Self { store: store::in_memory(), activity: Activity { sessions, ..Activity::default() } }
    }

    fn cards(&mut self, now: &LocalTime) -> Vec<Draft> {
        let mut turn = TimelineEntry::default();
        turn.ts = now.ms;
        self.activity.turns = vec![turn];
        let sources = Sources { activity: &self.activity, weather: None, scripted: &[], now };
        let cards = choose(&self.store.lock(), &sources).unwrap();
        feedback::remember(&self.store.lock(), &cards).unwrap();
        cards
    }

    fn topics(&mut self, now: &LocalTime) -> Vec<&'static str> {
        self.cards(now).iter().map(|card| card.topic).collect()
    }

    fn answer(&mut self, topic: &str, choice: &str, now: &LocalTime) {
        let card = self.cards(now).into_iter().find(|card| card.topic == topic).unwrap();
        let answered = feedback::answer(&self.store.lock(), &card.id, choice, now.ms);
        assert_eq!(answered, Ok(Answered::Now));
    }
}

#[test]
fn later_hides_a_card_for_the_day_and_changes_nothing_else() {
    let mut desk = Desk::new();
    assert_eq!(desk.topics(&day(1)), ["preference", "resume"]);
    desk.answer("resume", "later", &day(1));
    assert_eq!(desk.topics(&day(1)), ["preference", "overview"]);
    assert_eq!(desk.topics(&day(2)), ["preference", "resume"]);
}

#[test]
fn less_lowers_a_topic_until_it_has_faded() {
    let mut desk = Desk::new();
    desk.answer("resume", "less", &day(1));
    assert_eq!(desk.topics(&day(21)), ["preference", "overview"]);
    assert_eq!(desk.topics(&day(22)), ["preference", "resume"]);
}

#[test]
fn useful_and_more_raise_a_topic() {
    for choice in ["useful", "more"] {
        let mut desk = Desk::new();
        desk.answer("resume", choice, &day(1));
        assert_eq!(desk.topics(&day(2)), ["resume", "preference"]);
    }
}

#[test]
fn a_preference_steers_a_week_and_is_then_asked_again() {
    for (choice, topics) in [("work", ["resume", "progress"]), ("day", ["overview", "resume"])] {
        let mut desk = Desk::new();
        desk.answer("preference", choice, &day(1));
        assert_eq!(desk.topics(&day(7)), topics);
        assert_eq!(desk.topics(&day(8)), ["preference", "resume"]);
    }
}

#[test]
fn a_nearly_spent_quota_comes_first_unless_it_is_stale() {
    let mut desk = Desk::new();
    desk.activity.usage.seven_day_percent = Some(91.4);
    assert_eq!(desk.cards(&day(1))[0].question, "Claude's weekly quota is 91% used.");
    desk.activity.usage.usage_stale = Some(true);
    assert_eq!(desk.topics(&day(1)), ["preference", "resume"]);
}
