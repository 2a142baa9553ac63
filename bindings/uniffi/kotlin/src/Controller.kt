package dev.deckwire

import dev.deckwire.ffi.uniffi.NativeClient
import kotlin.time.Duration

/**
 * A `companion-control/v1` client: the roster and usage, and control of sessions.
 *
 * No command waits for a later connection, and none is sent twice. Cancelling a call does not recall
 * its command. The daemon acknowledges nothing, so a return means only that the command was written.
 */
public class Controller(url: String? = null, token: String? = null, options: Options.() -> Unit = {}) :
    LiveClient(start(NativeClient::controller, url, token, options)) {
    /** Allows the gate that [ticket] was shown with, and no other. */
    public suspend fun allow(ticket: Ticket): Outcome = suspending { native.allow(ticket.rawValue, null) }

    /** Denies the gate that [ticket] was shown with, and no other. */
    public suspend fun deny(ticket: Ticket): Outcome = suspending { native.deny(ticket.rawValue, null) }

    /** Chooses an option by its [PromptOption.index], which need not be its position in the list. */
    public suspend fun select(ticket: Ticket, index: UInt): Outcome =
        suspending { native.select(ticket.rawValue, index, null) }

    /** Sends up to 4,096 characters to a session. */
    public suspend fun prompt(sessionId: String, text: String): Unit =
        suspending { native.prompt(sessionId, text, null) }

    /** Sends text, waits until the session has been busy and is idle again, and gives its row. */
    public suspend fun promptAndWait(sessionId: String, text: String, timeout: Duration): Session =
        suspending { native.promptAndWait(sessionId, text, timeout.millis, null) }

    /** Stops a session's turn. */
    public suspend fun interrupt(sessionId: String): Unit = suspending { native.interrupt(sessionId, null) }

    /** Presses Escape in a session. */
    public suspend fun escape(sessionId: String): Unit = suspending { native.escape(sessionId, null) }

    /** Moves the focus that all of the daemon's clients share. */
    public suspend fun focus(sessionId: String): Unit = suspending { native.focus(sessionId, null) }

    /** Clears that focus. */
    public suspend fun clearFocus(): Unit = suspending { native.clearFocus(null) }

    /** Starts an independent review, whose news comes through [events] and in the session's row. */
    public suspend fun review(sessionId: String): Unit = suspending { native.review(sessionId, null) }
}
