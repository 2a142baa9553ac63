//! Keeps a language's copy of the state in step, sending only what changed.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use deckwire::{DeckState, Session};
use serde::Serialize;

#[derive(Default)]
pub(crate) struct Mirror {
    /// The state that the language was given last, and its version.
    given: Option<Arc<DeckState>>,
    version: u32,
    /// The patch from `given` to a newer state, written ahead on the runtime's thread.
    prepared: Option<(Arc<DeckState>, String)>,
}

impl Mirror {
    /// The patch from the version that the language has, unless that is `state` already.
    pub(crate) fn advance(&mut self, have: u32, state: Arc<DeckState>) -> Option<String> {
        let prepared = self.prepared.take().filter(|(to, _)| Arc::ptr_eq(to, &state));
        let given = self.given.as_ref().filter(|_| have == self.version);
        if given.is_some_and(|given| Arc::ptr_eq(given, &state)) {
            return None;
        }
        let json = match prepared {
            Some((_, json)) if given.is_some() => json,
            _ => patch(self.next_version(), given.map(|given| &**given), &state),
        };
        (self.given, self.version) = (Some(state), self.next_version());
        Some(json)
    }

    pub(crate) fn prepare(&mut self, state: Arc<DeckState>) {
        if let Some(given) = self.given.as_ref().filter(|given| !Arc::ptr_eq(given, &state)) {
            let json = patch(self.next_version(), Some(given), &state);
            self.prepared = Some((state, json));
        }
    }

    /// Never 0, which a language passes when it has nothing.
    fn next_version(&self) -> u32 {
        self.version.checked_add(1).unwrap_or(1)
    }
}

fn patch(version: u32, old: Option<&DeckState>, new: &DeckState) -> String {
    let mut out =
        Patch { json: format!(r#"{{"version":{version},"set":{{"#).into_bytes(), old, new };
    out.field("link", |state| &state.link);
    out.field("reason", |state| &state.reason);
    out.field("profile", |state| &state.profile);
    out.field("mode", |state| &state.mode);
    out.field("capabilities", |state| &state.capabilities);
    out.field("serverVersion", |state| &state.server_version);
    out.field("status", |state| &state.status);
    out.list("sessions", |state| &state.sessions, Arc::<Session>::as_ptr, Arc::ptr_eq);
    out.list("prompts", |state| &state.prompts, |prompt| prompt.serial, PartialEq::eq);
    out.list("agents", |state| &state.agents, |agent| &agent.agent, PartialEq::eq);
    out.list("slots", |state| &state.slots, |slot| &slot.session_id, PartialEq::eq);
    out.field("usage", |state| &state.usage);
    out.list("gauges", |state| &state.gauges, |gauge| &gauge.label, PartialEq::eq);
    out.field("display", |state| &state.display);
    out.field("brightness", |state| &state.brightness);
    out.field("skippedFrames", |state| &state.skipped_frames);
    out.json.extend(b"}}");
    String::from_utf8(out.json).expect("JSON is UTF-8")
}

struct Patch<'a> {
    json: Vec<u8>,
    old: Option<&'a DeckState>,
    new: &'a DeckState,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Item<'a, T> {
    Kept(usize),
    New(&'a T),
}

impl<'a> Patch<'a> {
    fn field<T: PartialEq + Serialize>(&mut self, name: &str, of: fn(&DeckState) -> &T) {
        if self.old.map(of) != Some(of(self.new)) {
            self.write(name, of(self.new));
        }
    }

    /// `key` finds an item that moved, and `same` says whether it is unchanged.
    fn list<T: Serialize + 'a, K: Eq + Hash>(
        &mut self,
        name: &str,
        of: fn(&DeckState) -> &[T],
        key: impl Fn(&'a T) -> K,
        same: fn(&T, &T) -> bool,
    ) {
        let (old, new) = (self.old.map(of).unwrap_or_default(), of(self.new));
        let in_place = |at: usize| old.get(at).zip(new.get(at)).is_some_and(|(a, b)| same(a, b));
        let displaced: HashMap<K, usize> =
            (0..old.len()).filter(|&at| !in_place(at)).map(|at| (key(&old[at]), at)).collect();
        if self.old.is_some() && displaced.is_empty() && old.len() == new.len() {
            return;
        }
        let item = |(at, item): (usize, &'a T)| {
            let moved = || displaced.get(&key(item)).copied().filter(|&was| same(&old[was], item));
            in_place(at).then_some(at).or_else(moved).map_or(Item::New(item), Item::Kept)
        };
        self.write(name, &new.iter().enumerate().map(item).collect::<Vec<_>>());
    }

    fn write(&mut self, name: &str, value: &impl Serialize) {
        if self.json.last() != Some(&b'{') {
            self.json.push(b',');
        }
        self.json.extend([b"\"", name.as_bytes(), b"\":"].concat());
        serde_json::to_writer(&mut self.json, value).expect("records have only text keys");
    }
}
