//! The three live clients, as one object. Each package's classes offer only their profile's calls.

use std::sync::Arc;
use std::time::Duration;

use deckwire::{
    Controller, Dashboard, DeckState, Error, LiveClient, Options, Outcome, Session, Sign,
    TimelineEntry,
};
use futures_util::FutureExt;

use crate::call::{Cancel, Failure, enter, run};
use crate::settings::NativeOptions;
use crate::subscribe::{Given, NativeEvents, NativeStates};

enum Client {
    Sign(Sign),
    Dashboard(Dashboard),
    Controller(Controller),
}

#[derive(uniffi::Object)]
pub(crate) struct NativeClient {
    client: Client,
    given: Given<DeckState>,
}

/// Evaluates `$call` on a sign or a dashboard, which share methods but no trait.
macro_rules! with_viewer {
    ($native:expr, $viewer:ident => $call:expr) => {
        match &$native.client {
            Client::Sign($viewer) => $call,
            Client::Dashboard($viewer) => $call,
            Client::Controller(_) => unreachable!("a Controller class has no timeline"),
        }
    };
}

impl NativeClient {
    fn start<T>(
        new: fn(Options) -> Result<T, Error>,
        wrap: fn(T) -> Client,
        options: NativeOptions,
    ) -> Result<Self, Failure> {
        Ok(Self { client: wrap(enter(|| new(options.into()))?), given: Given::nothing() })
    }

    fn surface(&self) -> &LiveClient {
        match &self.client {
            Client::Sign(sign) => sign,
            Client::Dashboard(dashboard) => dashboard,
            Client::Controller(controller) => controller,
        }
    }

    fn control(&self) -> &Controller {
        match &self.client {
            Client::Controller(controller) => controller,
            _ => unreachable!("only the Controller class has control calls"),
        }
    }
}

#[uniffi::export]
impl NativeClient {
    #[uniffi::constructor]
    fn sign(options: NativeOptions) -> Result<Self, Failure> {
        Self::start(Sign::new, Client::Sign, options)
    }

    #[uniffi::constructor]
    fn dashboard(options: NativeOptions) -> Result<Self, Failure> {
        Self::start(Dashboard::new, Client::Dashboard, options)
    }

    #[uniffi::constructor]
    fn controller(options: NativeOptions) -> Result<Self, Failure> {
        Self::start(Controller::new, Client::Controller, options)
    }

    fn changed_state(&self) -> Option<DeckState> {
        self.given.if_changed(self.surface().state())
    }

    fn states(&self) -> NativeStates {
        self.surface().states().into()
    }

    fn events(&self) -> NativeEvents {
        self.surface().events().into()
    }

    fn suspend(&self) {
        self.surface().suspend();
    }

    fn resume(&self) {
        self.surface().resume();
    }

    fn network_changed(&self) {
        self.surface().network_changed();
    }

    fn set_token(&self, token: &str) {
        self.surface().set_token(token);
    }

    fn set_urls(&self, urls: Vec<String>) -> Result<(), Failure> {
        Ok(self.surface().set_urls(urls)?)
    }

    /// The first poll closes the client; the rest only waits for the socket.
    fn shut_now(&self) {
        self.surface().close().now_or_never();
    }

    async fn shut(&self) {
        // Not cancellable: cleanup often runs in a task that is cancelled already.
        let surface = self.surface().clone();
        let _ = run(None, async move { surface.close().map(Ok).await }).await;
    }

    async fn wait_until_live(
        self: Arc<Self>,
        within_ms: u64,
        cancel: Cancel,
    ) -> Result<DeckState, Failure> {
        let within = Duration::from_millis(within_ms);
        let wait = async move { self.surface().wait_until_live(within).await };
        run(cancel, wait).await.map(Arc::unwrap_or_clone)
    }

    async fn wait_for_idle(
        self: Arc<Self>,
        session_id: String,
        within_ms: u64,
        cancel: Cancel,
    ) -> Result<Session, Failure> {
        let within = Duration::from_millis(within_ms);
        let wait = async move { self.surface().wait_for_idle(&session_id, within).await };
        run(cancel, wait).await.map(Arc::unwrap_or_clone)
    }

    async fn refresh_usage(self: Arc<Self>, cancel: Cancel) -> Result<(), Failure> {
        run(cancel, async move { self.surface().refresh_usage().await }).await
    }

    fn timeline(&self) -> Vec<TimelineEntry> {
        with_viewer!(self, viewer => viewer.timeline())
    }

    fn session_timeline(&self, session_id: &str) -> Vec<TimelineEntry> {
        with_viewer!(self, viewer => viewer.session_timeline(session_id))
    }

    async fn query_timeline(
        self: Arc<Self>,
        session_id: String,
        cancel: Cancel,
    ) -> Result<Vec<TimelineEntry>, Failure> {
        let query =
            async move { with_viewer!(self, viewer => viewer.query_timeline(&session_id).await) };
        run(cancel, query).await
    }

    // A ticket arrives as text, so that a damaged one is a refusal and not a failed conversion.
    async fn allow(self: Arc<Self>, ticket: String, cancel: Cancel) -> Result<Outcome, Failure> {
        run(cancel, async move { self.control().allow(ticket.parse()?).await }).await
    }

    async fn deny(self: Arc<Self>, ticket: String, cancel: Cancel) -> Result<Outcome, Failure> {
        run(cancel, async move { self.control().deny(ticket.parse()?).await }).await
    }

    async fn select(
        self: Arc<Self>,
        ticket: String,
        index: u32,
        cancel: Cancel,
    ) -> Result<Outcome, Failure> {
        run(cancel, async move { self.control().select(ticket.parse()?, index).await }).await
    }

    async fn prompt(
        self: Arc<Self>,
        session_id: String,
        text: String,
        cancel: Cancel,
    ) -> Result<(), Failure> {
        run(cancel, async move { self.control().prompt(&session_id, &text).await }).await
    }

    async fn prompt_and_wait(
        self: Arc<Self>,
        session_id: String,
        text: String,
        within_ms: u64,
        cancel: Cancel,
    ) -> Result<Session, Failure> {
        let within = Duration::from_millis(within_ms);
        let wait = async move { self.control().prompt_and_wait(&session_id, &text, within).await };
        run(cancel, wait).await.map(Arc::unwrap_or_clone)
    }

    async fn interrupt(self: Arc<Self>, session_id: String, cancel: Cancel) -> Result<(), Failure> {
        run(cancel, async move { self.control().interrupt(&session_id).await }).await
    }

    async fn escape(self: Arc<Self>, session_id: String, cancel: Cancel) -> Result<(), Failure> {
        run(cancel, async move { self.control().escape(&session_id).await }).await
    }

    async fn focus(self: Arc<Self>, session_id: String, cancel: Cancel) -> Result<(), Failure> {
        run(cancel, async move { self.control().focus(&session_id).await }).await
    }

    async fn clear_focus(self: Arc<Self>, cancel: Cancel) -> Result<(), Failure> {
        run(cancel, async move { self.control().clear_focus().await }).await
    }

    async fn review(self: Arc<Self>, session_id: String, cancel: Cancel) -> Result<(), Failure> {
        run(cancel, async move { self.control().review(&session_id).await }).await
    }
}
