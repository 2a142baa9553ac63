//! States and events as plain lines. Whatever a daemon wrote is cleaned on its way out.

use deckwire::{
    DeckEvent, DeckState, Outcome, Prompt, PromptBlock, ReviewResult, Session, Status,
    TimelineEntry, UsageGauge, display_text,
};

use crate::print::columns;

/// The whole state. No line has a clock in it, so a line changes only when something happens.
pub(super) fn state_lines(state: &DeckState) -> Vec<String> {
    let mut lines = vec![link_line(state)];
    lines.extend(state.sessions.iter().map(|session| session_line(session)));
    for prompt in &state.prompts {
        lines.push(prompt_line(prompt));
        // A long command is whole only in the detail.
        let details = prompt.question_detail.iter().flat_map(|detail| detail.lines());
        lines.extend(details.map(|detail| columns("detail", &[&prompt.session_id, detail])));
    }
    if !state.gauges.is_empty() {
        let gauges: Vec<_> = state.gauges.iter().map(describe_gauge).collect();
        lines.push(columns("usage", &[&gauges.join(", ")]));
    }
    lines
}

/// The prompts and sessions that went away between two states.
pub(super) fn ended_lines(before: &DeckState, after: &DeckState) -> Vec<String> {
    let cleared = (before.prompts.iter())
        .filter(|old| after.prompts.iter().all(|new| new.serial != old.serial))
        .map(|old| {
            columns("cleared", &[&old.session_id, old.question.as_deref().unwrap_or_default()])
        });
    let ended = (before.sessions.iter())
        .filter(|old| after.session(&old.id).is_none())
        .map(|old| columns("ended", &[&old.id, &old.project_name]));
    cleared.chain(ended).collect()
}

pub(super) fn event_line(event: &DeckEvent) -> Option<String> {
    Some(match event {
        DeckEvent::TimelineRow { entry, .. } => columns("event", &[&describe_entry(entry)]),
        DeckEvent::ReviewStatus { review, .. } => columns(
            "review",
            &[
                &review.session_id,
                review.status.as_str(),
                review.message.as_deref().unwrap_or_default(),
            ],
        ),
        DeckEvent::ReviewResult { review, .. } => {
            columns("review", &[&review.session_id, &describe_review(review)])
        }
        DeckEvent::Dropped { count, .. } => columns("dropped", &[&format!("{count} events")]),
        _ => return None,
    })
}

fn link_line(state: &DeckState) -> String {
    let mode =
        state.mode.as_ref().map(|mode| format!("{mode} {}", state.profile)).unwrap_or_default();
    columns("link", &[state.link.as_str(), &mode, state.reason.as_deref().unwrap_or_default()])
}

fn session_line(session: &Session) -> String {
    let agent = session.agent_type.as_ref().map_or("", |agent| agent.as_str());
    let activity = if Status::of(session).is_waiting() { "" } else { activity(session) };
    columns("session", &[&session.id, &session.project_name, agent, state_name(session), activity])
}

fn prompt_line(prompt: &Prompt) -> String {
    let question = prompt.question.as_deref().unwrap_or("(the question is only in its terminal)");
    let options: Vec<_> = prompt
        .options
        .iter()
        .map(|option| format!("[{}] {}", option.index, option.label))
        .collect();
    let gate = prompt.request_id.as_ref().map(|id| format!("request {id}")).unwrap_or_default();
    let block = prompt
        .reason
        .as_ref()
        .map(|block| format!("({})", describe_block(block)))
        .unwrap_or_default();
    columns("prompt", &[&prompt.session_id, question, &options.join(" "), &gate, &block])
}

pub(super) fn state_name(session: &Session) -> &str {
    match &session.state {
        _ if session.alive == Some(false) => "dead",
        Some(state) => state.as_str(),
        None => "unknown",
    }
}

pub(super) fn activity(session: &Session) -> &str {
    let texts = [&session.activity, &session.current_tool, &session.last_event_text];
    texts.into_iter().find_map(Option::as_deref).unwrap_or_default()
}

pub(super) fn describe_entry(entry: &TimelineEntry) -> String {
    let who = entry.project_name.as_ref().or(entry.session_id.as_ref());
    format!("{} {}: {}", who.map_or("", String::as_str), entry.kind, entry.raw)
}

fn describe_gauge(gauge: &UsageGauge) -> String {
    let stale = if gauge.stale { " (stale)" } else { "" };
    format!("{} {} {:.0}%{stale}", gauge.provider, gauge.label, gauge.percent)
}

pub(super) fn describe_review(review: &ReviewResult) -> String {
    let findings = match review.findings {
        Some(1) => ", 1 finding".to_owned(),
        Some(count) => format!(", {count} findings"),
        None => String::new(),
    };
    display_text(&format!("{} risk{findings}: {}", review.risk, review.summary))
}

pub(super) fn describe_block(block: &PromptBlock) -> &'static str {
    match block {
        PromptBlock::NotLive => "the link is not live",
        PromptBlock::ReadOnly => "the daemon is in legacy mode, which is read-only",
        PromptBlock::NotGranted => "this connection may not answer",
        PromptBlock::Unverified => "waiting for the daemon to confirm the prompt",
        PromptBlock::AlreadyAnswered => "answered, and waiting for the daemon",
        PromptBlock::TerminalOnly => "only the agent's own terminal can answer",
        PromptBlock::SessionDead => "the session no longer answers",
        _ => "the prompt is in a form that cannot be answered safely",
    }
}

pub(super) fn describe_outcome(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Cleared => "The daemon cleared the prompt.",
        Outcome::Unconfirmed => "The answer was sent, but the prompt is still there.",
        _ => "The connection ended first. The answer may have been delivered.",
    }
}
