// Written by `deckwire-typegen typescript` from the Rust records. Do not edit.

/** A value that this version does not know. It is kept as text, and never acts as a known one. */
type Unknown = string & {}

/** When a card can be answered: `live` only until it expires, `day` offline too, `info` never. */
export type ActionClass =
  | 'live'
  | 'day'
  | 'info'
  | Unknown

/** An agent, whichever of its programs runs it. */
export type AgentFamily =
  | 'claude'
  | 'codex'
  | 'gemini'
  | 'openclaw'
  | 'opencode'
  | 'antigravity'
  | 'kiro'
  | 'hermes'
  | 'other'
  | Unknown

/** The sessions of one kind of agent. */
export interface AgentSummary {
  /** The agent. */
  readonly agent: AgentFamily
  /** The most urgent status among them, or `offline` unless the link is live. */
  readonly status: Status
  /** The sessions, oldest first. */
  readonly sessionIds: readonly string[]
  /** The most urgent session; among equals, the oldest. */
  readonly activeSessionId: string
  /** How many are working. */
  readonly working: number
  /** How many wait for a person. */
  readonly waiting: number
}

/** Which program runs a session. */
export type AgentType =
  | 'claude-code'
  | 'codex-cli'
  | 'codex-app'
  | 'gemini-cli'
  | 'opencode'
  | 'openclaw'
  | 'antigravity'
  | 'kiro-cli'
  | 'kiro-ide'
  | 'hermes'
  | 'monitor'
  | Unknown

/** What became of the approval that a timeline row records. */
export type ApprovalStatus =
  | 'pending'
  | 'approved'
  | 'denied'
  | 'abandoned'
  | Unknown

/** One thing that a client may exchange with a daemon. */
export type Capability =
  | 'sessions.read'
  | 'usage.read'
  | 'timeline.read'
  | 'timeline.tool-events.read'
  | 'display-state.read'
  | 'session.focus'
  | 'permission.decide'
  | 'prompt.select'
  | 'session.prompt'
  | 'session.interrupt'
  | 'session.escape'
  | 'review.run'
  | 'feed.pull'
  | 'feed.conditional'
  | 'outbox.push'
  | 'glance.read'
  | 'weather.snapshot.read'
  | 'weather.cues.display'
  | 'weather.cues.notify'
  | 'inbox.ws'
  | 'learning.pack.read'
  | 'learning.pack.update'
  | 'font.pack.read'
  | 'font.pack.update'
  | 'ota.feed'
  | 'ota.resume-206'
  | 'device.telemetry'
  | Unknown

/** A card to show. It has a `session` or a `module`. Clean its text before printing it. */
export interface Card {
  /** The daemon's id. A session's card keeps it from one question to the next. */
  readonly cardId: string
  /** When it can be answered. */
  readonly actionClass: ActionClass
  /** When a `live` card stops being answerable, in the daemon's epoch milliseconds. */
  readonly expiresAt: number | null
  /** A row of the roster. */
  readonly session: Session | null
  /** A card that the daemon wrote. */
  readonly module: ModuleCard | null
  /**
   * What to answer it with, if it can be answered now. It is opaque, names the card as it
   * is shown here, and survives a restart.
   */
  readonly ticket: string | null
  /** Why there is no ticket. */
  readonly reason: CardBlock | null
  /** Whether the ticket can allow and deny. */
  readonly canDecide: boolean
  /** Whether the ticket can select one of the session's options, or respond with text. */
  readonly canSelect: boolean
  /** Whether the ticket can choose one of the module's choices. */
  readonly canChoose: boolean
  /** Whether a prompt can be sent to its session. */
  readonly canPrompt: boolean
}

/** Why a card has no ticket. */
export type CardBlock =
  | 'info'
  | 'expired'
  | 'clock_unknown'
  | 'not_granted'
  | 'terminal_only'
  | 'session_dead'
  | 'unknown_state'
  | 'malformed'
  | Unknown

/** One answer to a module card. */
export interface CardChoice {
  /** The id to answer with. */
  readonly id: string
  /** The text to show. */
  readonly label: string
  /** How to draw it. */
  readonly intent?: ChoiceIntent
}

/** A hint at how to draw a choice. */
export type ChoiceIntent =
  | 'affirm'
  | 'deny'
  | 'neutral'
  | Unknown

/** Whether the daemon owns a session's terminal (`managed`) or only watches it (`observed`). */
export type ControlMode =
  | 'managed'
  | 'observed'
  | Unknown

