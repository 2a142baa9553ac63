//! Drawing the view. Whatever a daemon wrote goes through `display_text` first.

use deckwire::{
    LinkState, Mode, Prompt, Session, Status, TimelineEntry, TimelineKind, UsageGauge,
    display_text, display_text_within,
};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Row, Table, TableState};

use super::app::App;
use crate::live::lines::{activity, describe_block, state_name};

const MUTED: Color = Color::DarkGray;
/// A panel's border, on both sides, and its padding as well when counted across.
const FRAME_ROWS: u16 = 2;
const FRAME_COLUMNS: u16 = 4;
const PROMPT_MIN_ROWS: u16 = 7;
const USAGE_COLUMNS: u16 = 36;

pub(super) fn draw(frame: &mut Frame<'_>, app: &mut App) {
    let [heading, body, notice, keys] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
        Constraint::Length(1),
    ])
    .areas(frame.area());
    let columns = body.width.saturating_sub(FRAME_COLUMNS).into();
    let asked = app
        .prompt()
        .map(|(_, prompt)| prompt_lines(prompt, app.option, columns))
        .unwrap_or_default();

    // The prompt gets its room first: it is what a key will answer.
    let prompt_rows = rows(asked.len()).max(PROMPT_MIN_ROWS).min(body.height);
    let rest = body.height - prompt_rows;
    let session_rows = match rows(app.state.sessions.len() + 1).min(rest - rest / 4) {
        wanted if rest - wanted > FRAME_ROWS => wanted,
        _ => rest,
    };
    let [sessions, prompt, lower] = Layout::vertical([
        Constraint::Length(session_rows),
        Constraint::Length(prompt_rows),
        Constraint::Fill(1),
    ])
    .areas(body);
    let usage_columns = if app.state.gauges.is_empty() || lower.width < 2 * USAGE_COLUMNS {
        0
    } else {
        USAGE_COLUMNS
    };
    let [timeline, usage] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(usage_columns)]).areas(lower);

    frame.render_widget(heading_line(app), heading);
    draw_sessions(frame, sessions, app);
    draw_prompt(frame, prompt, app, asked);
    let recent = app.timeline.iter().rev().take(timeline.height.saturating_sub(FRAME_ROWS).into());
    let entries: Vec<_> = recent.rev().map(entry_line).collect();
    frame.render_widget(Paragraph::new(entries).block(panel("Activity", MUTED)), timeline);
    let gauges: Vec<_> = app.state.gauges.iter().map(gauge_line).collect();
    frame.render_widget(Paragraph::new(gauges).block(panel("Usage", MUTED)), usage);
    let said = app.state.reason.as_ref().or(app.notice.as_ref()).map_or("", String::as_str);
    frame.render_widget(Line::from(format!(" {}", display_text(said))).italic(), notice);
    frame.render_widget(keys_line(app, keys.width.into()), keys);
}

fn rows(lines: usize) -> u16 {
    u16::try_from(lines).unwrap_or(u16::MAX).saturating_add(FRAME_ROWS)
}

fn panel(title: &str, border: Color) -> Block<'static> {
    let title = Span::styled(format!(" {title} "), Style::reset().bold());
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border)
        .padding(Padding::horizontal(1))
        .title(title)
}

fn colour(status: &Status) -> Color {
    match status {
        Status::Idle => Color::Green,
        Status::Working => Color::Cyan,
        waiting if waiting.is_waiting() => Color::Yellow,
        _ => MUTED,
    }
}

fn heading_line(app: &App) -> Line<'static> {
    let state = &app.state;
    let tint = match state.link {
        LinkState::Live => Color::Green,
        LinkState::Connecting | LinkState::Stale => Color::Yellow,
        _ => Color::Red,
    };
    let mode = if state.mode == Some(Mode::Legacy) { " (legacy, read-only)" } else { "" };
    Line::from(vec![
        " Deckwire ".bold().reversed(),
        format!("  ● {}{mode}  ", state.link).fg(tint),
        format!("{}  {}", app.place, state.profile).fg(MUTED),
    ])
}

