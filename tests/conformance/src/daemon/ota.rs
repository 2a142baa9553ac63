//! Daemon cases: firmware goes only to its own product, board and channel (spec §7).

use md5::{Digest, Md5};
use serde_json::Value;

use super::feed::pull;
use super::http::Request;
use super::stage::Stage;
use crate::case::{Check, Script, ensure, scripts, skip};
use crate::profile::{READER, Tuple};
use crate::report::hex;

pub(super) const SCRIPTS: &[Script<Stage>] = scripts! {
    "ota.present-adverts", 7, READER, [], present_adverts, "Any firmware already staged is advertised with the reader's tuple";
};

pub(super) const DRIVEN: &[Script<Stage>] = scripts! {
    "ota.own-tuple", 7, READER, [], own_tuple, "A stage is advertised with its tuple and digest, and served whole";
    "ota.other-product", 7, READER, [], other_product, "Another product on the same board gets no advert and no byte";
    "ota.other-board", 7, READER, [], other_board, "Another board gets no advert and no byte";
    "ota.other-channel", 7, READER, [], other_channel, "Another channel gets no advert and no byte";
    "ota.board-only", 7, READER, [], board_only, "Naming the board alone gets no advert and no byte";
    "ota.resume", 3, READER, [], resume, "Segments are bounded, and 206 goes only to readers that offer it";
    "ota.installed", 3, READER, [], installed, "A pull from the staged version clears the stage";
    "ota.restart", 10, READER, [], restart, "A stage survives a restart";
};

const UPDATING: &[&str] = &["feed.pull", "ota.feed"];
const SMALLEST_SEGMENT: usize = 32 << 10;
const LARGEST_SEGMENT: usize = 512 << 10;

struct Image {
    tuple: Tuple,
    version: String,
    bytes: Vec<u8>,
    md5: String,
}

/// Stages random bytes that carry a build identity, so that the runner can clear them again.
async fn stage_image(stage: &mut Stage) -> Check<Image> {
    let tuple = stage.tuple()?;
    let version = format!("0.0.0-staged-{:x}", fastrand::u64(..));
    let mut bytes = format!("CrossPoint version: {version}\0").into_bytes();
    bytes.resize_with(LARGEST_SEGMENT + 50_000, || fastrand::u8(..));
    // The file is kept to the case's end, as a daemon may read a staged file again at any time.
    let file = stage.firmware_file.insert(tempfile::NamedTempFile::new()?).path().to_owned();
    std::fs::write(&file, &bytes)?;
    stage
        .drive(&["stage", &file.to_string_lossy(), &tuple.product, &tuple.board, &tuple.channel])
        .await?;
    stage.staged = Some((tuple.clone(), version.clone()));
    let image = Image { tuple, version, md5: hex(&Md5::digest(&bytes)), bytes };
    ensure!(
        is_advertised(stage, &image).await?,
        "the staged firmware is not advertised to its own tuple"
    );
    Ok(image)
}

async fn advert_for(stage: &Stage, tuple: &Tuple) -> Check<Value> {
    let advert = pull(stage, Request::get("/feed").by(tuple, UPDATING)).await?["fw"].take();
    let named = Tuple::named_by(&advert);
    ensure!(
        advert.is_null() || named == *tuple,
        "a reader of {tuple} was advertised firmware for {named}"
    );
    Ok(advert)
}

async fn is_advertised(stage: &Stage, image: &Image) -> Check<bool> {
    let advert = advert_for(stage, &image.tuple).await?;
    Ok(advert["md5"] == image.md5 && advert["size"] == image.bytes.len())
}

pub(super) async fn report_installed(stage: &Stage, tuple: &Tuple, version: &str) -> Check {
    pull(
        stage,
        Request::get("/feed").by(tuple, UPDATING).header("AgentDeck-Client-Version", version),
    )
    .await
    .map(drop)
}

async fn present_adverts(stage: &mut Stage) -> Check {
    stage.tuple()?;
    let mut has_any = false;
    for tuple in &stage.target.known().tuples {
        has_any |= !advert_for(stage, tuple).await?.is_null();
    }
    if !has_any {
        skip!("no firmware is staged");
    }
    Ok(())
}

async fn ensure_served_whole(stage: &Stage, image: &Image) -> Check {
    let mut from = 0;
    while from < image.bytes.len() {
        let reply = stage
            .http(Request::get("/esp32/fw").query("from", from).by(&image.tuple, UPDATING))
            .await?;
        let is_next_part = !reply.bytes.is_empty() && image.bytes[from..].starts_with(&reply.bytes);
        ensure!(
            reply.status == 200 && is_next_part,
            "HTTP {} from {from} is not the image's next part",
            reply.status
        );
        from += reply.bytes.len();
    }
    Ok(())
}

