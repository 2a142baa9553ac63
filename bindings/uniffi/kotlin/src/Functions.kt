// Java finds these, and the table's functions, in the class Deckwire.
@file:JvmName("Deckwire")
@file:JvmMultifileClass

package dev.deckwire

import dev.deckwire.ffi.lifted
import dev.deckwire.ffi.native
import dev.deckwire.ffi.uniffi.nativePair
import dev.deckwire.ffi.uniffi.nativeReaderIdentity
import dev.deckwire.ffi.uniffi.nativeStatus
import java.util.concurrent.CompletableFuture

/** The same as [Address], by the name that it has in every language. */
public fun parseAddress(text: String): Address = Address(text)

/** Trades a daemon's code, of six digits or eight, for its address with this device's token. It never retries. */
public suspend fun pair(url: String, code: String, deviceName: String): Address =
    Address(suspending { nativePair(url, code, deviceName, null) })

/** [pair], for Java. */
public fun pairAsync(url: String, code: String, deviceName: String): CompletableFuture<Address> =
    future { pair(url, code, deviceName) }

/** What a session needed when its row was sent. It says nothing of the link. */
public fun statusOf(session: Session): Status = Status(nativeStatus(session.native()))

/** Reads an identity from the text of an `agentdeck-surface.json`. The other arguments must leave exactly one. */
@JvmOverloads
public fun identityFromManifest(
    manifest: String,
    productId: String? = null,
    board: String? = null,
    updateChannel: String? = null,
): ReaderIdentity = translated { nativeReaderIdentity(manifest, productId, board, updateChannel).lifted() }
