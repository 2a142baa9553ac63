//! The WebSocket Inbox: a live client that is told only that the feed has changed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use deckwire_core::Deck;

use super::Reader;
use crate::shared::Published;
use crate::{Capability, DeckState, Error, ErrorCode, LinkState, LiveClient, Profile};

const OPEN_WITHIN: Duration = Duration::from_secs(15);

/// Hints that it is worth syncing. It reconnects by itself, and closes when it is dropped.
///
/// Hints are best effort, so keep to `next_sync_sec` as well.
#[derive(Debug)]
pub struct Inbox {
    reader: Reader,
    surface: LiveClient,
    seen: AtomicU64,
}

impl Reader {
    /// Connects to the Inbox at the reader's present addresses. It fails with `not_granted` if the
    /// daemon has none, as AgentDeck's own do not yet, or does not know the reader's product.
    pub async fn inbox(&self) -> Result<Inbox, Error> {
        self.0.settings.require(&Capability::InboxWs)?;
        let mut options = self.0.connection.clone();
        options.capabilities = None;
        options.identity = self.0.settings.socket_identity().unwrap_or(options.identity);
        let book = self.book().clone();
        let offer = [Capability::FeedPull, Capability::InboxWs];
        let surface = LiveClient::start_with(Some(book), Profile::PortableReader, &offer, options)?;
        let mut published = surface.shared().published.subscribe();
        let first_attempt = published.wait_for(|now| now.state.link != LinkState::Connecting);
        let first_attempt = tokio::time::timeout(OPEN_WITHIN, first_attempt);
        let _ = self.0.pause.unless_suspended(first_attempt).await?;
        let state = surface.state();
        match refusal(&state).or_else(|| state.link_error()) {
            Some(error) => Err(error),
            None => Ok(Inbox { reader: self.clone(), surface, seen: AtomicU64::new(0) }),
        }
    }
}

impl Inbox {
    /// Waits until the feed may have changed. Hints that came meanwhile count as one, and so does
    /// each connection, the first too, since a hint may have been missed before it.
    ///
    /// It is safe to cancel. It fails once the Inbox is closed, or the daemon refuses it. A
    /// suspension of the reader closes it.
    pub async fn changed(&self) -> Result<(), Error> {
        let mut published = self.surface.shared().published.subscribe();
        let mut outcome = None;
        let judge = |now: &Published| {
            let is_new = || self.seen.fetch_max(now.feed_hints, Ordering::Relaxed) < now.feed_hints;
            outcome = refusal(&now.state).map(Err).or_else(|| is_new().then_some(Ok(())));
            outcome.take_if(|_| now.closed);
            now.closed || outcome.is_some()
        };
        let hint = async { drop(published.wait_for(judge).await) };
        self.reader.0.pause.unless_suspended(hint).await.inspect_err(|_| self.close())?;
        outcome.unwrap_or_else(|| Err(Error::new(ErrorCode::Closed, "The Inbox was closed.")))
    }

    /// Drops the socket, and ends every wait.
    pub fn close(&self) {
        self.surface.deck(Deck::close);
    }
}

fn refusal(state: &DeckState) -> Option<Error> {
    match state.link {
        LinkState::Unauthorized => state.link_error(),
        LinkState::Live if !state.has(&Capability::InboxWs) => {
            let why = state.reason.as_deref().unwrap_or("The daemon does not grant inbox.ws.");
            let message = format!("{why} Without an Inbox, sync on a timer.");
            Some(Error::new(ErrorCode::NotGranted, message))
        }
        _ => None,
    }
}
