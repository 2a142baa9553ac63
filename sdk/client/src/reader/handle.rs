//! The reader itself, and the calls that are one transaction each.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use deckwire_core::AddressBook;
use deckwire_core::reader::{
    CuePolicy, Cues, DecisionResult, FrameRequest, GlanceFrame, KEPT_RESULTS, PendingDecision,
    Press, ReaderState, Reply, Settings, Storage, Transaction,
};
use deckwire_protocol::{Decision, Token};

use super::device::{self, fresh, reading};
use super::options::ReaderOptions;
use super::pause::Pause;
use super::store::Store;
use super::tables::{self, Tables};
use crate::finder::Finder;
use crate::options::usable;
use crate::{Address, Error, Options};

/// A `portable-reader/v1` client on one store. Clones share it.
///
/// It runs nothing in the background and holds no file open between calls, so it needs no closing.
/// Its methods need a tokio runtime, and do their disk work on its blocking threads. A recording
/// call that is cancelled may still record.
///
/// Processes that share a store sync one at a time. A store tells that it is a copy by the `seal-…`
/// file beside it, so on Unix a change of that file's owner or mode also makes each waiting
/// decision one whose reply was lost. A copy of a store of format 1 has no seal to tell by.
#[derive(Clone)]
pub struct Reader(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub(super) store: Store,
    pub(super) settings: Settings,
    pub(super) connection: Options,
    pub(super) finder: Finder,
    pub(super) device_id: Option<Token>,
    book: Mutex<AddressBook>,
    /// Lines up this reader's own syncs, which would otherwise time out on each other's lease.
    pub(super) syncing: tokio::sync::Mutex<()>,
    pub(super) pause: Pause,
}

impl Reader {
    /// Opens the store in `folder`, or makes one. It does not contact the daemon.
    pub async fn open(folder: impl Into<PathBuf>, options: ReaderOptions) -> Result<Self, Error> {
        let settings = options.settings()?;
        let connection = options.connection;
        let (book, finder) = (Mutex::new(connection.address_book()?), connection.finder()?);
        let device_id = connection.checked_device_id()?;
        let store = Store::open(folder.into()).await?;
        let (syncing, pause) = Default::default();
        Ok(Self(Arc::new(Inner {
            store,
            settings,
            connection,
            finder,
            device_id,
            book,
            syncing,
            pause,
        })))
    }

    /// What to show now, from the store alone.
    pub async fn state(&self) -> Result<ReaderState, Error> {
        let store = self.0.store.clone();
        self.read(move |tables, settings| {
            let mut state = Transaction::new(tables, settings, reading(), &mut fresh).state()?;
            state.damaged_stores = store.set_aside_files();
            Ok(state)
        })
        .await
    }

    /// The latest 10,000 decisions that have ended, oldest first.
    pub async fn results(&self) -> Result<Vec<DecisionResult>, Error> {
        self.read(|tables, _| tables.results(KEPT_RESULTS)).await
    }

    /// Records Allow for the gate that `ticket` was shown with, and hides its card.
    pub async fn allow(&self, ticket: &str) -> Result<PendingDecision, Error> {
        self.record(ticket, Press::Decide(Decision::Allow)).await
    }

    /// Records Deny for the gate that `ticket` was shown with, and hides its card.
    pub async fn deny(&self, ticket: &str) -> Result<PendingDecision, Error> {
        self.record(ticket, Press::Decide(Decision::Deny)).await
    }

    /// Records the option with this wire index, and hides its card.
    pub async fn select(&self, ticket: &str, index: u32) -> Result<PendingDecision, Error> {
        self.record(ticket, Press::Select(index)).await
    }

    /// Records up to 512 characters as the answer to a question, and hides its card.
    pub async fn respond(&self, ticket: &str, text: &str) -> Result<PendingDecision, Error> {
        self.record(ticket, Press::Respond(text.into())).await
    }

    /// Records a module card's choice, and hides the card. A nudge or quest also takes `later`.
    pub async fn choose(&self, ticket: &str, choice_id: &str) -> Result<PendingDecision, Error> {
        self.record(ticket, Press::Choose(choice_id.into())).await
    }

    /// Hides a card until it changes, without answering it. `card` is its ticket, or else its id.
    pub async fn dismiss(&self, card: &str) -> Result<PendingDecision, Error> {
        self.record(card, Press::Dismiss).await
    }

