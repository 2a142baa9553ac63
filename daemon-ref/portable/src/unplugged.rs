//! The feed and the Outbox as plain calls, over a store in memory.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use axum::http::{HeaderMap, Uri};
use deckwire_protocol::Capability;
use deckwire_server::Backend;
use deckwire_server::http::Peer;
use deckwire_server::imitation::Readers;

use super::caller::Caller;
use super::refusal::Refusal;
use super::{Portable, PortableConfig, Setup, feed, outbox, store};

impl Portable {
    /// Takes over the store of the daemon that ran `before`, if one did.
    pub fn in_memory(
        backend: Backend,
        imitation: &'static Readers,
        before: Option<&Self>,
        awaits_hooks: bool,
    ) -> Self {
        let store = before.map_or_else(store::in_memory, |before| before.store.clone());
        let (config, data_dir) = (&PortableConfig::default(), Path::new(""));
        let setup = Setup {
            config,
            data_dir,
            awaits_hooks,
            listens_everywhere: false,
            cards: Vec::new(),
            weather: None,
        };
        Self::on(store, backend, imitation, setup).expect("no file is read")
    }

    pub fn run_sql(&self, sql: &str) {
        self.store.lock().execute_batch(sql).expect("memory takes any write");
    }

    /// Answers `GET /feed`, or `POST /outbox` if there is a body.
    pub fn answer(
        self: &Arc<Self>,
        uri: Uri,
        headers: HeaderMap,
        body: Option<&str>,
        wait: outbox::Wait<'_>,
    ) -> (u16, String) {
        let here = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let caller = Caller::new(
            self.clone(),
            uri,
            headers,
            Peer { remote: here, local: here, is_tls: false },
        );
        let mut reply = || match body {
            None => Ok((
                200,
                feed::write(&caller, caller.identity(&Capability::FeedPull)?.as_ref(), None)?,
            )),
            Some(body) => {
                let identity = caller.identity(&Capability::OutboxPush)?;
                let (status, reply) =
                    outbox::answer(&caller, identity.as_ref(), Some(body.as_bytes()), wait)?;
                Ok((status.as_u16(), reply.to_string()))
            }
        };
        reply().unwrap_or_else(|refusal: Refusal| (refusal.status, refusal.body().to_string()))
    }
}