fn draw_sessions(frame: &mut Frame<'_>, area: Rect, app: &App) {
    let live = app.state.link == LinkState::Live;
    let row = |session: &Session| {
        let status = if live { Status::of(session) } else { Status::Offline };
        let name = if status == Status::Offline { state_name(session) } else { status.as_str() };
        let doing = session.question.as_deref().unwrap_or_else(|| activity(session));
        Row::new([
            display_text(session.display_name.as_ref().unwrap_or(&session.project_name)).bold(),
            display_text(session.agent_type.as_ref().map_or("", |agent| agent.as_str())).into(),
            format!("● {}", display_text(name)).fg(colour(&status)),
            session.context_percent.map(|used| format!("{used:>3.0}%")).unwrap_or_default().into(),
            Span::from(display_text(doing)),
        ])
    };
    let widths = [
        Constraint::Max(16),
        Constraint::Max(12),
        Constraint::Length(12),
        Constraint::Max(7),
        Constraint::Fill(1),
    ];
    let table = Table::new(app.state.sessions.iter().map(|session| row(session)), widths)
        .header(Row::new(["Project", "Agent", "State", "Context", "Doing"]).fg(MUTED))
        .highlight_symbol("▸ ")
        .highlight_spacing(ratatui::widgets::HighlightSpacing::Always)
        .block(panel(&format!("Sessions ({})", app.state.sessions.len()), MUTED));
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(app.chosen()));
}

fn draw_prompt(frame: &mut Frame<'_>, area: Rect, app: &mut App, lines: Vec<Line<'static>>) {
    let room = usize::from(area.height.saturating_sub(FRAME_ROWS));
    app.prompt_visible = room > 0 && area.width > FRAME_COLUMNS;
    app.scroll = app.scroll.min(lines.len().saturating_sub(room));
    let Some((position, prompt)) = app.prompt() else {
        let calm = Paragraph::new("Nobody is waiting for you.".fg(MUTED));
        return frame.render_widget(calm.block(panel("Prompt", MUTED)), area);
    };
    let mut title = format!("{} asks", display_text_within(&prompt.project_name, 30));
    if let Some((index, count)) = prompt.ask_group_index.zip(prompt.ask_group_count) {
        title += &format!(" (question {} of {count})", index.saturating_add(1));
    }
    let mut block = panel(&title, if prompt.ticket.is_some() { Color::Yellow } else { MUTED });
    if let waiting @ 2.. = app.state.prompts.len() {
        block =
            block.title(Line::from(format!(" {}/{waiting} Tab ", position + 1)).right_aligned());
    }
    if let hidden @ 1.. = lines.len().saturating_sub(room + app.scroll) {
        block = block.title_bottom(format!(" {hidden} more lines: PgDn ").red().bold());
    }
    let shown: Vec<_> = lines.into_iter().skip(app.scroll).collect();
    frame.render_widget(Paragraph::new(shown).block(block), area);
}

fn prompt_lines(prompt: &Prompt, highlighted: usize, columns: usize) -> Vec<Line<'static>> {
    let question =
        prompt.question.as_deref().unwrap_or("The question is only in the agent's terminal.");
    let mut lines: Vec<Line<'_>> =
        wrap(question, columns).into_iter().map(|line| line.bold().into()).collect();
    let details = prompt.question_detail.iter().flat_map(|detail| detail.lines());
    lines.extend(details.flat_map(|detail| wrap(detail, columns)).map(Line::from));
    lines.push(Line::default());
    for (position, option) in prompt.options.iter().enumerate() {
        let hint = if option.recommended == Some(true) { " (recommended)" } else { "" };
        let style = if prompt.can_select && position == highlighted {
            Style::new().yellow()
        } else {
            Style::new()
        };
        let label = wrap(&format!("{}{hint}", option.label), columns.saturating_sub(5));
        for (line, text) in label.into_iter().enumerate() {
            let cap = if line == 0 {
                key_cap(&(position + 1).to_string(), prompt.can_select)
            } else {
                "   ".into()
            };
            lines.push(Line::from(vec![cap, Span::styled(format!(" {text}"), style)]));
        }
    }
    if prompt.can_decide {
        lines.push(Line::from(vec![
            key_cap("y", true).green(),
            " Allow    ".into(),
            key_cap("n", true).red(),
            " Deny".into(),
        ]));
    }
    lines.extend(
        prompt
            .reason
            .as_ref()
            .map(|block| format!("No keys: {}.", describe_block(block)).fg(MUTED).into()),
    );
    lines
}

