//! The difference of two states, in the form that [`Client::state`](crate::Client::state) gives.

use std::ops::Range;
use std::sync::Arc;

use deckwire::{AgentSummary, DaemonLink, DeckState, Prompt, Session, Slot, UsageGauge};
use deckwire_core::{Origin, RosterChange};
use deckwire_protocol::json::{Overlay, Value};
use foldhash::HashMap;

/// Items that changed in yet other fields go together, which bounds the passes over a list.
const MAX_GROUPS: usize = 16;
/// Most patches fit.
const USUAL_BYTES: usize = 2048;

/// What needs no comparing in a list.
#[derive(Clone, Copy)]
enum Known<'a> {
    Nothing,
    /// Each item is where it was, and can differ only in its `KEYS`.
    Places,
    Change(&'a RosterChange),
}

pub(crate) fn patch(version: u32, old: Option<&DeckState>, new: &DeckState) -> String {
    let change = old.and_then(|old| new.sessions.change_since(&old.sessions));
    let keeps_lineup = old.is_some_and(|old| new.sessions.is_arranged_like(&old.sessions));
    let lineup = if keeps_lineup { Known::Places } else { Known::Nothing };
    let mut json = Vec::with_capacity(USUAL_BYTES);
    json.extend_from_slice(br#"{"version":"#);
    version.write(&mut json);
    write_key("set", &mut json);
    write_group(&mut json, *b"{}", &mut |json| {
        macro_rules! fields {
            ($($key:literal $name:ident),*) => {
                $(if old.is_none_or(|old| old.$name != new.$name) {
                    write_key($key, json);
                    new.$name.write(json);
                })*
            };
        }
        macro_rules! list {
            ($name:ident, $known:expr) => {
                write_list(stringify!($name), old.map(|old| &*old.$name), &new.$name, $known, json)
            };
        }
        fields!("link" link, "reason" reason, "profile" profile, "mode" mode);
        fields!("capabilities" capabilities, "serverVersion" server_version, "status" status);
        list!(sessions, change.map_or(lineup, Known::Change));
        list!(prompts, Known::Nothing);
        list!(agents, lineup);
        list!(slots, lineup);
        fields!("usage" usage);
        list!(gauges, Known::Nothing);
        fields!("display" display, "brightness" brightness, "skippedFrames" skipped_frames);
        list!(daemons, Known::Nothing);
    });
    json.push(b'}');
    String::from_utf8(json).expect("JSON is UTF-8")
}

/// An item of one of the state's lists.
trait Item: PartialEq + Value {
    /// The fields that can be replaced one by one.
    const KEYS: &[&str] = &[];

    /// What finds it after it has moved.
    fn key(&self) -> &str;

    /// Whether an item with the same key differs at most in `KEYS`. If not, it goes whole.
    fn follows(&self, old: &Self) -> bool {
        self == old
    }

    /// A bit for each of `KEYS` that differs.
    fn differences(&self, _old: &Self) -> u64 {
        0
    }

    fn field(&self, _place: usize) -> Option<&dyn Value> {
        None
    }
}

/// `KEYS`, `differences` and `field`, from one list.
macro_rules! edited_in {
    ($($key:literal $name:ident),*) => {
        const KEYS: &[&str] = &[$($key),*];

        fn differences(&self, old: &Self) -> u64 {
            let differ = [$(self.$name != old.$name),*];
            differ.iter().rfold(0, |bits, &differs| bits << 1 | u64::from(differs))
        }

        fn field(&self, place: usize) -> Option<&dyn Value> {
            Some([$(&self.$name as &dyn Value),*][place])
        }
    };
}

impl Item for Arc<Session> {
    const KEYS: &[&str] = Session::KEYS;

    fn key(&self) -> &str {
        &self.id
    }

    fn follows(&self, _old: &Self) -> bool {
        true
    }

    fn differences(&self, old: &Self) -> u64 {
        if Self::ptr_eq(self, old) { 0 } else { Session::differences(self, old) }
    }

    fn field(&self, place: usize) -> Option<&dyn Value> {
        Session::VALUES[place](self)
    }
}

/// A summary changes with any session's status, but its long list of ids seldom does.
impl Item for AgentSummary {
    edited_in!(
        "status" status, "activeSessionId" active_session_id, "working" working, "waiting" waiting
    );

    fn key(&self) -> &str {
        self.agent.as_str()
    }

    fn follows(&self, old: &Self) -> bool {
        self.session_ids == old.session_ids
    }
}

/// A press takes its ticket away, which must not send a long diff again.
impl Item for Prompt {
    edited_in!("ticket" ticket, "reason" reason, "canDecide" can_decide, "canSelect" can_select);

    fn key(&self) -> &str {
        &self.session_id
    }

    fn follows(&self, old: &Self) -> bool {
        let edited = || {
            let mut it = old.clone();
            (it.ticket, it.reason) = (self.ticket, self.reason.clone());
            (it.can_decide, it.can_select) = (self.can_decide, self.can_select);
            it
        };
        self == old || *self == edited()
    }
}

impl Item for Slot {
    edited_in!("status" status);

    fn key(&self) -> &str {
        self.session_id.as_deref().unwrap_or_default()
    }

    fn follows(&self, _old: &Self) -> bool {
        true
    }
}

impl Item for UsageGauge {
    fn key(&self) -> &str {
        &self.label
    }
}

impl Item for DaemonLink {
    fn key(&self) -> &str {
        &self.name
    }
}

fn write_list<T: Item>(
    name: &str,
    old: Option<&[T]>,
    new: &[T],
    known: Known<'_>,
    json: &mut Vec<u8>,
) {
    if old.is_some_and(|old| std::ptr::eq(old, new)) {
        return;
    }
    let before = old.unwrap_or_default();
    let lists = Lists {
        lens: (before.len(), new.len()),
        old_key: &|was| before[was].key(),
        new_key: &|at| new[at].key(),
        follows: &|was, at| new[at].follows(&before[was]),
        differences: &|was, at| new[at].differences(&before[was]),
        edits_in_place: &|| {
            let changes = new.iter().zip(before).map(|(new, old)| new.differences(old));
            changes.enumerate().filter(|(_, changed)| *changed != 0).collect()
        },
        item: &|at| &new[at],
        keys: T::KEYS,
        field: &|at, place| new[at].field(place),
    };
    lists.write_change(name, old.is_none(), known, json);
}

/// An old list and a new one, with their items known by place, so that all types share this code.
struct Lists<'a> {
    lens: (usize, usize),
    old_key: &'a dyn Fn(usize) -> &'a str,
    new_key: &'a dyn Fn(usize) -> &'a str,
    follows: &'a dyn Fn(usize, usize) -> bool,
    differences: &'a dyn Fn(usize, usize) -> u64,
    edits_in_place: &'a dyn Fn() -> Vec<(usize, u64)>,
    item: &'a dyn Fn(usize) -> &'a dyn Value,
    keys: &'a [&'a str],
    field: &'a dyn Fn(usize, usize) -> Option<&'a dyn Value>,
}

