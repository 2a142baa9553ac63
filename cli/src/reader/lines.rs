//! A reader's state and reports as plain lines.

use deckwire::reader::{
    Card, CardBlock, DecisionResult, FeedChange, Glance, Offers, PackAdvert, PendingDecision,
    ReaderState, SyncReport, Weather,
};
use deckwire::{
    Session, detail_lines, display_text, is_possibly_cut, prompt_lines, prompt_text,
    prompt_text_within,
};
use deckwire_protocol::portable::fahrenheit;

use crate::number::Units;
use crate::print::{cleaned_columns, columns, display_id, named_columns};

const RESULTS_SHOWN: usize = 10;

pub(super) fn state(state: &ReaderState, units: Units) -> Vec<String> {
    let mut lines = vec![match (state.synced_at, state.now) {
        (None, _) => columns("synced", &["never; run `deckwire reader sync`"]),
        (Some(_), None) => columns("synced", &["this device has lost the time since; sync again"]),
        (Some(then), Some(now)) => {
            let ago = format!("{} ago", span((now - then) / 1000));
            columns("synced", &[&ago, &next_sync(state.next_sync_sec)])
        }
    }];
    lines.extend(state.damaged_stores.iter().map(|file| {
        columns("damaged", &[file, "was set aside, and may hold decisions that were not sent"])
    }));
    lines.extend(state.cards.iter().flat_map(|it| card(it, state.now)));
    lines.extend(state.glance.iter().flat_map(|it| glance(it, state, units)));
    lines.extend(offers(&state.offers));
    lines.extend(state.outbox.iter().map(|it| pending("outbox", it)));
    let older = state.results.len().saturating_sub(RESULTS_SHOWN);
    lines.extend(state.results[older..].iter().map(result));
    lines
}

pub(super) fn report(report: &SyncReport) -> Vec<String> {
    let mut lines: Vec<_> = report.results.iter().map(result).collect();
    if report.pending > 0 {
        let note = "not sent yet; `deckwire reader show` lists them";
        lines.push(columns("waiting", &[&report.pending.to_string(), note]));
    }
    lines.extend(offers(&report.offers));
    let feed = match report.feed {
        FeedChange::Withheld => "withheld while firmware is staged",
        ref other => other.as_str(),
    };
    lines.push(columns("feed", &[feed, &next_sync(report.next_sync_sec)]));
    lines
}

pub(super) fn pending(kind: &str, decision: &PendingDecision) -> String {
    let answer = short(decision.answer.as_deref().unwrap_or(decision.action.as_str()));
    let sent = if decision.attempts > 0 { "(may have been sent; no result yet)" } else { "" };
    cleaned_columns(
        kind,
        [decision.id.to_string(), display_id(&decision.card_id), answer, sent.into()],
    )
}

pub(super) fn result(result: &DecisionResult) -> String {
    let answer = short(result.answer.as_deref().unwrap_or(result.action.as_str()));
    let (status, reason) = (result.status.as_str(), result.reason.as_deref().unwrap_or_default());
    let (card, [status, reason]) =
        (display_id(&result.card_id), [status, reason].map(display_text));
    cleaned_columns("result", [result.id.to_string(), card, answer, status, reason])
}

fn card(card: &Card, now: Option<i64>) -> Vec<String> {
    let left = card.expires_at.zip(now).filter(|_| card.ticket.is_some());
    let note = match (&card.reason, left) {
        (None, Some((end, now))) => format!("for {}", span((end - now) / 1000)),
        (None | Some(CardBlock::Info), _) => String::new(),
        (Some(block), _) => format!("(cannot be answered: {})", block.as_str().replace('_', " ")),
    };
    let (mut body, mut answers) = (Vec::new(), Vec::new());
    let heading = match (&card.session, &card.module) {
        (Some(session), _) => {
            let (question, detail) = (&session.question, &session.question_detail);
            body.extend(question.iter().flat_map(|it| prompt_lines(it, usize::MAX, usize::MAX)));
            let details = detail_lines(detail.as_deref().unwrap_or_default(), usize::MAX);
            body.extend(details.into_iter().map(|line| line.text));
            if question.as_ref().is_some_and(|it| is_possibly_cut(it, detail.as_deref())) {
                body.last_mut().into_iter().for_each(|last| last.push_str("… (possibly cut)"));
            }
            answers.extend(card.can_decide.then(|| "[allow] [deny]".to_owned()));
            let options = session.options.iter().flatten();
            answers.extend(options.map(|it| format!("[{}] {}", it.index, prompt_text(&it.label))));
            session_heading(session)
        }
        (_, Some(module)) => {
            let context = module.context.iter().flatten();
            body.extend([&module.question].into_iter().chain(context).map(|text| composed(text)));
            let choices = module.choices.iter().flatten();
            answers.extend(
                choices.map(|it| format!("[{}] {}", display_id(&it.id), composed(&it.label))),
            );
            module.title.clone()
        }
        _ => String::new(),
    };
    let first =
        named_columns("card", &card.card_id, &[&heading, card.action_class.as_str(), &note]);
    let body = body.into_iter().filter(|it| !it.is_empty()).map(|it| cleaned_columns("", [it]));
    // Parted by two spaces, which no label can hold, so that one cannot pass for two.
    let answers = (!answers.is_empty()).then(|| cleaned_columns("", answers));
    [first].into_iter().chain(body).chain(answers).collect()
}

