//! What every portable route learns of a request before it does its own work.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use deckwire_protocol::Capability;
use deckwire_server::http::{self, Peer};
use deckwire_server::visitor::Visitor;
use deckwire_world::endpoint::Access;

use super::Portable;
use super::identity::{Identity, Params};
use super::products::UpdateTarget;
use super::refusal::Refusal;
use super::subnet;

pub(super) struct Caller {
    pub(super) portable: Arc<Portable>,
    pub(super) params: Params,
    pub(super) headers: HeaderMap,
    pub(super) visitor: Visitor,
    /// The sessions whose agents it descends from, once a push has asked.
    pub(super) inside: Vec<String>,
    peer: Peer,
    uri: Uri,
}

impl FromRequestParts<Arc<Portable>> for Caller {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        portable: &Arc<Portable>,
    ) -> Result<Self, Response> {
        let peer = *parts.extensions.get::<Peer>().expect("the server adds the peer");
        let mut caller =
            Self::new(portable.clone(), parts.uri.clone(), parts.headers.clone(), peer);
        caller.visitor = parts.extensions.get::<Visitor>().cloned().unwrap_or_default();
        let access = parts.extensions.get::<Access>().expect("the router adds the access");
        // The Node daemon reads a bearer token on its pack routes only.
        let by_bearer = access.by_token && caller.params.get("token").is_none();
        if by_bearer
            && !portable.imitation.reads_bearer_token
            && !parts.uri.path().ends_with("/pack")
        {
            return Err(http::unauthorized());
        }
        Ok(caller)
    }
}

impl Caller {
    pub(super) fn new(portable: Arc<Portable>, uri: Uri, headers: HeaderMap, peer: Peer) -> Self {
        let pairs = Query::try_from_uri(&uri).map(|Query(pairs)| pairs).unwrap_or_default();
        let (visitor, inside) = Default::default();
        Self { portable, params: Params::new(pairs), headers, visitor, inside, peer, uri }
    }

    /// Checks that the request is meant for this daemon, and reads who sent it.
    pub(super) fn identity(&self, needs: &Capability) -> Result<Option<Identity>, Refusal> {
        let Portable { backend, imitation, products, .. } = &*self.portable;
        if self
            .params
            .get("daemonId")
            .zip(backend.daemon_id.as_deref())
            .is_some_and(|(meant, own)| meant != own)
        {
            let message = "The query's daemonId is another daemon's. Check the address and port.";
            return Err(Refusal::new(409, "other_daemon", message));
        }
        if !imitation.reads_identity {
            return Ok(None);
        }
        Identity::read(&self.headers, &self.params, needs, products)
    }

    pub(super) fn address(&self) -> IpAddr {
        self.peer.remote.ip()
    }

    pub(super) fn board<'a>(&'a self, identity: Option<&'a Identity>) -> Option<&'a str> {
        identity.map(|identity| identity.target.board.as_str()).or(self.params.get("board"))
    }

    /// The one target whose firmware this request may hear of (spec §7).
    pub(super) fn update_target(
        &self,
        identity: Option<&Identity>,
    ) -> rusqlite::Result<Option<UpdateTarget>> {
        let stages = &self.portable.stages;
        match (identity, self.params.get("board")) {
            (Some(Identity { target, .. }), _) => {
                stages.note_identity(self.address(), target).map(|()| Some(target.clone()))
            }
            (None, Some(board)) if !self.params.names_product() => {
                stages.legacy_target(self.address(), board)
            }
            (None, _) => Ok(None),
        }
    }

    /// A 307 to the same request on the host's Wi-Fi address, where that is the better one.
    pub(super) fn redirect(&self) -> Option<Response> {
        // A daemon that is bound to one address does not listen on the other.
        // A client by TLS follows no redirect.
        if self.peer.is_tls
            || !self.portable.imitation.redirects_to_wifi
            || !self.portable.listens_everywhere
        {
            return None;
        }
        let wifi = self.portable.wifi_interface.as_deref();
        let better = subnet::better_address(self.address(), self.peer.local.ip(), wifi)?;
        let origin = SocketAddr::from((better, self.peer.local.port()));
        let location = format!("http://{origin}{}", self.uri.path_and_query()?);
        Some(Redirect::temporary(&location).into_response())
    }
}
