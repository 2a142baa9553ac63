//! Frames in the shapes and the order of AgentDeck's Node daemons 1.0.2 and 1.0.15, written out as
//! text: no serializer of ours would produce their fractions, nulls and half emoji.

use deckwire::{
    Answer, Controller, Dashboard, ErrorCode, LinkState, Mode, Options, Outcome, PromptBlock,
};
use futures_util::SinkExt;
use serde_json::json;
use tokio_tungstenite::tungstenite::Message;

use super::rig::{Mock, Peer, link, soon, until};

const TOKEN: &str = "5ec2e75ec2e75ec2e75ec2e75ec2e7aa";

const STATE: &str = r#"{"type":"state_update","state":"disconnected","agentType":"daemon",
    "pairingUrl":"ws://127.0.0.1:1?token=5ec2e75ec2e75ec2e75ec2e75ec2e7aa","moduleHealth":{}}"#;
const USAGE: &str = r#"{"type":"usage_update","sessionDurationSec":3.25,"inputTokens":0,
    "fiveHourPercent":null,"ollamaStatus":{"available":false,"models":[]},"usageStale":true,
    "antigravityStatus":{"planName":"Pro","availableCredits":12.5},
    "zaiRateLimits":{"authFailed":false,"primary":{"quantity":"mcp"}},
    "codexRateLimits":{"primary":{"usedPercent":7,"windowMinutes":300},"secondary":null,
        "lunaReserve":{"usedPercent":2.5,"available":true},"capturedAt":"2024-03-01T08:00:00.512Z"}}"#;
const CONNECTION: &str = r#"{"type":"connection","status":"connected","sessionId":"no-row"}"#;
const DISPLAY: &str =
    r#"{"type":"display_state","displayOn":true,"dim":{"mode":"off","level":10}}"#;
const HISTORY: &str = r#"{"type":"timeline_history","entries":[
    {"ts":1709280000000.75,"type":"chat_start","raw":"tag the build \ud83c","sessionId":"c0ffee"}]}"#;

/// An observed row as 1.0.2 has it, and the fields that later versions add.
const ROW: &str = r#""id":"observed:claude:c0ffee","port":0,"pid":41,"projectName":"kiln",
    "agentType":"claude-code","alive":true,"controlMode":"observed","contextPercent":3.7,
    "lastActivityAt":1709280000123.4565,"elapsedSec":12,"goal":null"#;
const LATER_FIELDS: &str = r#","tty":"?","liveAnswerable":true,"appName":"iTerm2",
    "backgroundStandbyCount":1,"waitingOn":{"pr":18,"runId":20481638400,"ref":"main",
    "checks":{"total":3,"passed":2,"failed":0,"pending":1}}"#;
const GATE: &str = r#""state":"awaiting_permission","requestId":"9b1d-gate",
    "question":"Allow Bash: git tag -m \"fired \ud83d""#;
const QUESTION: &str = r#""state":"awaiting_option","question":"Which glaze? \ud83c",
    "requestId":null,"options":[{"index":0,"label":"Celadon"},{"index":1.0,"label":"Tenmoku"}]"#;

