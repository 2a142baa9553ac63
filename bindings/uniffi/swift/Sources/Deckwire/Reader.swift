internal import DeckwireNative
import Foundation

extension ReaderIdentity {
    /// Reads an identity from the text of an `agentdeck-surface.json`. The other arguments must leave exactly one.
    public init(manifest: String, productId: String? = nil, board: String? = nil, updateChannel: String? = nil) throws {
        let found = try translated {
            try nativeReaderIdentity(
                manifest: manifest, productId: productId, board: board, updateChannel: updateChannel)
        }
        self.init(found)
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
    let native: NativeReader

    /// Opens the store in a folder, or makes one. It does not contact the daemon.
    public init(store: URL, url: String? = nil, token: String? = nil, options: ReaderOptions = ReaderOptions())
        async throws
    {
        let shared = options.shared(url, token)
        native = try await cancellable {
            try await NativeReader.open(store: store.path, shared: shared, own: options.own, cancel: $0)
        }
    }

    /// Pushes the Outbox, then pulls the feed. If it fails or is cancelled, nothing is lost.
    @discardableResult
    public func sync(_ telemetry: Telemetry = Telemetry()) async throws -> SyncReport {
        SyncReport(try await cancellable { try await native.sync(telemetry: telemetry.native, cancel: $0) })
    }

    /// Downloads what the last feed offered, and replaces `file` in one step once it is verified.
    ///
    /// After a failure or a cancellation, the next call resumes it.
    public func download(
        _ kind: DownloadKind, to file: URL, onProgress: @Sendable (DownloadProgress) async -> Void = { _ in }
    ) async throws {
        let download = native.download(kind: kind.rawValue, path: file.path)
        while let progress = try await cancellable({ try await download.next(cancel: $0) }) {
            await onProgress(DownloadProgress(progress))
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
}
