//! Where things go on a Glance Frame.
//!
//! The layout is in units that give every frame a short side of 480, or 360 on small panels so
//! that their text stays legible. A wide frame has two columns and a tall one has one. What does
//! not fit is left out.

use deckwire_protocol::portable::{Glance, GlanceUsage, Weather, WeatherDay, fahrenheit};
use jiff::civil::Date;

use super::canvas::{Align, Canvas, GREY, Pen};
use super::fonts::Fonts;
use super::icons;

const MARGIN: f32 = 20.0;
const HEADER: f32 = 54.0;
const FOOTER: f32 = 28.0;
const GAP: f32 = 16.0;
const PRESENT_HEIGHT: f32 = 112.0;
const RIBBON_HEIGHT: f32 = 128.0;
const CUE_HEIGHT: f32 = 58.0;
const HEADING_HEIGHT: f32 = 28.0;
const WRAPUP_HEIGHT: f32 = 50.0;
const USAGE_HEIGHT: f32 = 46.0;

/// What a frame shows.
pub(super) struct Content<'a> {
    pub(super) glance: &'a Glance,
    /// How many sessions wait, work and idle, counting those that have no line.
    pub(super) tally: &'a str,
    pub(super) date: Date,
    /// `HH:MM`, or empty in the drawing that is signed.
    pub(super) clock: &'a str,
    pub(super) in_fahrenheit: bool,
    pub(super) is_night: bool,
    /// Whether noon has passed, so that at night today has no sun left.
    pub(super) is_late: bool,
}

/// The part of a column that is still free.
struct Column {
    x: f32,
    y: f32,
    width: f32,
    bottom: f32,
}

impl Column {
    /// Takes `height` from the top and gives where it starts, if it fits.
    fn take(&mut self, height: f32) -> Option<f32> {
        let top = self.y;
        (top + height <= self.bottom).then(|| {
            self.y += height;
            top
        })
    }

    fn right(&self) -> f32 {
        self.x + self.width
    }
}

pub(super) fn draw(fonts: &Fonts, content: &Content<'_>, width: u32, height: u32) -> String {
    let short_side = width.min(height) as f32;
    let scale = short_side / if short_side < 400.0 { 360.0 } else { 480.0 };
    let mut canvas = Canvas::new(fonts, width, height, scale);
    let (width, height) = (width as f32 / scale, height as f32 / scale);
    header(&mut canvas, content, width);

    let (y, bottom) = (HEADER + GAP, height - FOOTER);
    let mut page = Column { x: MARGIN, y, width: width - 2.0 * MARGIN, bottom };
    if let Some(weather) = &content.glance.weather {
        if width >= 640.0 {
            let half = page.width / 2.0 - MARGIN;
            forecast(&mut canvas, content, weather, &mut Column { width: half, ..page });
            canvas.rect((width / 2.0, y), (1.5, bottom - y), "#000");
            page = Column { x: width / 2.0 + MARGIN, width: half, ..page };
        } else {
            let mut top = Column { bottom: y + (bottom - y) * 0.5, ..page };
            forecast(&mut canvas, content, weather, &mut top);
            page.y = top.y + 6.0;
        }
        if let Some(source) = &weather.source {
            let link = source.attribution_url.trim_start_matches("https://");
            let credit = format!("{} · {link}", source.attribution_text);
            let pen = Pen::new(if width >= 560.0 { 14.0 } else { 12.5 });
            canvas.text(&credit, (MARGIN, height - 9.0), width - 2.0 * MARGIN, pen);
        }
    }
    agents(&mut canvas, content, &mut page);
    canvas.finish()
}

fn header(canvas: &mut Canvas<'_>, content: &Content<'_>, width: f32) {
    canvas.rect((0.0, 0.0), (width, HEADER), "#000");
    let pen = Pen::new(25.0).bold().white();
    let format = if width >= 640.0 { "%A %-d %B" } else { "%a %-d %B" };
    let date = content.date.strftime(format).to_string();
    canvas.text(&date, (MARGIN, 36.0), width - 2.0 * MARGIN - 80.0, pen);
    canvas.text(content.clock, (width - MARGIN, 36.0), 80.0, pen.aligned(Align::Right));
}

impl Content<'_> {
    fn degrees(&self, celsius: Option<f64>) -> String {
        let value = celsius.map(|it| if self.in_fahrenheit { fahrenheit(it) } else { it });
        value.map_or_else(|| "–".to_owned(), |value| format!("{}°", value.round() as i64))
    }
}

fn forecast(
    canvas: &mut Canvas<'_>,
    content: &Content<'_>,
    weather: &Weather,
    column: &mut Column,
) {
    if let Some(top) = column.take(PRESENT_HEIGHT) {
        present(canvas, content, weather, column, top);
    }
    let days: Vec<&WeatherDay> = weather.days.iter().flatten().take(5).collect();
    if let Some(top) = column.take(RIBBON_HEIGHT) {
        let step = column.width / days.len() as f32;
        for (position, day) in days.into_iter().enumerate() {
            ribbon_day(
                canvas,
                content,
                day,
                (column.x + step * (position as f32 + 0.5), top),
                step,
            );
        }
    }
    for cue in weather.cues.iter().flatten().take(2) {
        let Some(top) = column.take(CUE_HEIGHT) else { break };
        let (x, room) = (column.x + 20.0, column.width - 20.0);
        canvas.rect((column.x, top + 4.0), (8.0, 44.0), "#000");
        canvas.text(&cue.title, (x, top + 21.0), room, Pen::new(20.0).bold());
        canvas.text(cue.detail.as_deref().unwrap_or(""), (x, top + 44.0), room, Pen::new(17.0));
    }
}

