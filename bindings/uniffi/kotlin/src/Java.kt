package dev.deckwire

import java.util.concurrent.CompletableFuture
import java.util.concurrent.Executor
import java.util.function.Consumer
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.future.future
import kotlinx.coroutines.withContext

/** The top-level functions, for Java. */
public object Deckwire {
    /** [dev.deckwire.pair], for Java. */
    @JvmStatic public fun pairAsync(url: String, code: String, deviceName: String): CompletableFuture<Address> =
        future { pair(url, code, deviceName) }

    /** [dev.deckwire.statusOf], for Java. */
    @JvmStatic public fun statusOf(session: Session): Status = dev.deckwire.statusOf(session)

    /** [dev.deckwire.identityFromManifest], for Java. */
    @JvmStatic @JvmOverloads public fun identityFromManifest(
        manifest: String,
        productId: String? = null,
        board: String? = null,
        updateChannel: String? = null,
    ): ReaderIdentity = dev.deckwire.identityFromManifest(manifest, productId, board, updateChannel)

    // Generated from the table: Functions.

    /** [dev.deckwire.displayText], for Java. */
    @JvmStatic @JvmOverloads public fun displayText(text: String, columns: Int? = null): String =
        dev.deckwire.displayText(text, columns)

    /** [dev.deckwire.promptText], for Java. */
    @JvmStatic @JvmOverloads public fun promptText(text: String, columns: Int? = null): String =
        dev.deckwire.promptText(text, columns)

    /** [dev.deckwire.promptLines], for Java. */
    @JvmStatic @JvmOverloads public fun promptLines(text: String, columns: Int, maxLines: Int? = null): List<String> =
        dev.deckwire.promptLines(text, columns, maxLines)

    /** [dev.deckwire.detailLines], for Java. */
    @JvmStatic @JvmOverloads public fun detailLines(detail: String, maxLines: Int? = null): List<DetailLine> =
        dev.deckwire.detailLines(detail, maxLines)

    /** [dev.deckwire.wrapText], for Java. */
    @JvmStatic @JvmOverloads public fun wrapText(ready: String, columns: Int, maxLines: Int? = null): List<String> =
        dev.deckwire.wrapText(ready, columns, maxLines)

    /** [dev.deckwire.isPossiblyCut], for Java. */
    @JvmStatic @JvmOverloads public fun isPossiblyCut(question: String, detail: String? = null): Boolean =
        dev.deckwire.isPossiblyCut(question, detail)

    /** [dev.deckwire.addDaemon], for Java. */
    @JvmStatic @JvmOverloads public fun addDaemonAsync(name: String, url: String, dataDir: String? = null): CompletableFuture<SavedDaemon> =
        future { dev.deckwire.addDaemon(name, url, dataDir) }

    /** [dev.deckwire.listDaemons], for Java. */
    @JvmStatic @JvmOverloads public fun listDaemons(dataDir: String? = null): List<SavedDaemon> =
        dev.deckwire.listDaemons(dataDir)

    /** [dev.deckwire.removeDaemon], for Java. */
    @JvmStatic @JvmOverloads public fun removeDaemon(name: String, dataDir: String? = null): Unit =
        dev.deckwire.removeDaemon(name, dataDir)

    // End of generated code.
}

/** It completes on the IO pool, where a caller's next stage may block. Cancelling it cancels the call. */
internal fun <T> future(call: suspend () -> T): CompletableFuture<T> =
    CoroutineScope(Dispatchers.IO).future(start = CoroutineStart.UNDISPATCHED) { call() }

/** It cannot be cancelled, so that its caller always learns what is on disk. */
internal fun <T> finishingFuture(call: suspend () -> T): CompletableFuture<T> {
    val result = object : CompletableFuture<T>() {
        override fun cancel(mayInterruptIfRunning: Boolean) = false
    }
    future(call).whenComplete { value, error ->
        if (error == null) result.complete(value) else result.completeExceptionally(error)
    }
    return result
}

/** It subscribes before it returns, so that nothing is missed while the executor is busy. */
internal fun <T> Flow<T>.watch(executor: Executor, listener: Consumer<T>): CompletableFuture<Void?> {
    val dispatcher = executor.asCoroutineDispatcher()
    return future { collect { withContext(dispatcher) { listener.accept(it) } }; null }
}

/** A number that wrapped around could name another option. */
internal val Long.unsigned: UInt
    get() {
        if (this in 0..UInt.MAX_VALUE.toLong()) return toUInt()
        val message = "$this is out of range. Give a number from 0 to ${UInt.MAX_VALUE}."
        throw DeckwireException(ErrorCode.INVALID_ARGUMENT, ErrorKind.INVALID, message)
    }
