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
