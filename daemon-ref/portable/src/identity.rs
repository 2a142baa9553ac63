//! The eight identity headers (spec §4), checked in the order of the Node daemon.

use std::collections::HashMap;

use axum::http::HeaderMap;
use deckwire_protocol::limits::{MAX_ID_LEN, MAX_VERSION_LEN};
use deckwire_protocol::portable::header;
use deckwire_protocol::text::decode;
use deckwire_protocol::{Capability, PROTOCOL_VERSION, Profile};

use super::products::{Products, UpdateTarget, check_token};
use super::refusal::Refusal;

/// A request's query. The first of repeated keys wins, as on the real daemons.
#[derive(Debug, Default)]
pub(super) struct Params(HashMap<String, String>);

impl Params {
    pub(super) fn new(pairs: Vec<(String, String)>) -> Self {
        Self(pairs.into_iter().rev().collect())
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub(super) fn number(&self, key: &str) -> Option<i64> {
        self.get(key)?.parse().ok()
    }

    /// Whether the query speaks of a product, which rules out the board-only lookup.
    pub(super) fn names_product(&self) -> bool {
        self.get("productId").or(self.get("updateChannel")).is_some()
    }
}

/// Who a request says it is, and what it is granted.
#[derive(Clone, Debug)]
pub(super) struct Identity {
    pub(super) target: UpdateTarget,
    pub(super) client_version: String,
    pub(super) grant: Vec<Capability>,
}

impl Identity {
    /// Reads the identity of a request to a route that `needs` a capability. `None` is headerless.
    pub(super) fn read(
        headers: &HeaderMap,
        params: &Params,
        needs: &Capability,
        products: &Products,
    ) -> Result<Option<Self>, Refusal> {
        let missing: Vec<&str> =
            header::ALL.into_iter().filter(|name| !headers.contains_key(*name)).collect();
        if missing.len() == header::ALL.len() {
            return Ok(None);
        }
        if !missing.is_empty() {
            let message = format!(
                "Send all eight identity headers or none. Missing: {}.",
                missing.join(", ")
            );
            return Err(Refusal::new(400, "surface_identity_incomplete", message));
        }
        // Repeated lines make one list, which only the capabilities may be.
        let value = |name: &str| {
            let lines = headers.get_all(name).iter().map(|it| decode(it.as_bytes()).text);
            lines.collect::<Vec<_>>().join(",").trim().to_owned()
        };

        check_contract(&value(header::PROTOCOL), &value(header::PROFILE))?;
        let offered = value(header::CAPABILITIES);
        let mut grant = Profile::PortableReader.capabilities().to_vec();
        grant.retain(|known| offered.split(',').any(|name| name.trim() == known.as_str()));
        if !grant.contains(needs) {
            let message = format!("This route needs {needs} in AgentDeck-Capabilities.");
            return Err(Refusal::new(403, "surface_capability_required", message));
        }

        let client_version = value(header::CLIENT_VERSION);
        check_token("The client id", &value(header::CLIENT_ID), MAX_ID_LEN)?;
        check_token("The client version", &client_version, MAX_VERSION_LEN)?;
        let target = UpdateTarget::new(
            &value(header::PRODUCT_ID),
            &value(header::BOARD),
            &value(header::UPDATE_CHANNEL),
        );
        products.admit(&target)?;
        check_query(&target, params)?;
        Ok(Some(Self { target, client_version, grant }))
    }

    pub(super) fn has(&self, capability: Capability) -> bool {
        self.grant.contains(&capability)
    }
}

fn check_contract(protocol: &str, profile: &str) -> Result<(), Refusal> {
    if protocol != PROTOCOL_VERSION.to_string() {
        let message = format!("This daemon speaks Surface Protocol {PROTOCOL_VERSION} only.");
        return Err(Refusal::new(426, "surface_protocol_unsupported", message));
    }
    let code = match Profile::from(profile) {
        Profile::PortableReader => return Ok(()),
        Profile::Unknown(_) => "surface_profile_unsupported",
        _ => "surface_profile_route_mismatch",
    };
    Err(Refusal::new(406, code, "This route serves the profile portable-reader/v1 only."))
}

fn check_query(target: &UpdateTarget, params: &Params) -> Result<(), Refusal> {
    for (key, declared) in [
        ("productId", &target.product_id),
        ("board", &target.board),
        ("updateChannel", &target.update_channel),
    ] {
        if params.get(key).is_some_and(|repeated| repeated != declared) {
            let message =
                format!("The query's {key} differs from its header, which is {declared}.");
            return Err(Refusal::new(409, "surface_query_identity_mismatch", message));
        }
    }
    Ok(())
}
