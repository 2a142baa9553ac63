//! What a person reads for a request, and the rule that no two requests read the same.

use std::collections::HashMap;

use deckwire_core::{LineKind, detail_lines, prompt_text};
use fastrand::Rng;
use serde_json::{Value, json};

use super::approval::{Approval, option_label};
use super::change::{Change, OnDisk, Verb};
use super::request::Request;

fn call(tool: &str, input: &Value) -> Approval {
    Request { tool, input, ..Request::default() }.approval()
}

fn bash(command: &str) -> Approval {
    call("Bash", &json!({ "command": command }))
}

fn edit(old: &str, new: &str) -> Approval {
    call(
        "Edit",
        &json!({ "file_path": "a.py", "old_string": old, "new_string": new, "replace_all": false }),
    )
}

/// The question, and then the detail's lines.
fn read(approval: &Approval) -> Vec<&str> {
    let detail = approval.detail.iter().flat_map(|detail| detail.split('\n'));
    [approval.question.as_str()].into_iter().chain(detail).collect()
}

fn page(lines: usize) -> String {
    (1..=lines).map(|number| format!("line {number}\n")).collect()
}

#[test]
fn one_changed_line_of_a_long_edit_is_a_diff_of_two() {
    let old = page(200);
    assert_eq!(
        read(&edit(&old, &old.replace("line 199", "row 199"))),
        [
            "Allow Edit: a.py",
            "Edit a.py",
            "@@ -196,5 +196,5 @@ of the replaced lines",
            " line 196",
            " line 197",
            " line 198",
            "-line 199",
            "+row 199",
            " line 200",
            "… 195 unchanged lines left out",
        ]
    );
}

#[test]
fn indentation_line_ends_and_switches_show_in_a_diff() {
    assert_eq!(read(&edit("wipe(db)", "    wipe(db)"))[3..], ["-wipe(db)", "+    wipe(db)"]);
    let switch = edit("REQUIRE_TOKEN=true", "REQUIRE_TOKEN=false");
    assert_eq!(read(&switch)[3..], ["-REQUIRE_TOKEN=true", "+REQUIRE_TOKEN=false"]);
    assert_eq!(read(&edit("a\n", "a"))[3..], ["-a", "+a", r"\ No newline at end of the text"]);
    assert_eq!(read(&edit("a\r\n", "a\n"))[3..], [r"-a\u{d}", "+a"]);
    let windows = edit("a\r\n", "b\r\n");
    assert_eq!((read(&windows)[2], &read(&windows)[4..]), ("Lines end in CRLF", &["-a", "+b"][..]));
}

#[test]
fn a_known_file_gives_the_context_and_tells_a_new_file_from_an_old_one() {
    let on = |input: Value, file| {
        let request = Request { tool: "T", input: &input, file, ..Request::default() };
        read(&request.approval())[1..].join("|")
    };
    let write = || json!({ "file_path": "a", "content": "line 1\nrow 2\n" });
    let text = |lines| Some(OnDisk::Text(page(lines)));
    assert_eq!(on(write(), Some(OnDisk::Nothing)), "New file a|@@ -0,0 +1,2 @@|+line 1|+row 2");
    assert_eq!(on(write(), text(2)), "Edit a|@@ -1,2 +1,2 @@| line 1|-line 2|+row 2");
    assert!(on(write(), Some(OnDisk::Unread)).starts_with("Overwrite all of a|"));
    assert!(on(write(), None).starts_with("Write to a|"));
    let change = |old| json!({ "file_path": "a", "old_string": old, "new_string": "x" });
    assert_eq!(
        on(change("ne 9"), text(9)),
        "Edit a|@@ -6,4 +6,4 @@| line 6| line 7| line 8|-line 9|+lix"
    );
    assert!(on(change("line"), text(9)).ends_with("of the replaced text|-line|+x"));
}

