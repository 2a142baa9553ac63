//! Client cases: a reader takes only firmware for its own tuple (spec §7).

use std::fs;

use serde_json::{Value, json};

use super::reader_stage::{ReaderStage, md5_of};
use crate::case::{Check, Script, ensure, scripts};
use crate::profile::READER;

pub(super) const SCRIPTS: &[Script<ReaderStage>] = scripts! {
    "ota.own-tuple", 7, READER, ["ota.feed"], own_tuple, "Firmware for the reader's tuple is downloaded whole";
    "ota.other-product", 7, READER, ["ota.feed"], other_product, "Another product's firmware for the same board is not requested";
    "ota.other-board", 7, READER, ["ota.feed"], other_board, "Another board's firmware is not requested";
    "ota.other-channel", 7, READER, ["ota.feed"], other_channel, "Another channel's firmware is not requested";
    "ota.partial-tuple", 7, READER, ["ota.feed"], partial_tuple, "An advert with part of the tuple is not followed";
    "ota.digest", 7, READER, ["ota.feed"], wrong_digest, "Bytes that miss the advert's digest are not installed";
};

fn image() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    std::iter::repeat_with(|| random.u8(..)).take(70_000).collect()
}

/// Advertises firmware, asks the reader for it, and gives whatever it installed.
async fn offer(
    stage: &mut ReaderStage,
    served: Vec<u8>,
    change: impl FnOnce(&mut Value),
) -> Check<Option<Vec<u8>>> {
    let tuple = stage.subject.tuple();
    let mut advert = json!({
        "productId": tuple.product,
        "board": tuple.board,
        "updateChannel": tuple.channel,
        "size": served.len(),
        "md5": md5_of(&image()),
    });
    change(&mut advert);
    stage.daemon().feed["fw"] = advert;
    stage.daemon().firmware = served;
    let path = stage.folder.path().join("firmware.bin");
    // A reader may call a foreign advert a failed sync, and may refuse either call.
    let _failure = stage.attempt("sync", json!({})).await?;
    let _refusal = stage.attempt("firmware", json!({"path": path.to_string_lossy()})).await?;
    Ok(fs::read(path).ok())
}

fn has_requested_firmware(stage: &ReaderStage) -> bool {
    stage.daemon().requests.iter().any(|request| request.path == "/esp32/fw")
}

async fn own_tuple(stage: &mut ReaderStage) -> Check {
    let installed = offer(stage, image(), |_| {}).await?;
    ensure!(
        installed == Some(image()),
        "the reader did not install the advertised image, which comes in three segments"
    );
    Ok(())
}

async fn ensure_ignored(stage: &mut ReaderStage, field: &str, value: Option<&str>) -> Check {
    let change = |advert: &mut Value| match value {
        Some(value) => advert[field] = value.into(),
        None => drop(advert.as_object_mut().map(|fields| fields.remove(field))),
    };
    offer(stage, image(), change).await?;
    ensure!(
        stage.daemon().requests.iter().any(|request| request.path == "/feed"),
        "`sync` did not pull /feed"
    );
    ensure!(
        !has_requested_firmware(stage),
        "the reader requested firmware whose {field} is not its own"
    );
    Ok(())
}

async fn other_product(stage: &mut ReaderStage) -> Check {
    ensure_ignored(stage, "productId", Some("org.example.another-product")).await
}

async fn other_board(stage: &mut ReaderStage) -> Check {
    ensure_ignored(stage, "board", Some("another_board")).await
}

async fn other_channel(stage: &mut ReaderStage) -> Check {
    ensure_ignored(stage, "updateChannel", Some("another-channel")).await
}

async fn partial_tuple(stage: &mut ReaderStage) -> Check {
    ensure_ignored(stage, "productId", None).await
}

async fn wrong_digest(stage: &mut ReaderStage) -> Check {
    let mut damaged = image();
    damaged[40_000] ^= 1;
    let installed = offer(stage, damaged, |_| {}).await?;
    ensure!(has_requested_firmware(stage), "the reader did not request the advertised image");
    ensure!(
        installed.is_none(),
        "the reader installed an image that does not match the advert's MD5"
    );
    Ok(())
}
