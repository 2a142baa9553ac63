package dev.deckwire

import dev.deckwire.ffi.core.NativeEvent
import dev.deckwire.ffi.uniffi.nativeDisplayText
import dev.deckwire.ffi.uniffi.nativeStatus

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
    public class Dropped internal constructor(public val count: UInt) : DeckEvent()
}

internal fun NativeEvent.opened(): DeckEvent =
    when (this) {
        is NativeEvent.TimelineRow -> DeckEvent.TimelineRow(entry, amended)
        is NativeEvent.TimelineReplaced -> DeckEvent.TimelineReplaced(sessionId)
        is NativeEvent.ReviewStatus -> DeckEvent.ReviewStatus(review)
        is NativeEvent.ReviewResult -> DeckEvent.ReviewResult(review)
        is NativeEvent.Dropped -> DeckEvent.Dropped(count)
    }

/** The row with exactly this id. */
public fun DeckState.session(id: String): Session? = sessions.find { it.id == id }

/** What a session needed when its row was sent. It says nothing of the link. */
public fun statusOf(session: Session): Status = nativeStatus(session)

/** An agent's text as one line, without terminal escapes and control characters, cut to [columns]. */
public fun displayText(text: String, columns: Int? = null): String =
    nativeDisplayText(text, columns?.coerceAtLeast(0)?.toUInt())