/** Counts of a session's work with other sessions. */
export interface Coordination {
  /** Jobs in the background. */
  readonly backgroundJobs: number
  /** Spawned sessions that still run. */
  readonly spawnedActive: number
  /** Spawned sessions that finished. */
  readonly spawnedCompleted: number
  /** Messages received. */
  readonly messagesIn: number
  /** Messages sent. */
  readonly messagesOut: number
}

/** Prepaid credit with a provider. */
export interface Credits {
  /** What is left, as the provider writes it. */
  readonly balance?: string
  /** Whether any is left. */
  readonly hasCredits?: boolean
  /** Whether there is no limit. */
  readonly unlimited?: boolean
}

/** What a weather cue announces. */
export type CueKind =
  | 'precipitation.start'
  | 'snow.start'
  | 'temperature.high'
  | 'temperature.low'
  | Unknown

/** How much a weather cue matters. */
export type CueSeverity =
  | 'info'
  | 'notice'
  | 'warning'
  | Unknown

/** What the weather cues call for now. */
export interface Cues {
  /** The cues to show. */
  readonly showing: readonly WeatherCue[]
  /** The cues to ask for attention for. Each id and revision is given once only. */
  readonly notify: readonly WeatherCue[]
  /** When to ask again, if any cue has a moment still ahead. */
  readonly nextSec: number | null
}

/** A decision that has ended. Times are the daemon's epoch milliseconds. */
export interface DecisionResult {
  /** The id that it had in the Outbox. */
  readonly id: number
  /** The card that was pressed. */
  readonly cardId: string
  /** What it does. */
  readonly action: OutboxAction
  /** What the card asked. */
  readonly question: string | null
  /** The answer in words: `allow`, `deny`, a label, or the text. */
  readonly answer: string | null
  /** How it ended. */
  readonly status: DecisionStatus
  /** Why, in words that are safe to print. */
  readonly reason: string | null
  /** When it was recorded. */
  readonly recordedAt: number
  /** When it ended. */
  readonly endedAt: number
  /** How many requests may have delivered it. */
  readonly attempts: number
}

/** How a decision ended. */
export type DecisionStatus =
  | 'applied'
  | 'expired'
  | 'unknown_card'
  | 'rejected'
  | 'error'
  | 'unconfirmed'
  | 'withdrawn'
  | Unknown

/** Something that happened once. Everything else is in the state. */
export type DeckEvent =
  /** A timeline row was added or amended. */
  | {
      readonly type: 'timeline_row'
      /** The row as it now stands. */
      readonly entry: TimelineEntry
      /** Whether it replaces a row that came earlier. */
      readonly amended: boolean
    }
  /** A history replaced the timeline. Read the timeline again. */
  | {
      readonly type: 'timeline_replaced'
      /** The session whose rows were replaced, or none if all were. */
      readonly sessionId: string | null
    }
  /** A review started or failed. */
  | {
      readonly type: 'review_status'
      /** The news. */
      readonly review: ReviewStatus
    }
  /** A review finished. */
  | {
      readonly type: 'review_result'
      /** The verdict. */
      readonly review: ReviewResult
    }
  /** The reader fell behind, and older events were dropped here. */
  | {
      readonly type: 'dropped'
      /** How many. */
      readonly count: number
    }

/**
 * Everything that a client knows, at one moment.
 *
 * While the link is down the rows are the last known ones, `status` is `offline`, and no
 * prompt has a ticket.
 */
export interface DeckState {
  /** The state of the connection. */
  readonly link: LinkState
  /** Why the link is not live, or why the offer was rejected. */
  readonly reason: string | null
  /** The client's profile. */
  readonly profile: Profile
  /** Whether the daemon welcomed the offer, once that is settled. */
  readonly mode: Mode | null
  /** The grant of this connection. */
  readonly capabilities: readonly Capability[]
  /** The version that the daemon gave in its welcome. */
  readonly serverVersion: string | null
  /** The most urgent status of any session, or `offline` unless the link is live. */
  readonly status: Status
  /** The roster, in the daemon's order. */
  readonly sessions: readonly Session[]
  /**
   * One for each waiting session: answerable ones first, then the oldest. A prompt keeps
   * its place while its answer is on the way.
   */
  readonly prompts: readonly Prompt[]
  /** The sessions of each kind of agent that has any, rolled up. */
  readonly agents: readonly AgentSummary[]
  /** A place for each session, which it keeps until it ends. New sessions fill the gaps. */
  readonly slots: readonly Slot[]
  /** Token counts and quotas, if granted and received. */
  readonly usage: Usage | null
  /** The quotas in `usage` that have a figure, each named by its real window. */
  readonly gauges: readonly UsageGauge[]
  /** The host's display, if granted and received. */
  readonly display: HostDisplay | null
  /** How bright the host wants surfaces to be, from 0 (dark) to 100. */
  readonly brightness: number
  /** How many unreadable frames this client has skipped. */
  readonly skippedFrames: number
}

