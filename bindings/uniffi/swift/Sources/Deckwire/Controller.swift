/// A `companion-control/v1` client: the roster and usage, and control of sessions.
///
/// No command waits for a later connection, and none is sent twice. Cancelling a call does not recall
/// its command. The daemon acknowledges nothing, so a return means only that the command was written.
public final class Controller: LiveClient, @unchecked Sendable {
    /// Starts connecting, and returns without waiting. With no address it finds the local daemon.
    public init(url: String? = nil, token: String? = nil, options: Options = Options()) throws {
        try super.init(starting: .controller(options: options.native(url, token)))
    }

    /// Allows the gate that `ticket` was shown with, and no other.
    @discardableResult
    public func allow(_ ticket: Ticket) async throws -> Outcome {
        try await cancellable { try await native.allow(ticket: ticket.rawValue, cancel: $0) }
    }

    /// Denies the gate that `ticket` was shown with, and no other.
    @discardableResult
    public func deny(_ ticket: Ticket) async throws -> Outcome {
        try await cancellable { try await native.deny(ticket: ticket.rawValue, cancel: $0) }
    }

    /// Chooses an option by its ``PromptOption/index``, which need not be its position in the list.
    @discardableResult
    public func select(_ ticket: Ticket, index: UInt32) async throws -> Outcome {
        try await cancellable { try await native.select(ticket: ticket.rawValue, index: index, cancel: $0) }
    }

    /// Sends up to 4,096 characters to a session.
    public func prompt(_ sessionId: String, text: String) async throws {
        try await cancellable { try await native.prompt(sessionId: sessionId, text: text, cancel: $0) }
    }

    /// Sends text, waits until the session has been busy and is idle again, and gives its row.
    @discardableResult
    public func promptAndWait(_ sessionId: String, text: String, timeout: Duration) async throws -> Session {
        try await cancellable {
            try await native.promptAndWait(sessionId: sessionId, text: text, withinMs: timeout.milliseconds, cancel: $0)
        }
    }

    /// Stops a session's turn.
    public func interrupt(_ sessionId: String) async throws {
        try await cancellable { try await native.interrupt(sessionId: sessionId, cancel: $0) }
    }

    /// Presses Escape in a session.
    public func escape(_ sessionId: String) async throws {
        try await cancellable { try await native.escape(sessionId: sessionId, cancel: $0) }
    }

    /// Moves the focus that all of the daemon's clients share.
    public func focus(_ sessionId: String) async throws {
        try await cancellable { try await native.focus(sessionId: sessionId, cancel: $0) }
    }

    /// Clears that focus.
    public func clearFocus() async throws {
        try await cancellable { try await native.clearFocus(cancel: $0) }
    }

    /// Starts an independent review, whose news comes through ``events`` and in the session's row.
    public func review(_ sessionId: String) async throws {
        try await cancellable { try await native.review(sessionId: sessionId, cancel: $0) }
    }
}
