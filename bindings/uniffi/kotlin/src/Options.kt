package dev.deckwire

import dev.deckwire.ffi.uniffi.NativeAddress
import dev.deckwire.ffi.uniffi.NativeIdentity
import dev.deckwire.ffi.uniffi.nativeAddress

/** The name that a client registers under. */
public class Identity @JvmOverloads constructor(
    /** The implementation's reverse-DNS id. */
    public val clientId: String,
    /** Its release. */
    public val clientVersion: String,
    /** The product's id, if it is not the client's. */
    public val productId: String? = null,
    /** The name that the daemon shows. */
    public val label: String? = null,
) {
    internal fun native() = NativeIdentity(clientId, clientVersion, productId, label)
}

/**
 * Splits a pairing URL, such as a QR code holds, into an address and a secret.
 *
 * It also takes `host`, `host:port` and `http://…`, and throws [DeckwireException] for anything else.
 */
public class Address internal constructor(private val parsed: NativeAddress) {
    public constructor(text: String) : this(translated { nativeAddress(text) })

    /** The address with its pin and without its token: safe to show and to keep in preferences. */
    public val url: String get() = parsed.url

    /** The name or IP address. */
    public val host: String get() = parsed.host

    /** The port. */
    public val port: Int get() = parsed.port.toInt()

    /** Whether it is reached over TLS. */
    public val secure: Boolean get() = parsed.secure

    /** The token, for the app to keep in secure storage. */
    public val token: String? get() = parsed.token

    override fun equals(other: Any?): Boolean = other is Address && parsed == other.parsed

    override fun hashCode(): Int = url.hashCode()

    override fun toString(): String = url
}
