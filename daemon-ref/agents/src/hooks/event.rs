//! A hook's body, read tolerantly: only the session's id is required.

use deckwire_protocol::json::repair_surrogates;
use deckwire_protocol::text::decode;
use deckwire_world::text;
use serde_json::Value;

use super::background::Task;
use super::calls::{Call, CallKey};
use super::fields::{label, short};
use super::gauges::Reading;
use super::site::Site;

pub(super) struct Hook {
    pub(super) session_id: String,
    pub(super) event: Event,
    pub(super) facts: Facts,
    /// Shared by all the hooks of one turn.
    pub(super) prompt_id: Option<String>,
}

/// What any hook may say of its session.
pub(super) struct Facts {
    pub(super) project_folder: Option<String>,
    /// Where Claude's shell is now.
    pub(super) folder: Option<String>,
    pub(super) title: Option<String>,
    pub(super) model: Option<String>,
    pub(super) permission_mode: Option<String>,
    pub(super) effort: Option<String>,
}

pub(super) enum Event {
    SessionStart {
        is_resumed: bool,
        /// Claude also starts anew after it has shortened its history, in the middle of a turn.
        is_idle: bool,
    },
    Prompt(String),
    /// The prompt that Claude gives itself when background work has ended.
    TaskNews {
        task: Option<String>,
        summary: String,
    },
    ToolRequested(Call),
    Permission {
        call: Call,
        suggestions: Value,
    },
    ToolResolved {
        call: Call,
        failed: bool,
        outcome: Option<String>,
        was_interrupted: bool,
        launched: Option<Task>,
    },
    Elicitation(Elicitation),
    ElicitationEnded {
        server: String,
    },
    DialogNotice(String),
    IdleNotice,
    SubagentEnded(String),
    Stop(Stop),
    Failure(String),
    Interrupt,
    StatusLine(Reading),
    SessionEnd,
}

pub(super) struct Stop {
    pub(super) message: String,
    /// Whether a hook kept this turn going at an earlier `Stop`.
    pub(super) is_continued: Option<bool>,
    pub(super) background: Option<Vec<Task>>,
}

/// An MCP server's question.
pub(super) struct Elicitation {
    pub(super) server: String,
    pub(super) message: String,
    /// Null if the server wants a page opened instead.
    pub(super) schema: Value,
}

impl Hook {
    /// `None` for an event that says nothing about a session of Claude Code.
    pub(super) fn read(name: &str, body: &[u8]) -> Result<Option<Self>, String> {
        let json = decode(body).text;
        text::check_crowding(&json).map_err(|why| format!("the body cannot be used: {why}"))?;
        let mut body: Value = serde_json::from_str(&repair_surrogates(&json))
            .map_err(|error| format!("the body must be the hook's JSON input: {error}"))?;
        // Cursor runs the hooks in Claude's settings too, and `deckwire doctor` tries them.
        if body.get("cursor_version").is_some() || body.get("deckwire_test").is_some() {
            return Ok(None);
        }
        let input = body.get_mut("tool_input").map(Value::take).unwrap_or_default();
        let Some(event) = Event::read(name, &body, input) else { return Ok(None) };
        // A subagent has a model and a folder of its own.
        let own = |value| if body["agent_id"].is_null() { value } else { &Value::Null };
        let facts = Facts {
            project_folder: short(&body["workspace"]["project_dir"], 4096),
            folder: short(&body["cwd"], 4096),
            title: label(&body["session_title"]).or(label(&body["session_name"])),
            model: label(own(&body["model"])).or(label(&body["model"]["id"])),
            permission_mode: label(own(&body["permission_mode"])),
            effort: label(own(&body["effort"]["level"])),
        };
        let session_id = short(&body["session_id"], 128)
            .ok_or("the body must have a `session_id` of 1 to 128 characters")?;
        Ok(Some(Self { session_id, event, facts, prompt_id: short(&body["prompt_id"], 128) }))
    }
}

impl Event {
    fn read(name: &str, body: &Value, input: Value) -> Option<Self> {
        let text = |field: &str| body[field].as_str().unwrap_or_default().to_owned();
        let subagent = || short(&body["agent_id"], 128);
        let server = || label(&body["mcp_server_name"]).unwrap_or_else(|| "MCP".to_owned());
        let call = || {
            let tool = label(&body["tool_name"]).unwrap_or_else(|| "a tool".to_owned());
            let key = CallKey::new(short(&body["tool_use_id"], 128), subagent(), &tool, &input);
            Call { tool, input, key, site: Site::of(body) }
        };
        Some(match name {
            "SessionStart" => Self::SessionStart {
                is_resumed: body["source"] == "resume",
                is_idle: body["source"] != "compact",
            },
            "UserPromptSubmit" => Self::prompt(text("prompt")),
            "PreToolUse" => Self::ToolRequested(call()),
            "PermissionRequest" => Self::Permission {
                call: call(),
                suggestions: body["permission_suggestions"].clone(),
            },
            "PostToolUse" | "PostToolUseFailure" => {
                let failed = name == "PostToolUseFailure";
                let outcome = body[if failed { "error" } else { "tool_response" }].as_str();
                Self::ToolResolved {
                    call: call(),
                    failed,
                    outcome: outcome.map(Into::into),
                    was_interrupted: body["is_interrupt"] == true,
                    launched: Task::launched(&body["tool_response"]),
                }
            }
            "Elicitation" => Self::Elicitation(Elicitation {
                server: server(),
                message: text("message"),
                schema: body["requested_schema"].clone(),
            }),
            "ElicitationResult" => Self::ElicitationEnded { server: server() },
            "Notification" => match body["notification_type"].as_str()? {
                "permission_prompt" | "elicitation_dialog" => Self::DialogNotice(text("message")),
                "idle_prompt" => Self::IdleNotice,
                _ => return None,
            },
            "SubagentStop" => Self::SubagentEnded(subagent()?),
            "Stop" => Self::Stop(Stop {
                message: text("last_assistant_message"),
                is_continued: body["stop_hook_active"].as_bool(),
                background: Task::listed(&body["background_tasks"]),
            }),
            "StopFailure" => Self::Failure(format!("{} {}", text("error"), text("error_details"))),
            "Interrupt" => Self::Interrupt,
            "statusLine" => Self::StatusLine(Reading::of(body)),
            "SessionEnd" => Self::SessionEnd,
            _ => return None,
        })
    }

    fn prompt(text: String) -> Self {
        if !text.trim_start().starts_with("<task-notification>") {
            return Self::Prompt(text);
        }
        let element = |name: &str| {
            let (_, rest) = text.split_once(&format!("<{name}>"))?;
            Some(rest.split_once(&format!("</{name}>"))?.0.to_owned())
        };
        let summary = element("summary").unwrap_or_else(|| "A background task ended".to_owned());
        Self::TaskNews { task: element("task-id"), summary }
    }
}