/** How surfaces should dim while the host's display sleeps. */
export interface Dim {
  /** Whether they should dim at all. */
  readonly enabled?: boolean
  /** The brightness for `min`, from 1 to 100. */
  readonly level?: number
  /** Dark or dimmed. */
  readonly mode?: DimMode
}

/** Whether a sleeping host wants surfaces dark (`off`) or only dimmed (`min`). */
export type DimMode =
  | 'off'
  | 'min'
  | Unknown

/** What can be downloaded. */
export type DownloadKind =
  | 'firmware'
  | 'learning_pack'
  | 'font_pack'
  | Unknown

/** How far a download has come. */
export interface DownloadProgress {
  /** The bytes on disk, with those of earlier attempts. */
  readonly received: number
  /** The file's size. */
  readonly total: number
}

/** What went wrong. The codes are stable; the messages beside them are not. */
export type ErrorCode =
  | 'not_live'
  | 'read_only'
  | 'not_granted'
  | 'expired'
  | 'already_answered'
  | 'not_answerable'
  | 'wrong_kind'
  | 'unknown_option'
  | 'unknown_session'
  | 'session_dead'
  | 'session_waiting'
  | 'empty_text'
  | 'text_too_long'
  | 'busy'
  | 'closed'
  | 'invalid_address'
  | 'invalid_argument'
  | 'unreachable'
  | 'connection_lost'
  | 'incompatible'
  | 'unauthorized'
  | 'timeout'
  | 'session_ended'
  | 'pairing_wrong_code'
  | 'pairing_closed'
  | 'spawn_failed'
  | 'unknown_card'
  | 'unknown_decision'
  | 'outbox_full'
  | 'unacknowledged'
  | 'not_offered'
  | 'identity_required'
  | 'identity_invalid'
  | 'protocol_unsupported'
  | 'profile_unsupported'
  | 'capability_required'
  | 'product_unsupported'
  | 'product_mismatch'
  | 'board_mismatch'
  | 'channel_mismatch'
  | 'redirect_refused'
  | 'unavailable'
  | 'daemon_failed'
  | 'corrupt_download'
  | 'cancelled'
  | 'storage'
  | 'store_damaged'
  | 'store_too_new'
  | Unknown

/** The groups of [`ErrorCode`] that callers treat alike. */
export type ErrorKind =
  | 'refused'
  | 'invalid'
  | 'unreachable'
  | 'unauthorized'
  | 'unconfirmed'
  | 'failed'
  | Unknown

/** What a pull did to the saved cards and Glance. */
export type FeedChange =
  | 'changed'
  | 'unchanged'
  | 'withheld'
  | Unknown

/** A firmware image that waits for a reader. The legacy form has no tuple. */
export interface FirmwareAdvert {
  /** The image's size in bytes. */
  readonly size: number
  /** The image's MD5, in lowercase hex. */
  readonly md5: string
  /** The hardware that it is for. */
  readonly board?: string
  /** The product that it is for. */
  readonly productId?: string
  /** The release stream that it is for. */
  readonly updateChannel?: string
}

/** Which of a provider's quotas a gauge shows. */
export type GaugeWindow =
  | 'five_hour'
  | 'seven_day'
  | 'scoped'
  | 'other'
  | Unknown

/** What a sleeping reader shows. */
export interface Glance {
  /** Today's calendar. */
  readonly events?: readonly GlanceEvent[]
  /** Quotas. */
  readonly usage?: readonly GlanceUsage[]
  /** The weather. */
  readonly weather?: Weather
  /** What the agents did, in a few lines. */
  readonly wrapup?: readonly string[]
}

/** An entry of today's calendar. */
export interface GlanceEvent {
  /** What it is. */
  readonly title: string
  /** When it ends, as `HH:MM`. */
  readonly endHm?: string
  /** When it starts, as `HH:MM`. Absent if it lasts all day. */
  readonly startHm?: string
}

/** The Glance as a picture. */
export interface GlanceFrame {
  /** Its width in pixels. */
  readonly width: number
  /** Its height in pixels. */
  readonly height: number
  /** Changes when the content does, but not with the clock. Redraw a panel only then. */
  readonly sig: string
  /**
   * A PNG file, or else rows from the top, each padded to whole bytes, with the leftmost
   * pixel in the high bit and 1 for white.
   */
  readonly data: Uint8Array
}

/** One provider's quota. */
export interface GlanceUsage {
  /** The provider's id. */
  readonly provider: string
  /** The provider's name. */
  readonly label: string
  /** Whether the figures are out of date. */
  readonly stale: boolean
  /** The five-hour quota used, from 0 to 100. */
  readonly primaryPercent?: number
  /** When it resets, as `HH:MM`. */
  readonly primaryResetHm?: string
  /** The seven-day quota used, from 0 to 100. */
  readonly secondaryPercent?: number
}

