//! `timeline`.

use std::time::Duration;

use deckwire::{
    Capability, Dashboard, DeckEvent, DeckState, ErrorCode, ErrorKind, LinkState, TimelineEntry,
    display_text,
};
use tokio::task::JoinSet;

use super::client::first_verdict;
use super::lines::describe_entry;
use crate::exit::{Done, Exit, Failure};
use crate::target::Target;
use crate::{naming, print};

/// A daemon sends its history close to its roster, or not at all.
const HISTORY_WITHIN: Duration = Duration::from_secs(1);
/// Below the number of commands that a client queues.
const QUERIES_AT_ONCE: usize = 128;
const WITHHELD: &str = "The daemon sent no history. AgentDeck withholds it from an address that has \
                        connected more than six times in 30 s.";

pub(super) async fn run(session: Option<&str>, target: &Target) -> Done {
    let deck = Dashboard::new(target.options())?;
    let rows = fetch(&deck, session).await;
    deck.close().await;
    rows?.iter().try_for_each(|row| match target.json {
        true => print::json(row),
        false => {
            let time = display_text(row.local_hm.as_deref().unwrap_or_default());
            print::line(format!("{time}  {}", describe_entry(row)).trim_start())
        }
    })
}

async fn fetch(deck: &Dashboard, session: Option<&str>) -> Done<Vec<TimelineEntry>> {
    let mut events = deck.events();
    let state = first_verdict(deck).await;
    state.link_error().map_or(Ok(()), Err)?;
    let is_history = |event: &DeckEvent| matches!(event, DeckEvent::TimelineReplaced { .. });
    let live = state.daemons.iter().filter(|daemon| daemon.link == LinkState::Live).count();
    let histories = async {
        for _ in 0..live.max(1) {
            while events.next().await.is_some_and(|event| !is_history(&event)) {}
        }
    };
    let is_withheld = tokio::time::timeout(HISTORY_WITHIN, histories).await.is_err();
    let may_ask = state.has(&Capability::TimelineRead);
    if is_withheld && !may_ask && deck.timeline().is_empty() {
        let message = format!("{WITHHELD} This one cannot be asked for it, so try again in 30 s.");
        return Err(Failure::new(Exit::Failed, message));
    }
    let Some(typed) = session else {
        if is_withheld {
            ask_for_each(deck, &state).await?;
            print::note(&format!("{WITHHELD} These are only the latest rows of open sessions."));
        }
        return Ok(deck.timeline());
    };
    let named = match naming::session_id(state.sessions.iter().map(|row| &**row), typed) {
        Err(failure) if failure.code.as_deref() != Some(ErrorCode::UnknownSession.as_str()) => {
            return Err(failure);
        }
        named => named,
    };
    // A session that has left the roster may still have a history.
    let id = named.as_deref().unwrap_or(typed);
    let rows = match may_ask {
        true => deck.query_timeline(id).await?,
        false => deck.session_timeline(id),
    };
    if rows.is_empty() { named.map(|_| rows) } else { Ok(rows) }
}

/// Side by side, since the Node daemon does not reply for a session with no rows.
async fn ask_for_each(deck: &Dashboard, state: &DeckState) -> Done {
    let ids: Vec<_> = state.sessions.iter().map(|row| row.id.clone()).collect();
    for some in ids.chunks(QUERIES_AT_ONCE) {
        let query = |id: &String| {
            let (deck, id) = (deck.clone(), id.clone());
            async move { deck.query_timeline(&id).await }
        };
        for reply in some.iter().map(query).collect::<JoinSet<_>>().join_all().await {
            match reply {
                // Among several daemons, one may be down or may grant no query.
                Err(error) if error.kind() != ErrorKind::Refused => return Err(error.into()),
                _ => {}
            }
        }
    }
    Ok(())
}
