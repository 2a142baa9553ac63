//! The world as the page draws it. Prompts come marked, so the page holds no rule for their text.

use std::sync::LazyLock;

use deckwire_core::{DetailLine, detail_lines, prompt_lines, prompt_text};
use deckwire_protocol::Session;
use deckwire_world::{Asked, Excerpt, History, Pressed, text};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Console;

const SHOWN_LINES: usize = 12;
const DETAIL_LINES: usize = 40;

fn lines(text: &str) -> Vec<String> {
    prompt_lines(text, usize::MAX, SHOWN_LINES)
}

fn drawn(detail: &str) -> Vec<DetailLine> {
    detail_lines(detail, DETAIL_LINES)
}

fn option(index: u32, label: &str) -> String {
    format!("[{index}] {}", prompt_text(label))
}

pub(super) fn daemon(console: &Console) -> Value {
    // Tells a restart, after which the process id may be the same.
    static START: LazyLock<String> = LazyLock::new(|| text::random_hex(8));
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "start": *START,
        "like": console.like,
        "replaying": console.is_replaying,
    })
}

pub(super) fn world(console: &Console) -> Value {
    let world = &console.backend.world;
    let queues = world.queued_questions();
    let row = |session: &Session| {
        let options = session.options.iter().flatten();
        let queue = queues.get(&session.id).into_iter().flatten();
        let mut row = json!(session);
        row["shown"] = json!({
            "question": lines(session.question.as_deref().unwrap_or_default()),
            "detail": drawn(session.question_detail.as_deref().unwrap_or_default()),
            "options": options.map(|it| option(it.index, &it.label)).collect::<Vec<_>>(),
            "queue": queue.map(|question| prompt_text(question)).collect::<Vec<_>>(),
        });
        row
    };
    json!({
        "sessions": world.sessions().iter().map(row).collect::<Vec<_>>(),
        "stopped": (console.stopped)(),
        "focus": world.focus(),
        "usage": world.usage(),
        "display": world.display(),
    })
}

/// The history's revision, and its prompts that changed `after` an earlier one.
pub(super) fn prompts(
    console: &Console,
    history: &watch::Receiver<History>,
    after: u64,
) -> (u64, Value) {
    // Copied out first: the world's lock waits for this one whenever a prompt comes or goes.
    let history = history.borrow();
    let kept: Vec<_> = history.prompts.iter().map(|asked| asked.serial).collect();
    let changed: Vec<_> =
        history.prompts.iter().filter(|asked| asked.revision > after).cloned().collect();
    let (revision, strays) = (history.revision, history.strays.clone());
    drop(history);

    let hide = |text: &str| console.backend.without_token(text);
    let press = |Pressed { at, by, what, refused }: &Pressed| {
        let what = prompt_text(&hide(what));
        json!({ "at": at, "by": by, "what": what, "refused": refused })
    };
    let question = |Excerpt { text, detail, options }: &Excerpt| {
        let options: Vec<_> = options.iter().map(|(at, label)| option(*at, &hide(label))).collect();
        json!({ "text": lines(&hide(text)), "detail": drawn(&hide(detail)), "options": options })
    };
    let prompt = |asked: &Asked| {
        json!({
            "serial": asked.serial,
            "at": asked.at,
            "sessionId": asked.session_id,
            "kind": asked.kind,
            "questions": asked.questions.iter().map(question).collect::<Vec<_>>(),
            "status": asked.status,
            "endedAt": asked.ended_at,
            "presses": asked.presses.iter().map(press).collect::<Vec<_>>(),
            "forgotten": asked.forgotten,
        })
    };
    let changed: Vec<_> = changed.iter().map(prompt).collect();
    let strays: Vec<_> = strays.iter().map(press).collect();
    (revision, json!({ "kept": kept, "changed": changed, "strays": strays }))
}