/** The state of the host's own display. */
export interface HostDisplay {
  /** How surfaces should dim while it sleeps. */
  readonly dim?: Dim
  /** Whether it is awake. */
  readonly displayOn?: boolean
  /** The host's time, as `HH:MM`. */
  readonly hostHm?: string
}

/** The state of the connection to the daemon. */
export type LinkState =
  | 'connecting'
  | 'live'
  | 'stale'
  | 'offline'
  | 'unauthorized'
  | 'incompatible'
  | 'suspended'
  | Unknown

/** Whether the daemon welcomed the client's offer. */
export type Mode =
  | 'negotiated'
  | 'legacy'
  | Unknown

/** The content of a card that the daemon wrote. */
export interface ModuleCard {
  /** The kind of card. */
  readonly module: ModuleKind
  /** Its heading. */
  readonly title: string
  /** Its main line. */
  readonly question: string
  /** Its possible answers. */
  readonly choices?: readonly CardChoice[]
  /** Further lines. */
  readonly context?: readonly string[]
  /** The session that it is about. */
  readonly sessionId?: string
}

/** The kind of a card that the daemon wrote. */
export type ModuleKind =
  | 'thread'
  | 'pulse'
  | 'nudge'
  | 'quest'
  | 'dot'
  | Unknown

/** What the last feed advertised for this reader. Adverts that fail a check are left out. */
export interface Offers {
  /** An image for exactly this product, board and update channel. */
  readonly firmware: FirmwareAdvert | null
  /** A learning pack. */
  readonly learningPack: PackAdvert | null
  /** A font pack. */
  readonly fontPack: PackAdvert | null
}

/** Whether an option is a plain choice or opens a text field in the agent's terminal. */
export type OptionKind =
  | 'choice'
  | 'freeform_input'
  | Unknown

/** What a recorded decision does. */
export type OutboxAction =
  | 'permission_decision'
  | 'select_option'
  | 'respond'
  | 'send_prompt'
  | 'dismiss'
  | 'card_choice'
  | Unknown

/** How an answer ended. The wire has no acknowledgement, so none of these means "applied". */
export type Outcome =
  | 'cleared'
  | 'unconfirmed'
  | 'connection_lost'
  | Unknown

/** A learning pack or font pack that a reader can download. */
export interface PackAdvert {
  /** The pack's id. */
  readonly id: string
  /** The version of its content. */
  readonly version: number
  /** The version of its file format. */
  readonly format: number
  /** Its size in bytes. */
  readonly size: number
  /** Its MD5, in lowercase hex. */
  readonly md5: string
  /** Its licence. */
  readonly licenseSpdx: string
}

/** A decision that waits in the Outbox. Times are the daemon's epoch milliseconds. */
export interface PendingDecision {
  /** Rises in the order of recording. Its result has the same id. */
  readonly id: number
  /** The card that was pressed. */
  readonly cardId: string
  /** What it does. */
  readonly action: OutboxAction
  /** What the card asked. */
  readonly question: string | null
  /** The answer in words: `allow`, `deny`, a label, or the text. */
  readonly answer: string | null
  /** When it was recorded. */
  readonly recordedAt: number
  /** When it will no longer be sent, if ever. */
  readonly expiresAt: number | null
  /** How many requests may have delivered it. */
  readonly attempts: number
}

/** The contract that a client chooses for one connection or sync. */
export type Profile =
  | 'display-only/v1'
  | 'dashboard-live/v1'
  | 'companion-control/v1'
  | 'portable-reader/v1'
  | Unknown

/** What one waiting session asks. */
export interface Prompt {
  /**
   * Tells this prompt from all others of this client. Unlike the ticket, it lasts for as
   * long as the prompt does. It cannot answer anything.
   */
  readonly serial: number
  /** The session that asks. */
  readonly sessionId: string
  /** The session's project. */
  readonly projectName: string
  /** The session's agent. */
  readonly agentType: AgentType | null
  /** What the session waits for. */
  readonly state: SessionState
  /** The question, if the daemon knows it. */
  readonly question: string | null
  /** Lines of context. */
  readonly questionDetail: string | null
  /** The gate's id, if it is a gate. */
  readonly requestId: string | null
  /** The possible answers, if it is a question. */
  readonly options: readonly PromptOption[]
  /** The question's position in its group, from 0. */
  readonly askGroupIndex: number | null
  /** How many questions the group has. */
  readonly askGroupCount: number | null
  /** What to answer it with, if it can be answered now. */
  readonly ticket: Ticket | null
  /** Why there is no ticket. */
  readonly reason: PromptBlock | null
  /** Whether the ticket can allow and deny. */
  readonly canDecide: boolean
  /** Whether the ticket can select an option. */
  readonly canSelect: boolean
}

