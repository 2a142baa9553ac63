"""Written by `deckwire-typegen python` from the Rust records. Do not edit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from ._record import OpenEnum, Record

__all__ = [
    "ActionClass",
    "AgentFamily",
    "AgentSummary",
    "AgentType",
    "ApprovalStatus",
    "Capability",
    "Card",
    "CardBlock",
    "CardChoice",
    "ChoiceIntent",
    "ControlMode",
    "Coordination",
    "Credits",
    "CueKind",
    "CueSeverity",
    "Cues",
    "DecisionResult",
    "DecisionStatus",
    "DeckEvent",
    "TimelineRowEvent",
    "TimelineReplacedEvent",
    "ReviewStatusEvent",
    "ReviewResultEvent",
    "DroppedEvent",
    "DeckState",
    "Dim",
    "DimMode",
    "DownloadKind",
    "DownloadProgress",
    "ErrorCode",
    "ErrorKind",
    "FeedChange",
    "FirmwareAdvert",
    "GaugeWindow",
    "Glance",
    "GlanceEvent",
    "GlanceFrame",
    "GlanceUsage",
    "HostDisplay",
    "LinkState",
    "Mode",
    "ModuleCard",
    "ModuleKind",
    "Offers",
    "OptionKind",
    "OutboxAction",
    "Outcome",
    "PackAdvert",
    "PendingDecision",
    "Profile",
    "Prompt",
    "PromptBlock",
    "PromptOption",
    "PromptType",
    "QuotaProvider",
    "Rain",
    "RateLimits",
    "RateWindow",
    "ReaderState",
    "ReviewPhase",
    "ReviewResult",
    "ReviewStatus",
    "Risk",
    "ScopedLimit",
    "Session",
    "SessionState",
    "Slot",
    "Status",
    "Subagents",
    "SyncReport",
    "Ticket",
    "TimelineEntry",
    "TimelineKind",
    "Usage",
    "UsageGauge",
    "UsageSubscription",
    "WaitingOn",
    "Weather",
    "WeatherCue",
    "WeatherDay",
    "WeatherSource",
]


class ActionClass(OpenEnum):
    """When a card can be answered: `live` only until it expires, `day` offline too, `info` never."""

    LIVE = "live"
    DAY = "day"
    INFO = "info"


class AgentFamily(OpenEnum):
    """An agent, whichever of its programs runs it."""

    CLAUDE = "claude"
    CODEX = "codex"
    GEMINI = "gemini"
    OPENCLAW = "openclaw"
    OPENCODE = "opencode"
    ANTIGRAVITY = "antigravity"
    KIRO = "kiro"
    HERMES = "hermes"
    OTHER = "other"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class AgentSummary(Record):
    """The sessions of one kind of agent."""

    agent: AgentFamily
    """The agent."""
    status: Status
    """The most urgent status among them, or `offline` unless the link is live."""
    session_ids: tuple[str, ...]
    """The sessions, oldest first."""
    active_session_id: str
    """The most urgent session; among equals, the oldest."""
    working: int
    """How many are working."""
    waiting: int
    """How many wait for a person."""


class AgentType(OpenEnum):
    """Which program runs a session."""

    CLAUDE_CODE = "claude-code"
    CODEX_CLI = "codex-cli"
    CODEX_APP = "codex-app"
    GEMINI_CLI = "gemini-cli"
    OPENCODE = "opencode"
    OPENCLAW = "openclaw"
    ANTIGRAVITY = "antigravity"
    KIRO_CLI = "kiro-cli"
    KIRO_IDE = "kiro-ide"
    HERMES = "hermes"
    MONITOR = "monitor"


class ApprovalStatus(OpenEnum):
    """What became of the approval that a timeline row records."""

    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    ABANDONED = "abandoned"


class Capability(OpenEnum):
    """One thing that a client may exchange with a daemon."""

    SESSIONS_READ = "sessions.read"
    USAGE_READ = "usage.read"
    TIMELINE_READ = "timeline.read"
    TIMELINE_TOOL_EVENTS_READ = "timeline.tool-events.read"
    DISPLAY_STATE_READ = "display-state.read"
    SESSION_FOCUS = "session.focus"
    PERMISSION_DECIDE = "permission.decide"
    PROMPT_SELECT = "prompt.select"
    SESSION_PROMPT = "session.prompt"
    SESSION_INTERRUPT = "session.interrupt"
    SESSION_ESCAPE = "session.escape"
    REVIEW_RUN = "review.run"
    FEED_PULL = "feed.pull"
    FEED_CONDITIONAL = "feed.conditional"
    OUTBOX_PUSH = "outbox.push"
    GLANCE_READ = "glance.read"
    WEATHER_SNAPSHOT_READ = "weather.snapshot.read"
    WEATHER_CUES_DISPLAY = "weather.cues.display"
    WEATHER_CUES_NOTIFY = "weather.cues.notify"
    INBOX_WS = "inbox.ws"
    LEARNING_PACK_READ = "learning.pack.read"
    LEARNING_PACK_UPDATE = "learning.pack.update"
    FONT_PACK_READ = "font.pack.read"
    FONT_PACK_UPDATE = "font.pack.update"
    OTA_FEED = "ota.feed"
    OTA_RESUME_206 = "ota.resume-206"
    DEVICE_TELEMETRY = "device.telemetry"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Card(Record):
    """A card to show. It has a `session` or a `module`. Clean its text before printing it."""

    card_id: str
    """The daemon's id. A session's card keeps it from one question to the next."""
    action_class: ActionClass
    """When it can be answered."""
    expires_at: int | None
    """When a `live` card stops being answerable, in the daemon's epoch milliseconds."""
    session: Session | None
    """A row of the roster."""
    module: ModuleCard | None
    """A card that the daemon wrote."""
    ticket: str | None
    """What to answer it with, if it can be answered now. It is opaque, names the card as it
    is shown here, and survives a restart.
    """
    reason: CardBlock | None
    """Why there is no ticket."""
    can_decide: bool
    """Whether the ticket can allow and deny."""
    can_select: bool
    """Whether the ticket can select one of the session's options, or respond with text."""
    can_choose: bool
    """Whether the ticket can choose one of the module's choices."""
    can_prompt: bool
    """Whether a prompt can be sent to its session."""


