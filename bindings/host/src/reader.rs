//! The handle that a language holds for a portable reader.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use deckwire::reader::{
    self, CuePolicy, DownloadKind, FrameRequest, QuietHours, ReaderIdentity, ReaderOptions,
    Telemetry,
};
use tokio::sync::{Mutex, OnceCell, oneshot};

use crate::args::{Args, invalid};
use crate::call::{Progress, Work, work};
use crate::fork::ProcessBound;
use crate::{Bell, Call, Error, ErrorCode, Runtime};

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

/// A `Reader`. It holds no socket or file between calls, so it needs no closing.
pub struct Reader(ProcessBound<(Arc<Lazy>, Runtime)>);

struct Lazy {
    store: PathBuf,
    options: ReaderOptions,
    opened: OnceCell<reader::Reader>,
    /// A cancelled download keeps its file for a moment, which would refuse the next attempt.
    downloading: Mutex<()>,
}

impl Lazy {
    async fn open(&self) -> Result<&reader::Reader, Error> {
        self.opened
            .get_or_try_init(|| reader::Reader::open(&self.store, self.options.clone()))
            .await
    }
}

impl Reader {
    /// Makes the handle. The first call opens the store; `open` does only that.
    ///
    /// `options` has a live client's `url`, `urls`, `token`, `capabilities`, `dataDir` and
    /// `deviceId`, and also `identity` (`clientId`, `clientVersion`, `productId`, `board`,
    /// `updateChannel`, perhaps `capabilities`), `pocketSurface` and `promptLifetimeMs`.
    pub fn new(runtime: &Runtime, store: PathBuf, options: &str) -> Result<Self, Error> {
        let options = reader_options(Args::parse(options)?)?;
        let lazy = Lazy { store, options, opened: OnceCell::new(), downloading: Mutex::default() };
        Ok(Self(ProcessBound::new((Arc::new(lazy), runtime.clone()))))
    }

    /// Starts the SDK's method of this name, as [`Client::call`](crate::Client::call) does.
    ///
    /// | Calls | Arguments |
    /// |---|---|
    /// | `open`, `state`, `results` | |
    /// | `sync` | `batteryPercent?`, `batteryMillivolts?`, `rssi?` |
    /// | `allow`, `deny`; `select`; `respond`; `choose` | `ticket`; and `index`; `text`; `choiceId` |
    /// | `dismiss`; `prompt` | `card`; and `text` |
    /// | `withdraw` | `id` |
    /// | `takeCues` | `notify?`, `quietHours? {startMinute, endMinute, utcOffsetMinutes}` |
    /// | `savedFrame`, `fetchFrame` | `board?`, `width?`, `height?`, `png?`. `data` is a list of bytes |
    /// | `download` | `kind`, `path`. It ends when the file is installed: see [`Call::take_progress`] |
    /// | `inbox` | None. Each hint is progress. It ends only in an error, or when it is dropped |
    /// | `suspend`, `resume` | |
    /// | `setToken`; `setUrls` | `token`; `urls`. Both end at once if the store is open |
    pub fn call(&self, name: &str, args: &str, bell: &Bell) -> Result<Call, Error> {
        let (lazy, runtime) = self.0.get()?;
        let (mut args, progress) = (Args::parse(args)?, Progress::new(bell));
        let work = reader_work(lazy.clone(), name, &mut args, &progress)?;
        args.finish()?;
        Call::start_with(runtime, work, progress)
    }
}

fn reader_options(mut args: Args) -> Result<ReaderOptions, Error> {
    let mut options = ReaderOptions::from(args.connection()?)
        .pocket_surface(args.optional("pocketSurface")?.unwrap_or_default());
    if let Some(lifetime) = args.duration("promptLifetimeMs")? {
        options = options.prompt_lifetime(lifetime);
    }
    if let Some(mut fields) = args.object("identity")? {
        let mut identity = ReaderIdentity::new(
            &fields.text("clientId")?,
            &fields.text("clientVersion")?,
            &fields.text("productId")?,
            &fields.text("board")?,
            &fields.text("updateChannel")?,
        );
        identity.capabilities = fields.capabilities()?;
        fields.finish()?;
        options = options.identity(identity);
    }
    args.finish().map(|()| options)
}

