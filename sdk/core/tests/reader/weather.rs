//! Staleness, attribution and cues.

use deckwire_core::ErrorCode;
use deckwire_core::reader::{CuePolicy, Cues, QuietHours, Settings};
use deckwire_protocol::Capability;
use serde_json::{Value, json};

use crate::sim::{HOUR, MINUTE, Sim, T0, code};

/// Shown from one hour after the start, notified at two, and over at four.
fn cue(id: &str, revision: u32) -> Value {
    json!({
        "id": id, "revision": revision, "kind": "precipitation.start", "severity": "notice", "title": "Rain",
        "displayAt": T0 + HOUR, "notifyAt": T0 + 2 * HOUR, "startsAt": T0 + 3 * HOUR, "expiresAt": T0 + 4 * HOUR,
    })
}

fn forecast(sim: &mut Sim, cues: &[Value]) {
    sim.feed(json!({ "glance": { "weather": { "cues": cues } } }));
}

fn with_rain() -> Sim {
    let mut sim = Sim::new();
    forecast(&mut sim, &[cue("rain", 1)]);
    sim
}

fn take(sim: &mut Sim, policy: &CuePolicy) -> Cues {
    sim.memory.take_cues(&sim.settings, policy, &sim.now).unwrap()
}

fn notified(sim: &mut Sim) -> usize {
    take(sim, &CuePolicy::notifying(None)).notify.len()
}

#[test]
fn a_cue_is_shown_notified_and_removed_on_the_daemons_clock() {
    let mut sim = Sim::new();
    sim.now.wall_ms = 0;
    forecast(&mut sim, &[cue("rain", 1)]);
    let mut seen = Vec::new();
    loop {
        let cues = take(&mut sim, &CuePolicy::notifying(None));
        assert_eq!(cues.showing, sim.state().cues);
        seen.push(((sim.time - T0) / HOUR, cues.showing.len(), cues.notify.len()));
        let Some(sec) = cues.next_sec else { break };
        sim.pass(i64::from(sec) * 1000);
    }
    assert_eq!(seen, [(0, 0, 0), (1, 1, 0), (2, 1, 1), (4, 0, 0)]);
}

#[test]
fn an_id_and_revision_notify_once_even_if_cancelled_and_sent_again() {
    let mut sim = Sim::new();
    forecast(&mut sim, &[cue("rain", 1), cue("rain", 1)]);
    sim.pass(2 * HOUR);
    assert_eq!([notified(&mut sim), notified(&mut sim)], [1, 0]);
    forecast(&mut sim, &[]);
    forecast(&mut sim, &[cue("rain", 1)]);
    assert_eq!(notified(&mut sim), 0);
    forecast(&mut sim, &[cue("rain", 1), cue("rain", 2)]);
    assert_eq!((notified(&mut sim), sim.state().cues[0].revision), (1, 2));
}

#[test]
fn a_full_feed_cancels_the_cues_that_it_lacks_and_an_unchanged_one_does_not() {
    let mut sim = with_rain();
    sim.pass(HOUR);
    sim.feed(json!({ "unchanged": true }));
    assert_eq!(sim.state().cues.len(), 1);
    sim.feed(json!({}));
    sim.pass(HOUR);
    assert_eq!((sim.state().cues, notified(&mut sim)), (vec![], 0));
}

#[test]
fn a_missed_moment_is_never_replayed() {
    let mut slept = with_rain();
    slept.pass(2 * HOUR + 2 * MINUTE);
    assert_eq!((notified(&mut slept), slept.state().cues.len()), (0, 1));

    let mut came_late = Sim::new();
    came_late.pass(2 * HOUR + 1);
    forecast(&mut came_late, &[cue("rain", 1)]);
    assert_eq!(notified(&mut came_late), 0);

    let mut not_allowed = with_rain();
    not_allowed.pass(2 * HOUR);
    assert_eq!(take(&mut not_allowed, &CuePolicy::default()).notify, []);
    assert_eq!(notified(&mut not_allowed), 0);
}

#[test]
fn a_sync_just_before_a_slightly_late_timer_costs_no_notification() {
    let mut sim = with_rain();
    sim.pass(2 * HOUR + 5_000);
    forecast(&mut sim, &[cue("rain", 1)]);
    assert_eq!(notified(&mut sim), 1);
}

#[test]
fn quiet_hours_always_win() {
    // The moment is 16:13 UTC, which is 01:13 in Seoul.
    for (start, end, offset, heard) in [
        (22 * 60, 7 * 60, 540, 0),
        (22 * 60, 7 * 60, 0, 1),
        (16 * 60, 17 * 60, 0, 0),
        (0, 973, 0, 1),
        (0, 1440, -300, 0),
    ] {
        let mut sim = with_rain();
        sim.pass(2 * HOUR);
        let cues = take(&mut sim, &CuePolicy::notifying(Some(QuietHours::new(start, end, offset))));
        assert_eq!((cues.notify.len(), cues.showing.len()), (heard, 1), "{start} {end} {offset}");
        assert_eq!(notified(&mut sim), 0);
    }
    let mut sim = with_rain();
    let as_digits = CuePolicy::notifying(Some(QuietHours::new(2200, 700, 0)));
    assert_eq!(
        code(sim.memory.take_cues(&sim.settings, &as_digits, &sim.now)),
        ErrorCode::InvalidArgument
    );
}

#[test]
fn cues_need_their_capabilities_a_trusted_clock_and_time_left() {
    let offering = |more: &[Capability]| {
        let mut sim = with_rain();
        sim.settings =
            Settings::new(None, Some([&[Capability::FeedPull], more].concat()), false, None)
                .unwrap();
        sim.pass(2 * HOUR);
        (sim.state().cues.len(), notified(&mut sim))
    };
    assert_eq!([offering(&[]), offering(&[Capability::WeatherCuesDisplay])], [(0, 0), (1, 0)]);

    let mut lost = with_rain();
    lost.reboot(2 * HOUR, 0);
    assert_eq!((lost.state().cues, notified(&mut lost)), (vec![], 0));

    let (mut sim, mut over) = (Sim::new(), cue("rain", 1));
    over["expiresAt"] = over["notifyAt"].clone();
    forecast(&mut sim, &[over]);
    sim.pass(2 * HOUR);
    assert_eq!(notified(&mut sim), 0);
}

#[test]
fn a_forecast_is_stale_after_its_validity_and_keeps_its_attribution() {
    let source = json!({ "id": "x", "attributionText": "Data from X", "attributionUrl": "https://example.org/" });
    let weather = json!({ "validUntil": T0 + HOUR, "source": source, "rain": { "startHm": "16:00", "amountMm": 2 } });
    let mut sim = Sim::new();
    sim.feed(json!({ "glance": { "weather": weather } }));
    sim.pass(HOUR);
    assert!(!sim.state().weather_stale);
    sim.pass(1);
    sim.feed(json!({ "unchanged": true }));
    let state = sim.state();
    assert!(state.weather_stale);
    assert!(!serde_json::to_string(&state).unwrap().contains("robability"));
    assert_eq!(state.attribution.unwrap().attribution_text, "Data from X");
}

#[test]
fn a_forecast_with_no_validity_is_stale_a_day_after_a_daemon_last_served_it() {
    let mut sim = with_rain();
    sim.pass(23 * HOUR);
    sim.feed(json!({ "unchanged": true }));
    sim.pass(23 * HOUR);
    sim.feed(json!({ "unchanged": true, "deckSig": "feedface" }));
    assert!(!sim.state().weather_stale);
    sim.pass(2 * HOUR);
    assert!(sim.state().weather_stale);
}