class CardBlock(OpenEnum):
    """Why a card has no ticket."""

    INFO = "info"
    EXPIRED = "expired"
    CLOCK_UNKNOWN = "clock_unknown"
    NOT_GRANTED = "not_granted"
    TERMINAL_ONLY = "terminal_only"
    SESSION_DEAD = "session_dead"
    UNKNOWN_STATE = "unknown_state"
    MALFORMED = "malformed"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class CardChoice(Record):
    """One answer to a module card."""

    id: str
    """The id to answer with."""
    label: str
    """The text to show."""
    intent: ChoiceIntent | None = None
    """How to draw it."""


class ChoiceIntent(OpenEnum):
    """A hint at how to draw a choice."""

    AFFIRM = "affirm"
    DENY = "deny"
    NEUTRAL = "neutral"


class ControlMode(OpenEnum):
    """Whether the daemon owns a session's terminal (`managed`) or only watches it (`observed`)."""

    MANAGED = "managed"
    OBSERVED = "observed"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Coordination(Record):
    """Counts of a session's work with other sessions."""

    background_jobs: int
    """Jobs in the background."""
    spawned_active: int
    """Spawned sessions that still run."""
    spawned_completed: int
    """Spawned sessions that finished."""
    messages_in: int
    """Messages received."""
    messages_out: int
    """Messages sent."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Credits(Record):
    """Prepaid credit with a provider."""

    balance: str | None = None
    """What is left, as the provider writes it."""
    has_credits: bool | None = None
    """Whether any is left."""
    unlimited: bool | None = None
    """Whether there is no limit."""


class CueKind(OpenEnum):
    """What a weather cue announces."""

    PRECIPITATION_START = "precipitation.start"
    SNOW_START = "snow.start"
    TEMPERATURE_HIGH = "temperature.high"
    TEMPERATURE_LOW = "temperature.low"


class CueSeverity(OpenEnum):
    """How much a weather cue matters."""

    INFO = "info"
    NOTICE = "notice"
    WARNING = "warning"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Cues(Record):
    """What the weather cues call for now."""

    showing: tuple[WeatherCue, ...]
    """The cues to show."""
    notify: tuple[WeatherCue, ...]
    """The cues to ask for attention for. Each id and revision is given once only."""
    next_sec: int | None
    """When to ask again, if any cue has a moment still ahead."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DecisionResult(Record):
    """A decision that has ended. Times are the daemon's epoch milliseconds."""

    id: int
    """The id that it had in the Outbox."""
    card_id: str
    """The card that was pressed."""
    action: OutboxAction
    """What it does."""
    question: str | None
    """What the card asked."""
    answer: str | None
    """The answer in words: `allow`, `deny`, a label, or the text."""
    status: DecisionStatus
    """How it ended."""
    reason: str | None
    """Why, in words that are safe to print."""
    recorded_at: int
    """When it was recorded."""
    ended_at: int
    """When it ended."""
    attempts: int
    """How many requests may have delivered it."""


class DecisionStatus(OpenEnum):
    """How a decision ended."""

    APPLIED = "applied"
    EXPIRED = "expired"
    UNKNOWN_CARD = "unknown_card"
    REJECTED = "rejected"
    ERROR = "error"
    UNCONFIRMED = "unconfirmed"
    WITHDRAWN = "withdrawn"


