//! Headers, and identities from manifests.

use deckwire_core::reader::{ReaderIdentity, Settings};
use deckwire_core::{Error, ErrorCode};
use deckwire_protocol::Capability;
use serde_json::{Value, json};

use crate::sim::{Sim, code, merged, pocket};

fn manifest(changes: Value) -> String {
    let ota = |board, channel| json!({ "board": board, "updateChannel": channel });
    let manifest = json!({
        "schemaVersion": 1, "id": "org.example.pad", "version": "1.2.0-rc.1+build.7",
        "profiles": [{ "id": "portable-reader/v1", "capabilities": ["ota.feed", "x.new", "feed.pull"] }],
        "products": [
            { "productId": "org.example.sign", "defaultProfile": "display-only/v1", "otaIdentities": [ota("a", "stable")] },
            {
                "productId": "org.example.reader", "defaultProfile": "portable-reader/v1",
                "otaIdentities": [ota("a", "stable"), ota("b", "stable"), ota("b", "beta")],
            },
        ],
    });
    merged(manifest, changes).to_string()
}

fn tuple(json: &str, board: Option<&str>, channel: Option<&str>) -> Result<String, Error> {
    let it = ReaderIdentity::from_manifest(json, None, board, channel)?;
    Ok(format!("{} {} {}", it.product_id, it.board, it.update_channel))
}

#[test]
fn identity_is_all_eight_headers_or_none() {
    assert_eq!(Sim::new().settings.headers(), []);
    let identity =
        ReaderIdentity::from_manifest(&manifest(json!({})), None, Some("a"), None).unwrap();
    let headers = Settings::new(Some(identity), None, false, None).unwrap().headers();
    assert_eq!(
        headers.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>(),
        [
            "agentdeck-surface-protocol: 1",
            "agentdeck-surface-profile: portable-reader/v1",
            "agentdeck-client-id: org.example.pad",
            "agentdeck-client-version: 1.2.0-rc.1",
            "agentdeck-product-id: org.example.reader",
            "agentdeck-capabilities: feed.pull,ota.feed",
            "agentdeck-board: a",
            "agentdeck-update-channel: stable",
        ]
    );
}

#[test]
fn what_a_daemon_would_refuse_is_refused_before_it_is_sent() {
    let edits: [fn(&mut ReaderIdentity); 6] = [
        |it| it.client_version = "1.0+7".into(),
        |it| it.board = "a\r\nb: c".into(),
        |it| it.product_id.clear(),
        |it| it.update_channel = "x".repeat(49),
        |it| it.capabilities = Some(vec![Capability::OtaFeed]),
        |it| it.capabilities = Some(vec![Capability::FeedPull, Capability::PermissionDecide]),
    ];
    for edit in edits {
        let mut identity = pocket();
        edit(&mut identity);
        assert_eq!(
            code(Settings::new(Some(identity), None, false, None)),
            ErrorCode::InvalidArgument
        );
    }
}

#[test]
fn a_manifest_must_resolve_to_exactly_one_tuple() {
    let listed = format!("\u{feff}{}\r\n", manifest(json!({})));
    assert_eq!(tuple(&listed, None, Some("beta")).unwrap(), "org.example.reader b beta");
    for (board, channel) in [(None, None), (Some("b"), None), (Some("a"), Some("beta"))] {
        let error = tuple(&listed, board, channel).unwrap_err();
        assert!(error.message().contains("org.example.reader b beta"), "{error}");
    }
    let bare = manifest(json!({ "products": [] }));
    assert_eq!(tuple(&bare, Some("pi"), None).unwrap(), "org.example.pad pi stable");
    assert!(tuple(&bare, None, None).unwrap_err().message().contains("Name the board"));
}

#[test]
fn a_manifest_that_cannot_be_used_says_why() {
    for (json, cause) in [
        (manifest(json!({ "profiles": [] })), "portable-reader/v1"),
        (manifest(json!({ "schemaVersion": 2 })), "schemaVersion"),
        (manifest(json!({ "version": 1 })), "line 1"),
        ("{}".into(), "missing field"),
    ] {
        let error = tuple(&json, Some("a"), None).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
