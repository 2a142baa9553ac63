//! The operator's routes: staging firmware, and looking at the portable half.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use base64::Engine;
use deckwire_protocol::text::decode;
use deckwire_world::clock;
use deckwire_world::endpoint::Within;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Portable;
use super::outbox::ledger;
use super::packs::{FONT, LEARNING};
use super::products::{POCKET_BOARDS, UpdateTarget};
use super::refusal::Refusal;
use super::stages::{Image, MAX_IMAGE_BYTES};
use super::store::off_thread;

/// Room for the largest image in base 64.
const MAX_STAGE_BODY_BYTES: usize = MAX_IMAGE_BYTES / 3 * 4 + 4096;
const SHOWN_DECISIONS: u32 = 200;

/// The real daemons' staging request.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Order {
    target: String,
    #[serde(default)]
    stage: bool,
    firmware_path: Option<String>,
    firmware_b64: Option<String>,
    product_id: Option<String>,
    board: Option<String>,
    update_channel: Option<String>,
}

fn invalid(message: impl Into<String>) -> Refusal {
    Refusal::new(400, "invalid_request", message)
}

impl Order {
    fn read(body: &[u8]) -> Result<Self, Refusal> {
        serde_json::from_str(&decode(body).text)
            .map_err(|error| invalid(format!("Not a staging request: {error}.")))
    }

    fn update_target(&self) -> Result<UpdateTarget, Refusal> {
        match (&self.product_id, &self.board, &self.update_channel) {
            (Some(product), Some(board), Some(channel)) if *board == self.target => {
                Ok(UpdateTarget::new(product, board, channel))
            }
            (Some(_), Some(_), Some(_)) => Err(Refusal::new(
                409,
                "surface_stage_target_mismatch",
                "The target must be the board.",
            )),
            (None, None, None) if POCKET_BOARDS.contains(&self.target.as_str()) => {
                let message = "Several products run on this board. Name a product and a channel.";
                Err(Refusal::new(400, "surface_stage_identity_required", message))
            }
            (None, None, None) => Ok(UpdateTarget::legacy(&self.target)),
            _ => {
                let message =
                    "Give the product id, the board and the update channel, or none of them.";
                Err(Refusal::new(400, "surface_stage_identity_incomplete", message))
            }
        }
    }

    fn image(self, takes_uploads: bool) -> Result<Image, Refusal> {
        match (self.firmware_b64.filter(|_| takes_uploads), self.firmware_path) {
            (Some(inline), _) => (base64::engine::general_purpose::STANDARD.decode(inline))
                .map(Image::Upload)
                .map_err(|error| invalid(format!("firmwareB64 is not base 64: {error}"))),
            (None, Some(path)) => Ok(Image::Path(path)),
            (None, None) => Err(invalid("Name the image in firmwarePath.")),
        }
    }
}

pub(super) async fn stage(
    State(portable): State<Arc<Portable>>,
    Within(body): Within<MAX_STAGE_BODY_BYTES>,
) -> Result<Json<Value>, Refusal> {
    off_thread(move || {
        let order = Order::read(&body)?;
        if !order.stage {
            return Err(invalid("This daemon pushes no firmware. Send \"stage\": true."));
        }
        let target = order.update_target()?;
        portable.products.admit_stage(&target)?;
        let stage = portable.stages.add(
            target,
            order.image(portable.imitation.takes_uploaded_firmware)?,
            clock::epoch_ms(),
        )?;
        portable.changes.send_replace(());
        let UpdateTarget { product_id, board, update_channel } = &stage.target;
        let pull_seen =
            portable.readers.list().iter().any(|pull| pull.board.as_ref() == Some(board));
        Ok(Json(json!({
            "ok": true,
            "staged": true,
            "productId": product_id,
            "board": board,
            "updateChannel": update_channel,
            "bytes": stage.size,
            "md5": stage.md5,
            "version": stage.version,
            "pullSeen": pull_seen,
        })))
    })
    .await
}

/// The product need not be known: its manifest may have been left off since it was staged.
pub(super) async fn unstage(
    State(portable): State<Arc<Portable>>,
    Within(body): Within<MAX_STAGE_BODY_BYTES>,
) -> Result<Json<Value>, Refusal> {
    let target = Order::read(&body)?.update_target()?;
    off_thread(move || {
        if !portable.stages.remove(&target)? {
            return Err(Refusal::new(
                404,
                "firmware_not_staged",
                format!("Nothing is staged for {target}."),
            ));
        }
        portable.changes.send_replace(());
        Ok(Json(json!({ "ok": true, "staged": false })))
    })
    .await
}

pub(super) async fn overview(
    State(portable): State<Arc<Portable>>,
) -> Result<Json<Value>, Refusal> {
    off_thread(move || {
        let mut decisions = ledger::latest(&portable.store.lock(), SHOWN_DECISIONS)?;
        for detail in decisions.iter_mut().filter_map(|entry| entry.detail.as_mut()) {
            *detail = portable.backend.without_token(detail);
        }
        let advert = |kind| portable.packs.get(kind).map(|pack| &pack.advert);
        Ok(Json(json!({
            "ledger": decisions,
            "stages": portable.stages.survey()?,
            "readers": portable.readers.list(),
            "learningPack": advert(&LEARNING),
            "fontPack": advert(&FONT),
            "boards": super::frame::boards(),
        })))
    })
    .await
}
