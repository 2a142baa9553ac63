use serde_json::{Value, json};

use super::pack_files::{PackFiles, font_pack, learning_pack, put, seal, with_packs};
use super::rig::{DASHBOARD, Rig, Who, md5, start_error};

const LEARNING: &str = "/learning/pack?id=jp-n3-ko&version=2";
const FONT: &str = "/fonts/pack?id=pocket-sans-world&version=2";

#[tokio::test]
async fn a_pack_is_advertised_in_full_and_unchanged_feeds_to_those_who_asked() {
    let rig = Rig::with(with_packs).await;
    let full = rig.feed(&Who::pocket()).await;
    assert_eq!(full["learningPack"], PackFiles::learning(learning_pack()).sidecar["learningPack"]);
    let again = format!("/feed?sig={}", full["deckSig"].as_str().unwrap());
    let unchanged = rig.get(&again, &Who::pocket()).await.ok();
    assert_eq!(
        (&unchanged["unchanged"], &unchanged["fontPack"]["md5"]),
        (&json!(true), &json!(md5(&font_pack())))
    );

    for who in [
        Who::nobody(),
        Who::pocket().offering("feed.pull,learning.pack.read,font.pack.read"),
        Who::new(DASHBOARD, "trmnl_75", "stable"),
    ] {
        let feed = rig.feed(&who).await;
        assert!(feed["learningPack"].is_null() && feed["fontPack"].is_null());
    }
}

#[tokio::test]
async fn a_pack_comes_in_segments_and_is_what_was_validated() {
    let rig = Rig::with(with_packs).await;
    std::fs::remove_dir_all(rig.folder().join("packs")).unwrap();
    for (path, pack, kind, license, media) in [
        (LEARNING, learning_pack(), "learning", "CC0-1.0", "learning-pack"),
        (FONT, font_pack(), "font", "OFL-1.1", "cpfont"),
    ] {
        let first = rig.get(&format!("{path}&limit=1"), &Who::pocket()).await;
        let rest = rig.get(&format!("{path}&from=32768"), &Who::pocket()).await;
        assert_eq!((first.status, rest.status), (200, 200));
        assert_eq!(
            rest.header("content-range"),
            Some(&*format!("bytes 32768-{}/{}", pack.len() - 1, pack.len()))
        );
        assert_eq!(rest.header(&format!("x-{kind}-pack-md5")), Some(&*md5(&pack)));
        assert_eq!(rest.header(&format!("x-{kind}-pack-license")), Some(license));
        assert_eq!(
            rest.header("content-type"),
            Some(&*format!("application/vnd.pocketdaily.{media}"))
        );
        assert!([first.body, rest.body].concat() == pack);
    }
}

#[tokio::test]
async fn the_pack_routes_fail_closed() {
    let (rig, bare) = (Rig::with(with_packs).await, Rig::start().await);
    let other = Who::new(DASHBOARD, "trmnl_75", "stable");
    for (path, kind) in [(LEARNING, "learning"), (FONT, "font")] {
        assert_eq!(rig.get(path, &Who::nobody()).await.error(), "400 surface_identity_required");
        assert_eq!(
            rig.get(path, &other).await.error(),
            format!("409 surface_{kind}_product_mismatch")
        );
        assert_eq!(
            bare.get(path, &Who::pocket()).await.error(),
            format!("503 {kind}_pack_unavailable")
        );
        for (from, to) in
            [("version=2", "version=02"), ("version=2", "version=1"), ("id=", "id=../")]
        {
            let reply = rig.get(&path.replace(from, to), &Who::pocket()).await;
            assert_eq!(reply.error(), format!("404 {kind}_pack_not_found"));
        }
    }
}

async fn assert_refused(files: PackFiles, complaint: &str) {
    let error = start_error(|config| files.add_to(config)).await;
    assert!(error.contains("manifest.json") && error.contains(complaint), "{complaint}: {error}");
}

