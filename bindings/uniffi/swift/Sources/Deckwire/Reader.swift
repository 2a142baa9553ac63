import Foundation

/// The less common settings of a ``Reader``. A mistake in one makes the initializer throw.
public struct ReaderOptions: Sendable, CustomReflectable {
    /// More addresses of the same daemon, up to 16 in all. The first to answer is used.
    public var urls: [String]
    /// 32 hex digits that stay the same for one installation, which an operator can approve.
    public var deviceId: String?
    /// The capabilities to offer, in place of the identity's.
    public var capabilities: [Capability]?
    /// With no address, the only folder in which to look for the local daemon's `daemon.json`.
    public var dataDir: String?
    /// Sends all eight identity headers, which firmware and packs need. Daemons then send no session cards.
    public var identity: ReaderIdentity?
    /// Asks for the small feed of a Pocket reader.
    public var pocketSurface: Bool
    /// How long a recorded prompt may wait to be sent, in place of an hour.
    public var promptLifetime: Duration?

    public init(
        urls: [String] = [], deviceId: String? = nil, identity: ReaderIdentity? = nil,
        capabilities: [Capability]? = nil, dataDir: String? = nil, pocketSurface: Bool = false,
        promptLifetime: Duration? = nil
    ) {
        self.urls = urls
        self.deviceId = deviceId
        self.capabilities = capabilities
        self.dataDir = dataDir
        self.identity = identity
        self.pocketSurface = pocketSurface
        self.promptLifetime = promptLifetime
    }

    /// Empty, since addresses and the device id are secrets that `print` must not show.
    public var customMirror: Mirror { Mirror(self, children: [:]) }

    fileprivate var connection: Options {
        Options(urls: urls, deviceId: deviceId, capabilities: capabilities, dataDir: dataDir)
    }
}

extension ReaderIdentity {
    /// Reads an identity from the text of an `agentdeck-surface.json`. The other arguments must leave exactly one.
    public init(manifest: String, productId: String? = nil, board: String? = nil, updateChannel: String? = nil) throws {
        self = try translated {
            try nativeReaderIdentity(
                manifest: manifest, productId: productId, board: board, updateChannel: updateChannel)
        }
    }
}

extension Card: Identifiable {
    /// A card that asks something new is a new view.
    public var id: String { ticket ?? cardId }
}

/// A `portable-reader/v1` client: cards and a Glance that open offline, and an Outbox on disk.
///
/// It runs nothing in the background and holds no file open between calls, so it needs no closing.
/// A press is on disk when its call returns, and cancelling the task does not stop it.
public final class Reader: Sendable {
    private let native: NativeReader

    /// Opens the store in a folder, or makes one. It does not contact the daemon.
    public init(store: URL, url: String? = nil, token: String? = nil, options: ReaderOptions = ReaderOptions())
        async throws
    {
        let settings = NativeReaderOptions(
            connection: options.connection.native(url, token), identity: options.identity,
            pocketSurface: options.pocketSurface, promptLifetimeMs: options.promptLifetime?.milliseconds)
        native = try await cancellable { try await NativeReader.open(store: store.path, options: settings, cancel: $0) }
    }

    /// What to show now, from the store alone.
    public func state() async throws -> ReaderState {
        try await cancellable { try await native.state(cancel: $0) }
    }

    /// The latest 10,000 decisions that have ended, oldest first.
    public func results() async throws -> [DecisionResult] {
        try await cancellable { try await native.results(cancel: $0) }
    }

    /// Pushes the Outbox, then pulls the feed. If it fails or is cancelled, nothing is lost.
    @discardableResult
    public func sync(_ telemetry: Telemetry = Telemetry()) async throws -> SyncReport {
        try await cancellable { try await native.sync(telemetry: telemetry, cancel: $0) }
    }

    /// Records Allow for the gate that `ticket` was shown with, and hides its card.
    @discardableResult
    public func allow(_ ticket: String) async throws -> PendingDecision {
        try await finishing { try await native.allow(ticket: ticket) }
    }