/** Why a prompt has no ticket. */
export type PromptBlock =
  | 'not_live'
  | 'read_only'
  | 'not_granted'
  | 'unverified'
  | 'already_answered'
  | 'terminal_only'
  | 'session_dead'
  | 'unknown_state'
  | 'malformed'
  | Unknown

/** One of a question's possible answers. */
export interface PromptOption {
  /** The number to select it by. It need not be the option's position in the list. */
  readonly index: number
  /** The text to show. */
  readonly label: string
  /** A plain choice unless it says otherwise. */
  readonly kind?: OptionKind
  /** Whether the agent recommends it. */
  readonly recommended?: boolean
  /** Whether the cursor is on it in the agent's terminal. */
  readonly selected?: boolean
  /** The key that chooses it in the agent's terminal. */
  readonly shortcut?: string
}

/** The form of a prompt. Only one option can be chosen, whatever the form. */
export type PromptType =
  | 'yes_no'
  | 'yes_no_always'
  | 'multi_select'
  | 'diff_review'
  | Unknown

/** Whose quota a gauge shows. */
export type QuotaProvider =
  | 'claude'
  | 'codex'
  | 'zai'
  | Unknown

/** The next spell of rain, which may be days away. */
export interface Rain {
  /** When it starts, as `HH:MM`. */
  readonly startHm: string
  /** How much will fall. */
  readonly amountMm?: number
  /** When it ends, as `HH:MM`. */
  readonly endHm?: string
  /** Its chance from 0 to 100, only if the provider gave one. */
  readonly probability?: number
}

/** One provider's quota windows. Each update replaces the block whole. */
export interface RateLimits {
  /** When the figures were read. */
  readonly capturedAt?: string
  /** Prepaid credit. */
  readonly credits?: Credits
  /** The provider's id for the limit. */
  readonly limitId?: string
  /** The plan's name. */
  readonly planType?: string
  /** The first window. */
  readonly primary?: RateWindow
  /** The second window. */
  readonly secondary?: RateWindow
}

/** One quota window. Its length says which it is; its position does not. */
export interface RateWindow {
  /** When it resets. */
  readonly resetsAt?: string
  /** Whether the figure is out of date. */
  readonly stale?: boolean
  /** How much is used, from 0 to 100. */
  readonly usedPercent?: number
  /** The window's length. */
  readonly windowMinutes?: number
}

/** Everything that a reader shows, at one moment. It needs no daemon. */
export interface ReaderState {
  /** The cards, without those that were answered or dismissed. */
  readonly cards: readonly Card[]
  /** The saved Glance. */
  readonly glance: Glance | null
  /** Whether the Glance's weather must be hidden or marked as stale. */
  readonly weatherStale: boolean
  /** Whom to credit beside the weather. Daemons leave it out for a reader with an identity. */
  readonly attribution: WeatherSource | null
  /** The weather cues to show now. */
  readonly cues: readonly WeatherCue[]
  /** The decisions that wait, oldest first. */
  readonly outbox: readonly PendingDecision[]
  /** The latest 100 decisions that have ended, oldest first. */
  readonly results: readonly DecisionResult[]
  /** What can be downloaded. */
  readonly offers: Offers
  /** The daemon's time now, in epoch milliseconds, unless the device has lost track of it. */
  readonly now: number | null
  /** The daemon's time at the last pull. */
  readonly syncedAt: number | null
  /** When to sync: 0 after a new decision, and a growing delay after a failed sync. */
  readonly nextSyncSec: number
  /** Damaged stores that were set aside in the folder. They may hold unsent decisions. */
  readonly damagedStores: readonly string[]
}

/** How far an independent review has come. */
export type ReviewPhase =
  | 'running'
  | 'done'
  | 'error'
  | Unknown

/** A finished review. */
export interface ReviewResult {
  /** The session that was reviewed. */
  readonly sessionId: string
  /** The verdict. */
  readonly risk: Risk
  /** The verdict in words. */
  readonly summary: string
  /** How many findings there were. */
  readonly findings?: number
  /** Where the full report is, on the daemon's host. */
  readonly reportPath?: string
}

/** News that a review has started or failed. */
export interface ReviewStatus {
  /** The session under review. */
  readonly sessionId: string
  /** `running` or `error`. */
  readonly status: ReviewPhase
  /** Why it failed. */
  readonly message?: string
}

