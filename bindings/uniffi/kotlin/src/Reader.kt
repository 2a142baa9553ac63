package dev.deckwire

import dev.deckwire.calls.ReaderCalls
import dev.deckwire.ffi.lifted
import dev.deckwire.ffi.native
import dev.deckwire.ffi.uniffi.NativeReader
import java.io.File
import java.util.concurrent.CompletableFuture
import java.util.concurrent.Executor
import java.util.function.Consumer
import kotlinx.coroutines.flow.Flow

/**
 * A `portable-reader/v1` client: cards and a Glance that open offline, and an Outbox on disk.
 *
 * It runs nothing in the background and holds no file open between calls, so it needs no closing.
 * A press is on disk when its call returns, and cancelling the caller does not stop it.
 */
public class Reader private constructor(native: NativeReader) : ReaderCalls(native) {
    public companion object {
        /** Opens the store in a folder, or makes one. It does not contact the daemon. */
        public suspend fun open(
            store: File,
            url: String? = null,
            token: String? = null,
            options: ReaderOptions.() -> Unit = {},
        ): Reader = openWith(store, url, token, ReaderOptions().apply(options))

        /** [open], for Java. */
        @JvmStatic @JvmOverloads public fun openAsync(
            store: File,
            url: String? = null,
            token: String? = null,
            options: ReaderOptions = ReaderOptions(),
        ): CompletableFuture<Reader> = future { openWith(store, url, token, options) }

        private suspend fun openWith(store: File, url: String?, token: String?, options: ReaderOptions) =
            Reader(suspending { NativeReader.open(store.path, options.shared(url, token), options.own(), null) })
    }

    /** Pushes the Outbox, then pulls the feed. If it fails or is cancelled, nothing is lost. */
    public suspend fun sync(telemetry: Telemetry = Telemetry()): SyncReport =
        suspending { native.sync(telemetry.native(), null).lifted() }

    /** [sync], for Java. */
    @JvmOverloads public fun syncAsync(telemetry: Telemetry = Telemetry()): CompletableFuture<SyncReport> =
        future { sync(telemetry) }

    /**
     * Downloads what the last feed offered, and replaces [file] in one step once it is verified.
     *
     * After a failure or a cancellation, the next call resumes it.
     */
    public suspend fun download(kind: DownloadKind, file: File, onProgress: (DownloadProgress) -> Unit = {}): Unit =
        subscription({ native.download(kind.rawValue, file.path) }) { it.next(null)?.lifted() }.collect(onProgress)

    /** [download], for Java. Progress is reported on a background thread. */
    @JvmOverloads public fun downloadAsync(
        kind: DownloadKind,
        file: File,
        onProgress: Consumer<DownloadProgress> = Consumer {},
    ): CompletableFuture<Void?> = future { download(kind, file, onProgress::accept); null }

    /** Hints that it is worth syncing, one at each connection too. A daemon with no Inbox gives `not_granted`. */
    public val inbox: Flow<Unit> = subscription(native::inbox) { it.next(null) }

    /** [inbox], for Java. It goes on until the future is cancelled or fails. */
    public fun watchInbox(executor: Executor, listener: Runnable): CompletableFuture<Void?> =
        inbox.watch(executor) { listener.run() }

    /** Stops syncs, downloads and the Inbox until [resume], and returns once no file is locked. */
    public suspend fun suspend(): Unit = finishing { native.suspend() }

    /** [suspend], for Java. */
    public fun suspendAsync(): CompletableFuture<Void?> = finishingFuture { suspend(); null }
}
