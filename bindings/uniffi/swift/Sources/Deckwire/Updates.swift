internal import DeckwireNative

/// States or events. Each loop has its own subscription in Rust.
///
/// The loop and its subscription end when the task is cancelled or the client is closed.
public struct Updates<Element: Sendable>: AsyncSequence, Sendable {
    typealias Next = @Sendable (Canceller) async throws -> Element?

    private let subscribe: @Sendable () -> Next

    /// A loop keeps `client` alive, which would otherwise close with its last reference.
    init<Client: AnyObject & Sendable, Source: Sendable>(
        of client: Client,
        open: @escaping @Sendable (Client) -> Source,
        next: @escaping @Sendable (Source, Canceller) async throws -> Element?
    ) {
        subscribe = {
            let source = open(client)
            return { canceller in
                defer { withExtendedLifetime(client) {} }
                return try await next(source, canceller)
            }
        }
    }

    public func makeAsyncIterator() -> AsyncIterator {
        AsyncIterator(subscription: subscribe())
    }

    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var subscription: Next?

        public mutating func next() async -> Element? {
            guard let subscription, let element = try? await cancellable(subscription) else {
                subscription = nil
                return nil
            }
            return element
        }
    }
}
