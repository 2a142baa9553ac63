//! The built-in font, and the host's fonts for the scripts that it lacks.
//!
//! Text is split into runs of one face here. The renderer's own fallback gives up on a line that
//! needs three faces, and the layout needs widths before anything is drawn.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use resvg::usvg::fontdb::{Database, FaceInfo, ID, Style};
use resvg::usvg::{Font, FontData, FontKey, FontResolver};
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};
use unicode_bidi::ParagraphBidiInfo;
use unicode_segmentation::UnicodeSegmentation;

const BUILT_IN: [&[u8]; 2] = [ttf_noto_sans::REGULAR, ttf_noto_sans::BOLD];
const MAX_REMEMBERED_CHARS: usize = 20_000;

/// Drawn in place of a character that no font has.
const MISSING: char = '?';

/// What stands for a prompt's marks where no font has them.
const SPELT_MARKS: [(char, &str); 3] = [('↵', "‹LF›"), ('⇥', "‹TAB›"), ('␣', "‹SP›")];
const SEPARATOR: &str = " · ";

pub(super) static FONTS: LazyLock<Fonts> =
    LazyLock::new(|| Fonts::with_host_fonts(Database::load_system_fonts));

/// Text in one face. `width` is in ems.
pub(super) struct Run {
    pub(super) face: usize,
    pub(super) text: String,
    pub(super) width: f32,
}

#[derive(Clone, Copy)]
struct Glyph {
    face: usize,
    advance: f32,
}

/// Faces 0 and 1 are built in, and the host's follow.
pub(super) struct Fonts {
    find_host_fonts: fn(&mut Database),
    /// Searched only once a character needs it.
    host: OnceLock<HostFonts>,
    glyphs: Mutex<HashMap<(char, bool), Option<Glyph>>>,
}

struct HostFonts {
    database: Database,
    /// The faces in order of preference, each with its data once it has been drawn with.
    faces: Vec<(ID, OnceLock<Option<FontData>>)>,
}

impl Fonts {
    pub(super) fn with_host_fonts(find_host_fonts: fn(&mut Database)) -> Self {
        Self { find_host_fonts, host: OnceLock::new(), glyphs: Mutex::default() }
    }

    /// The runs of a line, from left to right. Each part between two ` · ` has its own direction.
    pub(super) fn runs(&self, line: &str, bold: bool) -> Vec<Run> {
        let mut runs = Vec::new();
        for (position, part) in line.split(SEPARATOR).enumerate() {
            runs.extend(self.runs_by_face(if position == 0 { "" } else { SEPARATOR }, bold));
            let bidi = ParagraphBidiInfo::new(part, None);
            let (levels, ranges) =
                if part.is_empty() { Default::default() } else { bidi.visual_runs(0..part.len()) };
            for range in ranges {
                let mut by_face = self.runs_by_face(&part[range.clone()], bold);
                if levels[range.start].is_rtl() {
                    by_face.reverse();
                    // The renderer sees each run alone, and would take bare punctuation for English.
                    by_face
                        .iter_mut()
                        .for_each(|run| run.text = format!("\u{200f}{}\u{200f}", run.text));
                }
                runs.extend(by_face);
            }
        }
        runs
    }

    fn runs_by_face(&self, text: &str, bold: bool) -> Vec<Run> {
        let mut text = Cow::from(text);
        for (mark, spelt) in SPELT_MARKS {
            if text.contains(mark) && self.glyph(mark, bold).is_none() {
                text = text.replace(mark, spelt).into();
            }
        }
        let mut runs: Vec<Run> = Vec::new();
        for grapheme in text.graphemes(true) {
            // Joined letters are narrower than they measure, so words set one by one would straggle.
            if let Some(run) = runs.last_mut().filter(|_| grapheme == " ")
                && let Some(advance) = self.host_advance(run.face, ' ')
            {
                run.text.push(' ');
                run.width += advance;
                continue;
            }
            let base = grapheme.chars().next().and_then(|first| self.glyph(first, bold));
            let face = base.map_or(usize::from(bold), |glyph| glyph.face);
            let (mut text, mut width) = (String::new(), 0.0);
            let drawn = if base.is_some() { grapheme.to_owned() } else { MISSING.to_string() };
            for c in drawn.chars() {
                if let Some(glyph) = self.glyph(c, bold).filter(|glyph| glyph.face == face) {
                    text.push(c);
                    width += glyph.advance;
                }
            }
            match runs.last_mut() {
                Some(run) if run.face == face => {
                    run.text += &text;
                    run.width += width;
                }
                _ => runs.push(Run { face, text, width }),
            }
        }
        runs
    }