/** A review's verdict. */
export type Risk =
  | 'low'
  | 'medium'
  | 'high'
  | Unknown

/** A Claude quota that covers only some models or features. */
export interface ScopedLimit {
  /** What it covers. */
  readonly label: string
  /** Whether it applies now. */
  readonly active?: boolean
  /** The kind of limit. */
  readonly kind?: string
  /** How much is used, from 0 to 100. */
  readonly percent?: number
  /** When it resets. */
  readonly resetsAt?: string
  /** How urgent the provider thinks it is. */
  readonly severity?: string
}

/** One coding agent's session. Its text is the agent's own: clean it before printing it. */
export interface Session {
  /** The id that commands name. */
  readonly id: string
  /** The project that the agent works on. */
  readonly projectName: string
  /** A short description of the present work. */
  readonly activity?: string
  /** Which program runs it. */
  readonly agentType?: AgentType
  /** False once the session stopped answering the daemon. */
  readonly alive?: boolean
  /** How many questions the group has. */
  readonly askGroupCount?: number
  /** The question's position in its group, from 0. */
  readonly askGroupIndex?: number
  /** How many background jobs it runs. */
  readonly backgroundTaskCount?: number
  /** How full the model's context is, from 0 to 100. */
  readonly contextPercent?: number
  /** Whether the daemon owns its terminal. */
  readonly controlMode?: ControlMode
  /** Counts of its work with other sessions. */
  readonly coordination?: Coordination
  /** The present step. */
  readonly currentTask?: string
  /** The tool that is running. */
  readonly currentTool?: string
  /** The working folder on the daemon's host. */
  readonly cwd?: string
  /** A name to show in place of the project's. */
  readonly displayName?: string
  /** The model's effort setting. */
  readonly effortLevel?: string
  /** Seconds since it started. */
  readonly elapsedSec?: number
  /** The ids of the sessions that share this row. */
  readonly foldedSessionIds?: readonly string[]
  /** What the session set out to do. */
  readonly goal?: string
  /** How many sessions share this row. */
  readonly groupSize?: number
  /** When it last did anything, in epoch milliseconds. */
  readonly lastActivityAt?: number
  /** The host's time of its latest turn row, as `HH:MM`. */
  readonly lastEventHm?: string
  /** The task of its latest turn row. */
  readonly lastEventTask?: string
  /** The text of its latest turn row. */
  readonly lastEventText?: string
  /** Whether the daemon can deliver a chosen option. Alone, it proves no open question. */
  readonly liveAnswerable?: boolean
  /** The model in use. */
  readonly modelName?: string
  /** The question's possible answers. */
  readonly options?: readonly PromptOption[]
  /** The agent's permission mode. */
  readonly permissionMode?: string
  /** The agent's process id. */
  readonly pid?: number
  /** The port of the session's own bridge, or 0 without one. */
  readonly port?: number
  /** The form of the question. */
  readonly promptType?: PromptType
  /** What it asks, while it waits. */
  readonly question?: string
  /** Lines of context for the question. */
  readonly questionDetail?: string
  /** How many prompts wait for the end of the turn. */
  readonly queuedDirectives?: number
  /** The id of an Allow or Deny gate that the daemon holds. */
  readonly requestId?: string
  /** How many findings the latest review had. */
  readonly reviewFindings?: number
  /** The latest review's verdict. */
  readonly reviewRisk?: Risk
  /** How far the latest review has come. */
  readonly reviewStatus?: ReviewPhase
  /** When the session started, in ISO 8601. */
  readonly startedAt?: string
  /** What it is doing. */
  readonly state?: SessionState
  /** True while an interrupt waits for the agent's next tool call. */
  readonly stopRequested?: boolean
  /** Counts of the agents that it started. */
  readonly subagents?: Subagents
  /** Tokens used so far. */
  readonly totalTokens?: number
  /** What it waits for outside the agent. */
  readonly waitingOn?: WaitingOn
  /** The daemon's sort key, low first. */
  readonly weight?: number
}

/** What a session is doing. */
export type SessionState =
  | 'idle'
  | 'processing'
  | 'awaiting_permission'
  | 'awaiting_option'
  | 'awaiting_diff'
  | 'disconnected'
  | Unknown

/** One key or tile of a surface. */
export interface Slot {
  /** The session in it, or none if it is free. */
  readonly sessionId: string | null
  /** That session's status, or `offline` if the slot is free or the link is not live. */
  readonly status: Status
}

/** What a session or a group of them needs, from the least urgent to the most. */
export type Status =
  | 'offline'
  | 'idle'
  | 'working'
  | 'review'
  | 'input'
  | 'approval'
  | Unknown

