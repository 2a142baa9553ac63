package dev.deckwire.companion

import dev.deckwire.*
import java.io.File

/** A gate, as a notification shows it. */
data class Alert(val fingerprint: String, val sessionId: String, val title: String, val text: String, val buttons: List<String>)

/** Allow is offered only beside the whole call, and only where a button can ask for an unlock. */
fun DeckState.alerts(buttonsUnlock: Boolean): List<Alert> =
    prompts.filter { it.canDecide }.mapNotNull { gate ->
        // The notice comes first, since the system cuts a text's end.
        val text = gate.brief ?: "Not all of it fits here. Open it to read it.\n${gate.headline}"
        val first = if (gate.brief != null && buttonsUnlock) "Allow" else "Open"
        gate.fingerprint?.let { Alert(it, gate.sessionId, gate.asker, text, listOf(first, "Deny")) }
    }

/** What the person should know of their answer, if anything. */
val Outcome.notice: String?
    get() = when (this) {
        Outcome.CLEARED -> null
        Outcome.OVERTAKEN -> "Your answer did not count: the prompt had been answered or had changed, or the agent could not take it."
        else -> "The daemon did not confirm that."
    }

/** Needs nothing of the process that posted the alert. Gives what the person should know, if anything. */
suspend fun answerAlert(folder: File, fingerprint: String, button: String): String? =
    try {
        Controller { dataDir = folder.path; daemon = "home" }.use { deck ->
            deck.answer(fingerprint, if (button == "Allow") Answer.ALLOW else Answer.DENY).notice
        }
    } catch (error: DeckwireException) {
        error.message
    }