class DeckEvent(Record):
    """Something that happened once. Everything else is in the state."""

    __slots__ = ()
    _tag = "type"
    type: ClassVar[str]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class TimelineRowEvent(DeckEvent):
    """A timeline row was added or amended."""

    type: ClassVar[str] = "timeline_row"
    entry: TimelineEntry
    """The row as it now stands."""
    amended: bool
    """Whether it replaces a row that came earlier."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class TimelineReplacedEvent(DeckEvent):
    """A history replaced the timeline. Read the timeline again."""

    type: ClassVar[str] = "timeline_replaced"
    session_id: str | None
    """The session whose rows were replaced, or none if all were."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ReviewStatusEvent(DeckEvent):
    """A review started or failed."""

    type: ClassVar[str] = "review_status"
    review: ReviewStatus
    """The news."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ReviewResultEvent(DeckEvent):
    """A review finished."""

    type: ClassVar[str] = "review_result"
    review: ReviewResult
    """The verdict."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DroppedEvent(DeckEvent):
    """The reader fell behind, and older events were dropped here."""

    type: ClassVar[str] = "dropped"
    count: int
    """How many."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DeckState(Record):
    """Everything that a client knows, at one moment.

    While the link is down the rows are the last known ones, `status` is `offline`, and no
    prompt has a ticket.
    """

    link: LinkState
    """The state of the connection."""
    reason: str | None
    """Why the link is not live, or why the offer was rejected."""
    profile: Profile
    """The client's profile."""
    mode: Mode | None
    """Whether the daemon welcomed the offer, once that is settled."""
    capabilities: tuple[Capability, ...]
    """The grant of this connection."""
    server_version: str | None
    """The version that the daemon gave in its welcome."""
    status: Status
    """The most urgent status of any session, or `offline` unless the link is live."""
    sessions: tuple[Session, ...]
    """The roster, in the daemon's order."""
    prompts: tuple[Prompt, ...]
    """One for each waiting session: answerable ones first, then the oldest. A prompt keeps
    its place while its answer is on the way.
    """
    agents: tuple[AgentSummary, ...]
    """The sessions of each kind of agent that has any, rolled up."""
    slots: tuple[Slot, ...]
    """A place for each session, which it keeps until it ends. New sessions fill the gaps."""
    usage: Usage | None
    """Token counts and quotas, if granted and received."""
    gauges: tuple[UsageGauge, ...]
    """The quotas in `usage` that have a figure, each named by its real window."""
    display: HostDisplay | None
    """The host's display, if granted and received."""
    brightness: int
    """How bright the host wants surfaces to be, from 0 (dark) to 100."""
    skipped_frames: int
    """How many unreadable frames this client has skipped."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Dim(Record):
    """How surfaces should dim while the host's display sleeps."""

    enabled: bool | None = None
    """Whether they should dim at all."""
    level: int | None = None
    """The brightness for `min`, from 1 to 100."""
    mode: DimMode | None = None
    """Dark or dimmed."""


class DimMode(OpenEnum):
    """Whether a sleeping host wants surfaces dark (`off`) or only dimmed (`min`)."""

    OFF = "off"
    MIN = "min"


class DownloadKind(OpenEnum):
    """What can be downloaded."""

    FIRMWARE = "firmware"
    LEARNING_PACK = "learning_pack"
    FONT_PACK = "font_pack"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class DownloadProgress(Record):
    """How far a download has come."""

    received: int
    """The bytes on disk, with those of earlier attempts."""
    total: int
    """The file's size."""


class ErrorCode(OpenEnum):
    """What went wrong. The codes are stable; the messages beside them are not."""

    NOT_LIVE = "not_live"
    READ_ONLY = "read_only"
    NOT_GRANTED = "not_granted"
    EXPIRED = "expired"
    ALREADY_ANSWERED = "already_answered"
    NOT_ANSWERABLE = "not_answerable"
    WRONG_KIND = "wrong_kind"
    UNKNOWN_OPTION = "unknown_option"
    UNKNOWN_SESSION = "unknown_session"
    SESSION_DEAD = "session_dead"
    SESSION_WAITING = "session_waiting"
    EMPTY_TEXT = "empty_text"
    TEXT_TOO_LONG = "text_too_long"
    BUSY = "busy"
    CLOSED = "closed"
    INVALID_ADDRESS = "invalid_address"
    INVALID_ARGUMENT = "invalid_argument"
    UNREACHABLE = "unreachable"
    CONNECTION_LOST = "connection_lost"
    INCOMPATIBLE = "incompatible"
    UNAUTHORIZED = "unauthorized"
    TIMEOUT = "timeout"
    SESSION_ENDED = "session_ended"
    PAIRING_WRONG_CODE = "pairing_wrong_code"
    PAIRING_CLOSED = "pairing_closed"
    SPAWN_FAILED = "spawn_failed"
    UNKNOWN_CARD = "unknown_card"
    UNKNOWN_DECISION = "unknown_decision"
    OUTBOX_FULL = "outbox_full"
    UNACKNOWLEDGED = "unacknowledged"
    NOT_OFFERED = "not_offered"
    IDENTITY_REQUIRED = "identity_required"
    IDENTITY_INVALID = "identity_invalid"
    PROTOCOL_UNSUPPORTED = "protocol_unsupported"
    PROFILE_UNSUPPORTED = "profile_unsupported"
    CAPABILITY_REQUIRED = "capability_required"
    PRODUCT_UNSUPPORTED = "product_unsupported"
    PRODUCT_MISMATCH = "product_mismatch"
    BOARD_MISMATCH = "board_mismatch"
    CHANNEL_MISMATCH = "channel_mismatch"
    REDIRECT_REFUSED = "redirect_refused"
    UNAVAILABLE = "unavailable"
    DAEMON_FAILED = "daemon_failed"
    CORRUPT_DOWNLOAD = "corrupt_download"
    CANCELLED = "cancelled"
    STORAGE = "storage"
    STORE_DAMAGED = "store_damaged"
    STORE_TOO_NEW = "store_too_new"


