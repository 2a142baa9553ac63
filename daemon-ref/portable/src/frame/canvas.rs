//! An SVG drawing in black, white and grey, whose text is measured and always stays text.

use unicode_segmentation::UnicodeSegmentation;

use super::fonts::Fonts;
use crate::text;

/// Full red marks a grey that is to be dithered. The soft edges of black shapes are not, since
/// dithered edges make small text ragged.
pub(super) const GREY: &str = "#ffbfbf";

/// More than the widest frame can show.
const MAX_LINE_BYTES: usize = 600;

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub(super) size: f32,
    bold: bool,
    align: Align,
    fill: &'static str,
}

impl Pen {
    pub(super) fn new(size: f32) -> Self {
        Self { size, bold: false, align: Align::Left, fill: "#000" }
    }

    pub(super) fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub(super) fn white(self) -> Self {
        Self { fill: "#fff", ..self }
    }

    pub(super) fn aligned(self, align: Align) -> Self {
        Self { align, ..self }
    }
}

pub(super) struct Canvas<'a> {
    fonts: &'a Fonts,
    svg: String,
}

impl<'a> Canvas<'a> {
    /// A drawing of `width` by `height` pixels, in units of `scale` pixels.
    pub(super) fn new(fonts: &'a Fonts, width: u32, height: u32, scale: f32) -> Self {
        let svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
             xml:space='preserve'><g transform='scale({scale})' style='font-kerning:none'>"
        );
        Self { fonts, svg }
    }

    pub(super) fn finish(self) -> String {
        self.svg + "</g></svg>"
    }

    /// Adds markup that holds no outside text.
    pub(super) fn shapes(&mut self, markup: &str) {
        self.svg += markup;
    }

    pub(super) fn rect(&mut self, (x, y): (f32, f32), (width, height): (f32, f32), fill: &str) {
        if width > 0.0 && height > 0.0 {
            self.shapes(&format!(
                "<rect x='{x}' y='{y}' width='{width}' height='{height}' fill='{fill}' \
                 shape-rendering='crispEdges'/>"
            ));
        }
    }

    pub(super) fn width(&self, text: &str, pen: Pen) -> f32 {
        self.fonts.runs(text, pen.bold).iter().map(|run| run.width * pen.size).sum()
    }

    /// Draws one line on the baseline `y`, shortened to `room`, and gives its width.
    pub(super) fn text(&mut self, text: &str, (x, y): (f32, f32), room: f32, pen: Pen) -> f32 {
        let line = self.fitted(&text::line(text, MAX_LINE_BYTES), room, pen);
        let width = self.width(&line, pen);
        let mut x = match pen.align {
            Align::Left => x,
            Align::Centre => x - width / 2.0,
            Align::Right => x - width,
        };
        for run in self.fonts.runs(&line, pen.bold) {
            let escaped = run.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            self.svg += &format!(
                "<text x='{x:.1}' y='{y:.1}' font-family='f{}' font-size='{}' fill='{}'>{escaped}</text>",
                run.face, pen.size, pen.fill
            );
            x += run.width * pen.size;
        }
        width
    }

    fn fitted(&self, line: &str, room: f32, pen: Pen) -> String {
        if self.width(line, pen) <= room {
            return line.to_owned();
        }
        let mut used = self.width("…", pen);
        let fits = |grapheme: &&str| {
            used += self.width(grapheme, pen);
            used <= room
        };
        let kept: String = line.graphemes(true).take_while(fits).collect();
        if kept.is_empty() { kept } else { format!("{}…", kept.trim_end()) }
    }
}
