//! What needs Unicode's larger tables. In WebAssembly, `deckwire_protocol::hosted` takes its place.

use icu_normalizer::ComposingNormalizerBorrowed;
use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_segmentation::UnicodeSegmentation;

pub(crate) fn nfc(text: &str) -> String {
    ComposingNormalizerBorrowed::new_nfc().normalize(text).into()
}

pub(crate) fn lowercase(text: &str) -> String {
    text.to_lowercase()
}

pub(crate) fn graphemes(text: &str) -> impl Iterator<Item = &str> {
    text.graphemes(true)
}

pub(crate) fn is_other_or_separator(c: char) -> bool {
    matches!(
        get_general_category(c),
        Category::Control
            | Category::Format
            | Category::PrivateUse
            | Category::Unassigned
            | Category::SpaceSeparator
            | Category::LineSeparator
            | Category::ParagraphSeparator
    )
}

pub(crate) fn is_alphabetic(c: char) -> bool {
    c.is_alphabetic()
}

pub(crate) fn is_alphanumeric(c: char) -> bool {
    c.is_alphanumeric()
}

pub(crate) fn is_other_letter(c: char) -> bool {
    get_general_category(c) == Category::OtherLetter
}

pub(crate) fn is_mark_without_width(c: char) -> bool {
    matches!(get_general_category(c), Category::NonspacingMark | Category::EnclosingMark)
}
