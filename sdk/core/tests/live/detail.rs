//! A prompt's detail, ready to draw.

use std::collections::HashMap;

use deckwire_core::{Prompt, detail_lines, wrap_text};
use serde_json::json;

use crate::sim::{Sim, gate, with};

fn drawn(detail: &str, max_lines: usize) -> Vec<String> {
    detail_lines(detail, max_lines).iter().map(|it| format!("{}|{}", it.kind, it.text)).collect()
}

fn prompt(question: &str, detail: &str) -> Prompt {
    let mut sim = Sim::controller();
    sim.roster([with(gate("a", "r1"), json!({ "question": question, "questionDetail": detail }))]);
    sim.state().prompts[0].clone()
}

#[test]
fn each_line_has_its_kind_by_its_sign_and_its_place() {
    let lines = [
        "text|- a list",
        "text|> a quote",
        "command|$ make \\",
        "command|>   test",
        "text|+++ b/a.py",
        "text|@@ -1,2 +1,2 @@",
        "context| $ not a command",
        "removed|-wipe(db)",
        "text|\\ No newline at end of file",
        "added|+    wipe(db)",
        "added|+",
        "text|",
        "text|--- a/b.py",
    ];
    let sent = lines.map(|line| line.split_once('|').unwrap().1).join("\n");
    assert_eq!(drawn(&sent, usize::MAX), lines);
    assert!(drawn("", 9).is_empty());
}

#[test]
fn indentation_stays_and_all_else_that_would_be_hidden_is_marked() {
    let padded = format!("+{}rm", " ".repeat(500));
    for (sent, shown) in [
        ("+\t  a  b \r", "+⇥  a␣␣b␣‹CR›"),
        ("+  ", "+␣␣"),
        ("+\u{338}\u{1b}[8m\u{202e}", "+‹U+0338›‹ESC›[8m‹U+202E›"),
        (&padded, "+‹␣×500›rm"),
    ] {
        assert_eq!(detail_lines(&format!("@@\n{sent}"), 9)[1].text, shown);
    }
    assert_eq!(wrap_text("+     wipe(db)\n\nx", 9, 9), ["+     wip", "↪e(db)", "", "x"]);
}

#[test]
fn two_details_that_differ_never_give_the_same_lines() {
    let pieces = ["\n", "\n@@\n", "+", "-", " ", "\t", "$ ", "> ", "a", "⇥", "␣", "\r", "\u{a0}"];
    let (mut rng, mut seen) = (fastrand::Rng::with_seed(1), HashMap::new());
    for _ in 0..20_000 {
        let sent: String = (0..rng.usize(..7)).map(|_| rng.choice(pieces).unwrap()).collect();
        let texts: Vec<_> = detail_lines(&sent, usize::MAX).into_iter().map(|it| it.text).collect();
        assert!(!texts.concat().contains(char::is_control), "{sent:?}");
        assert_eq!(*seen.entry(texts).or_insert(sent.clone()), sent);
    }
}

#[test]
fn a_limit_says_how_many_lines_are_left_out_with_those_that_the_daemon_left_out() {
    assert_eq!(drawn("a\nb", 2), ["text|a", "text|b"]);
    assert_eq!(drawn("a\nb\nc", 2), ["text|a", "text|… 2 more lines left out"]);
    assert_eq!(drawn("a\nb\n… 12 more lines left out", 2)[1], "text|… 13 more lines left out");
    let endless = prompt("Allow?", &"a\n".repeat(20_000));
    assert_eq!((endless.detail.len(), endless.is_whole), (10_000, false));
}

#[test]
fn only_a_whole_and_short_call_has_a_brief() {
    for (question, detail, is_whole, brief) in [
        ("Allow Bash", "$ ls #\n> rm", true, Some("Allow Bash\n$ ls #\n> rm")),
        ("Allow Bash", "$ … is left out", true, Some("Allow Bash\n$ … is left out")),
        ("Allow Edit", "… 12 more lines left out", false, None),
        ("Allow Edit", "1\n2\n3\n4\n5", true, None),
        ("Allow Edit", &"x".repeat(150), true, None),
        (&"x".repeat(120), "", false, None),
        ("", "", false, None),
    ] {
        let prompt = prompt(question, detail);
        assert_eq!((prompt.is_whole, prompt.brief.as_deref()), (is_whole, brief), "{detail}");
    }
}

#[test]
fn a_row_that_only_ticks_keeps_the_very_same_lines() {
    let mut sim = Sim::controller();
    let mut list = |detail, seconds| {
        let fields = json!({ "questionDetail": detail, "elapsedSec": seconds });
        sim.roster([with(gate("a", "r1"), fields)]);
        sim.state().prompts[0].detail.clone()
    };
    let (first, ticked, reworded) = (list("$ ls", 1), list("$ ls", 2), list("$ rm", 3));
    assert!(std::ptr::eq(&*first, &*ticked));
    assert_eq!(reworded[0].text, "$ rm");
}

#[test]
fn a_prompt_names_the_project_the_agent_and_a_title_that_comes_later() {
    let mut sim = Sim::controller();
    let mut list = |title| {
        let names =
            json!({ "projectName": "shop", "agentType": "codex-cli", "displayName": title });
        sim.roster([with(gate("a", "r1"), names)]);
        sim.state().prompts[0].clone()
    };
    let (untitled, titled) = (list("shop"), list("Fix\nthe \u{1b}[8mcart"));
    assert_eq!(untitled.asker, "shop · codex-cli");
    assert_eq!(
        (&*titled.asker, titled.ticket),
        ("shop · codex-cli · Fix the cart", untitled.ticket)
    );
}
