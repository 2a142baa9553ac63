//! Glance Frames: the Glance as pixels, for readers that draw nothing themselves.

mod canvas;
mod fonts;
mod icons;
mod layout;
mod route;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{Options, Resolvers, Tree};

use super::digest::short_signature;
use super::identity::Params;
use super::products::present_name;
use fonts::{FONTS, Fonts};
use layout::Content;
pub(super) use route::glance_frame;

const CUSTOM_SIDES: RangeInclusive<i64> = 128..=1600;
const BAYER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

/// Above the middle, so that thin strokes survive.
const INK_BELOW: u8 = 150;

/// Also the panel of an unknown board, as on the real daemons.
const X3: Panel = Panel { width: 792, height: 528, is_turned: true };

const BOARDS: [(&str, Panel); 5] = [
    ("xteink_x4", Panel::flat(800, 480)),
    ("xteink_x3", X3),
    ("trmnl_75", Panel::flat(800, 480)),
    ("nm_epd_420", Panel::flat(400, 300)),
    ("lilygo_epd47", Panel::flat(960, 540)),
];

pub(super) fn boards() -> Vec<&'static str> {
    BOARDS.map(|(board, _)| board).to_vec()
}

/// A display, as its frames are delivered.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Panel {
    width: u32,
    height: u32,
    /// Whether the panel is held upright while its memory runs the other way.
    is_turned: bool,
}

impl Panel {
    fn asked(board: Option<&str>, params: &Params) -> Self {
        let side = |key| params.number(key).filter(|side| CUSTOM_SIDES.contains(side));
        if let (Some(width), Some(height)) = (side("w"), side("h")) {
            return Self::flat(width as u32, height as u32);
        }
        let known = BOARDS.into_iter().find(|(name, _)| board.map(present_name) == Some(name));
        known.map_or(X3, |(_, panel)| panel)
    }

    const fn flat(width: u32, height: u32) -> Self {
        Self { width, height, is_turned: false }
    }

    /// The size as a person sees it.
    fn upright(self) -> (u32, u32) {
        if self.is_turned { (self.height, self.width) } else { (self.width, self.height) }
    }

    fn svg(self, fonts: &Fonts, content: &Content<'_>) -> String {
        let (width, height) = self.upright();
        layout::draw(fonts, content, width, height)
    }

    /// Changes with anything on the frame but the clock, so that a quiet minute costs no refresh.
    fn signature(self, content: &Content<'_>) -> String {
        let timeless = self.svg(&FONTS, &Content { clock: "", ..*content });
        short_signature(&format!("{self:?}{timeless}"))
    }

    fn render(self, content: &Content<'_>) -> Frame {
        self.render_with(&FONTS, content)
    }

    fn render_with(self, fonts: &Fonts, content: &Content<'_>) -> Frame {
        let resolvers = Resolvers { font: fonts, ..Resolvers::default() };
        let tree = Tree::from_str(&self.svg(fonts, content), &Options::default(), &resolvers)
            .expect("the canvas writes well-formed SVG");
        let (width, height) = self.upright();
        let mut pixmap = Pixmap::new(width, height).expect("a panel's sides are not zero");
        pixmap.fill(Color::WHITE);
        resvg::render(&tree, Transform::identity(), &mut pixmap.as_mut());

        let pixels = pixmap.pixels();
        let mut grey = Vec::with_capacity(pixels.len());
        for row in 0..self.height {
            for column in 0..self.width {
                let (x, y) = if self.is_turned { (width - 1 - row, column) } else { (column, row) };
                let pixel = pixels[(y * width + x) as usize];
                let is_white = match pixel.red() {
                    u8::MAX => pixel.green() > BAYER[y as usize % 4][x as usize % 4] * 16 + 7,
                    soft_edge => soft_edge >= INK_BELOW,
                };
                grey.push(if is_white { u8::MAX } else { 0 });
            }
        }
        Frame { panel: self, grey }
    }
}

/// Delivered pixels, each 0 or 255.
#[derive(PartialEq)]
struct Frame {
    panel: Panel,
    grey: Vec<u8>,
}

impl Frame {
    /// Rows from the top, the leftmost pixel in the high bit, 1 for white, padded with 0.
    fn packed(&self) -> Vec<u8> {
        let pack = |pixels: &[u8]| {
            pixels.iter().enumerate().fold(0, |byte, (bit, pixel)| byte | (pixel & (0x80 >> bit)))
        };
        let rows = self.grey.chunks(self.panel.width as usize);
        rows.flat_map(|row| row.chunks(8).map(pack)).collect()
    }

    fn png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.panel.width, self.panel.height);
        encoder.set_color(png::ColorType::Grayscale);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&self.grey).and(writer.finish()))
            .expect("the pixels fill the panel, and memory takes any write");
        file
    }
}