class ErrorKind(OpenEnum):
    """The groups of `ErrorCode` that callers treat alike."""

    REFUSED = "refused"
    INVALID = "invalid"
    UNREACHABLE = "unreachable"
    UNAUTHORIZED = "unauthorized"
    UNCONFIRMED = "unconfirmed"
    FAILED = "failed"


class FeedChange(OpenEnum):
    """What a pull did to the saved cards and Glance."""

    CHANGED = "changed"
    UNCHANGED = "unchanged"
    WITHHELD = "withheld"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class FirmwareAdvert(Record):
    """A firmware image that waits for a reader. The legacy form has no tuple."""

    size: int
    """The image's size in bytes."""
    md5: str
    """The image's MD5, in lowercase hex."""
    board: str | None = None
    """The hardware that it is for."""
    product_id: str | None = None
    """The product that it is for."""
    update_channel: str | None = None
    """The release stream that it is for."""


class GaugeWindow(OpenEnum):
    """Which of a provider's quotas a gauge shows."""

    FIVE_HOUR = "five_hour"
    SEVEN_DAY = "seven_day"
    SCOPED = "scoped"
    OTHER = "other"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Glance(Record):
    """What a sleeping reader shows."""

    events: tuple[GlanceEvent, ...] | None = None
    """Today's calendar."""
    usage: tuple[GlanceUsage, ...] | None = None
    """Quotas."""
    weather: Weather | None = None
    """The weather."""
    wrapup: tuple[str, ...] | None = None
    """What the agents did, in a few lines."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class GlanceEvent(Record):
    """An entry of today's calendar."""

    title: str
    """What it is."""
    end_hm: str | None = None
    """When it ends, as `HH:MM`."""
    start_hm: str | None = None
    """When it starts, as `HH:MM`. Absent if it lasts all day."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class GlanceFrame(Record):
    """The Glance as a picture."""

    width: int
    """Its width in pixels."""
    height: int
    """Its height in pixels."""
    sig: str
    """Changes when the content does, but not with the clock. Redraw a panel only then."""
    data: bytes = field(repr=False)
    """A PNG file, or else rows from the top, each padded to whole bytes, with the leftmost
    pixel in the high bit and 1 for white.
    """


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class GlanceUsage(Record):
    """One provider's quota."""

    provider: str
    """The provider's id."""
    label: str
    """The provider's name."""
    stale: bool
    """Whether the figures are out of date."""
    primary_percent: int | None = None
    """The five-hour quota used, from 0 to 100."""
    primary_reset_hm: str | None = None
    """When it resets, as `HH:MM`."""
    secondary_percent: int | None = None
    """The seven-day quota used, from 0 to 100."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class HostDisplay(Record):
    """The state of the host's own display."""

    dim: Dim | None = None
    """How surfaces should dim while it sleeps."""
    display_on: bool | None = None
    """Whether it is awake."""
    host_hm: str | None = None
    """The host's time, as `HH:MM`."""


class LinkState(OpenEnum):
    """The state of the connection to the daemon."""

    CONNECTING = "connecting"
    LIVE = "live"
    STALE = "stale"
    OFFLINE = "offline"
    UNAUTHORIZED = "unauthorized"
    INCOMPATIBLE = "incompatible"
    SUSPENDED = "suspended"


class Mode(OpenEnum):
    """Whether the daemon welcomed the client's offer."""

    NEGOTIATED = "negotiated"
    LEGACY = "legacy"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ModuleCard(Record):
    """The content of a card that the daemon wrote."""

    module: ModuleKind
    """The kind of card."""
    title: str
    """Its heading."""
    question: str
    """Its main line."""
    choices: tuple[CardChoice, ...] | None = None
    """Its possible answers."""
    context: tuple[str, ...] | None = None
    """Further lines."""
    session_id: str | None = None
    """The session that it is about."""


class ModuleKind(OpenEnum):
    """The kind of a card that the daemon wrote."""

    THREAD = "thread"
    PULSE = "pulse"
    NUDGE = "nudge"
    QUEST = "quest"
    DOT = "dot"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Offers(Record):
    """What the last feed advertised for this reader. Adverts that fail a check are left out."""

    firmware: FirmwareAdvert | None
    """An image for exactly this product, board and update channel."""
    learning_pack: PackAdvert | None
    """A learning pack."""
    font_pack: PackAdvert | None
    """A font pack."""


class OptionKind(OpenEnum):
    """Whether an option is a plain choice or opens a text field in the agent's terminal."""

    CHOICE = "choice"
    FREEFORM_INPUT = "freeform_input"


class OutboxAction(OpenEnum):
    """What a recorded decision does."""

    PERMISSION_DECISION = "permission_decision"
    SELECT_OPTION = "select_option"
    RESPOND = "respond"
    SEND_PROMPT = "send_prompt"
    DISMISS = "dismiss"
    CARD_CHOICE = "card_choice"


