/// What ``Sign``, ``Dashboard`` and ``Controller`` share.
///
/// A client connects and reconnects by itself, on Deckwire's own thread, and closes with its last
/// reference. Every member may be used from any thread, and none waits for the network unless it is
/// `async`. Calls throw ``DeckwireError`` or `CancellationError`.
public class LiveClient: @unchecked Sendable {
    // Unchecked only because a class with subclasses cannot be checked. Both are Sendable constants.
    let native: NativeClient
    private let latest = Latest<DeckState>()

    init(starting native: @autoclosure () throws -> NativeClient) throws {
        self.native = try translated(native)
    }

    /// The current state.
    public var state: DeckState { latest.refreshed(by: native.changedState) }

    /// The current state, and then each change. A slow loop gets the latest, never a backlog.
    public var states: Updates<DeckState> {
        Updates(of: native, open: { $0.states() }, next: { try await $0.next(cancel: $1) })
    }

    /// Timeline rows and review news from the start of the loop, in order.
    public var events: Updates<DeckEvent> {
        Updates(of: native, open: { $0.events() }, next: { try await $0.next(cancel: $1).map(DeckEvent.init) })
    }

    /// Waits for a live link. A refused token throws at once; other failures are retried until `timeout`.
    @discardableResult
    public func waitUntilLive(timeout: Duration) async throws -> DeckState {
        try await cancellable { try await native.waitUntilLive(withinMs: timeout.milliseconds, cancel: $0) }
    }

    /// Waits until a session is idle with no prompt queued, across reconnects, and gives its row.
    @discardableResult
    public func waitForIdle(_ sessionId: String, timeout: Duration) async throws -> Session {
        try await cancellable {
            try await native.waitForIdle(sessionId: sessionId, withinMs: timeout.milliseconds, cancel: $0)
        }
    }

    /// Asks for fresh usage figures, which then arrive in the state.
    public func refreshUsage() async throws {
        try await cancellable { try await native.refreshUsage(cancel: $0) }
    }

    /// Drops the socket and all tickets, and stops retrying. Call it on entering the background.
    public func suspend() { native.suspend() }

    /// Connects again at once. Tickets return with the new roster.
    public func resume() { native.resume() }

    /// Connects again at once, unless suspended. A socket on a lost network never says so itself.
    public func networkChanged() { native.networkChanged() }

    /// Replaces the token of the current addresses and connects again. An empty one clears it.
    public func setToken(_ token: String) { native.setToken(token: token) }

    /// Replaces the daemon's address. See ``setUrls(_:)``.
    public func setUrl(_ url: String) throws { try setUrls([url]) }

    /// Replaces the daemon's addresses, or goes back to the local daemon if there are none.
    ///
    /// No token moves to another address. The connection stays up if its address is still among them.
    public func setUrls(_ urls: [String]) throws {
        try translated { try native.setUrls(urls: urls) }
    }

    /// Ends the client and its loops, and waits up to half a second for the socket to close.
    public func close() async { await native.shut() }
}

/// What ``Sign`` and ``Dashboard`` share.
public class Viewer: LiveClient, @unchecked Sendable {
    /// The newest 500 timeline rows, oldest first.
    public func timeline() -> [TimelineEntry] { native.timeline() }

    /// The rows of one session among those.
    public func sessionTimeline(_ sessionId: String) -> [TimelineEntry] {
        native.sessionTimeline(sessionId: sessionId)
    }

    /// Fetches a session's history from the daemon.
    public func queryTimeline(_ sessionId: String) async throws -> [TimelineEntry] {
        try await cancellable { try await native.queryTimeline(sessionId: sessionId, cancel: $0) }
    }
}

/// A `display-only/v1` client: the roster, usage and the host's dimming. It can control nothing.
public final class Sign: Viewer, @unchecked Sendable {
    /// Starts connecting, and returns without waiting. With no address it finds the local daemon.
    public init(url: String? = nil, token: String? = nil, options: Options = Options()) throws {
        try super.init(starting: .sign(options: options.native(url, token)))
    }
}

/// A `dashboard-live/v1` client: all that a ``Sign`` has, and the timeline.
public final class Dashboard: Viewer, @unchecked Sendable {
    /// Starts connecting, and returns without waiting. With no address it finds the local daemon.
    public init(url: String? = nil, token: String? = nil, options: Options = Options()) throws {
        try super.init(starting: .dashboard(options: options.native(url, token)))
    }
}
