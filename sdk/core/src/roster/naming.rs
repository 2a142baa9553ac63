//! A session, by its id or by the start of it.
//!
//! A program may have kept the id of a session that has since ended. That id must not come to mean
//! another session whose id begins the same way.

use deckwire_protocol::Session;
use foldhash::{HashSet, HashSetExt};

use super::Rows;
use super::summaries::Status;
use super::timeline::bare_id;
use crate::error::{Error, ErrorCode};
use crate::text::display_text_within;

/// Limit (live clients): Ended sessions whose ids are remembered, so that none passes for a prefix.
/// At times it is up to twice as many.
const MAX_ENDED: usize = 1024;
const MAX_ENDED_ID_BYTES: usize = 1024;
const MAX_COUNTER_DIGITS: usize = 3;
const MOST_LISTED: usize = 12;

/// The ids that a client has seen leave the roster.
#[derive(Debug, Default)]
pub(crate) struct Departures {
    lineup: Option<u64>,
    listed: HashSet<String>,
    ended: Vec<String>,
}

impl Departures {
    pub(crate) fn follow(&mut self, rows: &Rows) {
        if self.lineup.replace(rows.lineup) == Some(rows.lineup) {
            return;
        }
        let room = HashSet::with_capacity(rows.roster().len());
        let mut before = std::mem::replace(&mut self.listed, room);
        for row in rows.iter() {
            let id = &row.session.id;
            self.listed.insert(before.take(id).unwrap_or_else(|| id.clone()));
        }
        self.ended.extend(before.into_iter().filter(|id| id.len() <= MAX_ENDED_ID_BYTES));
        // Seldom, since this reads them all. Sessions that come and go push no other one out.
        if self.ended.len() > 2 * MAX_ENDED {
            let mut kept = HashSet::with_capacity(MAX_ENDED);
            let stays = |id| kept.len() < MAX_ENDED && !self.listed.contains(id) && kept.insert(id);
            let mut from_newest = Vec::from_iter(self.ended.iter().rev().map(stays));
            self.ended.retain(|_| from_newest.pop() == Some(true));
        }
    }

    /// The next rows count their lineups afresh.
    pub(crate) fn start_over(&mut self) {
        self.lineup = None;
    }

    /// Those that came back are passed over here, which is rare, and not at each roster.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.ended.iter().filter(|id| !self.listed.contains(*id)).map(String::as_str)
    }
}

/// The row whose id is `typed`, or else the only one whose id starts so. An id counts with and
/// without its `observed:<agent>:`. `ended` are the ids of sessions that are known to have gone.
#[doc(hidden)]
pub fn find_session<'a>(
    rows: &[&'a Session],
    ended: &[&str],
    typed: &str,
) -> Result<&'a Session, Error> {
    if let Some(row) = rows.iter().find(|row| row.id == typed) {
        return Ok(row);
    }
    let shown = display_text_within(typed, 80);
    let unknown = |mend: &str| {
        Err(Error::new(
            ErrorCode::UnknownSession,
            format!("There is no session \"{shown}\". {mend}"),
        ))
    };
    let matching = |fits: &dyn Fn(&str) -> bool| -> Vec<&'a Session> {
        let is_it = |row: &&Session| fits(&row.id) || fits(bare_id(own_id(row)));
        rows.iter().copied().filter(is_it).collect()
    };
    let starts_so = |id: &str| !typed.is_empty() && id.starts_with(typed);
    let mut fitting = matching(&|id| id == typed && starts_so(id));
    let is_whole = !fitting.is_empty();
    if !is_whole {
        fitting = matching(&starts_so);
    }
    let has_ended = || ended.iter().any(|id| starts_so(id) || starts_so(bare_id(id)));
    match fitting[..] {
        [] => unknown("Use an id from the roster, or the start of one."),
        [only] if is_whole => Ok(only),
        [only] if has_ended() || may_be_another(only, typed) => unknown(&format!(
            "That may name one which has ended. If you mean {}, give its whole id.",
            list_sessions(&fitting)
        )),
        [only] => Ok(only),
        _ => {
            let listed = list_sessions(&fitting);
            let message =
                format!("Several ids start with \"{shown}\". Give one of these: {listed}.");
            Err(Error::new(ErrorCode::AmbiguousSession, message))
        }
    }
}

/// Whether a prefix may be the whole id of a session that this client never saw: the daemon says
/// so, or only a counter is missing, as from `s1` to `s10` and from `shop` to `shop-2`.
fn may_be_another(row: &Session, typed: &str) -> bool {
    let rest = row.id.strip_prefix(typed).or(bare_id(own_id(row)).strip_prefix(typed));
    let rest = rest.unwrap_or_default();
    let counter = rest.strip_prefix(['-', '_']).unwrap_or(rest);
    let is_counted = (1..=MAX_COUNTER_DIGITS).contains(&counter.len())
        && counter.bytes().all(|byte| byte.is_ascii_digit());
    let given = bare_id(own_id(row)).len().saturating_sub(rest.len());
    is_counted || given < row.min_prefix.unwrap_or(0) as usize
}

/// A row's id without the name that a client of several daemons puts before it.
fn own_id(row: &Session) -> &str {
    row.daemon.as_ref().and_then(|name| row.id.get(name.len() + 1..)).unwrap_or(&row.id)
}

/// Some rows' ids, each with its project and status, for a person to choose among.
#[doc(hidden)]
pub fn list_sessions(rows: &[&Session]) -> String {
    let entry = |row: &&Session| {
        let name = display_text_within(&row.project_name, 40);
        format!("{} ({name}, {})", display_text_within(&row.id, 200), Status::of(row))
    };
    let mut listed: Vec<_> = rows.iter().take(MOST_LISTED).map(entry).collect();
    if rows.len() > MOST_LISTED {
        listed.push(format!("and {} more", rows.len() - MOST_LISTED));
    }
    listed.join(", ")
}
