use deckwire::{DeckEvent, ReviewPhase};
use serde_json::json;

use super::rig::{CLAUDE, Rig, gone, knows};
use crate::kit::soon;

/// What a surface hears when it asks for a review.
async fn review_with(command: Option<&str>) -> String {
    let rig = Rig::with(|config| config.review_command = command.map(str::to_owned)).await;
    std::fs::write(rig.home.file("risk"), "high").unwrap();
    rig.hook("SessionStart", json!({})).await;
    let deck = rig.controller().await;
    let mut events = deck.events();
    knows(&deck, CLAUDE).await;
    deck.review(CLAUDE).await.unwrap();
    let heard = loop {
        match soon(events.next()).await.unwrap() {
            DeckEvent::ReviewResult { review, .. } => {
                break format!("{} {:?} {}", review.risk, review.findings, review.summary);
            }
            DeckEvent::ReviewStatus { review, .. } if review.status == ReviewPhase::Error => {
                assert_eq!(rig.row(CLAUDE).review_risk, None);
                break review.message.unwrap();
            }
            _ => {}
        }
    };
    if let Ok(child) = std::fs::read_to_string(rig.home.file("child")) {
        gone(&child).await;
    }
    heard
}

#[tokio::test]
async fn the_verdict_is_the_commands_own_from_the_sessions_folder() {
    let command = r#"sleep 600 & echo $! > child; echo checking
        printf '{"risk":"%s","findings":[1,2],"summary":"%s leaks token=abc"}' $(cat risk) $DECKWIRE_SESSION_ID"#;
    let heard = review_with(Some(command)).await;
    assert_eq!(heard, "high Some(2) observed:claude:c1 leaks token=[redacted]");
}

#[tokio::test]
async fn without_a_verdict_there_is_an_error_and_none_is_invented() {
    for (command, why) in [
        (None, "--review-command"),
        (Some("true"), "gave no verdict"),
        (Some(r#"echo '{"risk":"low"}'"#), "gave no verdict"),
        (Some(r#"echo '{"risk":"none","findings":0}'"#), "gave no verdict"),
        (Some(r#"echo '{"risk":"low","findings":0}'; echo no git >&2; exit 9"#), "no git"),
        (Some("yes"), "more than 1 MiB"),
    ] {
        let heard = review_with(command).await;
        assert!(heard.contains(why), "{heard}");
    }
}