async fn own_tuple(stage: &mut Stage) -> Check {
    let image = stage_image(stage).await?;
    ensure_served_whole(stage, &image).await
}

/// Being refused outright counts as isolation, and so does being given some other image.
async fn ensure_withheld(
    stage: &Stage,
    image: &Image,
    who: &str,
    dress: impl Fn(Request) -> Request,
) -> Check {
    let feed = stage.http(dress(Request::get("/feed"))).await?;
    ensure!(
        feed.json["fw"]["md5"] != image.md5,
        "firmware for {} was advertised to {who}",
        image.tuple
    );
    let download = stage.http(dress(Request::get("/esp32/fw"))).await?;
    ensure!(
        !download.bytes.starts_with(&image.bytes[..48]),
        "firmware for {} was served to {who}",
        image.tuple
    );
    Ok(())
}

/// Tries the tuples that differ from the staged one in a single part: the values that the daemon
/// is known to accept for that part, and `others`.
async fn ensure_isolated(
    stage: &mut Stage,
    part: fn(&mut Tuple) -> &mut String,
    others: &[&str],
) -> Check {
    let image = stage_image(stage).await?;
    let known = stage.target.known().tuples.iter().map(|tuple| part(&mut tuple.clone()).clone());
    let values: std::collections::BTreeSet<_> =
        known.chain(others.iter().map(|&other| other.to_owned())).collect();
    for value in values {
        let mut neighbour = image.tuple.clone();
        *part(&mut neighbour) = value;
        if neighbour != image.tuple {
            ensure_withheld(stage, &image, &neighbour.to_string(), |request| {
                request.by(&neighbour, UPDATING)
            })
            .await?;
        }
    }
    Ok(())
}

async fn other_product(stage: &mut Stage) -> Check {
    ensure_isolated(
        stage,
        |tuple| &mut tuple.product,
        &["dev.agentdeck.dashboard-firmware", "org.example.other"],
    )
    .await
}

async fn other_board(stage: &mut Stage) -> Check {
    ensure_isolated(stage, |tuple| &mut tuple.board, &["trmnl_75"]).await
}

async fn other_channel(stage: &mut Stage) -> Check {
    ensure_isolated(stage, |tuple| &mut tuple.channel, &["stable", "beta", "nightly"]).await
}

async fn board_only(stage: &mut Stage) -> Check {
    let image = stage_image(stage).await?;
    if image.tuple.product == "dev.agentdeck.dashboard-firmware" {
        skip!("the spec maps board-only requests to this product");
    }
    ensure_withheld(stage, &image, "a reader that named only the board", |request| {
        request.query("board", &image.tuple.board)
    })
    .await
}

async fn resume(stage: &mut Stage) -> Check {
    let image = stage_image(stage).await?;
    let resuming = [UPDATING, &["ota.resume-206"]].concat();
    for (capabilities, limit, status, length) in
        [(UPDATING, 1, 200, SMALLEST_SEGMENT), (&resuming, 1 << 30, 206, LARGEST_SEGMENT)]
    {
        let request = Request::get("/esp32/fw").query("from", 100).query("limit", limit);
        let reply = stage.http(request.by(&image.tuple, capabilities)).await?;
        ensure!(
            reply.status == status,
            "a reader offering {capabilities:?} resumed with HTTP {}",
            reply.status
        );
        ensure!(
            reply.bytes == image.bytes[100..100 + length],
            "limit={limit} should give the {length} bytes from 100"
        );
        let range = format!("bytes 100-{}/{}", 99 + length, image.bytes.len());
        ensure!(
            status == 200 || reply.header("content-range") == range,
            "the Content-Range should be {range}"
        );
    }
    Ok(())
}

async fn installed(stage: &mut Stage) -> Check {
    let image = stage_image(stage).await?;
    ensure!(is_advertised(stage, &image).await?, "a pull from another version cleared the stage");
    report_installed(stage, &image.tuple, &image.version).await?;
    ensure!(
        !is_advertised(stage, &image).await?,
        "the stage is still advertised after its version was installed"
    );
    Ok(())
}

async fn restart(stage: &mut Stage) -> Check {
    let image = stage_image(stage).await?;
    stage.drive(&["restart"]).await?;
    ensure!(is_advertised(stage, &image).await?, "the stage was lost in a restart");
    ensure_served_whole(stage, &image).await
}