class Outcome(OpenEnum):
    """How an answer ended. The wire has no acknowledgement, so none of these means \"applied\"."""

    CLEARED = "cleared"
    UNCONFIRMED = "unconfirmed"
    CONNECTION_LOST = "connection_lost"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PackAdvert(Record):
    """A learning pack or font pack that a reader can download."""

    id: str
    """The pack's id."""
    version: int
    """The version of its content."""
    format: int
    """The version of its file format."""
    size: int
    """Its size in bytes."""
    md5: str
    """Its MD5, in lowercase hex."""
    license_spdx: str
    """Its licence."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PendingDecision(Record):
    """A decision that waits in the Outbox. Times are the daemon's epoch milliseconds."""

    id: int
    """Rises in the order of recording. Its result has the same id."""
    card_id: str
    """The card that was pressed."""
    action: OutboxAction
    """What it does."""
    question: str | None
    """What the card asked."""
    answer: str | None
    """The answer in words: `allow`, `deny`, a label, or the text."""
    recorded_at: int
    """When it was recorded."""
    expires_at: int | None
    """When it will no longer be sent, if ever."""
    attempts: int
    """How many requests may have delivered it."""


class Profile(OpenEnum):
    """The contract that a client chooses for one connection or sync."""

    DISPLAY_ONLY = "display-only/v1"
    DASHBOARD_LIVE = "dashboard-live/v1"
    COMPANION_CONTROL = "companion-control/v1"
    PORTABLE_READER = "portable-reader/v1"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Prompt(Record):
    """What one waiting session asks."""

    serial: int
    """Tells this prompt from all others of this client. Unlike the ticket, it lasts for as
    long as the prompt does. It cannot answer anything.
    """
    session_id: str
    """The session that asks."""
    project_name: str
    """The session's project."""
    agent_type: AgentType | None
    """The session's agent."""
    state: SessionState
    """What the session waits for."""
    question: str | None
    """The question, if the daemon knows it."""
    question_detail: str | None
    """Lines of context."""
    request_id: str | None
    """The gate's id, if it is a gate."""
    options: tuple[PromptOption, ...]
    """The possible answers, if it is a question."""
    ask_group_index: int | None
    """The question's position in its group, from 0."""
    ask_group_count: int | None
    """How many questions the group has."""
    ticket: Ticket | None
    """What to answer it with, if it can be answered now."""
    reason: PromptBlock | None
    """Why there is no ticket."""
    can_decide: bool
    """Whether the ticket can allow and deny."""
    can_select: bool
    """Whether the ticket can select an option."""


class PromptBlock(OpenEnum):
    """Why a prompt has no ticket."""

    NOT_LIVE = "not_live"
    READ_ONLY = "read_only"
    NOT_GRANTED = "not_granted"
    UNVERIFIED = "unverified"
    ALREADY_ANSWERED = "already_answered"
    TERMINAL_ONLY = "terminal_only"
    SESSION_DEAD = "session_dead"
    UNKNOWN_STATE = "unknown_state"
    MALFORMED = "malformed"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PromptOption(Record):
    """One of a question's possible answers."""

    index: int
    """The number to select it by. It need not be the option's position in the list."""
    label: str
    """The text to show."""
    kind: OptionKind | None = None
    """A plain choice unless it says otherwise."""
    recommended: bool | None = None
    """Whether the agent recommends it."""
    selected: bool | None = None
    """Whether the cursor is on it in the agent's terminal."""
    shortcut: str | None = None
    """The key that chooses it in the agent's terminal."""


class PromptType(OpenEnum):
    """The form of a prompt. Only one option can be chosen, whatever the form."""

    YES_NO = "yes_no"
    YES_NO_ALWAYS = "yes_no_always"
    MULTI_SELECT = "multi_select"
    DIFF_REVIEW = "diff_review"


class QuotaProvider(OpenEnum):
    """Whose quota a gauge shows."""

    CLAUDE = "claude"
    CODEX = "codex"
    ZAI = "zai"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Rain(Record):
    """The next spell of rain, which may be days away."""

    start_hm: str
    """When it starts, as `HH:MM`."""
    amount_mm: float | None = None
    """How much will fall."""
    end_hm: str | None = None
    """When it ends, as `HH:MM`."""
    probability: float | None = None
    """Its chance from 0 to 100, only if the provider gave one."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class RateLimits(Record):
    """One provider's quota windows. Each update replaces the block whole."""

    captured_at: str | None = None
    """When the figures were read."""
    credits: Credits | None = None
    """Prepaid credit."""
    limit_id: str | None = None
    """The provider's id for the limit."""
    plan_type: str | None = None
    """The plan's name."""
    primary: RateWindow | None = None
    """The first window."""
    secondary: RateWindow | None = None
    """The second window."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class RateWindow(Record):
    """One quota window. Its length says which it is; its position does not."""

    resets_at: str | None = None
    """When it resets."""
    stale: bool | None = None
    """Whether the figure is out of date."""
    used_percent: float | None = None
    """How much is used, from 0 to 100."""
    window_minutes: int | None = None
    """The window's length."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ReaderState(Record):
    """Everything that a reader shows, at one moment. It needs no daemon."""

    cards: tuple[Card, ...]
    """The cards, without those that were answered or dismissed."""
    glance: Glance | None
    """The saved Glance."""
    weather_stale: bool
    """Whether the Glance's weather must be hidden or marked as stale."""
    attribution: WeatherSource | None
    """Whom to credit beside the weather. Daemons leave it out for a reader with an identity."""
    cues: tuple[WeatherCue, ...]
    """The weather cues to show now."""
    outbox: tuple[PendingDecision, ...]
    """The decisions that wait, oldest first."""
    results: tuple[DecisionResult, ...]
    """The latest 100 decisions that have ended, oldest first."""
    offers: Offers
    """What can be downloaded."""
    now: int | None
    """The daemon's time now, in epoch milliseconds, unless the device has lost track of it."""
    synced_at: int | None
    """The daemon's time at the last pull."""
    next_sync_sec: int
    """When to sync: 0 after a new decision, and a growing delay after a failed sync."""
    damaged_stores: tuple[str, ...]
    """Damaged stores that were set aside in the folder. They may hold unsent decisions."""