fn key_cap(key: &str, active: bool) -> Span<'static> {
    let cap = Span::from(format!(" {key} "));
    if active { cap.bold().reversed() } else { cap.fg(MUTED) }
}

/// Breaks at the panel's edge, so that every character of a command is shown and counted.
fn wrap(text: &str, columns: usize) -> Vec<String> {
    let clean = Span::from(display_text(text));
    let (mut lines, mut used) = (vec![String::new()], 0);
    for grapheme in clean.styled_graphemes(Style::new()) {
        let width = Span::from(grapheme.symbol).width();
        if used + width > columns && used > 0 {
            lines.push(String::new());
            used = 0;
        }
        lines.last_mut().expect("there is always a line").push_str(grapheme.symbol);
        used += width;
    }
    lines
}

fn entry_line(entry: &TimelineEntry) -> Line<'static> {
    let (mark, tint) = match entry.kind {
        TimelineKind::ChatStart => ("›", Color::Cyan),
        TimelineKind::ChatResponse | TimelineKind::ChatEnd => ("✓", Color::Green),
        TimelineKind::Error => ("✗", Color::Red),
        _ => ("·", MUTED),
    };
    let project = display_text_within(entry.project_name.as_deref().unwrap_or_default(), 12);
    let gap = " ".repeat(12_usize.saturating_sub(Span::from(&project).width()));
    let detail =
        entry.detail.as_deref().filter(|_| entry.tool_event == Some(true)).unwrap_or_default();
    Line::from(vec![
        format!(
            "{} {project}{gap} ",
            display_text_within(entry.local_hm.as_deref().unwrap_or_default(), 5)
        )
        .fg(MUTED),
        format!("{mark} ").fg(tint),
        display_text(&entry.raw).into(),
        format!(" {}", display_text(detail)).fg(MUTED),
    ])
}

fn gauge_line(gauge: &UsageGauge) -> Line<'static> {
    const CELLS: usize = 14;
    let tint = match gauge.percent {
        _ if gauge.stale => MUTED,
        80.0.. => Color::Red,
        50.0.. => Color::Yellow,
        _ => Color::Green,
    };
    let filled = (gauge.percent / 100.0 * CELLS as f64).round() as usize;
    let name = display_text_within(&format!("{} {}", gauge.provider, gauge.label), 12);
    Line::from(vec![
        format!("{name:<13}").into(),
        "━".repeat(filled).fg(tint),
        "─".repeat(CELLS - filled).fg(MUTED),
        format!("{:>4.0}%", gauge.percent).into(),
    ])
}

fn keys_line(app: &App, columns: usize) -> Line<'static> {
    if let Some(draft) = &app.draft {
        let label =
            format!(" To {} (Enter sends, Esc cancels): ", display_text_within(&draft.project, 16));
        let room = columns.saturating_sub(Span::from(&label).width() + 2);
        let tail = wrap(&draft.text, room).pop().unwrap_or_default();
        let space = if draft.text.ends_with(' ') { " " } else { "" };
        return Line::from(vec![label.cyan(), format!("{tail}{space}").into(), " ".reversed()]);
    }
    let steering = [("p", "prompt"), ("i", "interrupt"), ("e", "escape"), ("r", "review")];
    let keys = [("↑↓", "session")]
        .into_iter()
        .chain(steering.into_iter().filter(|_| app.in_control))
        .chain([("q", "quit")]);
    keys.flat_map(|(key, does)| [format!(" {key}").bold(), format!(" {does} ").fg(MUTED)]).collect()
}
