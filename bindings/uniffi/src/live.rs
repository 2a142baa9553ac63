//! The three live clients, as one object. Each package's classes offer only their profile's calls.

use std::sync::{Arc, Mutex, PoisonError};

use deckwire::Options;
use deckwire_host::{Live, Mirror, Runtime};
use futures_util::FutureExt;

use crate::call::{Failure, enter, run};
use crate::settings::{AnyClient, AnyLiveClient};
use crate::subscribe::{NativeEvents, NativeStates};

#[derive(uniffi::Object)]
pub(crate) struct NativeClient {
    pub(crate) live: Live,
    mirror: Arc<Mutex<Mirror>>,
    lent: Mutex<Vec<u8>>,
    runtime: Runtime,
}

#[uniffi::export]
impl NativeClient {
    #[uniffi::constructor]
    fn new(kind: &str, shared: AnyClient, own: AnyLiveClient) -> Result<Self, Failure> {
        let options = own.apply(shared.apply(Options::new()));
        let live = enter(|| Live::open(kind, options))?;
        Ok(Self {
            live,
            mirror: Arc::default(),
            lent: Mutex::default(),
            runtime: Runtime::shared()?,
        })
    }

    /// As [`deckwire_host::Client::state`].
    fn state_patch(&self, have: u32) -> Option<Vec<u8>> {
        let mut mirror = self.mirror.lock().unwrap_or_else(PoisonError::into_inner);
        mirror.advance(have, self.live.surface().state()).map(String::into_bytes)
    }

    /// The same for Kotlin, where JNA takes bytes back only by slow reflection. It gives 0, or the
    /// address of the patch's length, in four bytes, and then the patch. That lasts until the next call.
    fn lend_state_patch(&self, have: u32) -> u64 {
        let Some(patch) = self.state_patch(have) else { return 0 };
        let mut lent = self.lent.lock().unwrap_or_else(PoisonError::into_inner);
        *lent = [&(patch.len() as u32).to_ne_bytes(), &patch[..]].concat();
        lent.as_ptr().expose_provenance() as u64
    }

    fn states(&self) -> NativeStates {
        NativeStates::start(&self.runtime, self.live.surface().states(), self.mirror.clone())
    }

    fn events(&self) -> NativeEvents {
        self.live.surface().events().into()
    }

    /// The first poll closes the client; the rest only waits for the socket.
    fn shut_now(&self) {
        self.live.surface().close().now_or_never();
    }

    async fn shut(&self) {
        // Not cancellable: cleanup often runs in a task that is cancelled already.
        let surface = self.live.surface().clone();
        let _ = run(None, async move { surface.close().map(Ok).await }).await;
    }
}