    fn glyph(&self, c: char, bold: bool) -> Option<Glyph> {
        let mut known = deckwire_world::tasks::lock(&self.glyphs);
        if known.len() >= MAX_REMEMBERED_CHARS {
            known.clear();
        }
        *known.entry((c, bold)).or_insert_with(|| {
            let face = usize::from(bold);
            let built_in = advance(BUILT_IN[face], 0, c).map(|advance| Glyph { face, advance });
            built_in.or_else(|| self.host().glyph(c, bold))
        })
    }

    fn host_advance(&self, face: usize, c: char) -> Option<f32> {
        let position = face.checked_sub(BUILT_IN.len())?;
        let host = self.host();
        host.database
            .with_face_data(host.faces[position].0, |data, index| advance(data, index, c))?
    }

    fn host(&self) -> &HostFonts {
        self.host.get_or_init(|| {
            let mut database = Database::new();
            (self.find_host_fonts)(&mut database);
            let mut faces: Vec<&FaceInfo> = database.faces().filter(|it| is_usable(it)).collect();
            // Any Noto CJK face has all three scripts, but some centre Japanese punctuation.
            faces.sort_by_key(|face| {
                let name = &face.post_script_name;
                (
                    name.contains("Serif") || name.contains("Mono"),
                    !name.contains("CJKjp"),
                    name.clone(),
                )
            });
            let faces = faces.iter().map(|face| (face.id, OnceLock::new())).collect();
            HostFonts { database, faces }
        })
    }
}

/// Colour emoji turn into blots at one bit a pixel.
fn is_usable(face: &FaceInfo) -> bool {
    let name = &face.post_script_name;
    face.style == Style::Normal && !name.contains("Color") && !name.contains("LastResort")
}

impl HostFonts {
    fn glyph(&self, c: char, bold: bool) -> Option<Glyph> {
        let wanted = if bold { 700 } else { 400 };
        let mut order: Vec<(usize, ID)> =
            self.faces.iter().map(|(id, _)| *id).enumerate().collect();
        order.sort_by_key(|(_, id)| self.database.face(*id).map(|it| it.weight.0.abs_diff(wanted)));
        let found = order.into_iter().find_map(|(position, id)| {
            let advance =
                self.database.with_face_data(id, |data, index| advance(data, index, c))??;
            Some(Glyph { face: BUILT_IN.len() + position, advance })
        });
        if found.is_none() && c.is_alphabetic() {
            static WARNED: std::sync::Once = std::sync::Once::new();
            WARNED.call_once(|| {
                tracing::warn!(
                    "no font has {c:?}, so Glance Frames show {MISSING:?} for it. Install one \
                     (on Debian, fonts-noto-cjk or fonts-noto-core) and restart the daemon"
                );
            });
        }
        found
    }
}

/// How far `c` moves the pen, in ems, or `None` if the face lacks it.
fn advance(data: &[u8], index: u32, c: char) -> Option<f32> {
    let font = FontRef::from_index(data, index).ok()?;
    let glyph = font.charmap().map(c)?;
    let em = font.metrics(Size::unscaled(), LocationRef::default()).units_per_em;
    let units =
        font.glyph_metrics(Size::unscaled(), LocationRef::default()).advance_width(glyph)?;
    (em > 0).then(|| units / f32::from(em))
}

/// A drawing names a face as the family `fN`.
impl FontResolver for Fonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        let family = font.families().first()?.to_string();
        family.trim_matches('"').strip_prefix('f')?.parse().ok().map(FontKey)
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        let face = usize::try_from(key.0).ok()?;
        if let Some(data) = BUILT_IN.get(face) {
            return Some(FontData::new(*data, 0));
        }
        let host = self.host();
        let (id, loaded) = host.faces.get(face - BUILT_IN.len())?;
        let copy = |data: &[u8], index| FontData { data: Arc::new(data.to_vec()), index };
        loaded.get_or_init(|| host.database.with_face_data(*id, copy)).clone()
    }
}