    /// Records text for a card's session. `card` is its id or ticket. The card stays on show.
    pub async fn prompt(&self, card: &str, text: &str) -> Result<PendingDecision, Error> {
        self.record(card, Press::Prompt(text.into())).await
    }

    /// Takes a decision out of the Outbox. It ends as `withdrawn`, or as `unconfirmed` if it may
    /// have been sent.
    pub async fn withdraw(&self, id: i64) -> Result<DecisionResult, Error> {
        self.transact(move |tx| tx.withdraw(id)).await
    }

    /// Gives the store to the daemon that the next sync finds, with the decisions that were never
    /// sent. Any other ends as `unconfirmed`. It is the way on after `other_daemon`, as when
    /// AgentDeck has a new token; a store with no waiting decision moves by itself.
    pub async fn rebind(&self) -> Result<(), Error> {
        self.transact(|tx| tx.rebind()).await
    }

    /// The weather cues to show, and those to notify of. Call it after each sync, and again after
    /// `next_sec`. A notification is marked as given before this returns.
    pub async fn take_cues(&self, policy: CuePolicy) -> Result<Cues, Error> {
        self.write(move |tables, settings| {
            Ok(tables.memory.take_cues(settings, &policy, &reading())?)
        })
        .await
    }

    /// The Glance Frame that was last fetched with this request, from the store alone.
    pub async fn saved_frame(&self, wanted: FrameRequest) -> Result<Option<GlanceFrame>, Error> {
        self.read(move |tables, settings| tables.frame(&settings.frame_key(&wanted)?)).await
    }

    /// Gets the current Glance Frame, and saves it. An unchanged one is not sent again.
    pub async fn fetch_frame(&self, wanted: FrameRequest) -> Result<GlanceFrame, Error> {
        let saved = self.saved_frame(wanted.clone()).await?;
        let request = self.0.settings.frame_request(&wanted, saved.as_ref())?;
        let accept = |reply: Reply| reply.frame(&wanted, saved.as_ref());
        let frame = self.fetch(&mut self.routes().await?, &request, accept).await?;
        if saved.as_ref() == Some(&frame) {
            return Ok(frame);
        }
        self.write(move |tables, settings| {
            tables.save_frame(&settings.frame_key(&wanted)?, &frame)?;
            Ok(frame)
        })
        .await
    }

    /// Replaces the token of the current addresses. An empty one clears it.
    pub fn set_token(&self, token: &str) {
        self.book().set_token(token);
    }

    /// Replaces the daemon's address. See [`set_urls`](Self::set_urls).
    pub fn set_url(&self, url: &str) -> Result<(), Error> {
        self.set_urls([url])
    }

    /// Replaces the daemon's addresses, or goes back to the local daemon if there are none.
    ///
    /// An address without a token keeps the one that it had, and no token moves to another address.
    pub fn set_urls(&self, urls: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), Error> {
        let addresses = usable(urls.into_iter().map(|url| url.as_ref().parse::<Address>()))?;
        self.book().set_addresses(addresses)
    }

    /// Makes syncs and downloads fail with `cancelled`, running ones too, and waits until no file
    /// is locked. Cards can still be read and answered.
    pub async fn suspend(&self) {
        self.0.pause.suspend().await;
    }

    /// Allows syncs and downloads again.
    pub fn resume(&self) {
        self.0.pause.resume();
    }

    async fn record(&self, named: &str, press: Press) -> Result<PendingDecision, Error> {
        let named = named.to_owned();
        self.transact(move |tx| tx.record(&named, &press)).await
    }

    pub(super) async fn transact<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Transaction<'_, Tables<'_>>) -> tables::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.write(|tables, settings| {
            act(&mut Transaction::new(tables, settings, reading(), &mut fresh))
        })
        .await
    }

    pub(super) fn book(&self) -> MutexGuard<'_, AddressBook> {
        self.0.book.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The work goes on if its caller is cancelled, so it is what a suspension waits for.
    pub(super) async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Inner) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (inner, busy) = (self.0.clone(), self.0.pause.busy());
        device::blocking(move || Ok((work(&inner), busy))).await?.0
    }

    pub(super) async fn read<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Tables<'_>, &Settings) -> tables::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.on_disk(|inner| inner.store.read(|tables| act(tables, &inner.settings))).await
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Tables<'_>, &Settings) -> tables::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.on_disk(|inner| inner.store.write(|tables| act(tables, &inner.settings))).await
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("store", &self.0.store).finish_non_exhaustive()
    }
}
