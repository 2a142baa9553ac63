//! `GET /esp32/fw`, `GET /learning/pack` and `GET /fonts/pack`.

use axum::response::{IntoResponse, Response};
use deckwire_protocol::Capability;
use deckwire_protocol::portable::reply_header;

use super::caller::Caller;
use super::identity::Identity;
use super::packs::PackKind;
use super::products::POCKET;
use super::refusal::Refusal;
use super::segment::Segment;
use super::stages::Lookup;
use super::store::off_thread;

fn identity_required(what: &str) -> Refusal {
    Refusal::new(
        400,
        "surface_identity_required",
        format!("{what} needs the eight identity headers."),
    )
}

pub(super) async fn firmware(caller: Caller) -> Result<Response, Refusal> {
    let identity = caller.identity(&Capability::OtaFeed)?;
    if identity.is_none() && caller.params.names_product() {
        return Err(identity_required("A request that names a product or a channel"));
    }
    match caller.redirect() {
        Some(redirect) => Ok(redirect),
        None => off_thread(move || firmware_segment(&caller, identity.as_ref())).await,
    }
}

fn firmware_segment(caller: &Caller, identity: Option<&Identity>) -> Result<Response, Refusal> {
    let stages = &caller.portable.stages;
    let not_staged = |message: &str| Refusal::new(404, "firmware_not_staged", message);
    let unreadable = || {
        let message = "The staged file can no longer be read. Stage it again.";
        if caller.portable.imitation.reports_corrupt_stage {
            return Refusal::new(500, "firmware_stage_corrupt", message);
        }
        not_staged(message)
    };
    let lookup = caller.update_target(identity)?.map(|target| stages.current(&target));
    let stage = match lookup.transpose()? {
        Some(Lookup::Ready(stage)) => stage,
        Some(Lookup::Unreadable) => return Err(unreadable()),
        Some(Lookup::NotStaged) | None => {
            return Err(not_staged("Nothing is staged for this product, board and channel."));
        }
    };
    let segment = Segment::asked(&caller.params, stage.size as usize);
    let bytes = stages.read(&stage, segment.range.clone()).map_err(|_| unreadable())?;
    let partial_ok = identity.is_some_and(|identity| identity.has(Capability::OtaResume206));
    let reply = segment.reply(bytes, "application/octet-stream", partial_ok);
    Ok(([(reply_header::FIRMWARE_MD5, stage.md5)], reply).into_response())
}

pub(super) fn pack(caller: &Caller, kind: &PackKind) -> Result<Response, Refusal> {
    let name = kind.name;
    let identity = caller.identity(&kind.read)?.ok_or_else(|| identity_required("A pack"))?;
    if identity.target.product_id != POCKET {
        return Err(Refusal::new(
            409,
            kind.product_mismatch,
            format!("A {name} is for {POCKET} only."),
        ));
    }
    if let Some(redirect) = caller.redirect() {
        return Ok(redirect);
    }
    let Some(pack) = caller.portable.packs.get(kind) else {
        let message = format!("This daemon has no {name}. Start it with --packs.");
        return Err(Refusal::new(503, kind.unavailable, message));
    };
    let (advert, params) = (&pack.advert, &caller.params);
    let (id, version) = (&advert.id, advert.version.to_string());
    if params.get("id") != Some(id) || params.get("version") != Some(&version) {
        let message = format!("The only {name} here is id={id}&version={version}.");
        return Err(Refusal::new(404, kind.not_found, message));
    }
    let segment = Segment::asked(params, pack.bytes.len());
    let reply = segment.reply(pack.bytes[segment.range.clone()].to_vec(), kind.content_type, false);
    let headers = [(kind.md5_header, &advert.md5), (kind.license_header, &advert.license_spdx)];
    Ok((headers, reply).into_response())
}