/** Counts of the agents that a session has started. */
export interface Subagents {
  /** Running now. */
  readonly active: number
  /** The most that ran at once. */
  readonly peak: number
  /** Finished. */
  readonly completed: number
  /** When the last one finished, in epoch milliseconds. */
  readonly lastCompletedAt?: number
}

/** What a sync did. */
export interface SyncReport {
  /** The decisions that ended, in order. */
  readonly results: readonly DecisionResult[]
  /** How many decisions still wait: those recorded meanwhile. */
  readonly pending: number
  /** What became of the saved cards and Glance. */
  readonly feed: FeedChange
  /** When to sync again. */
  readonly nextSyncSec: number
  /** What can be downloaded. */
  readonly offers: Offers
}

/**
 * Names one showing of one prompt, on one connection of one client.
 *
 * Keep the ticket that you drew and answer with that one. Its text form is opaque.
 */
export type Ticket = string & { readonly __brand: 'Ticket' }

/** One thing that happened in a session. Rows have no id. */
export interface TimelineEntry {
  /** When, in epoch milliseconds. Neither unique nor always rising. */
  readonly ts: number
  /** What it records. */
  readonly type: TimelineKind
  /** A summary. */
  readonly raw: string
  /** The session's agent. */
  readonly agentType?: AgentType
  /** The approval that it describes. */
  readonly approvalId?: string
  /** True for a turn that a schedule started. */
  readonly automated?: boolean
  /** What ended a task. */
  readonly boundarySignal?: string
  /** Longer text, in Markdown. */
  readonly detail?: string
  /** When the work ended, in epoch milliseconds. */
  readonly endedAt?: number
  /** The host's time, as `HH:MM`. */
  readonly localHm?: string
  /** The session's project. */
  readonly projectName?: string
  /** How many similar rows this one stands for. */
  readonly repeatCount?: number
  /** The run that it belongs to. */
  readonly runId?: string
  /** The session, without the `observed:<agent>:` prefix that its roster id may have. */
  readonly sessionId?: string
  /** When the work began, in epoch milliseconds. */
  readonly startedAt?: number
  /** What became of an approval. */
  readonly status?: ApprovalStatus
  /** The subagent that it describes. */
  readonly subagentId?: string
  /** How the summary was made. */
  readonly summaryKind?: string
  /** The kind of task. */
  readonly taskCategory?: string
  /** The task that it belongs to. */
  readonly taskId?: string
  /** How a task ended. */
  readonly taskOutcome?: string
  /** A task's score, from 0 to 1. */
  readonly taskScore?: number
  /** What a task did. */
  readonly taskSummary?: string
  /** True for the per-tool rows of `timeline.tool-events.read`. */
  readonly toolEvent?: boolean
  /** Pairs a tool's request with its result. */
  readonly toolUseId?: string
}

/** What a timeline row records. */
export type TimelineKind =
  | 'chat_start'
  | 'chat_response'
  | 'chat_end'
  | 'tool_request'
  | 'tool_resolved'
  | 'tool_exec'
  | 'task_start'
  | 'task_end'
  | 'task_milestone'
  | 'error'
  | 'scheduled'
  | 'user_action'
  | 'model_call'
  | 'model_response'
  | 'memory_recall'
  | 'eval_result'
  | Unknown

/** Token counts and quotas. A missing figure is unknown, not zero. */
export interface Usage {
  /** True if an update holds all of Claude's quota, so that what it leaves out is gone. */
  readonly claudeUsageSnapshot?: boolean
  /** Codex's quota. */
  readonly codexRateLimits?: RateLimits
  /** The estimated cost in US dollars. */
  readonly estimatedCostUsd?: number
  /** Whether pay-per-use is on. */
  readonly extraUsageEnabled?: boolean
  /** The monthly pay-per-use limit. */
  readonly extraUsageMonthlyLimit?: number
  /** Pay-per-use credit spent. */
  readonly extraUsageUsedCredits?: number
  /** The share of the pay-per-use limit spent. */
  readonly extraUsageUtilization?: number
  /** Claude's five-hour quota used, from 0 to 100. */
  readonly fiveHourPercent?: number
  /** When it resets: ISO 8601, or free text under API billing. */
  readonly fiveHourResetsAt?: string
  /** Tokens read. */
  readonly inputTokens?: number
  /** Whether the host is signed in to Claude. */
  readonly oauthConnected?: boolean
  /** Tokens written. */
  readonly outputTokens?: number
  /** Claude's narrower quotas. */
  readonly scopedLimits?: readonly ScopedLimit[]
  /** How long the daemon's or the focused session has run. */
  readonly sessionDurationSec?: number
  /** Claude's seven-day quota used, from 0 to 100. */
  readonly sevenDayPercent?: number
  /** When it resets: ISO 8601, or free text under API billing. */
  readonly sevenDayResetsAt?: string
  /** The plans that the user pays for. */
  readonly subscriptions?: readonly UsageSubscription[]
  /** The state of that sign-in: `valid`, `expired`, `missing` or `unknown`. */
  readonly tokenStatus?: string
  /** Tool calls made. */
  readonly toolCalls?: number
  /** Whether Claude's quota figures are out of date. */
  readonly usageStale?: boolean
  /** Z.ai's quota. */
  readonly zaiRateLimits?: RateLimits
}

