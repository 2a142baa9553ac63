//! Random gates, scrolls, touches and presses on a surface that scrolls.
//!
//! The property: a press answers only a gate that was there 400 ms before the finger went down,
//! and Allow only one whose start and end had both been in view by then.

use std::time::Duration;

use deckwire_core::{Answer, PromptScreen};
use fastrand::Rng;
use serde_json::json;

use crate::sim::{Sim, gate, with};

/// What a person had before their eyes, with the times at which it first was.
#[derive(Default)]
struct Page {
    drawn: u64,
    start: Option<u64>,
    end: Option<u64>,
}

#[test]
fn a_press_answers_only_what_was_seen_before_it_began() {
    let mut allowed = 0;
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let (mut sim, mut screen) = (Sim::controller(), PromptScreen::default());
        let (mut page, mut showings, mut down, mut now) = (Page::default(), vec![], None, 0);
        screen.scrolls();
        for step in 0..200 {
            now += rng.u64(..500);
            let time = Duration::from_millis(now);
            match if step == 0 { 0 } else { rng.usize(..12) } {
                0 => {
                    let words = json!({ "questionDetail": format!("$ make {step}") });
                    sim.roster([with(gate("a", &format!("r{}", rng.usize(..2))), words)]);
                    screen.follow(&sim.state());
                    showings.push(screen.draw(time).unwrap().showing);
                    page = Page { drawn: now, ..Page::default() };
                }
                1..5 => {
                    // News of a scroll may come late, when its gate has gone.
                    let back = usize::from(showings.len() > 1 && rng.usize(..4) == 0);
                    let (start, end) = (rng.bool(), rng.bool());
                    screen.see(showings[showings.len() - 1 - back], start, end);
                    screen.draw(time);
                    page.start = page.start.or((start && back == 0).then_some(now));
                    page.end = page.end.or((end && back == 0).then_some(now));
                }
                5..8 => {
                    screen.touch(time);
                    down = Some(now);
                }
                _ => {
                    let began = down.take().unwrap_or(now);
                    let in_time = |at: Option<u64>| at.is_some_and(|at| at + 400 <= began);
                    let answer = if rng.bool() { Answer::Allow } else { Answer::Deny };
                    let Ok((_, answer)) = screen.choose(answer, time) else { continue };
                    assert!(in_time(Some(page.drawn)), "seed {seed}: a gate under the finger");
                    if answer == Answer::Allow {
                        assert!(in_time(page.start) && in_time(page.end), "seed {seed}: unseen");
                        allowed += 1;
                    }
                }
            }
        }
    }
    assert!(allowed > 200, "only {allowed} gates were allowed");
}