#[test]
fn a_patch_says_what_it_does_to_each_file_however_long_the_first_is() {
    let added = page(1000).replace("line", "+line");
    let patch = format!(
        "*** Begin Patch\n*** Add File: a\n{added}*** Delete File: b c\n\
         *** Update File: d\n*** Move to: e\n@@ fn f\n-x\n+y\n*** End Patch"
    );
    let approval = call("apply_patch", &json!({ "input": patch }));
    let lines = read(&approval);
    assert_eq!(lines[0], r#"Allow apply_patch (delete; move; 867 lines left out): a, "b c", d"#);
    assert_eq!(lines[1], "New file a");
    assert_eq!(
        lines[135..].join("|"),
        "+line 133|… 867 more lines left out|Delete \"b c\"|Move d to e|\
         @@ the agent's patch @@|\\ @@ fn f|-x|+y"
    );
}

#[test]
fn what_does_not_fit_is_counted_and_can_still_be_approved() {
    let long = call("Write", &json!({ "file_path": "a", "content": page(1000) }));
    assert_eq!(
        (read(&long)[0], *read(&long).last().unwrap(), long.is_whole),
        ("Allow Write (600 lines left out): a", "… 600 more lines left out", true)
    );
    let wide = edit(&format!("{}\na", "x".repeat(9000)), &format!("{}\nb", "x".repeat(9000)));
    assert_eq!(
        read(&wide)[4..],
        ["… 5000 more characters of that line left out", "@@ continued @@", "-a", "+b"]
    );
    let endless = edit("", &"\n".repeat(600_000));
    assert_eq!(read(&endless)[2..], ["… 600000 more lines left out"]);
}

#[test]
fn a_private_key_is_masked_in_a_hunk_that_lacks_its_first_line() {
    let body = format!("{}\n", "A1b2".repeat(16)).repeat(9);
    let key = format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n");
    let detail = edit(&key, &format!("{key}more\n")).detail.unwrap();
    assert!(detail.contains("\n [redacted:") && !detail.contains("A1b2"), "{detail}");
}

#[test]
fn a_command_of_several_lines_comes_once_after_its_description_and_folder() {
    let input = json!({ "command": "cd a\nmake", "description": "Build it" });
    let (folder, home) = ("/shop/sub", "/shop");
    assert_eq!(
        read(
            &Request { tool: "Bash", input: &input, folder, home, ..Request::default() }.approval()
        ),
        [
            "Allow Bash in sub (a command of 2 lines)",
            "description: Build it",
            "In /shop/sub",
            "$ cd a",
            "> make"
        ]
    );
}

#[test]
fn a_long_command_is_whole_in_the_detail_or_cannot_be_approved() {
    let command = format!("echo {}; rm -rf src", "가".repeat(200));
    let lines = ["Allow Bash (a command of 217 characters)", &format!("$ {command}")];
    assert_eq!(read(&bash(&command)), lines);
    assert!(!bash(&"x".repeat(16_001)).is_whole);
    assert_eq!(read(&bash("rm b\r\u{1b}[2K\u{202e}")), [r"Allow Bash: rm b\u{d}\u{1b}[2K\u{202e}"]);
}

#[test]
fn every_other_input_is_in_the_detail() {
    let unsafely = call("Bash", &json!({ "command": "make", "dangerouslyDisableSandbox": true }));
    assert_eq!(
        read(&unsafely),
        ["Allow Bash (+1 in the detail): make", "dangerouslyDisableSandbox: true"]
    );
    let all = json!({ "path": "a", "old_string": "x", "new_string": "y", "replace_all": true });
    assert_eq!(
        read(&call("Edit", &all))[..2],
        ["Allow Edit (+1 in the detail): a", "replace_all: true"]
    );
    let unknown = call("mcp__db__drop", &json!({ "table": "users" }));
    assert_eq!(read(&unknown), [r#"Allow mcp__db__drop: {"table":"users"}"#, "table: users"]);
}

#[test]
fn a_title_that_may_be_the_command_is_neither_cut_silently_nor_masked_as_prose() {
    let title = format!("TOKEN=$(reboot) {}; rm -rf src", "x".repeat(200));
    let approval = Request { title: &title, ..Request::default() }.approval();
    assert!(approval.question.starts_with("Allow tool (cut: 120 of 228 characters): TOKEN=$("));
    assert_eq!(approval.detail.unwrap(), format!("Its title: {title}"));
}

#[test]
fn a_folder_is_in_the_question_unless_it_could_pass_for_part_of_it() {
    let run_in = |folder| call("sh", &json!({ "command": "make", "workdir": folder }));
    assert_eq!(run_in("sub/a").question, "Allow sh in sub/a: make");
    assert_eq!(read(&run_in("a: ls #")), ["Allow sh (in another folder): make", r#"In "a: ls #""#]);
}

#[test]
fn an_agents_own_words_are_whole_or_marked() {
    assert_eq!(read(&Approval::worded("Deploy?", "to prod", &[])), ["Deploy? to prod"]);
    assert_eq!(
        read(&Approval::worded("Run?", "$ ls\nrm -rf /", &[("Text", " a")])),
        ["(+2 lines in the detail) Run?", "│ $ ls", "│ rm -rf /", "Text:  a"]
    );
    let long = "x".repeat(209);
    assert!(
        Approval::worded(&long, "", &[]).question.starts_with("(cut: 120 of 209 characters) x")
    );
    assert!(!Approval::worded("Run?", &"x".repeat(16_001), &[]).is_whole);
    assert!(option_label(&long).starts_with("(cut: 200 of 209 characters) xx"));
}

/// Few enough that texts often differ in only one of them. Most are a part of the format.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "a", "b", " ", " ", "\n", "\n", "\n", "\r", "\r\n", "\t", "\"", ", ", ": ", "true", "1",
    "$ ", "> ", "+", "-", "@@", "\\", "│ ", "… 1 more line left out", "↵", "\u{1b}", r"\u{1b}",
    r"\u{5c}", r"\n", "é", "e\u{301}", "\u{200b}", "TOKEN=", "--secret=", "abc123", "abc124",
    "prod-db", "[redacted]", " (+1 in the detail)", " in a", "Edit a", "In a", "description",
];

/// Makes requests whose texts are often lines of the prompts before them.
struct Maker {
    rng: Rng,
    heard: Vec<String>,
}

impl Maker {
    fn text(&mut self) -> String {
        let piece = |maker: &mut Self| match maker.rng.u8(..40) {
            0 => "x ".repeat(70),
            1..8 if !maker.heard.is_empty() => maker.rng.choice(&maker.heard).unwrap().clone(),
            _ => (*maker.rng.choice(PIECES).unwrap()).to_owned(),
        };
        (0..self.rng.usize(1..4)).map(|_| piece(self)).collect()
    }

    /// Mostly `a`, so that requests meet in all but one part.
    fn part(&mut self) -> String {
        if self.rng.u8(..3) == 0 { self.text() } else { "a".to_owned() }
    }

    fn extra(&mut self, mut input: Value) -> Value {
        let value = match self.rng.u8(..8) {
            0 => json!(true),
            1 => json!([self.part()]),
            2..4 => self.text().into(),
            _ => return input,
        };
        let names = ["description".to_owned(), "url".to_owned(), "query".to_owned(), self.part()];
        input[self.rng.choice(names).unwrap()] = value;
        input
    }

    fn replacement(&mut self) -> Value {
        let old = self.part();
        let new = Some(self.part()).filter(|new| *new != old).unwrap_or_default();
        self.extra(json!({ "old_string": old, "new_string": new }))
    }

    /// All that decides a request's effect, and its words.
    fn request(&mut self) -> (Value, Approval) {
        let (one, other) = (self.part(), self.part());
        let mut input = match self.rng.u8(..10) {
            0 | 1 => json!({ "command": one }),
            2 => json!({ "file_path": one, "content": other }),
            3 => self.replacement(),
            4 => json!({ "file_path": one, "edits": [self.replacement(), self.replacement()] }),
            5 => json!({ "file_path": one, "diff": format!("{other}\n") }),
            6 => json!({}),
            7 => return self.described(&one, &other),
            8 => {
                // Prose means the same however it is split and padded.
                let (title, note) = (format!("<{one}>"), self.part());
                let approval = Approval::worded(&title, "", &[(&other, &note)]);
                return (json!(["words", title, other, note]), approval);
            }
            _ => {
                let input = self.extra(json!({ "plan": format!("{one}.") }));
                return (json!(["plan", input]), Approval::plan(&format!("{one}."), &input));
            }
        };
        if input.get("old_string").is_some() {
            input["file_path"] = one.into();
        }
        let (input, tool) = (self.extra(input), format!("T{}", self.part()));
        let folder = if self.rng.bool() { String::new() } else { format!("/{}x", self.part()) };
        let request = Request { tool: &tool, input: &input, folder: &folder, ..Request::default() };
        (json!([tool, input, folder]), request.approval())
    }

    /// A call as ACP describes it, with a kind, a diff and a location.
    fn described(&mut self, path: &str, old: &str) -> (Value, Approval) {
        let (new, locations) = (format!("{}{old}", self.part()), [self.part()]);
        let verbs = [("edit", Verb::Edit), ("delete", Verb::Delete), ("move", Verb::Edit)];
        let (kind, verb) = self.rng.choice(verbs).unwrap();
        let changes = vec![Change::new(verb, path.into(), old, &new)];
        let request = Request { kind, changes, locations: &locations, ..Request::default() };
        (json!([kind, path, old, new, locations]), request.approval())
    }
}

#[test]
fn two_requests_that_differ_in_effect_never_read_the_same() {
    for seed in 0..2 {
        let mut maker = Maker { rng: Rng::with_seed(seed), heard: Vec::new() };
        let mut effects = HashMap::new();
        for _ in 0..5000 {
            let (effect, approval) = maker.request();
            let lines = read(&approval);
            let line = *maker.rng.choice(&lines).unwrap();
            maker.heard.extend((line.len() < 60).then(|| format!("\n{line}")));
            maker.heard.extend(line.split_once(": ").map(|(_, end)| end.to_owned()));
            let detail = detail_lines(approval.detail.as_deref().unwrap_or_default(), usize::MAX);
            // No text passes for a command or a change.
            let input = &effect[1];
            let is_edit = input.get("file_path").is_some() || effect[4].is_array();
            for line in &detail {
                match line.kind {
                    LineKind::Text => {}
                    LineKind::Command => assert!(input.get("command").is_some(), "{lines:#?}"),
                    _ => assert!(is_edit, "{lines:#?}"),
                }
            }
            if detail.iter().any(|it| it.text.starts_with("… ") && it.text.contains("left out")) {
                assert!(is_edit || effect[0] == "words", "{lines:#?}");
                continue;
            }
            let drawn = detail.into_iter().map(|line| line.text);
            let drawn: Vec<_> = drawn.chain([prompt_text(&approval.question)]).collect();
            let first = effects.entry(drawn).or_insert_with(|| effect.clone());
            assert_eq!(*first, effect, "with seed {seed}, both read {lines:#?}");
        }
        // Hardly any request is excused as cut.
        assert!(effects.len() > 3500, "{}", effects.len());
    }
}