    /// Records Deny for the gate that `ticket` was shown with, and hides its card.
    @discardableResult
    public func deny(_ ticket: String) async throws -> PendingDecision {
        try await finishing { try await native.deny(ticket: ticket) }
    }

    /// Records the option with this ``PromptOption/index``, and hides its card.
    @discardableResult
    public func select(_ ticket: String, index: UInt32) async throws -> PendingDecision {
        try await finishing { try await native.select(ticket: ticket, index: index) }
    }

    /// Records up to 512 characters as the answer to a question, and hides its card.
    @discardableResult
    public func respond(_ ticket: String, text: String) async throws -> PendingDecision {
        try await finishing { try await native.respond(ticket: ticket, text: text) }
    }

    /// Records a module card's choice, and hides the card.
    @discardableResult
    public func choose(_ ticket: String, choiceId: String) async throws -> PendingDecision {
        try await finishing { try await native.choose(ticket: ticket, choiceId: choiceId) }
    }

    /// Hides a card until it changes, without answering it. `card` is its ticket, or else its id.
    @discardableResult
    public func dismiss(_ card: String) async throws -> PendingDecision {
        try await finishing { try await native.dismiss(card: card) }
    }

    /// Records text for a card's session. `card` is its id or ticket. The card stays on show.
    @discardableResult
    public func prompt(_ card: String, text: String) async throws -> PendingDecision {
        try await finishing { try await native.prompt(card: card, text: text) }
    }

    /// Takes a decision out of the Outbox. It ends as withdrawn, or unconfirmed if it was sent.
    @discardableResult
    public func withdraw(_ id: Int64) async throws -> DecisionResult {
        try await finishing { try await native.withdraw(id: id) }
    }

    /// The weather cues to show, and those to notify of. Each notification is given once.
    public func takeCues(_ policy: CuePolicy = CuePolicy()) async throws -> Cues {
        try await finishing { try await native.takeCues(policy: policy) }
    }

    /// The Glance Frame that was last fetched with this request, from the store alone.
    public func savedFrame(_ wanted: FrameRequest = FrameRequest()) async throws -> GlanceFrame? {
        try await cancellable { try await native.savedFrame(wanted: wanted, cancel: $0) }
    }

    /// Gets the current Glance Frame, and saves it.
    public func fetchFrame(_ wanted: FrameRequest = FrameRequest()) async throws -> GlanceFrame {
        try await cancellable { try await native.fetchFrame(wanted: wanted, cancel: $0) }
    }

    /// Downloads what the last feed offered, and replaces `file` in one step once it is verified.
    ///
    /// After a failure or a cancellation, the next call resumes it.
    public func download(
        _ kind: DownloadKind, to file: URL, onProgress: @Sendable (DownloadProgress) async -> Void = { _ in }
    ) async throws {
        let download = native.download(kind: kind, path: file.path)
        while let progress = try await cancellable({ try await download.next(cancel: $0) }) {
            await onProgress(progress)
        }
    }

    /// Hints that it is worth syncing, one at each connection too. It throws `notGranted` if the daemon has no Inbox.
    public var inbox: AsyncThrowingStream<Void, any Error> {
        let inbox = native.inbox()
        return AsyncThrowingStream { try await cancellable { try await inbox.next(cancel: $0) } }
    }

    /// Stops syncs, downloads and the Inbox until ``resume()``, and returns once no file is locked.
    ///
    /// iOS ends an app that holds a file lock while suspended. Cards can still be answered.
    public func suspend() async { await native.suspend() }

    /// Allows syncs and downloads again.
    public func resume() { native.resume() }

    /// Replaces the token of the current addresses. An empty one clears it.
    public func setToken(_ token: String) { native.setToken(token: token) }

    /// Replaces the daemon's address. See ``setUrls(_:)``.
    public func setUrl(_ url: String) throws { try setUrls([url]) }

    /// Replaces the daemon's addresses. No token moves to another address.
    public func setUrls(_ urls: [String]) throws {
        try translated { try native.setUrls(urls: urls) }
    }
}
