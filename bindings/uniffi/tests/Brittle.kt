// Code that a new field or case would break, and code that names the plumbing. None of it compiles.
import dev.deckwire.*

fun open(mode: Mode) = when (mode) { Mode.LEGACY -> 1; Mode.NEGOTIATED -> 2; else -> 3 }

fun exhaustive(mode: Mode) = when (mode) { Mode.LEGACY -> 1; Mode.NEGOTIATED -> 2 } // error

fun exhaustive(event: DeckEvent) = when (event) { // error
    is DeckEvent.TimelineRow, is DeckEvent.TimelineReplaced, is DeckEvent.Dropped -> 1
    is DeckEvent.ReviewStatus, is DeckEvent.ReviewResult -> 2
    is DeckEvent.PromptOpened, is DeckEvent.PromptEnded -> 3
}

fun positional() = Slot("id", Status.IDLE) // error

fun destructured(slot: Slot) = slot.let { (id, status) -> "$id $status" } // error

fun plumbing(client: NativeClient) = client // error

fun plumbing(sign: Sign) = sign.native // error

suspend fun control(sign: Sign, ticket: Ticket) = sign.allow(ticket) // error
