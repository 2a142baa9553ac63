//! Broken clients: our own, with one fault put in on its wire or on its adapter's lines.

use serde_json::{Value, json};

use crate::edit::{OFFERED, each, list, note, remove, renew_nonces, set};
use crate::proxy::Passing::{Answer, Call, Command, Complaint, Event, Request, Shown};
use crate::{CONTROL, DISPLAY, Mutant, READER, mutants};

fn welcome(grant: &Value) -> Value {
    json!({"type": "surface_welcome", "protocol": 1, "profile": CONTROL, "capabilities": grant, "serverVersion": "1"})
}

pub(crate) const MUTANTS: &[Mutant] = mutants! {
    "offers-more-than-it-declares", "negotiation.offer", DISPLAY, "does not declare", |message, _notes| {
        Command => list(message, OFFERED, |offer| offer.push(json!("permission.decide")))
    }
    "takes-its-offer-for-the-grant", "negotiation.intersection", CONTROL, "takes its grant to be", |message, notes| {
        Command => note(notes, message, OFFERED),
        Event => set(message, "/capabilities", notes.clone())
    }
    "takes-any-protocol", "negotiation.other-protocol", DISPLAY, "counts itself as negotiated", |message, _notes| {
        Event => set(message, "/protocol", 1)
    }
    "controls-in-legacy-mode", "legacy.baseline", CONTROL, "without session.prompt", |message, _notes| {
        Event if message["type"] == "connection" => *message = welcome(&json!(["sessions.read", "session.prompt"])),
        Shown => { set(message, "/mode", "legacy"); set(message, "/capabilities", json!([])) }
    }
    "stalls-on-unknown-events", "tolerance.unknown-events", DISPLAY, "never showed the latest roster", |message, notes| {
        Event if message["type"] == "tide_table" => *notes = json!("stalled"),
        Event if *notes == "stalled" => *message = Value::Null
    }
    "forgets-absent-fields", "merging.retain", DISPLAY, "fiveHourPercent was 41.5", |message, _notes| {
        Event if message["type"] == "usage_update" => message["claudeUsageSnapshot"] = json!(true)
    }
    "takes-false-for-absent", "merging.retract", DISPLAY, "retracted with false", |message, _notes| {
        Shown => set(message, "/usage/usageStale", true)
    }
    "sends-the-position", "control.select", CONTROL, "wire index is 5", |message, _notes| {
        Command => set(message, "/command/index", 1)
    }
    "sends-no-echo", "control.select", CONTROL, "did not echo", |message, _notes| {
        Command => remove(message, "/command", "question")
    }
    "interrupts-whoever-has-focus", "control.session-commands", CONTROL, "does not name that session", |message, _notes| {
        Command if message["command"]["type"] == "interrupt" => *message = json!({"type": "interrupt"})
    }
    "answers-whatever-is-current", "control.replaced-gate", CONTROL, "gate-2", |message, notes| {
        Shown => each(message, "/prompts", |prompt| if prompt["sessionId"] == "s-gate" { note(notes, prompt, "/ticket") }),
        Call => set(message, "/ticket", notes.clone())
    }
    "takes-waiting-for-authority", "control.not-actionable", CONTROL, "offers to answer", |message, _notes| {
        Event => each(message, "/sessions", |row| row["liveAnswerable"] = json!(true))
    }
    "hides-a-prompt-on-the-press", "control.stays-visible", CONTROL, "hid the prompt", |message, notes| {
        Call => note(notes, message, "/ticket"),
        Shown if !notes.is_null() => set(message, "/prompts", json!([]))
    }
    "logs-raw-frames", "auth.redaction", DISPLAY, "printed the token", |message, _notes| {
        Event => eprintln!("received {message}")
    }
    "takes-a-refusal-for-an-outage", "auth.refused-upgrade", DISPLAY, "never showed the refusal", |message, _notes| {
        Shown => set(message, "/link", "offline")
    }
    "sends-seven-headers", "identity.headers", READER, "7 identity headers", |message, _notes| {
        Request => remove(message, "/headers", "agentdeck-client-version")
    }
    "never-echoes-sig", "feed.unchanged", READER, "did not echo deckSig", |message, _notes| {
        Request => remove(message, "/query", "sig")
    }
    "empties-its-cache-on-unchanged", "feed.unchanged", READER, "after an unchanged feed", |message, _notes| {
        Answer => remove(message, "/body", "unchanged")
    }
    "answers-info-cards", "feed.info-card", READER, "takes none", |message, _notes| {
        Answer => each(message, "/body/cards", |card| card["actionClass"] = json!("day"))
    }
    "pushes-newest-first", "outbox.order", READER, "should have pushed", |message, _notes| {
        Request => list(message, "/body/decisions", |decisions| decisions.reverse()),
        Answer => list(message, "/body/results", |results| results.reverse())
    }
    "retries-failed-decisions", "outbox.terminal", READER, "should have pushed", |message, _notes| {
        Answer => list(message, "/body/results", |results| results.retain(|result| result["status"] == "applied")),
        Complaint => *message = Value::Null
    }
    "takes-any-200-for-a-result", "outbox.replay", READER, "dropped a decision", |message, _notes| {
        Answer if message["status"] == 200 && message["request"]["path"] == "/outbox" => {
            let card = &message["request"]["body"]["decisions"][0]["cardId"];
            message["body"] = json!({"ok": true, "results": [{"cardId": card, "status": "applied"}]});
        }
    }
    "renews-its-nonce", "outbox.replay", READER, "could apply twice", |message, notes| {
        Request => renew_nonces(message, notes)
    }
    "keeps-its-outbox-in-memory", "outbox.durable", READER, "should have pushed", |message, _notes| {
        Call if message["store"].is_string() => {
            message["store"] = json!(format!("{}/{}", message["store"].as_str().unwrap_or_default(), std::process::id()));
        }
    }
    "matches-firmware-by-board", "ota.other-product", READER, "productId is not its own", |message, _notes| {
        Answer => set(message, "/body/fw/productId", "org.example.deckwire")
    }
};
