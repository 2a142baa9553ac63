package dev.deckwire

import com.sun.jna.CallbackThreadInitializer
import com.sun.jna.Native
import com.sun.jna.Pointer
import dev.deckwire.ffi.uniffi.NativeClient
import dev.deckwire.ffi.uniffi.uniffiRustFutureContinuationCallbackImpl
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.FlowCollector
import kotlinx.coroutines.flow.StateFlow
import kotlinx.coroutines.flow.distinctUntilChanged

/** The value is brought up to date from Rust, not copied from a collector, so it never shows a dead ticket. */
internal class States(private val native: NativeClient) : StateFlow<DeckState> {
    private var version = 0u
    private var latest: DeckState? = null

    /** It ends when the client is closed. */
    val changes: Flow<DeckState> = subscription(native::states) { if (it.changed()) value else null }.distinctUntilChanged()

    override val value: DeckState
        @Synchronized get() {
            // Only this reads what is lent, under its lock, and `native` lives as long as this does.
            val address = native.lendStatePatch(version).toLong()
            if (address != 0L) {
                val patch = PatchReader(Pointer(address).run { getByteArray(4, getInt(0)) })
                val next = patch.next()!!.integer().toUInt()
                latest = readDeckState(patch.next()!!, latest)
                version = next
            }
            return latest!!
        }

    override val replayCache: List<DeckState> get() = listOf(value)

    override suspend fun collect(collector: FlowCollector<DeckState>): Nothing {
        changes.collect(collector)
        awaitCancellation()
    }

    private companion object {
        init {
            // JNA would otherwise attach the SDK's thread to the JVM, and detach it, for each wake-up.
            val stayAttached = CallbackThreadInitializer(/* daemon = */ true, /* detach = */ false, "deckwire")
            Native.setCallbackThreadInitializer(uniffiRustFutureContinuationCallbackImpl, stayAttached)
        }
    }
}