class ReviewPhase(OpenEnum):
    """How far an independent review has come."""

    RUNNING = "running"
    DONE = "done"
    ERROR = "error"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ReviewResult(Record):
    """A finished review."""

    session_id: str
    """The session that was reviewed."""
    risk: Risk
    """The verdict."""
    summary: str
    """The verdict in words."""
    findings: int | None = None
    """How many findings there were."""
    report_path: str | None = None
    """Where the full report is, on the daemon's host."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ReviewStatus(Record):
    """News that a review has started or failed."""

    session_id: str
    """The session under review."""
    status: ReviewPhase
    """`running` or `error`."""
    message: str | None = None
    """Why it failed."""


class Risk(OpenEnum):
    """A review's verdict."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class ScopedLimit(Record):
    """A Claude quota that covers only some models or features."""

    label: str
    """What it covers."""
    active: bool | None = None
    """Whether it applies now."""
    kind: str | None = None
    """The kind of limit."""
    percent: float | None = None
    """How much is used, from 0 to 100."""
    resets_at: str | None = None
    """When it resets."""
    severity: str | None = None
    """How urgent the provider thinks it is."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Session(Record):
    """One coding agent's session. Its text is the agent's own: clean it before printing it."""

    id: str
    """The id that commands name."""
    project_name: str
    """The project that the agent works on."""
    activity: str | None = None
    """A short description of the present work."""
    agent_type: AgentType | None = None
    """Which program runs it."""
    alive: bool | None = None
    """False once the session stopped answering the daemon."""
    ask_group_count: int | None = None
    """How many questions the group has."""
    ask_group_index: int | None = None
    """The question's position in its group, from 0."""
    background_task_count: int | None = None
    """How many background jobs it runs."""
    context_percent: float | None = None
    """How full the model's context is, from 0 to 100."""
    control_mode: ControlMode | None = None
    """Whether the daemon owns its terminal."""
    coordination: Coordination | None = None
    """Counts of its work with other sessions."""
    current_task: str | None = None
    """The present step."""
    current_tool: str | None = None
    """The tool that is running."""
    cwd: str | None = None
    """The working folder on the daemon's host."""
    display_name: str | None = None
    """A name to show in place of the project's."""
    effort_level: str | None = None
    """The model's effort setting."""
    elapsed_sec: int | None = None
    """Seconds since it started."""
    folded_session_ids: tuple[str, ...] | None = None
    """The ids of the sessions that share this row."""
    goal: str | None = None
    """What the session set out to do."""
    group_size: int | None = None
    """How many sessions share this row."""
    last_activity_at: int | None = None
    """When it last did anything, in epoch milliseconds."""
    last_event_hm: str | None = None
    """The host's time of its latest turn row, as `HH:MM`."""
    last_event_task: str | None = None
    """The task of its latest turn row."""
    last_event_text: str | None = None
    """The text of its latest turn row."""
    live_answerable: bool | None = None
    """Whether the daemon can deliver a chosen option. Alone, it proves no open question."""
    model_name: str | None = None
    """The model in use."""
    options: tuple[PromptOption, ...] | None = None
    """The question's possible answers."""
    permission_mode: str | None = None
    """The agent's permission mode."""
    pid: int | None = None
    """The agent's process id."""
    port: int | None = None
    """The port of the session's own bridge, or 0 without one."""
    prompt_type: PromptType | None = None
    """The form of the question."""
    question: str | None = None
    """What it asks, while it waits."""
    question_detail: str | None = None
    """Lines of context for the question."""
    queued_directives: int | None = None
    """How many prompts wait for the end of the turn."""
    request_id: str | None = None
    """The id of an Allow or Deny gate that the daemon holds."""
    review_findings: int | None = None
    """How many findings the latest review had."""
    review_risk: Risk | None = None
    """The latest review's verdict."""
    review_status: ReviewPhase | None = None
    """How far the latest review has come."""
    started_at: str | None = None
    """When the session started, in ISO 8601."""
    state: SessionState | None = None
    """What it is doing."""
    stop_requested: bool | None = None
    """True while an interrupt waits for the agent's next tool call."""
    subagents: Subagents | None = None
    """Counts of the agents that it started."""
    total_tokens: int | None = None
    """Tokens used so far."""
    waiting_on: WaitingOn | None = None
    """What it waits for outside the agent."""
    weight: int | None = None
    """The daemon's sort key, low first."""


