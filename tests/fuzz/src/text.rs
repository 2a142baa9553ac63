use deckwire_core::{Address, display_text, display_text_within};
use deckwire_daemon::Scenario;
use deckwire_protocol::json;
use serde_json::Value;
use serde_json::value::RawValue;

/// Repair changes only what a strict parser refuses, and our own walk of an array agrees with one.
pub fn surrogates(input: &str) {
    let repaired = json::repair_surrogates(input);
    assert_eq!(repaired.len(), input.len());
    assert_eq!(json::repair_surrogates(&repaired), repaired);
    if serde_json::from_str::<Value>(input).is_ok() {
        assert_eq!(repaired, input);
    }
    if let Ok(raw) = serde_json::from_str::<&RawValue>(input)
        && raw.get().starts_with('"')
    {
        let text = json::text(raw.get()).unwrap();
        for shown in [display_text(&text), display_text_within(&text, 8)] {
            assert!(!shown.contains(char::is_control));
        }
    }

    let mut walked = Vec::new();
    let rest = json::walk_items(input, |rest| {
        json::leading_value(rest).inspect(|&len| walked.push(&rest[..len]))
    });
    let is_whole = rest.is_some_and(|rest| rest.trim_matches([' ', '\t', '\n', '\r']).is_empty());
    assert_eq!(is_whole.then_some(walked), json::items(input));
}

/// An address reads back as itself, and shows its token only in the URL of an upgrade.
pub fn addresses(input: &str) {
    const TOKEN: &str = "0123456789abcdef-secret";
    if let Ok(address) = input.parse::<Address>() {
        let shown = address.to_string();
        assert!(shown.bytes().all(|byte| byte.is_ascii_graphic()) && !shown.contains('?'));
        assert!(shown.parse::<Address>().is_ok_and(|again| again.is_same_daemon(&address)));
        assert!(address.socket_url().bytes().all(|byte| byte.is_ascii_graphic()));
    }
    let outcome = format!("{input}?token={TOKEN}").parse::<Address>();
    // A host is shown in lower case.
    assert!(input.to_lowercase().contains(TOKEN) || !format!("{outcome:?}").contains(TOKEN));
}

/// A mistake names its file and one of its lines.
pub fn scenarios(input: &str) {
    if let Err(mistake) = Scenario::parse("my.toml", input) {
        let said = mistake.to_string();
        let line = said.strip_prefix("my.toml:").and_then(|rest| rest.split(':').next());
        let line: usize = line.unwrap().parse().unwrap();
        assert!((1..=input.split('\n').count()).contains(&line), "{said}");
    }
}
