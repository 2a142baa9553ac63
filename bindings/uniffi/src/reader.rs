//! The portable reader.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use deckwire::Options;
use deckwire::reader::{
    CuePolicy, Cues, DecisionResult, Download, DownloadKind, DownloadProgress, FrameRequest,
    GlanceFrame, Inbox, PendingDecision, Reader, ReaderIdentity, ReaderOptions, ReaderState,
    SyncReport, Telemetry,
};

use futures_util::FutureExt;
use tokio::sync::OnceCell;

use crate::call::{Cancel, Failure, run};
use crate::settings::{NativeOptions, with};

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

#[derive(uniffi::Record)]
struct NativeReaderOptions {
    connection: NativeOptions,
    identity: Option<ReaderIdentity>,
    pocket_surface: bool,
    prompt_lifetime_ms: Option<u64>,
}

impl From<NativeReaderOptions> for ReaderOptions {
    fn from(given: NativeReaderOptions) -> Self {
        let options = Self::from(Options::from(given.connection));
        let options = with(options, given.identity, Self::identity);
        let lifetime = given.prompt_lifetime_ms.map(Duration::from_millis);
        with(options, lifetime, Self::prompt_lifetime).pocket_surface(given.pocket_surface)
    }
}

#[uniffi::export]
fn native_reader_identity(
    manifest: &str,
    product_id: Option<String>,
    board: Option<String>,
    update_channel: Option<String>,
) -> Result<ReaderIdentity, Failure> {
    let (product_id, board) = (product_id.as_deref(), board.as_deref());
    Ok(ReaderIdentity::from_manifest(manifest, product_id, board, update_channel.as_deref())?)
}

#[derive(uniffi::Object)]
struct NativeReader(Reader);

#[uniffi::export]
impl NativeReader {
    #[uniffi::constructor]
    async fn open(
        store: String,
        options: NativeReaderOptions,
        cancel: Cancel,
    ) -> Result<Self, Failure> {
        run(cancel, Reader::open(store, options.into())).await.map(Self)
    }

    async fn state(self: Arc<Self>, cancel: Cancel) -> Result<ReaderState, Failure> {
        run(cancel, async move { self.0.state().await }).await
    }

    async fn results(self: Arc<Self>, cancel: Cancel) -> Result<Vec<DecisionResult>, Failure> {
        run(cancel, async move { self.0.results().await }).await
    }

    async fn sync(
        self: Arc<Self>,
        telemetry: Telemetry,
        cancel: Cancel,
    ) -> Result<SyncReport, Failure> {
        run(cancel, async move { self.0.sync_with(telemetry).await }).await
    }

    // The presses cannot be cancelled: a caller must learn whether its decision is on disk.
    async fn allow(self: Arc<Self>, ticket: String) -> Result<PendingDecision, Failure> {
        run(None, async move { self.0.allow(&ticket).await }).await
    }

    async fn deny(self: Arc<Self>, ticket: String) -> Result<PendingDecision, Failure> {
        run(None, async move { self.0.deny(&ticket).await }).await
    }

    async fn select(
        self: Arc<Self>,
        ticket: String,
        index: u32,
    ) -> Result<PendingDecision, Failure> {
        run(None, async move { self.0.select(&ticket, index).await }).await
    }

    async fn respond(
        self: Arc<Self>,
        ticket: String,
        text: String,
    ) -> Result<PendingDecision, Failure> {
        run(None, async move { self.0.respond(&ticket, &text).await }).await
    }

    async fn choose(
        self: Arc<Self>,
        ticket: String,
        choice_id: String,
    ) -> Result<PendingDecision, Failure> {
        run(None, async move { self.0.choose(&ticket, &choice_id).await }).await
    }

    async fn dismiss(self: Arc<Self>, card: String) -> Result<PendingDecision, Failure> {
        run(None, async move { self.0.dismiss(&card).await }).await
    }

    async fn prompt(
        self: Arc<Self>,
        card: String,
        text: String,
    ) -> Result<PendingDecision, Failure> {
        run(None, async move { self.0.prompt(&card, &text).await }).await
    }

    async fn withdraw(self: Arc<Self>, id: i64) -> Result<DecisionResult, Failure> {
        run(None, async move { self.0.withdraw(id).await }).await
    }

    async fn take_cues(self: Arc<Self>, policy: CuePolicy) -> Result<Cues, Failure> {
        run(None, async move { self.0.take_cues(policy).await }).await
    }

    async fn saved_frame(
        self: Arc<Self>,
        wanted: FrameRequest,
        cancel: Cancel,
    ) -> Result<Option<GlanceFrame>, Failure> {
        run(cancel, async move { self.0.saved_frame(wanted).await }).await
    }

    async fn fetch_frame(
        self: Arc<Self>,
        wanted: FrameRequest,
        cancel: Cancel,
    ) -> Result<GlanceFrame, Failure> {
        run(cancel, async move { self.0.fetch_frame(wanted).await }).await
    }

    fn download(&self, kind: DownloadKind, path: String) -> NativeDownload {
        NativeDownload {
            reader: self.0.clone(),
            kind,
            path,
            started: OnceCell::new(),
            given: Mutex::default(),
        }
    }

    fn inbox(&self) -> NativeInbox {
        NativeInbox { reader: self.0.clone(), opened: OnceCell::new() }
    }

    async fn suspend(self: Arc<Self>) {
        let _ = run(None, async move { self.0.suspend().map(Ok).await }).await;
    }

    fn resume(&self) {
        self.0.resume();
    }

    fn set_token(&self, token: &str) {
        self.0.set_token(token);
    }

    fn set_urls(&self, urls: Vec<String>) -> Result<(), Failure> {
        Ok(self.0.set_urls(urls)?)
    }
}

/// It starts with the first `next`, so that no cancelled call can lose it, and stops when freed.
#[derive(uniffi::Object)]
struct NativeDownload {
    reader: Reader,
    kind: DownloadKind,
    path: String,
    started: OnceCell<Download>,
    given: Mutex<Option<DownloadProgress>>,
}

#[uniffi::export]
impl NativeDownload {
    /// The progress once it has changed, or none once the file is installed.
    async fn next(self: Arc<Self>, cancel: Cancel) -> Result<Option<DownloadProgress>, Failure> {
        run(cancel, async move {
            let start = || self.reader.download(self.kind.clone(), &self.path);
            let download = self.started.get_or_try_init(start).await?;
            loop {
                let ended = tokio::time::timeout(PROGRESS_EVERY, download.wait()).await;
                let now = Some(download.progress());
                let mut given = self.given.lock().unwrap_or_else(PoisonError::into_inner);
                if *given != now {
                    given.clone_from(&now);
                    return Ok(now);
                }
                if let Ok(ended) = ended {
                    return ended.map(|()| None);
                }
            }
        })
        .await
    }
}

/// It connects with the first `next`, and closes when freed.
#[derive(uniffi::Object)]
struct NativeInbox {
    reader: Reader,
    opened: OnceCell<Inbox>,
}

#[uniffi::export]
impl NativeInbox {
    async fn next(self: Arc<Self>, cancel: Cancel) -> Result<(), Failure> {
        let hint = async move {
            self.opened.get_or_try_init(|| self.reader.inbox()).await?.changed().await
        };
        run(cancel, hint).await
    }
}