/** One quota with a known figure. */
export interface UsageGauge {
  /** Whose quota it is. */
  readonly provider: QuotaProvider
  /** Which of them. */
  readonly window: GaugeWindow
  /** A short name for the window, such as `5h`. */
  readonly label: string
  /** How much is used, from 0 to 100. */
  readonly percent: number
  /** When it resets: ISO 8601, or the provider's own words. */
  readonly resetsAt: string | null
  /** Whether the figure is out of date, or the link is not live. */
  readonly stale: boolean
}

/** A plan that the user pays for. */
export interface UsageSubscription {
  /** The plan's name. */
  readonly name: string
  /** When it ends. */
  readonly until?: string
}

/** Something outside the agent that a session waits for, such as a CI run. */
export interface WaitingOn {
  /** Whether the agent is blocked on it. */
  readonly agentWaiting?: boolean
  /** What is waited for. */
  readonly kind?: string
  /** When the wait began, in epoch milliseconds. */
  readonly openedAt?: number
  /** How far it has come. */
  readonly phase?: string
  /** Who runs it. */
  readonly provider?: string
}

/** A weather snapshot. */
export interface Weather {
  /** The present WMO weather code. */
  readonly code?: number
  /** Up to eight coming changes. */
  readonly cues?: readonly WeatherCue[]
  /** Up to seven days, today first. */
  readonly days?: readonly WeatherDay[]
  /** When the forecast was made, in epoch milliseconds. */
  readonly issuedAt?: number
  /** Where. */
  readonly place?: string
  /** The next spell of rain. */
  readonly rain?: Rain
  /** Who made the forecast. */
  readonly source?: WeatherSource
  /** The present weather in a word. */
  readonly summary?: string
  /** The present temperature, in °C. */
  readonly tempC?: number
  /** The place's IANA time zone. */
  readonly timeZone?: string
  /** Today's highest temperature, in °C. */
  readonly todayMaxC?: number
  /** Today's lowest temperature, in °C. */
  readonly todayMinC?: number
  /** Tomorrow's forecast. */
  readonly tomorrow?: WeatherDay
  /** When it becomes stale, in epoch milliseconds. */
  readonly validUntil?: number
}

/** A coming change in the weather. Its times are in epoch milliseconds. */
export interface WeatherCue {
  /** With `revision`, what makes it the same cue in a later feed. */
  readonly id: string
  /** Rises when the cue changes. */
  readonly revision: number
  /** What it announces. */
  readonly kind: CueKind
  /** How much it matters. */
  readonly severity: CueSeverity
  /** Its main line. */
  readonly title: string
  /** When it may first be shown. */
  readonly displayAt: number
  /** When the weather begins. */
  readonly startsAt: number
  /** When it must no longer be shown. */
  readonly expiresAt: number
  /** A second line. */
  readonly detail?: string
  /** When the weather ends. */
  readonly endsAt?: number
  /** When it may ask for attention. */
  readonly notifyAt?: number
}

/** One day's forecast. */
export interface WeatherDay {
  /** The WMO weather code. */
  readonly code?: number
  /** The day, as `YYYY-MM-DD`. */
  readonly date?: string
  /** The highest temperature, in °C. */
  readonly maxC?: number
  /** The lowest temperature, in °C. */
  readonly minC?: number
  /** The day's precipitation. */
  readonly precipitationMm?: number
  /** The chance of rain from 0 to 100, only if the provider gave one. */
  readonly rainProbability?: number
  /** The weather in a word. */
  readonly summary?: string
}

/** Who made a forecast. A surface that shows the forecast must show this text and URL. */
export interface WeatherSource {
  /** The provider's id. */
  readonly id: string
  /** The provider's name. */
  readonly displayName: string
  /** The credit line. */
  readonly attributionText: string
  /** Where the credit leads. */
  readonly attributionUrl: string
  /** Whether the daemon changed the provider's data. */
  readonly modified: boolean
  /** The provider's mark, for dark backgrounds. */
  readonly markUrlDark?: string
  /** The provider's mark, for light backgrounds. */
  readonly markUrlLight?: string
}
