//! Glance Frames: the Glance, drawn by the daemon for a panel.

use deckwire_protocol::Capability;
use deckwire_protocol::limits::MAX_VERSION_LEN;
use deckwire_protocol::portable::reply_header::{FRAME_HEIGHT, FRAME_SIG, FRAME_WIDTH};
use serde::Deserialize;

use super::settings::invalid;
use super::{Reply, Request, Settings};
use crate::error::Error;
use crate::link::identity::check_identity_value;

const SIDES: std::ops::RangeInclusive<u32> = 128..=1600;
const MAX_FRAME_BYTES: usize = 4 * 1024 * 1024;
const PNG_MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";

records! {
    /// Which Glance Frame is meant. The default is packed pixels for the reader's own board.
    #[derive(Default, Deserialize)]
    #[serde(default)]
    pub struct FrameRequest {
        /// The panel, such as `xteink_x4`. A reader with an identity always gets its own.
        pub board: Option<String>,
        /// A width from 128 to 1600, in place of the board's. It needs `height`.
        pub width: Option<u32>,
        /// A height from 128 to 1600, in place of the board's. It needs `width`.
        pub height: Option<u32>,
        /// Whether to get a PNG file in place of packed pixels.
        pub png: bool,
    }

    /// The Glance as a picture.
    pub struct GlanceFrame {
        /// Its width in pixels.
        pub width: u32,
        /// Its height in pixels.
        pub height: u32,
        /// Changes when the content does, but not with the clock. Redraw a panel only then.
        pub sig: String,
        /// A PNG file, or else rows from the top, each padded to whole bytes, with the leftmost
        /// pixel in the high bit and 1 for white.
        pub data: Vec<u8>,
    }
}

impl GlanceFrame {
    /// A frame as it was saved.
    #[doc(hidden)]
    pub fn new(width: u32, height: u32, sig: String, data: Vec<u8>) -> Self {
        Self { width, height, sig, data }
    }
}

impl Settings {
    /// It goes in the query even with an identity, whose headers older daemons ignore.
    fn board<'a>(&'a self, wanted: &'a FrameRequest) -> Option<&'a String> {
        self.identity.as_ref().map(|it| &it.board).or(wanted.board.as_ref())
    }

    /// The name under which a frame is saved.
    pub fn frame_key(&self, wanted: &FrameRequest) -> Result<String, Error> {
        let size = match (wanted.width, wanted.height) {
            (None, None) => String::new(),
            (Some(w), Some(h)) if SIDES.contains(&w) && SIDES.contains(&h) => format!("{w}x{h}"),
            _ => return Err(invalid("Give both width and height, each from 128 to 1600.")),
        };
        let board = self.board(wanted);
        board.map(|board| check_identity_value("board", board, MAX_VERSION_LEN)).transpose()?;
        let format = if wanted.png { "png" } else { "packed" };
        Ok(format!("{}/{size}/{format}", board.map_or("", String::as_str)))
    }

    /// The request for a frame, conditional on the saved one.
    pub fn frame_request(
        &self,
        wanted: &FrameRequest,
        saved: Option<&GlanceFrame>,
    ) -> Result<Request, Error> {
        self.require(&Capability::GlanceRead)?;
        Ok(self
            .request("/glance-frame", MAX_FRAME_BYTES)
            .with("board", self.board(wanted))
            .with("w", wanted.width)
            .with("h", wanted.height)
            .with("format", wanted.png.then_some("png"))
            .with("sig", saved.map(|frame| &frame.sig)))
    }
}

impl Reply {
    /// The frame that this reply has, or confirms.
    pub fn frame(
        &self,
        wanted: &FrameRequest,
        saved: Option<&GlanceFrame>,
    ) -> Result<GlanceFrame, Error> {
        let read = || {
            if self.status == 304 {
                return saved.cloned();
            }
            let side = |name| self.header(name)?.parse().ok().filter(|side| SIDES.contains(side));
            let (width, height): (u32, u32) = (side(FRAME_WIDTH)?, side(FRAME_HEIGHT)?);
            let is_whole = match wanted.png {
                true => self.body.starts_with(PNG_MAGIC),
                false => self.body.len() == (width.div_ceil(8) * height) as usize,
            };
            let sig = self.header(FRAME_SIG)?.to_owned();
            is_whole.then(|| GlanceFrame { width, height, sig, data: self.body.clone() })
        };
        read().ok_or_else(|| self.not_a_daemon())
    }
}