/// A line that a daemon wrote, which may quote a prompt. If the daemon has marked that prompt's
/// breaks and spaces already, the marks stay as they are.
fn composed(text: &str) -> String {
    let unmark = |text: String, mark: &str| text.replace(&format!("‹{mark}›"), mark);
    ["↵", "␣", "⇥"].into_iter().fold(prompt_text(text), unmark).replace("‹U+2039›", "‹")
}

fn session_heading(session: &Session) -> String {
    let state = session.state.as_ref().map_or("", |state| state.as_str());
    format!("{} {state}", session.project_name)
}

fn glance(glance: &Glance, state: &ReaderState, units: Units) -> Vec<String> {
    let mut lines: Vec<_> =
        glance.weather.iter().map(|it| weather(it, state.weather_stale, units)).collect();
    lines.extend(
        state
            .cues
            .iter()
            .map(|cue| columns("cue", &[&cue.title, cue.detail.as_deref().unwrap_or_default()])),
    );
    lines.extend(
        state
            .attribution
            .iter()
            .map(|source| columns("source", &[&source.attribution_text, &source.attribution_url])),
    );
    lines.extend(glance.usage.iter().flatten().map(|usage| {
        let used = |name, percent: Option<u32>| percent.map(|it| format!("{name} {it}%"));
        let short = used("5h", usage.primary_percent).unwrap_or_default();
        let long = used("7d", usage.secondary_percent).unwrap_or_default();
        columns("usage", &[&usage.label, &short, &long, if usage.stale { "(stale)" } else { "" }])
    }));
    lines.extend(glance.events.iter().flatten().map(|event| {
        columns("event", &[event.start_hm.as_deref().unwrap_or("all day"), &event.title])
    }));
    lines.extend(
        glance.wrapup.iter().flatten().map(|text| cleaned_columns("wrap-up", [composed(text)])),
    );
    lines
}

fn weather(weather: &Weather, stale: bool, units: Units) -> String {
    let (convert, unit): (fn(f64) -> f64, _) = match units {
        Units::Metric => (std::convert::identity, "°C"),
        Units::Imperial => (fahrenheit, "°F"),
    };
    let degrees = |celsius| convert(celsius).round() as i64;
    let rain = weather.rain.as_ref().map(|rain| {
        let chance = rain.probability.map(|it| format!(" ({it:.0}%)")).unwrap_or_default();
        format!("next rain at {}{chance}", rain.start_hm)
    });
    let range = weather.today_min_c.zip(weather.today_max_c);
    let parts = [
        weather.place.clone(),
        weather.temp_c.map(|now| format!("{} {unit}", degrees(now))),
        weather.summary.clone(),
        range.map(|(low, high)| format!("{} to {} {unit}", degrees(low), degrees(high))),
        rain,
        stale.then(|| "(stale)".into()),
    ];
    columns("weather", &parts.iter().flatten().map(String::as_str).collect::<Vec<_>>())
}

fn offers(offers: &Offers) -> impl Iterator<Item = String> {
    let pack = |kind, pack: &PackAdvert| {
        let about = format!("version {}, {} bytes", pack.version, pack.size);
        columns("offer", &[kind, &pack.id, &about, &pack.license_spdx])
    };
    let firmware = offers.firmware.as_ref();
    [
        firmware.map(|it| columns("offer", &["firmware", &format!("{} bytes", it.size), &it.md5])),
        offers.learning_pack.as_ref().map(|it| pack("learning-pack", it)),
        offers.font_pack.as_ref().map(|it| pack("font-pack", it)),
    ]
    .into_iter()
    .flatten()
}

fn next_sync(seconds: u32) -> String {
    if seconds == 0 {
        "next sync now".into()
    } else {
        format!("next sync in {}", span(seconds.into()))
    }
}

fn span(seconds: i64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        _ => format!("{} h", seconds / 3600),
    }
}

fn short(text: &str) -> String {
    prompt_text_within(text, 60)
}