fn present(
    canvas: &mut Canvas<'_>,
    content: &Content<'_>,
    weather: &Weather,
    column: &Column,
    top: f32,
) {
    if let Some(code) = weather.code {
        icons::draw(canvas, code, content.is_night, (column.x, top), 92.0);
    }
    let x = column.x + 102.0;
    let width = canvas.text(
        &content.degrees(weather.temp_c),
        (x, top + 70.0),
        170.0,
        Pen::new(62.0).bold(),
    );
    let unit = weather.temp_c.map_or("", |_| if content.in_fahrenheit { "F" } else { "C" });
    // Under the degree sign, where it takes no room from the lines beside it.
    canvas.text(
        unit,
        (x + width - 4.0, top + 70.0),
        24.0,
        Pen::new(24.0).bold().aligned(Align::Right),
    );
    let x = x + width + 14.0;
    let [low, high] = [weather.today_min_c, weather.today_max_c].map(|it| content.degrees(it));
    let range = format!("{low} to {high}");
    let lines = [
        (weather.place.as_deref(), Pen::new(20.0).bold()),
        (weather.summary.as_deref(), Pen::new(19.0)),
        (weather.today_min_c.map(|_| range.as_str()), Pen::new(19.0)),
    ];
    let lines = lines.into_iter().filter_map(|(line, pen)| Some((line?, pen)));
    for (row, (line, pen)) in lines.enumerate() {
        canvas.text(line, (x, top + 28.0 + 26.0 * row as f32), column.right() - x, pen);
    }
}

fn ribbon_day(
    canvas: &mut Canvas<'_>,
    content: &Content<'_>,
    day: &WeatherDay,
    (centre, top): (f32, f32),
    room: f32,
) {
    let pen = Pen::new(18.0).aligned(Align::Centre);
    let date = day.date.as_deref().and_then(|date| date.parse::<Date>().ok());
    if let Some(date) = date {
        canvas.text(&date.strftime("%a").to_string(), (centre, top + 16.0), room, pen);
    }
    if let Some(code) = day.code {
        let is_over = content.is_night && content.is_late && date == Some(content.date);
        icons::draw(canvas, code, is_over, (centre - 23.0, top + 23.0), 46.0);
    }
    canvas.text(&content.degrees(day.max_c), (centre, top + 90.0), room, pen.bold());
    canvas.text(&content.degrees(day.min_c), (centre, top + 111.0), room, pen);
}

fn agents(canvas: &mut Canvas<'_>, content: &Content<'_>, column: &mut Column) {
    let Content { glance, tally, .. } = content;
    let lines = glance.wrapup.as_deref().unwrap_or_default();
    let usage = glance.usage.as_deref().unwrap_or_default();
    let is_roomy = column.bottom - column.y >= 240.0;
    if is_roomy {
        let title = if tally.is_empty() { "agents" } else { tally };
        heading(canvas, &title.to_uppercase(), column);
    }
    if let Some(top) = lines.is_empty().then(|| column.take(WRAPUP_HEIGHT)).flatten() {
        canvas.text("No sessions", (column.x, top + 20.0), column.width, Pen::new(20.0));
    }
    // A small panel keeps room for the first quota.
    let kept = if usage.is_empty() { 0.0 } else { USAGE_HEIGHT };
    column.bottom -= kept;
    for line in lines {
        let (name, state) = line.split_once(": ").unwrap_or((line, ""));
        let Some(top) = column.take(if is_roomy { WRAPUP_HEIGHT } else { 26.0 }) else { break };
        let (x, y) = (column.x, top + 19.0);
        let used = canvas.text(name, (x, y), column.width, Pen::new(20.0).bold()) + 10.0;
        let (at, room) = if is_roomy {
            ((x, y + 22.0), column.width)
        } else {
            ((x + used, y), column.width - used)
        };
        canvas.text(state, at, room, Pen::new(18.0));
    }
    column.bottom += kept;
    if is_roomy && !usage.is_empty() && column.bottom - column.y >= 40.0 + USAGE_HEIGHT {
        column.y += 12.0;
        heading(canvas, "USAGE", column);
    }
    for row in usage {
        let Some(top) = column.take(USAGE_HEIGHT) else { break };
        quota(canvas, row, column, top);
    }
}

fn heading(canvas: &mut Canvas<'_>, title: &str, column: &mut Column) {
    if let Some(top) = column.take(HEADING_HEIGHT) {
        let pen = Pen::new(15.0).bold();
        let used = canvas.text(title, (column.x, top + 14.0), column.width, pen) + 10.0;
        canvas.rect((column.x + used, top + 8.0), (column.width - used, 1.5), "#000");
    }
}

fn quota(canvas: &mut Canvas<'_>, row: &GlanceUsage, column: &Column, top: f32) {
    let figures: Vec<String> = [
        row.primary_percent.map(|percent| format!("5 h {percent}%")),
        row.secondary_percent.map(|percent| format!("week {percent}%")),
        row.stale.then(|| "stale".to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect();
    let used = canvas.text(&row.label, (column.x, top + 18.0), column.width, Pen::new(18.0).bold());
    let pen = Pen::new(17.0).aligned(Align::Right);
    canvas.text(&figures.join(" · "), (column.right(), top + 18.0), column.width - used - 8.0, pen);

    let percent = row.primary_percent.or(row.secondary_percent).unwrap_or(0) as f32;
    canvas.rect((column.x, top + 26.0), (column.width, 12.0), GREY);
    canvas.rect((column.x, top + 26.0), (column.width * percent / 100.0, 12.0), "#000");
}
