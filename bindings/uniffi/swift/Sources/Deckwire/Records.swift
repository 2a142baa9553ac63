internal import DeckwireNative

/// Something that happened once. One property is set, or none for a kind that a later version adds.
public struct DeckEvent: Hashable, Sendable {
    /// A timeline row was added or amended.
    public struct TimelineRow: Hashable, Sendable {
        /// The row as it now stands.
        public let entry: TimelineEntry
        /// Whether it replaces a row that came earlier.
        public let amended: Bool
    }

    /// A history replaced the timeline. Read the timeline again.
    public struct TimelineReplaced: Hashable, Sendable {
        /// The session whose rows were replaced, or nil if all were.
        public let sessionId: String?
    }

    /// A timeline row was added or amended.
    public private(set) var timelineRow: TimelineRow?
    /// A history replaced the timeline.
    public private(set) var timelineReplaced: TimelineReplaced?
    /// A review started or failed.
    public private(set) var reviewStatus: ReviewStatus?
    /// A review finished.
    public private(set) var reviewResult: ReviewResult?
    /// The loop fell behind, and this many older events were dropped here.
    public private(set) var dropped: UInt32?
    /// A prompt opened, or was open at the loop's start. It needs the option `promptEvents`.
    public private(set) var promptOpened: Prompt?
    /// A prompt that had opened is no longer listed. It needs the option `promptEvents`.
    public private(set) var promptEnded: Prompt?

    init(_ event: DeckwireNative.DeckEvent) {
        switch event {
        case .timelineRow(let entry, let amended):
            timelineRow = TimelineRow(entry: TimelineEntry(entry), amended: amended)
        case .timelineReplaced(let sessionId): timelineReplaced = TimelineReplaced(sessionId: sessionId)
        case .reviewStatus(let review): reviewStatus = ReviewStatus(review)
        case .reviewResult(let review): reviewResult = ReviewResult(review)
        case .dropped(let count): dropped = count
        case .promptOpened(let prompt): promptOpened = Prompt(prompt)
        case .promptEnded(let prompt): promptEnded = Prompt(prompt)
        }
    }
}

extension DeckState {
    /// The row with exactly this id.
    public func session(_ id: String) -> Session? {
        sessions.first { $0.id.utf8.elementsEqual(id.utf8) }
    }
}

extension Session: Identifiable {}

extension Prompt: Identifiable {
    /// A new prompt is a new view, even when it reads like the last one.
    public var id: Int64 { serial }
}

extension Status {
    /// What a session needed when its row was sent. It says nothing of the link.
    public init(of session: Session) {
        self.init(rawValue: nativeStatus(session: session.native))
    }
}