class SessionState(OpenEnum):
    """What a session is doing."""

    IDLE = "idle"
    PROCESSING = "processing"
    AWAITING_PERMISSION = "awaiting_permission"
    AWAITING_OPTION = "awaiting_option"
    AWAITING_DIFF = "awaiting_diff"
    DISCONNECTED = "disconnected"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Slot(Record):
    """One key or tile of a surface."""

    session_id: str | None
    """The session in it, or none if it is free."""
    status: Status
    """That session's status, or `offline` if the slot is free or the link is not live."""


class Status(OpenEnum):
    """What a session or a group of them needs, from the least urgent to the most."""

    OFFLINE = "offline"
    IDLE = "idle"
    WORKING = "working"
    REVIEW = "review"
    INPUT = "input"
    APPROVAL = "approval"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Subagents(Record):
    """Counts of the agents that a session has started."""

    active: int
    """Running now."""
    peak: int
    """The most that ran at once."""
    completed: int
    """Finished."""
    last_completed_at: int | None = None
    """When the last one finished, in epoch milliseconds."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class SyncReport(Record):
    """What a sync did."""

    results: tuple[DecisionResult, ...]
    """The decisions that ended, in order."""
    pending: int
    """How many decisions still wait: those recorded meanwhile."""
    feed: FeedChange
    """What became of the saved cards and Glance."""
    next_sync_sec: int
    """When to sync again."""
    offers: Offers
    """What can be downloaded."""


class Ticket(str):
    """Names one showing of one prompt, on one connection of one client.

    Keep the ticket that you drew and answer with that one. Its text form is opaque.
    """

    __slots__ = ()


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class TimelineEntry(Record):
    """One thing that happened in a session. Rows have no id."""

    ts: int
    """When, in epoch milliseconds. Neither unique nor always rising."""
    type: TimelineKind
    """What it records."""
    raw: str
    """A summary."""
    agent_type: AgentType | None = None
    """The session's agent."""
    approval_id: str | None = None
    """The approval that it describes."""
    automated: bool | None = None
    """True for a turn that a schedule started."""
    boundary_signal: str | None = None
    """What ended a task."""
    detail: str | None = None
    """Longer text, in Markdown."""
    ended_at: int | None = None
    """When the work ended, in epoch milliseconds."""
    local_hm: str | None = None
    """The host's time, as `HH:MM`."""
    project_name: str | None = None
    """The session's project."""
    repeat_count: int | None = None
    """How many similar rows this one stands for."""
    run_id: str | None = None
    """The run that it belongs to."""
    session_id: str | None = None
    """The session, without the `observed:<agent>:` prefix that its roster id may have."""
    started_at: int | None = None
    """When the work began, in epoch milliseconds."""
    status: ApprovalStatus | None = None
    """What became of an approval."""
    subagent_id: str | None = None
    """The subagent that it describes."""
    summary_kind: str | None = None
    """How the summary was made."""
    task_category: str | None = None
    """The kind of task."""
    task_id: str | None = None
    """The task that it belongs to."""
    task_outcome: str | None = None
    """How a task ended."""
    task_score: float | None = None
    """A task's score, from 0 to 1."""
    task_summary: str | None = None
    """What a task did."""
    tool_event: bool | None = None
    """True for the per-tool rows of `timeline.tool-events.read`."""
    tool_use_id: str | None = None
    """Pairs a tool's request with its result."""