// The unit results are what the calls give back, as null.
#[allow(clippy::unit_arg)]
fn reader_work(
    lazy: Arc<Lazy>,
    name: &str,
    args: &mut Args,
    progress: &Progress,
) -> Result<Work, Error> {
    macro_rules! method {
        ($reader:pat, $($argument:ident = $value:expr,)* => $result:expr) => {{
            $(let $argument = $value;)*
            work(async move {
                let $reader = lazy.open().await?;
                $result
            })
        }};
    }
    Ok(match name {
        "open" => method!(_, => Ok(())),
        "state" => method!(it, => it.state().await),
        "results" => method!(it, => it.results().await),
        "sync" => method!(it, readings = telemetry(args)?, => it.sync_with(readings).await),
        "allow" => method!(it, shown = args.ticket()?, => it.allow(&shown).await),
        "deny" => method!(it, shown = args.ticket()?, => it.deny(&shown).await),
        "select" => method!(it, shown = args.ticket()?, index = args.required("index")?, => {
            it.select(&shown, index).await
        }),
        "respond" => method!(it, shown = args.ticket()?, text = args.text("text")?, => {
            it.respond(&shown, &text).await
        }),
        "choose" => method!(it, shown = args.ticket()?, choice = args.text("choiceId")?, => {
            it.choose(&shown, &choice).await
        }),
        "dismiss" => method!(it, card = args.text("card")?, => it.dismiss(&card).await),
        "prompt" => method!(it, card = args.text("card")?, text = args.text("text")?, => {
            it.prompt(&card, &text).await
        }),
        "withdraw" => method!(it, id = args.required("id")?, => it.withdraw(id).await),
        "takeCues" => method!(it, policy = cue_policy(args)?, => it.take_cues(policy).await),
        "savedFrame" => method!(it, wanted = frame(args)?, => it.saved_frame(wanted).await),
        "fetchFrame" => method!(it, wanted = frame(args)?, => it.fetch_frame(wanted).await),
        "setToken" => method!(it, token = args.text("token")?, => Ok(it.set_token(&token))),
        "setUrls" => method!(it, urls = args.urls()?, => it.set_urls(urls)),
        "suspend" => method!(it, => Ok(it.suspend().await)),
        "resume" => method!(it, => Ok(it.resume())),
        "inbox" => method!(it, progress = progress.clone(), => pass_on_hints(it, progress).await),
        "download" => {
            let kind = DownloadKind::from(args.text("kind")?.as_str());
            work(download(lazy, kind, args.text("path")?, progress.clone()))
        }
        _ => return Err(invalid(format!("A reader has no call `{name}`."))),
    })
}

async fn pass_on_hints(reader: &reader::Reader, progress: Progress) -> Result<(), Error> {
    let inbox = reader.inbox().await?;
    loop {
        inbox.changed().await?;
        progress.report(&true);
    }
}

async fn download(
    lazy: Arc<Lazy>,
    kind: DownloadKind,
    path: String,
    progress: Progress,
) -> Result<(), Error> {
    let (_wanted, mut unwanted) = oneshot::channel::<()>();
    let follow = tokio::spawn(async move {
        let _turn = lazy.downloading.lock().await;
        let download = lazy.open().await?.download(kind, path).await?;
        let mut reported = None;
        loop {
            let ended = tokio::select! {
                biased;
                _ = &mut unwanted => {
                    download.cancel();
                    return download.wait().await;
                }
                ended = tokio::time::timeout(PROGRESS_EVERY, download.wait()) => ended,
            };
            let now = download.progress();
            if reported.as_ref() != Some(&now) {
                progress.report(reported.insert(now));
            }
            if let Ok(ending) = ended {
                return ending;
            }
        }
    });
    follow.await.unwrap_or_else(|_| Err(Error::new(ErrorCode::Cancelled, "The download stopped.")))
}

fn telemetry(args: &mut Args) -> Result<Telemetry, Error> {
    // A sensor's reading is rarely whole. One that is out of range stays so, and is left out.
    let mut whole = |name| args.optional::<f64>(name).map(|read| read.map(|it| it.round() as i64));
    let unsigned = |reading: Option<i64>| reading.and_then(|it| it.try_into().ok());
    let mut telemetry = Telemetry::default();
    telemetry.battery_percent = unsigned(whole("batteryPercent")?);
    telemetry.battery_millivolts = unsigned(whole("batteryMillivolts")?);
    telemetry.rssi = whole("rssi")?;
    Ok(telemetry)
}

fn cue_policy(args: &mut Args) -> Result<CuePolicy, Error> {
    let mut policy = CuePolicy::default();
    policy.notify = args.optional("notify")?.unwrap_or_default();
    if let Some(mut hours) = args.object("quietHours")? {
        let (start, end) = (hours.required("startMinute")?, hours.required("endMinute")?);
        policy.quiet_hours = Some(QuietHours::new(start, end, hours.required("utcOffsetMinutes")?));
        hours.finish()?;
    }
    Ok(policy)
}

fn frame(args: &mut Args) -> Result<FrameRequest, Error> {
    let mut wanted = FrameRequest::default();
    wanted.board = args.optional("board")?;
    (wanted.width, wanted.height) = (args.optional("width")?, args.optional("height")?);
    wanted.png = args.optional("png")?.unwrap_or_default();
    Ok(wanted)
}