#[tokio::test]
async fn a_pack_with_a_bad_sidecar_stops_the_start() {
    for (pointer, value, complaint) in [
        ("/fontPack/licenseSpdx", json!("CC0-1.0"), "its licence \"CC0-1.0\" is not approved"),
        ("/sources/0/licenseSpdx", json!("Proprietary"), "source 1's licence"),
        ("/sources/0/revision", json!(" "), "source 1 has an empty revision"),
        ("/sources", json!([]), "sources is empty"),
        ("/attribution", json!(""), "attribution is empty"),
        ("/fontPack/size", json!(64), "it has 40000 bytes, not 64"),
        ("/fontPack/md5", json!("0".repeat(32)), "its MD5 is"),
        ("/fontPack/sha256", json!("0".repeat(64)), "its SHA-256 is"),
        ("/fontPack/sha256", Value::Null, "needs a \"sha256\""),
        ("/fontPack/format", json!(3), "format must be 4"),
        ("/fontPack/version", json!(0), "version must be 1 or more"),
        ("/fontPack/version", json!(2.5), "expected a whole number"),
        ("/fontPack/id", json!("../x"), "its id must be"),
        ("/fontPack", Value::Null, "exactly one of"),
    ] {
        let mut files = PackFiles::font(font_pack());
        *files.sidecar.pointer_mut(pointer).unwrap() = value;
        assert_refused(files, complaint).await;
    }
}

#[tokio::test]
async fn a_pack_with_bad_content_stops_the_start_even_if_its_md5_fits() {
    for (at, value, complaint) in [
        (0, &b"X"[..], "PDLP header"),
        (4, &[2], "the format 2"),
        (8, &[0], "the record size"),
        (12, &[0], "no records"),
        (12, &[0xff; 4], "its record count needs"),
        (16, &[3], "the version 3, not 2"),
        (24, b"kr", "the id \"kr-n3-ko\""),
        (120, b"MIT\0", "the licence \"MIT\""),
        (152, &[0], "no source revision"),
        (192, &[0], "no attribution"),
        (9000, b"flipped", "payload's SHA-256"),
    ] {
        let mut pack = learning_pack();
        put(&mut pack, at, value);
        seal(&mut pack);
        assert_refused(PackFiles::learning(pack), complaint).await;
    }
    let mut unsealed = learning_pack();
    unsealed[72] ^= 1;
    assert_refused(PackFiles::learning(unsealed), "header checksum").await;
    assert_refused(PackFiles::learning(b"PDLP".to_vec()), "PDLP header").await;

    for (at, value, complaint) in
        [(5, 0, "not a cpfont"), (8, 3, "the format 3"), (12, 5, "5 styles")]
    {
        let mut pack = font_pack();
        pack[at] = value;
        assert_refused(PackFiles::font(pack), complaint).await;
    }
}

#[tokio::test]
async fn a_sidecar_may_spell_its_numbers_and_digests_as_other_tools_do() {
    let mut files = PackFiles::font(font_pack());
    files.sidecar["fontPack"]["version"] = json!(2.0);
    files.sidecar["fontPack"]["md5"] = md5(&font_pack()).to_uppercase().into();
    let rig = Rig::with(|config| files.add_to(config)).await;
    let advert = &rig.feed(&Who::pocket()).await["fontPack"];
    assert_eq!((&advert["version"], &advert["md5"]), (&json!(2), &json!(md5(&font_pack()))));
}

#[tokio::test]
async fn half_a_pack_is_not_passed_over_in_silence() {
    for (missing, complaint) in
        [("jp-n3-ko.pdl", "put jp-n3-ko.pdl beside it"), ("jp-n3-ko.manifest.json", "no sidecar")]
    {
        let error = start_error(|config| {
            with_packs(config);
            std::fs::remove_file(config.data_dir.join("packs").join(missing)).unwrap();
        });
        assert!(error.await.contains(complaint), "{missing}");
    }
}
