//! `inbox.ws`: a hint to pull, for readers that keep a socket open (spec §6).

use std::sync::Arc;
use std::time::Duration;

use deckwire_protocol::{Capability, Profile};
use deckwire_world::clock::{self, LocalTime};
use deckwire_world::{Audience, text};
use serde_json::json;

use super::Portable;
use super::activity::Activity;
use super::cards::Sources;
use super::deck::Deck;
use super::store::off_thread;

/// Limit (serving readers): Between two hints on the Inbox.
const SHORTEST_GAP: Duration = Duration::from_secs(1);

/// The weather and the date change with no event to say so.
const LONGEST_GAP: Duration = Duration::from_secs(60);

/// Announces each change of a negotiated reader's feed, for as long as the daemon runs.
pub async fn send_hints(portable: Arc<Portable>) {
    let mut world = portable.backend.world.changes();
    let mut journal = portable.backend.journal.subscribe();
    let mut store = portable.changes.subscribe();
    let mut announced = None;
    loop {
        let is_heard = (journal.borrow_and_update().surfaces.values())
            .any(|surface| surface.capabilities.contains(&Capability::InboxWs));
        if is_heard {
            world.mark_unchanged();
            let state = feed_state(&portable).await.ok();
            if let Some((deck_sig, _)) = state.as_ref().filter(|_| state != announced) {
                portable.backend.world.announce(Audience::Inbox, hint(deck_sig));
                announced = state;
            }
            tokio::time::sleep(SHORTEST_GAP).await;
        }
        tokio::select! {
            _ = journal.changed() => {}
            _ = world.changed(), if is_heard => {}
            _ = store.changed(), if is_heard => {}
            () = tokio::time::sleep(LONGEST_GAP), if is_heard => {}
        }
    }
}

/// The signature for a reader that is granted everything, and the digests of what is staged.
async fn feed_state(portable: &Arc<Portable>) -> rusqlite::Result<(String, Vec<String>)> {
    let (portable, now) = (portable.clone(), LocalTime::now());
    let weather = portable.forecast(&now).await;
    off_thread(move || {
        let activity = &Activity::of(&portable.backend.world);
        let view = portable.imitation.negotiated_feed;
        let scripted = &portable.scripted_cards;
        let sources = Sources { activity, weather: weather.as_ref(), scripted, now: &now };
        let signature = Deck::build(&portable.store.lock(), &view, &sources)?.signature;
        Ok((signature, portable.stages.list()?.into_iter().map(|stage| stage.md5).collect()))
    })
    .await
}

fn hint(deck_sig: &str) -> String {
    let message = json!({
        "id": text::random_hex(13),
        "kind": "feed_changed",
        "deckSig": deck_sig,
        "createdAt": clock::iso(),
    });
    json!({ "type": "surface_inbox", "profile": Profile::PortableReader, "message": message })
        .to_string()
}
