//! A row of the timeline.

use crate::{AgentType, open_enum, wire_record};

open_enum! {
    /// What a timeline row records.
    pub enum TimelineKind {
        ChatStart = "chat_start",
        ChatResponse = "chat_response",
        ChatEnd = "chat_end",
        ToolRequest = "tool_request",
        ToolResolved = "tool_resolved",
        ToolExec = "tool_exec",
        TaskStart = "task_start",
        TaskEnd = "task_end",
        TaskMilestone = "task_milestone",
        Error = "error",
        Scheduled = "scheduled",
        UserAction = "user_action",
        ModelCall = "model_call",
        ModelResponse = "model_response",
        MemoryRecall = "memory_recall",
        EvalResult = "eval_result",
    }
}

open_enum! {
    /// What became of the approval that a timeline row records.
    pub enum ApprovalStatus {
        Pending = "pending",
        Approved = "approved",
        Denied = "denied",
        Abandoned = "abandoned",
    }
}

wire_record! {
    /// One thing that happened in a session. Rows have no id.
    pub struct TimelineEntry {
        /// When, in epoch milliseconds. Neither unique nor always rising.
        ts: i64 = "ts",
        /// What it records.
        kind: TimelineKind = "type",
        /// A summary.
        raw: String = "raw",
    }
    optional {
        /// Longer text, in Markdown.
        detail: String = "detail",
        /// The session, without the `observed:<agent>:` prefix that its roster id may have.
        session_id: String = "sessionId",
        /// What became of an approval.
        status: ApprovalStatus = "status",
        /// The session's agent.
        agent_type: AgentType = "agentType",
        /// The session's project.
        project_name: String = "projectName",
        /// The run that it belongs to.
        run_id: String = "runId",
        /// The task that it belongs to.
        task_id: String = "taskId",
        /// The subagent that it describes.
        subagent_id: String = "subagentId",
        /// The approval that it describes.
        approval_id: String = "approvalId",
        /// Pairs a tool's request with its result.
        tool_use_id: String = "toolUseId",
        /// The host's time, as `HH:MM`.
        local_hm: String = "localHm",
        /// When the work began, in epoch milliseconds.
        started_at: i64 = "startedAt",
        /// When the work ended, in epoch milliseconds.
        ended_at: i64 = "endedAt",
        /// How many similar rows this one stands for.
        repeat_count: u32 = "repeatCount",
        /// A task's score, from 0 to 1.
        task_score: f64 = "taskScore",
        /// True for the per-tool rows of `timeline.tool-events.read`.
        tool_event: bool = "toolEvent",
        /// True for a turn that a schedule started.
        automated: bool = "automated",
        /// How the summary was made.
        summary_kind: String = "summaryKind",
        /// What ended a task.
        boundary_signal: String = "boundarySignal",
        /// How a task ended.
        task_outcome: String = "taskOutcome",
        /// The kind of task.
        task_category: String = "taskCategory",
        /// What a task did.
        task_summary: String = "taskSummary",
    }
}