impl Lists<'_> {
    fn write_change(&self, name: &str, is_first: bool, known: Known<'_>, json: &mut Vec<u8>) {
        let found;
        let change = match known {
            Known::Change(change) => change,
            Known::Places => {
                found = RosterChange::Edits((self.edits_in_place)());
                &found
            }
            Known::Nothing => {
                found = RosterChange::Origins(self.origins());
                &found
            }
        };
        // No origins are needed where every item has kept its place.
        let (origins, mut edits) = match change {
            RosterChange::Edits(edits) => (None, edits.clone()),
            RosterChange::Origins(origins) => {
                let places = origins.iter().map(|it| it.map(|it| it.was));
                let has_moved = !places.eq((0..self.lens.0).map(Some));
                let changes = origins.iter().map(|it| it.map_or(0, |it| it.changed));
                (has_moved.then_some(origins), changes.enumerate().collect())
            }
        };
        edits.retain(|(_, changed)| *changed != 0);
        if is_first || origins.is_some() || !edits.is_empty() {
            write_key(name, json);
            write_group(json, *b"[]", &mut |json| {
                match origins {
                    Some(origins) => self.write_items(origins, json),
                    None => write_slice(0..self.lens.0, json),
                }
                self.write_edits(&mut edits, json);
            });
        }
    }

    fn origins(&self) -> Vec<Option<Origin>> {
        let (old_len, new_len) = self.lens;
        let (mut by_key, mut next) = (None::<HashMap<&str, usize>>, 0);
        let origin = |at| {
            let key = (self.new_key)(at);
            let was = Some(next).filter(|&was| was < old_len && (self.old_key)(was) == key);
            let was = was.or_else(|| {
                let places = || (0..old_len).map(|was| ((self.old_key)(was), was)).collect();
                by_key.get_or_insert_with(places).get(key).copied()
            })?;
            next = was + 1;
            (self.follows)(was, at).then(|| Origin { was, changed: (self.differences)(was, at) })
        };
        (0..new_len).map(origin).collect()
    }

    fn write_items(&self, origins: &[Option<Origin>], json: &mut Vec<u8>) {
        let mut kept = 0..0;
        for (at, origin) in origins.iter().enumerate() {
            match origin {
                Some(origin) if origin.was == kept.end => kept.end += 1,
                Some(Origin { was, .. }) => {
                    write_slice(std::mem::replace(&mut kept, *was..was + 1), json);
                }
                None => {
                    write_slice(std::mem::take(&mut kept), json);
                    json.push(b',');
                    (self.item)(at).write(json);
                }
            }
        }
        write_slice(kept, json);
    }

    /// Items that changed in the same fields go together, as most do.
    fn write_edits(&self, left: &mut [(usize, u64)], json: &mut Vec<u8>) {
        let mut places = Vec::with_capacity(left.len());
        for group in 1..=MAX_GROUPS {
            let mut fields = 0;
            places.clear();
            for (at, changed) in left.iter_mut() {
                if *changed != 0 && (fields == 0 || fields == *changed || group == MAX_GROUPS) {
                    fields |= std::mem::take(changed);
                    places.push(*at);
                }
            }
            if fields == 0 {
                return;
            }
            json.extend_from_slice(b",[");
            write_each(&places, json, &|at, json| at.write(json));
            json.push(b',');
            write_group(json, *b"{}", &mut |json| {
                for (place, key) in self.keys.iter().enumerate() {
                    if fields & 1 << place != 0 {
                        write_key(key, json);
                        write_each(&places, json, &|at, json| {
                            (self.field)(at, place).unwrap_or(&()).write(json);
                        });
                    }
                }
            });
            json.push(b']');
        }
    }
}

fn write_each(places: &[usize], json: &mut Vec<u8>, write: &dyn Fn(usize, &mut Vec<u8>)) {
    write_group(json, *b"[]", &mut |json| {
        for &at in places {
            json.push(b',');
            write(at, json);
        }
    });
}

/// The key must need no escape.
fn write_key(key: &str, json: &mut Vec<u8>) {
    [",\"", key, "\":"].iter().for_each(|part| json.extend_from_slice(part.as_bytes()));
}

fn write_slice(kept: Range<usize>, json: &mut Vec<u8>) {
    if !kept.is_empty() {
        json.push(b',');
        [kept.start, kept.end].write(json);
    }
}

/// Puts brackets around the parts that `write` appends, each of which starts with a comma.
fn write_group(json: &mut Vec<u8>, [open, close]: [u8; 2], write: &mut dyn FnMut(&mut Vec<u8>)) {
    let start = json.len();
    write(json);
    match json.get_mut(start) {
        Some(comma) => *comma = open,
        None => json.push(open),
    }
    json.push(close);
}