fn roster(added: &str, prompt: &str) -> String {
    format!(r#"{{"type":"sessions_list","sessions":[{{{ROW}{added},{prompt}}}],"dot":null}}"#)
}

async fn say(peer: &mut Peer, frame: &str) {
    peer.socket.send(Message::text(frame)).await.unwrap();
}

/// These daemons speak first, end with the roster, and ignore the offer.
async fn open(mock: &Mock, roster: &str) -> Peer {
    let mut peer = mock.accept().await;
    for frame in [STATE, USAGE, CONNECTION, DISPLAY, HISTORY, roster] {
        say(&mut peer, frame).await;
    }
    assert_eq!(peer.receive().await["type"], "client_register");
    peer
}

#[tokio::test]
async fn every_frame_is_read_and_the_token_in_one_is_kept_nowhere() {
    let mock = Mock::new().await;
    let deck = Dashboard::new(Options::new().url(&mock.url())).unwrap();
    let _peer = open(&mock, &roster(LATER_FIELDS, GATE)).await;
    let state = link(&deck, LinkState::Live).await;
    assert_eq!((&state.mode, state.skipped_frames), (&Some(Mode::Legacy), 0));
    assert_eq!(state.prompts[0].headline, "Allow Bash: git tag -m \"fired \u{fffd}");
    assert_eq!((state.gauges.len(), state.gauges[0].stale), (1, true));
    let entry = &deck.session_timeline("observed:claude:c0ffee")[0];
    assert_eq!((entry.ts, &*entry.raw), (1_709_280_000_000, "tag the build \u{fffd}"));

    let seen = json!(state);
    for (pointer, value) in [
        ("/sessions/0/lastActivityAt", json!(1_709_280_000_123_i64)),
        ("/sessions/0/tty", json!("?")),
        ("/sessions/0/appName", json!("iTerm2")),
        ("/sessions/0/backgroundStandbyCount", json!(1)),
        ("/sessions/0/waitingOn/runId", json!(20_481_638_400_i64)),
        ("/sessions/0/waitingOn/ref", json!("main")),
        ("/sessions/0/waitingOn/checks/pending", json!(1)),
        ("/usage/sessionDurationSec", json!(3)),
        ("/usage/antigravityStatus/availableCredits", json!(12.5)),
        ("/usage/codexRateLimits/lunaReserve/available", json!(true)),
        ("/usage/zaiRateLimits/authFailed", json!(false)),
        ("/usage/zaiRateLimits/primary/quantity", json!("mcp")),
    ] {
        assert_eq!(seen.pointer(pointer), Some(&value), "{pointer}");
    }
    assert!(!format!("{seen} {deck:?} {:?}", deck.timeline()).contains(TOKEN));
}

#[tokio::test]
async fn a_gate_that_one_client_showed_is_denied_by_another_with_legacy_gates() {
    let on_version = |added| async move {
        let (mock, listed) = (Mock::new().await, roster(added, GATE));
        let options = Options::new().url(&mock.url());
        let showing = Controller::new(options.clone()).unwrap();
        let _first = open(&mock, &listed).await;
        let shown = link(&showing, LinkState::Live).await.prompts[0].clone();
        let fingerprint = shown.fingerprint.unwrap();
        assert_eq!(shown.reason, Some(PromptBlock::ReadOnly));
        let refused = showing.answer(&fingerprint, Answer::Deny).await.unwrap_err();
        assert_eq!(*refused.code(), ErrorCode::ReadOnly);

        let answering = Controller::new(options.legacy_gates(true)).unwrap();
        let daemon = async {
            let mut peer = open(&mock, &listed).await;
            assert_eq!(
                peer.receive().await,
                json!({ "type": "permission_decision", "requestId": "9b1d-gate", "decision": "deny" })
            );
            say(&mut peer, &roster(added, r#""state":"idle""#)).await;
            peer
        };
        let (outcome, _peer) = tokio::join!(answering.answer(&fingerprint, Answer::Deny), daemon);
        assert_eq!(outcome, Ok(Outcome::Cleared));
    };
    tokio::join!(on_version(""), on_version(LATER_FIELDS));
}

#[tokio::test]
async fn a_selection_leaves_after_a_pong_unless_a_gate_came_before_it() {
    for gate_comes in [false, true] {
        // An option for Claude would not go by the socket.
        let roster = |added, prompt| {
            roster(added, prompt)
                .replace("claude-code", "opencode")
                .replace(":claude:", ":opencode:")
        };
        let mock = Mock::new().await;
        let deck = Controller::new(Options::new().url(&mock.url())).unwrap();
        let mut peer = open(&mock, &roster(LATER_FIELDS, QUESTION)).await;
        peer.send(json!({
            "type": "surface_welcome", "protocol": 1, "profile": "companion-control/v1",
            "capabilities": ["sessions.read", "prompt.select"],
        }))
        .await;
        let asked = until(&deck, |state| state.prompts.iter().any(|it| it.can_select)).await;
        let daemon = async {
            if gate_comes {
                say(&mut peer, &roster(LATER_FIELDS, GATE)).await;
            }
            // The library answers a ping at the next read.
            loop {
                match peer.next().await {
                    Some(Message::Text(frame)) => {
                        say(&mut peer, &roster(LATER_FIELDS, r#""state":"idle""#)).await;
                        return (Some(frame), peer);
                    }
                    Some(Message::Ping(_)) => {}
                    _ => return (None, peer),
                }
            }
        };
        let client = async {
            let outcome = deck.select(asked.prompts[0].ticket.unwrap(), 1).await;
            deck.close().await;
            outcome.map_err(|error| error.code().clone())
        };
        let (outcome, (sent, _peer)) = soon(async { tokio::join!(client, daemon) }).await;
        if gate_comes {
            assert_eq!((outcome, sent), (Err(ErrorCode::Expired), None));
        } else {
            assert_eq!(outcome, Ok(Outcome::Cleared));
            assert!(sent.unwrap().contains(r#""index":1,"question":"Which glaze? \ud83c""#));
        }
    }
}