class TimelineKind(OpenEnum):
    """What a timeline row records."""

    CHAT_START = "chat_start"
    CHAT_RESPONSE = "chat_response"
    CHAT_END = "chat_end"
    TOOL_REQUEST = "tool_request"
    TOOL_RESOLVED = "tool_resolved"
    TOOL_EXEC = "tool_exec"
    TASK_START = "task_start"
    TASK_END = "task_end"
    TASK_MILESTONE = "task_milestone"
    ERROR = "error"
    SCHEDULED = "scheduled"
    USER_ACTION = "user_action"
    MODEL_CALL = "model_call"
    MODEL_RESPONSE = "model_response"
    MEMORY_RECALL = "memory_recall"
    EVAL_RESULT = "eval_result"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Usage(Record):
    """Token counts and quotas. A missing figure is unknown, not zero."""

    claude_usage_snapshot: bool | None = None
    """True if an update holds all of Claude's quota, so that what it leaves out is gone."""
    codex_rate_limits: RateLimits | None = None
    """Codex's quota."""
    estimated_cost_usd: float | None = None
    """The estimated cost in US dollars."""
    extra_usage_enabled: bool | None = None
    """Whether pay-per-use is on."""
    extra_usage_monthly_limit: float | None = None
    """The monthly pay-per-use limit."""
    extra_usage_used_credits: float | None = None
    """Pay-per-use credit spent."""
    extra_usage_utilization: float | None = None
    """The share of the pay-per-use limit spent."""
    five_hour_percent: float | None = None
    """Claude's five-hour quota used, from 0 to 100."""
    five_hour_resets_at: str | None = None
    """When it resets: ISO 8601, or free text under API billing."""
    input_tokens: int | None = None
    """Tokens read."""
    oauth_connected: bool | None = None
    """Whether the host is signed in to Claude."""
    output_tokens: int | None = None
    """Tokens written."""
    scoped_limits: tuple[ScopedLimit, ...] | None = None
    """Claude's narrower quotas."""
    session_duration_sec: int | None = None
    """How long the daemon's or the focused session has run."""
    seven_day_percent: float | None = None
    """Claude's seven-day quota used, from 0 to 100."""
    seven_day_resets_at: str | None = None
    """When it resets: ISO 8601, or free text under API billing."""
    subscriptions: tuple[UsageSubscription, ...] | None = None
    """The plans that the user pays for."""
    token_status: str | None = None
    """The state of that sign-in: `valid`, `expired`, `missing` or `unknown`."""
    tool_calls: int | None = None
    """Tool calls made."""
    usage_stale: bool | None = None
    """Whether Claude's quota figures are out of date."""
    zai_rate_limits: RateLimits | None = None
    """Z.ai's quota."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class UsageGauge(Record):
    """One quota with a known figure."""

    provider: QuotaProvider
    """Whose quota it is."""
    window: GaugeWindow
    """Which of them."""
    label: str
    """A short name for the window, such as `5h`."""
    percent: float
    """How much is used, from 0 to 100."""
    resets_at: str | None
    """When it resets: ISO 8601, or the provider's own words."""
    stale: bool
    """Whether the figure is out of date, or the link is not live."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class UsageSubscription(Record):
    """A plan that the user pays for."""

    name: str
    """The plan's name."""
    until: str | None = None
    """When it ends."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class WaitingOn(Record):
    """Something outside the agent that a session waits for, such as a CI run."""

    agent_waiting: bool | None = None
    """Whether the agent is blocked on it."""
    kind: str | None = None
    """What is waited for."""
    opened_at: int | None = None
    """When the wait began, in epoch milliseconds."""
    phase: str | None = None
    """How far it has come."""
    provider: str | None = None
    """Who runs it."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Weather(Record):
    """A weather snapshot."""

    code: int | None = None
    """The present WMO weather code."""
    cues: tuple[WeatherCue, ...] | None = None
    """Up to eight coming changes."""
    days: tuple[WeatherDay, ...] | None = None
    """Up to seven days, today first."""
    issued_at: int | None = None
    """When the forecast was made, in epoch milliseconds."""
    place: str | None = None
    """Where."""
    rain: Rain | None = None
    """The next spell of rain."""
    source: WeatherSource | None = None
    """Who made the forecast."""
    summary: str | None = None
    """The present weather in a word."""
    temp_c: float | None = None
    """The present temperature, in °C."""
    time_zone: str | None = None
    """The place's IANA time zone."""
    today_max_c: float | None = None
    """Today's highest temperature, in °C."""
    today_min_c: float | None = None
    """Today's lowest temperature, in °C."""
    tomorrow: WeatherDay | None = None
    """Tomorrow's forecast."""
    valid_until: int | None = None
    """When it becomes stale, in epoch milliseconds."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class WeatherCue(Record):
    """A coming change in the weather. Its times are in epoch milliseconds."""

    id: str
    """With `revision`, what makes it the same cue in a later feed."""
    revision: int
    """Rises when the cue changes."""
    kind: CueKind
    """What it announces."""
    severity: CueSeverity
    """How much it matters."""
    title: str
    """Its main line."""
    display_at: int
    """When it may first be shown."""
    starts_at: int
    """When the weather begins."""
    expires_at: int
    """When it must no longer be shown."""
    detail: str | None = None
    """A second line."""
    ends_at: int | None = None
    """When the weather ends."""
    notify_at: int | None = None
    """When it may ask for attention."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class WeatherDay(Record):
    """One day's forecast."""

    code: int | None = None
    """The WMO weather code."""
    date: str | None = None
    """The day, as `YYYY-MM-DD`."""
    max_c: float | None = None
    """The highest temperature, in °C."""
    min_c: float | None = None
    """The lowest temperature, in °C."""
    precipitation_mm: float | None = None
    """The day's precipitation."""
    rain_probability: float | None = None
    """The chance of rain from 0 to 100, only if the provider gave one."""
    summary: str | None = None
    """The weather in a word."""


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class WeatherSource(Record):
    """Who made a forecast. A surface that shows the forecast must show this text and URL."""

    id: str
    """The provider's id."""
    display_name: str
    """The provider's name."""
    attribution_text: str
    """The credit line."""
    attribution_url: str
    """Where the credit leads."""
    modified: bool
    """Whether the daemon changed the provider's data."""
    mark_url_dark: str | None = None
    """The provider's mark, for dark backgrounds."""
    mark_url_light: str | None = None
    """The provider's mark, for light backgrounds."""
