package dev.deckwire

import dev.deckwire.ffi.uniffi.NativeReader
import dev.deckwire.ffi.uniffi.NativeReaderOptions
import dev.deckwire.ffi.uniffi.nativeReaderIdentity
import java.io.File
import kotlin.time.Duration
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.withContext

/** The less common settings of a [Reader]. A mistake in one makes [Reader.open] throw. */
public class ReaderOptions internal constructor() : ConnectionOptions() {
    /** Sends all eight identity headers, which firmware and packs need. Daemons then send no session cards. */
    public var identity: ReaderIdentity? = null

    /** Asks for the small feed of a Pocket reader. */
    public var pocketSurface: Boolean = false

    /** How long a recorded prompt may wait to be sent, in place of an hour. */
    public var promptLifetime: Duration? = null

    internal fun native(url: String?, token: String?) =
        NativeReaderOptions(connection(url, token, null), identity, pocketSurface, promptLifetime?.millis)
}

/** Reads an identity from the text of an `agentdeck-surface.json`. The other arguments must leave exactly one. */
public fun identityFromManifest(
    manifest: String,
    productId: String? = null,
    board: String? = null,
    updateChannel: String? = null,
): ReaderIdentity = translated { nativeReaderIdentity(manifest, productId, board, updateChannel) }

/**
 * A `portable-reader/v1` client: cards and a Glance that open offline, and an Outbox on disk.
 *
 * It runs nothing in the background and holds no file open between calls, so it needs no closing.
 * A press is on disk when its call returns, and cancelling the caller does not stop it.
 */
public class Reader private constructor(private val native: NativeReader) {
    public companion object {
        /** Opens the store in a folder, or makes one. It does not contact the daemon. */
        public suspend fun open(
            store: File,
            url: String? = null,
            token: String? = null,
            options: ReaderOptions.() -> Unit = {},
        ): Reader {
            val settings = ReaderOptions().apply(options).native(url, token)
            return Reader(suspending { NativeReader.open(store.path, settings, null) })
        }
    }

    /** What to show now, from the store alone. */
    public suspend fun state(): ReaderState = suspending { native.state(null) }

    /** The latest 10,000 decisions that have ended, oldest first. */
    public suspend fun results(): List<DecisionResult> = suspending { native.results(null) }

    /** Pushes the Outbox, then pulls the feed. If it fails or is cancelled, nothing is lost. */
    public suspend fun sync(telemetry: Telemetry = Telemetry()): SyncReport =
        suspending { native.sync(telemetry, null) }

    /** Records Allow for the gate that [ticket] was shown with, and hides its card. */
    public suspend fun allow(ticket: String): PendingDecision = finishing { native.allow(ticket) }

    /** Records Deny for the gate that [ticket] was shown with, and hides its card. */
    public suspend fun deny(ticket: String): PendingDecision = finishing { native.deny(ticket) }

    /** Records the option with this [PromptOption.index], and hides its card. */
    public suspend fun select(ticket: String, index: UInt): PendingDecision = finishing { native.select(ticket, index) }

    /** Records up to 512 characters as the answer to a question, and hides its card. */
    public suspend fun respond(ticket: String, text: String): PendingDecision =
        finishing { native.respond(ticket, text) }

    /** Records a module card's choice, and hides the card. */
    public suspend fun choose(ticket: String, choiceId: String): PendingDecision =
        finishing { native.choose(ticket, choiceId) }

    /** Hides a card until it changes, without answering it. [card] is its ticket, or else its id. */
    public suspend fun dismiss(card: String): PendingDecision = finishing { native.dismiss(card) }

    /** Records text for a card's session. [card] is its id or ticket. The card stays on show. */
    public suspend fun prompt(card: String, text: String): PendingDecision = finishing { native.prompt(card, text) }

    /** Takes a decision out of the Outbox. It ends as withdrawn, or unconfirmed if it was sent. */
    public suspend fun withdraw(id: Long): DecisionResult = finishing { native.withdraw(id) }

    /** The weather cues to show, and those to notify of. Each notification is given once. */
    public suspend fun takeCues(policy: CuePolicy = CuePolicy()): Cues = finishing { native.takeCues(policy) }

    /** The Glance Frame that was last fetched with this request, from the store alone. */
    public suspend fun savedFrame(wanted: FrameRequest = FrameRequest()): GlanceFrame? =
        suspending { native.savedFrame(wanted, null) }

    /** Gets the current Glance Frame, and saves it. */
    public suspend fun fetchFrame(wanted: FrameRequest = FrameRequest()): GlanceFrame =
        suspending { native.fetchFrame(wanted, null) }

    /**
     * Downloads what the last feed offered, and replaces [file] in one step once it is verified.
     *
     * After a failure or a cancellation, the next call resumes it.
     */
    public suspend fun download(kind: DownloadKind, file: File, onProgress: (DownloadProgress) -> Unit = {}): Unit =
        subscription({ native.download(kind, file.path) }) { it.next(null) }.collect(onProgress)

    /** Hints that it is worth syncing, one at each connection too. A daemon with no Inbox gives `not_granted`. */
    public val inbox: Flow<Unit> = subscription(native::inbox) { it.next(null) }

    /** Stops syncs, downloads and the Inbox until [resume], and returns once no file is locked. */
    public suspend fun suspend(): Unit = finishing { native.suspend() }

    /** Allows syncs and downloads again. */
    public fun resume(): Unit = native.resume()

    /** Replaces the token of the current addresses. An empty one clears it. */
    public fun setToken(token: String): Unit = native.setToken(token)

    /** Replaces the daemon's address. See [setUrls]. */
    public fun setUrl(url: String): Unit = setUrls(listOf(url))

    /** Replaces the daemon's addresses. No token moves to another address. */
    public fun setUrls(urls: List<String>): Unit = translated { native.setUrls(urls) }
}

/** A cancelled caller must still learn what is on disk. */
private suspend fun <T> finishing(call: suspend () -> T): T = withContext(NonCancellable) { suspending(call) }
