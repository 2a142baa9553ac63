//! Where each field lies in a row's JSON, and how the next roster's row differs from it.
//!
//! From one roster to the next, a row is mostly the same text with other numbers in it. A valid
//! object stays valid, and keeps its keys, when whole values are swapped for valid ones. So only
//! those values need reading.

use std::ops::Range;

use crate::bytes::{are_equal, common_prefix};
use crate::scanner::UNREAD;
use crate::{Grammar, Span};

/// A set of a row's fields, by their places.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fields(pub u64);

impl Fields {
    /// The fields with these `names` among the `keys`. One that is not there fails the build.
    pub const fn named(keys: &[&str], mut names: &[&str]) -> Self {
        assert!(keys.len() < UNREAD as usize);
        let mut set = 0;
        while let [name, rest @ ..] = names {
            let mut place = 0;
            while !keys[place].eq_ignore_ascii_case(name) {
                place += 1;
            }
            (set, names) = (set | 1 << place, rest);
        }
        Self(set)
    }

    /// Whether the two have a field in common.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Takes on the fields of `other` too.
    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

const UNKNOWN: u64 = 1 << UNREAD;

/// The new length of the value that a row has in one of its spans.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    span: u32,
    len: u32,
}

/// A row's spans. Its JSON is kept with the other rows', where it is quicker to read in turn.
#[derive(Debug, Default)]
pub struct Layout {
    spans: Vec<Span>,
    /// Whether it must be read whole again: no one value decides a field whose key is repeated.
    pub is_doubtful: bool,
}

/// Takes a field's place, its JSON, and whether its key came before. Says whether it changed.
type TakeField<'a> = &'a mut dyn FnMut(usize, &str, bool) -> bool;

impl Layout {
    /// The fields that it has.
    pub fn fields(&self) -> Fields {
        Fields(self.spans.iter().fold(0, |has, span| has | span.field().0))
    }

    /// Becomes any row, and gives the fields that it has.
    pub fn set(&mut self, spans: &[Span]) -> Fields {
        let (mut has, mut repeats) = (0, 0);
        for span in spans {
            repeats |= has & span.field().0;
            has |= span.field().0;
        }
        spans.clone_into(&mut self.spans);
        self.is_doubtful = repeats & !UNKNOWN != 0;
        Fields(has)
    }

    /// Becomes a later form of the `old` row, and gives the fields whose text may differ.
    pub fn replace(&mut self, grammar: &Grammar, old: &str, json: &str, spans: &[Span]) -> Fields {
        let (mut before, mut had, mut kept) = ([0; u64::BITS as usize], 0, 0);
        for (at, span) in (0_u32..).zip(&self.spans) {
            before[usize::from(span.place)] = at;
            had |= span.field().0;
        }
        for span in spans.iter().filter(|span| span.field().meets(Fields(had))) {
            let was = self.spans[before[usize::from(span.place)] as usize];
            if are_equal(&old.as_bytes()[was.range()], &json.as_bytes()[span.range()]) {
                kept |= span.field().0;
            }
        }
        let was_doubtful = self.is_doubtful;
        let has = self.set(spans).0;
        if was_doubtful || self.is_doubtful { grammar.all() } else { Fields((had | has) & !kept) }
    }

    /// Where the value of this field lies.
    pub fn find(&self, field: Fields) -> Option<Range<usize>> {
        self.spans.iter().rfind(|span| span.field() == field).map(|span| span.range())
    }

    /// Gives these `fields` to `take`, with null for each that is absent. Returns those that changed.
    pub fn read(&self, json: &str, fields: Fields, take: TakeField<'_>) -> Fields {
        let (wanted, mut read, mut changed) = (fields.0 & !UNKNOWN, 0, 0);
        let spans = if wanted == 0 { &[] } else { &self.spans[..] };
        for span in spans.iter().filter(|span| span.field().meets(Fields(wanted))) {
            let is_repeat = span.field().meets(Fields(read));
            changed |=
                u64::from(take(span.place.into(), &json[span.range()], is_repeat)) << span.place;
            read |= span.field().0;
        }
        while read != wanted {
            let absent = (wanted & !read).trailing_zeros();
            changed |= u64::from(take(absent as usize, "null", false)) << absent;
            read |= 1 << absent;
        }
        Fields(changed)
    }

    /// If `json` starts with this `old` row but for values other than its id, adds those to `edits`
    /// and gives that row's length.
    pub fn compare(
        &self,
        grammar: &Grammar,
        old: &[u8],
        json: &str,
        edits: &mut Vec<Edit>,
    ) -> Option<usize> {
        if self.is_doubtful {
            return None;
        }
        let (mut was, mut at, mut spans) = (0, 0, (0..).zip(&self.spans));
        loop {
            let same = common_prefix(old.get(was..)?, json.as_bytes().get(at..)?);
            if was + same == old.len() {
                return u32::try_from(at + same).is_ok().then_some(at + same);
            }
            // A number that has grown differs only where it ended before.
            let (span, value) = spans.find(|(_, it)| it.range().end >= was + same)?;
            if value.range().start > was + same || value.field() == grammar.id {
                return None;
            }
            let start = at + value.range().start - was;
            let len = grammar.value_len(json, start)?;
            edits.push(Edit { span, len: len as u32 });
            (was, at) = (value.range().end, start + len);
        }
    }

    /// Becomes the row in which [`compare`](Self::compare) found `edits`, and gives their fields.
    pub fn apply(&mut self, edits: &[Edit]) -> Fields {
        let mut edited = Fields::default();
        for edit in edits {
            let [span, later @ ..] = &mut self.spans[edit.span as usize..] else { continue };
            edited.add(span.field());
            let growth = (span.start + edit.len).wrapping_sub(span.end);
            span.end = span.start + edit.len;
            for later in later.iter_mut().take_while(|_| growth != 0) {
                later.start = later.start.wrapping_add(growth);
                later.end = later.end.wrapping_add(growth);
            }
        }
        edited
    }
}
