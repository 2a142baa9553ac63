//! Standard functions whose tables JavaScript has already, so that the WebAssembly needs no copy.
//! `bindings/node/src/wasm/hosted.ts` gives them.

#[allow(unsafe_code)]
#[link(wasm_import_module = "host")]
unsafe extern "C" {
    // SAFETY: each reads only `bytes` bytes of UTF-8 at `text`, and writes only `room` at `out`.
    safe fn parse_number(text: *const u8, bytes: usize) -> f64;
    safe fn is_in_category(category: u32, code_point: u32) -> bool;
    safe fn first_grapheme(text: *const u8, bytes: usize) -> usize;
    safe fn convert(lower: bool, text: *const u8, bytes: usize, out: *mut u8, room: usize)
    -> usize;
}

/// Neither NFC nor lower case makes a text longer than this many times.
const MAX_GROWTH: usize = 3;
/// Few graphemes are longer.
const FIRST_LOOK_BYTES: usize = 16;

/// The number that a JSON value is, or else NaN.
pub(crate) fn number(json: &str) -> f64 {
    parse_number(json.as_ptr(), json.len())
}

/// `text` in NFC.
pub fn nfc(text: &str) -> String {
    converted(text, false)
}

/// `text` in lower case.
pub fn lowercase(text: &str) -> String {
    converted(text, true)
}

fn converted(text: &str, lower: bool) -> String {
    let mut out = vec![0; MAX_GROWTH * text.len()];
    let bytes = convert(lower, text.as_ptr(), text.len(), out.as_mut_ptr(), out.len());
    out.truncate(bytes);
    String::from_utf8(out).unwrap_or_default()
}

/// The extended grapheme clusters of `text`.
pub fn graphemes(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut look = FIRST_LOOK_BYTES;
        let len = loop {
            let seen = text.floor_char_boundary(look);
            let len = match text.as_bytes() {
                [] => return None,
                [b' '..=b'~', b' '..=b'~', ..] => 1,
                _ => first_grapheme(text.as_ptr(), seen),
            };
            if len < seen || seen == text.len() {
                break len;
            }
            look *= 2;
        };
        let grapheme;
        (grapheme, text) = text.split_at(len);
        Some(grapheme)
    })
}

/// Whether the general category of `c` starts with C or Z.
pub fn is_other_or_separator(c: char) -> bool {
    !c.is_ascii_graphic() && is_in_category(0, c.into())
}

/// Whether it is Lo.
pub fn is_other_letter(c: char) -> bool {
    is_in_category(1, c.into())
}

/// Whether it is Mn or Me.
pub fn is_mark_without_width(c: char) -> bool {
    is_in_category(2, c.into())
}

/// Whether it has the property Alphabetic.
pub fn is_alphabetic(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphabetic() } else { is_in_category(3, c.into()) }
}

/// Whether it has that, or its general category starts with N.
pub fn is_alphanumeric(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() } else { is_in_category(4, c.into()) }
}
