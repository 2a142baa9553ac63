package dev.deckwire

import dev.deckwire.ffi.core.NativeEvent
import dev.deckwire.ffi.uniffi.NativeAnswer
import dev.deckwire.ffi.uniffi.nativeStatus

/** What [Controller.answer] gives a prompt. */
public class Answer private constructor(internal val native: NativeAnswer) {
    override fun equals(other: Any?): Boolean = other is Answer && native == other.native

    override fun hashCode(): Int = native.hashCode()

    public companion object {
        /** Allows a gate. */
        @JvmField public val ALLOW: Answer = Answer(NativeAnswer.Allow)

        /** Denies a gate. */
        @JvmField public val DENY: Answer = Answer(NativeAnswer.Deny)

        /** Chooses an option by its [PromptOption.index]. */
        public fun select(index: UInt): Answer = Answer(NativeAnswer.Select(index))

        /** The same, for Java. */
        @JvmStatic public fun select(index: Long): Answer = select(index.unsigned)

        /** A person's own words, for a question with an option of the kind [OptionKind.FREEFORM_INPUT]. */
        @JvmStatic public fun text(text: String): Answer = Answer(NativeAnswer.Text(text))
    }
}

/** Something that happened once. It is not sealed: later versions add kinds, so give `when` an `else`. */
public abstract class DeckEvent internal constructor() {
    /** A timeline row was added, or [amended]. */
    public class TimelineRow internal constructor(public val entry: TimelineEntry, public val amended: Boolean) :
        DeckEvent()

    /** A history replaced one session's rows, or all rows. Read the timeline again. */
    public class TimelineReplaced internal constructor(public val sessionId: String?) : DeckEvent()

    /** A review started or failed. */
    public class ReviewStatus internal constructor(public val review: dev.deckwire.ReviewStatus) : DeckEvent()

    /** A review finished. */
    public class ReviewResult internal constructor(public val review: dev.deckwire.ReviewResult) : DeckEvent()

    /** The collector fell behind, and [count] older events were dropped here. */
    public class Dropped internal constructor(public val count: UInt) : DeckEvent() {
        /** [count], for Java. */
        public fun getCount(): Long = count.toLong()
    }

    /** A prompt opened, or was open when collecting began. It needs the option `promptEvents`. */
    public class PromptOpened internal constructor(public val prompt: Prompt) : DeckEvent()

    /** A prompt that had opened is no longer listed. It needs the option `promptEvents`. */
    public class PromptEnded internal constructor(public val prompt: Prompt) : DeckEvent()
}

internal fun NativeEvent.opened(): DeckEvent =
    when (this) {
        is NativeEvent.TimelineRow -> DeckEvent.TimelineRow(entry, amended)
        is NativeEvent.TimelineReplaced -> DeckEvent.TimelineReplaced(sessionId)
        is NativeEvent.ReviewStatus -> DeckEvent.ReviewStatus(review)
        is NativeEvent.ReviewResult -> DeckEvent.ReviewResult(review)
        is NativeEvent.Dropped -> DeckEvent.Dropped(count)
        is NativeEvent.PromptOpened -> DeckEvent.PromptOpened(prompt)
        is NativeEvent.PromptEnded -> DeckEvent.PromptEnded(prompt)
    }

/** The row with exactly this id. */
public fun DeckState.session(id: String): Session? = sessions.find { it.id == id }

/** What a session needed when its row was sent. It says nothing of the link. */
public fun statusOf(session: Session): Status = nativeStatus(session)

// Generated from the table: Functions.

/**
 * A name or a label on one line, with no colour codes or control characters.
 *
 * With `columns` it is cut to that many cells, and no character is split.
 */
public fun displayText(text: String, columns: Int? = null): String =
    functions.displayText(text, columns?.cells)

/**
 * A question, its detail or an option's label on one line, with nothing hidden.
 *
 * Line breaks, runs of spaces and invisible characters become marks. With `columns` it
 * is cut to that many cells, and ends in `…`. Apply it once, to the text as it came.
 */
public fun promptText(text: String, columns: Int? = null): String =
    functions.promptText(text, columns?.cells)

/**
 * A prompt's text on lines of `columns` cells, with nothing hidden.
 *
 * A line that the text ends has `↵` at its end, and a wrapped one has `↪` at its
 * start. If the number of lines is limited and text is left over, the last ends in `…`.
 */
public fun promptLines(text: String, columns: Int, maxLines: Int? = null): List<String> =
    functions.promptLines(text, columns.cells, maxLines?.cells)

/**
 * A `questionDetail` as it came, as the lines that a prompt has in `detail`.
 *
 * If the number of lines is limited, the last says how many are left out.
 */
public fun detailLines(detail: String, maxLines: Int? = null): List<DetailLine> =
    functions.detailLines(detail, maxLines?.cells)

/**
 * Wraps text that is ready to draw, such as a headline or a line of a detail.
 *
 * A wrapped line has `↪` at its start. It marks nothing, so it is not for text as it came.
 */
public fun wrapText(ready: String, columns: Int, maxLines: Int? = null): List<String> =
    functions.wrapText(ready, columns.cells, maxLines?.cells)

/** Whether AgentDeck may have cut this question unmarked, with no detail for the rest. */
public fun isPossiblyCut(question: String, detail: String? = null): Boolean =
    functions.isPossiblyCut(question, detail)

/**
 * Saves a pairing URL under a name, for the option `daemon`.
 *
 * The daemon is asked who it is, but need not answer. An address with no token saves
 * none. A name that is taken is refused, unless it is the same daemon's.
 */
public suspend fun addDaemon(name: String, url: String, dataDir: String? = null): SavedDaemon =
    suspending { functions.addDaemon(name, url, dataDir, null) }

/** The saved pairings, oldest first, without their tokens. */
public fun listDaemons(dataDir: String? = null): List<SavedDaemon> =
    translated { functions.listDaemons(dataDir) }

/** Forgets a saved pairing, and its token. */
public fun removeDaemon(name: String, dataDir: String? = null): Unit =
    translated { functions.removeDaemon(name, dataDir) }

// End of generated code.
