package checks

import dev.deckwire.*
import java.util.concurrent.CountDownLatch
import kotlin.test.*
import kotlin.time.Duration
import kotlin.time.Duration.Companion.milliseconds
import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

/** The count of subscriptions and calls in Rust. */
fun heldInRust(): Int = dev.deckwire.ffi.uniffi.nativeHeldCount().toInt()

suspend fun LiveClient.reach(link: LinkState): DeckState = states.first { it.link == link }

suspend fun LiveClient.nextTicket(): Ticket = states.mapNotNull { it.prompts.firstOrNull()?.ticket }.first()

suspend fun failure(call: suspend () -> Unit) = assertFailsWith(DeckwireException::class) { call() }

suspend fun assertRefused(code: ErrorCode, call: suspend () -> Unit) {
    val error = failure(call)
    assertEquals(code to ErrorKind.REFUSED, error.code to error.kind, error.message)
}

val liveTests = listOf(
    Test("a gate arrives as typed records, and its ticket answers it once") { daemon ->
        val id = daemon.createSession("shop 가😀")
        val asked = daemon.ask(id, "Run the tests?")
        Controller(daemon.pairingUrl).use { deck ->
            val ticket = deck.nextTicket()
            val state = deck.state
            assertSame(state, deck.states.value)
            assertEquals(Mode.NEGOTIATED, state.mode)
            assertContains(state.capabilities, Capability.PERMISSION_DECIDE)
            assertEquals("shop 가😀", state.session(id)?.projectName)
            assertEquals(Status.APPROVAL, statusOf(state.sessions.single()))
            assertEquals("Run the tests?", state.prompts.single().question)

            assertRefused(ErrorCode.EXPIRED) { deck.deny(Ticket("damaged")) }
            assertEquals(Outcome.CLEARED, deck.allow(Ticket(ticket.rawValue)))
            assertEquals("allow", asked.firstLine())
            assertRefused(ErrorCode.EXPIRED) { deck.allow(ticket) }
        }
    },
    Test("a dashboard gets timeline events, and a sign only what it offers") { daemon ->
        val id = daemon.createSession("shop")
        Dashboard(daemon.pairingUrl).use { deck ->
            deck.waitUntilLive(PATIENCE)
            val rows = deck.events.filterIsInstance<DeckEvent.TimelineRow>()
            val row = async(start = CoroutineStart.UNDISPATCHED) { rows.first { it.entry.raw == "Tidy up" } }
            Controller(daemon.pairingUrl).use { controller ->
                controller.waitUntilLive(PATIENCE)
                assertEquals(SessionState.IDLE, controller.promptAndWait(id, "Tidy up", PATIENCE).state)
            }
            assertEquals(TimelineKind.CHAT_START, row.await().entry.kind)
            for (timeline in listOf(deck.timeline(), deck.sessionTimeline(id), deck.queryTimeline(id))) {
                assertContains(timeline.map { it.raw }, "Tidy up")
            }
        }
        Sign(daemon.url, daemon.token) { capabilities = listOf(Capability.SESSIONS_READ) }.use { sign ->
            assertEquals(listOf(Capability.SESSIONS_READ), sign.waitUntilLive(Duration.INFINITE).capabilities)
            assertRefused(ErrorCode.NOT_GRANTED) { sign.refreshUsage() }
        }
    },
    Test("cancelling a collector or a call ends it in Rust") { daemon ->
        val id = daemon.createSession("shop")
        daemon.ask(id, "Keep waiting?")
        Controller(daemon.pairingUrl).use { deck ->
            deck.nextTicket()
            val jobs = listOf(
                launch { deck.states.collect {} },
                launch { deck.events.collect {} },
                launch { deck.waitForIdle(id, Duration.INFINITE) },
            )
            // Two subscriptions, the wait of each, and the call.
            until { heldInRust() == 5 }
            jobs.forEach { it.cancelAndJoin() }
            until { heldInRust() == 0 }
            assertEquals(LinkState.LIVE, deck.state.link)
        }
    },
    Test("a collector that blocks, even an unconfined one, stalls no client") { daemon ->
        val (blocking, release) = CompletableDeferred<Unit>() to CountDownLatch(1)
        Controller(daemon.pairingUrl).use { deck ->
            val collector = launch(Dispatchers.Unconfined) {
                deck.states.first { it.sessions.isNotEmpty() }
                blocking.complete(Unit)
                release.await()
            }
            daemon.createSession("first")
            blocking.await()
            daemon.createSession("second")
            until { deck.state.sessions.size == 2 }
            release.countDown()
            collector.join()
        }
    },
    Test("suspending drops the socket and the tickets, until resume") { daemon ->
        val asked = daemon.ask(daemon.createSession("shop"), "Deploy?")
        Controller(daemon.pairingUrl).use { deck ->
            val old = deck.nextTicket()
            deck.suspend()
            deck.networkChanged()
            assertEquals(LinkState.SUSPENDED, deck.state.link)
            assertNull(deck.state.prompts.single().ticket)
            failure { deck.allow(old) }
            until { connections(daemon) == 0 }

            deck.resume()
            val resumed = deck.nextTicket()
            assertEquals(1, connections(daemon))
            deck.networkChanged()
            val current = deck.nextTicket()
            for (dead in listOf(old, resumed)) assertRefused(ErrorCode.EXPIRED) { deck.allow(dead) }
            deck.deny(current)
            assertEquals("deny", asked.firstLine())
        }
    },
    Test("unreachable and not paired are different, and the app mends each") { daemon ->
        val gone = Daemon().use { it.url }
        Controller(gone).use { deck ->
            deck.reach(LinkState.OFFLINE)
            assertEquals(ErrorKind.UNREACHABLE, failure { deck.waitUntilLive(1.milliseconds) }.kind)
            deck.setUrls(listOf(gone, daemon.url))
            deck.reach(LinkState.UNAUTHORIZED)
            assertEquals(ErrorKind.UNAUTHORIZED, failure { deck.waitUntilLive(PATIENCE) }.kind)
            deck.setToken(daemon.token)
            deck.reach(LinkState.LIVE)
        }
    },
    Test("a pairing URL splits into an address and a token that is never printed") { daemon ->
        val address = Address(" ${daemon.pairingUrl}\n")
        assertEquals(listOf(daemon.url, daemon.token, "127.0.0.1"), listOf(address.url, address.token, address.host))
        val error = failure { Controller("ftp://studio?token=${daemon.token}") }
        assertEquals(ErrorCode.INVALID_ADDRESS, error.code)
        assertFalse(daemon.token in "$address ${error.stackTraceToString()}")
        val misnamed = failure { Sign(daemon.url) { identity = Identity("no spaces", "1") } }
        assertEquals(ErrorCode.INVALID_ARGUMENT, misnamed.code)
        assertEquals("red…", displayText("\u001b[31mred alert", 4))
    },
    Test("a pairing code buys a token of its own, once") { daemon ->
        val code = daemon.newPairingCode()
        val wrong = if (code == "000000") "111111" else "000000"
        assertEquals(ErrorCode.PAIRING_WRONG_CODE, failure { pair(daemon.url, wrong, "Phone") }.code)
        val paired = pair(daemon.url, code, "Phone")
        assertEquals(daemon.url, paired.url)
        assertNotEquals(daemon.token, paired.token)
        Sign(paired.url, paired.token).use { it.waitUntilLive(PATIENCE) }
        assertEquals(ErrorCode.PAIRING_CLOSED, failure { pair(daemon.url, code, "Phone") }.code)
    },
    Test("closing ends the events, keeps the last state and refuses calls") { daemon ->
        val id = daemon.createSession("shop")
        val deck = Controller(daemon.pairingUrl)
        deck.waitUntilLive(PATIENCE)
        val events = async { deck.events.toList() }
        repeat(2) { deck.close() }
        assertEquals(LinkState.OFFLINE, deck.state.link)
        assertEquals(emptyList(), events.await())
        assertRefused(ErrorCode.CLOSED) { deck.interrupt(id) }
    },
    Test("a thousand open-and-close cycles leak no thread or descriptor") { daemon ->
        suspend fun cycle() {
            Controller(daemon.pairingUrl).use { it.reach(LinkState.LIVE) }
            Reader.open(daemon.store, daemon.pairingUrl).state()
        }
        repeat(50) { cycle() }
        until { connections(daemon) == 0 }
        val (threadsBefore, descriptorsBefore) = threads() to descriptors().size
        repeat(1000) { cycle() }
        until { descriptors().size <= descriptorsBefore && heldInRust() == 0 }
        // Thread pools grow a little, the JVM's with the number of cores.
        assertTrue(threads() <= threadsBefore + 8 + Runtime.getRuntime().availableProcessors(), "${threads()} threads")
    },
)
