use std::io::Cursor;

use super::rig::{Reply, Rig, Who, with_weather};

fn size(reply: &Reply) -> (usize, usize) {
    let side = |name| reply.header(name).unwrap().parse().unwrap();
    (side("x-frame-width"), side("x-frame-height"))
}

#[tokio::test]
async fn each_board_gets_its_own_size() {
    let rig = Rig::with(with_weather).await;
    for (query, width, height) in [
        ("board=xteink_x3", 792, 528),
        ("board=xteink_x4", 800, 480),
        ("board=trmnl_75", 800, 480),
        ("board=inkdeck", 800, 480),
        ("board=nm_epd_420", 400, 300),
        ("board=lilygo_epd47", 960, 540),
        ("board=unheard_of&w=127&h=300", 792, 528),
        ("w=128&h=1600", 128, 1600),
        ("w=1600&h=128", 1600, 128),
    ] {
        let reply = rig.get(&format!("/glance-frame?{query}"), &Who::nobody()).await;
        assert_eq!(
            (size(&reply), reply.body.len()),
            ((width, height), width / 8 * height),
            "{query}"
        );
        let white: u32 = reply.body.iter().map(|byte| byte.count_ones()).sum();
        let share = white as usize * 100 / (width * height);
        assert!((60..100).contains(&share), "{query} is {share}% white");
    }
    assert_eq!(size(&rig.get("/glance-frame", &Who::pocket()).await), (800, 480));
}

#[tokio::test]
async fn the_png_has_the_packed_pixels_and_padding_is_zero() {
    let rig = Rig::with(with_weather).await;
    let get = async |extra: &str| {
        rig.get(&format!("/glance-frame?w=203&h=150{extra}"), &Who::nobody()).await
    };
    // The frame shows the minute, so a pair counts only if the clock stood still around it.
    let (packed, preview) = loop {
        let (before, preview, after) = (get("").await, get("&format=png").await, get("").await);
        if before.body == after.body {
            break (before, preview);
        }
    };
    assert_eq!(preview.header("content-type"), Some("image/png"));
    let mut grey = vec![0; 203 * 150];
    png::Decoder::new(Cursor::new(&preview.body))
        .read_info()
        .unwrap()
        .next_frame(&mut grey)
        .unwrap();
    assert_eq!(packed.body.len(), 26 * 150);
    for (bits, pixels) in packed.body.chunks(26).zip(grey.chunks(203)) {
        for x in 0..208 {
            let bit = bits[x / 8] >> (7 - x % 8) & 1;
            assert_eq!(bit * 255, pixels.get(x).copied().unwrap_or(0));
        }
    }
}

#[tokio::test]
async fn a_matching_signature_gives_304_until_the_content_changes() {
    let rig = Rig::start().await;
    let first = rig.get("/glance-frame?board=nm_epd_420", &Who::nobody()).await;
    let signature = first.header("x-frame-sig").unwrap();
    let again = format!("/glance-frame?board=nm_epd_420&sig={signature}");
    for path in [again.clone(), format!("{again}&format=png")] {
        let reply = rig.get(&path, &Who::nobody()).await;
        assert_eq!((reply.status, reply.body.len(), size(&reply)), (304, 0, (400, 300)));
        assert_eq!(
            (reply.header("x-frame-sig"), reply.header("cache-control")),
            (Some(signature), Some("no-store"))
        );
    }
    let _agent = rig.session("shop");
    assert_eq!(rig.get(&again, &Who::nobody()).await.status, 200);
}
