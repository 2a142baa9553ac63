import XCTest

// For the count of subscriptions and calls in Rust.
import func DeckwireNative.nativeHeldCount

@testable import Deckwire

final class LiveTests: XCTestCase {
    private var daemon: Daemon!

    override func setUpWithError() throws { daemon = try Daemon() }
    override func tearDown() { daemon = nil }

    func testAGateArrivesAsTypedRecordsAndItsTicketAnswersItOnce() async throws {
        let id = try daemon.createSession("shop 가😀")
        let asked = try daemon.ask(id, "Run the tests?")
        let deck = try Controller(url: daemon.pairingUrl)
        let ticket = await deck.nextTicket()
        expect(deck.state.mode, .negotiated)
        XCTAssert(deck.state.capabilities.contains(.permissionDecide))
        expect(deck.state.session(id)?.projectName, "shop 가😀")
        expect(deck.state.sessions.map(Status.init(of:)), [.approval])
        expect(deck.state.prompts.map(\.question), ["Run the tests?"])

        expect(await failure { try await deck.deny(Ticket(rawValue: "damaged")) }?.code, .expired)
        expect(try await deck.allow(Ticket(rawValue: ticket.rawValue)), .cleared)
        expect(asked.firstLine(), "allow")
        expect(await failure { try await deck.allow(ticket) }?.kind, .refused)
    }

    func testADashboardGetsTimelineEventsAndASignOnlyWhatItOffers() async throws {
        let id = try daemon.createSession("shop")
        let (deck, controller) = try (Dashboard(url: daemon.pairingUrl), Controller(url: daemon.pairingUrl))
        for client in [deck, controller] { try await client.waitUntilLive(timeout: patience) }
        var rows = deck.events.compactMap(\.timelineRow).filter { $0.entry.raw == "Tidy up" }.makeAsyncIterator()
        expect(try await controller.promptAndWait(id, text: "Tidy up", timeout: patience).state, .idle)
        expect(await rows.next()?.entry.kind, .chatStart)
        for timeline in try await [deck.timeline(), deck.sessionTimeline(id), deck.queryTimeline(id)] {
            XCTAssert(timeline.map(\.raw).contains("Tidy up"))
        }

        let sign = try Sign(url: daemon.url, token: daemon.token, options: Options(capabilities: [.sessionsRead]))
        expect(try await sign.waitUntilLive(timeout: .seconds(Int64.max)).capabilities, [.sessionsRead])
        expect(await failure(of: sign.refreshUsage)?.code, .notGranted)
    }

    func testCancellingATaskEndsItsLoopOrCallInRust() async throws {
        let id = try daemon.createSession("shop")
        try daemon.ask(id, "Keep waiting?")
        let deck = try Controller(url: daemon.pairingUrl)
        _ = await deck.nextTicket()
        let loops = [Task { for await _ in deck.states {} }, Task { for await _ in deck.events {} }]
        let call = Task { try await deck.waitForIdle(id, timeout: .seconds(3600)) }
        // Two subscriptions, the wait of each, and the call.
        try await until { nativeHeldCount() == 5 }
        for loop in loops { loop.cancel() }
        call.cancel()
        try await until { nativeHeldCount() == 0 }
        guard case .failure(is CancellationError) = await call.result else { return XCTFail("it was not cancelled") }
        expect(deck.state.link, .live)
    }

    func testATaskThatIsAlreadyCancelledSendsNoAnswer() async throws {
        let asked = try daemon.ask(daemon.createSession("shop"), "Deploy?")
        let deck = try Controller(url: daemon.pairingUrl)
        let ticket = await deck.nextTicket()
        _ = await Task {
            withUnsafeCurrentTask { $0?.cancel() }
            try await deck.allow(ticket)
        }.result
        try await deck.deny(ticket)
        expect(asked.firstLine(), "deny")
    }

    func testSuspendingDropsTheSocketAndTheTicketsUntilResume() async throws {
        let asked = try daemon.ask(daemon.createSession("shop"), "Deploy?")
        let deck = try Controller(url: daemon.pairingUrl)
        let old = await deck.nextTicket()
        deck.suspend()
        deck.networkChanged()
        expect(deck.state.link, .suspended)
        expect(deck.state.prompts.map(\.ticket), [nil])
        expect(await failure { try await deck.allow(old) }?.kind, .refused)
        try await until { try daemon.connections() == 0 }

        deck.resume()
        let resumed = await deck.nextTicket()
        expect(try daemon.connections(), 1)
        deck.networkChanged()
        let current = await deck.nextTicket()
        for dead in [old, resumed] { expect(await failure { try await deck.allow(dead) }?.code, .expired) }
        try await deck.deny(current)
        expect(asked.firstLine(), "deny")
    }

    func testUnreachableAndNotPairedAreDifferentAndTheAppMendsEach() async throws {
        let gone = try Daemon().url
        let deck = try Controller(url: gone)
        await deck.reach(.offline)
        expect(await failure { try await deck.waitUntilLive(timeout: .zero) }?.kind, .unreachable)
        try deck.setUrls([gone, daemon.url])
        await deck.reach(.unauthorized)
        expect(await failure { try await deck.waitUntilLive(timeout: patience) }?.kind, .unauthorized)
        deck.setToken(daemon.token)
        try await deck.waitUntilLive(timeout: patience)
    }

    func testAPairingUrlSplitsIntoAnAddressAndATokenThatIsNeverPrinted() async throws {
        let address = try Address(" \(daemon.pairingUrl)\n")
        expect([address.url, address.token, address.host], [daemon.url, daemon.token, "127.0.0.1"])
        let error = await failure { try Controller(url: "ftp://studio?token=\(daemon.token)") }
        expect(error?.code, .invalidAddress)
        var printed = ""
        for value in [address, error!, Options(urls: [daemon.pairingUrl])] as [Any] {
            debugPrint(value, "\(value)", to: &printed)
            dump(value, to: &printed)
        }
        XCTAssertFalse(printed.contains(daemon.token))
        let misnamed = Options(identity: Identity(clientId: "no spaces", clientVersion: "1"))
        expect(await failure { try Sign(url: daemon.url, options: misnamed) }?.code, .invalidArgument)
        expect(displayText("\u{1b}[31mred alert", columns: 4), "red…")
    }

    func testAPairingCodeBuysATokenOfItsOwnOnce() async throws {
        let code = try daemon.newPairingCode()
        func redeem(_ code: String) async throws -> Address {
            try await pair(url: daemon.url, code: code, deviceName: "Phone")
        }
        expect(await failure { try await redeem(code == "000000" ? "111111" : "000000") }?.code, .pairingWrongCode)
        let paired = try await redeem(code)
        expect(paired.url, daemon.url)
        XCTAssertNotEqual(paired.token, daemon.token)
        await (try Sign(url: paired.url, token: paired.token)).reach(.live)
        expect(await failure { try await redeem(code) }?.code, .pairingClosed)
    }

    func testClosingEndsTheLoopsKeepsTheLastStateAndRefusesCalls() async throws {
        let id = try daemon.createSession("shop")
        let deck = try Controller(url: daemon.pairingUrl)
        await deck.reach(.live)
        async let last = deck.states.reduce(nil) { $1.link }
        await deck.close()
        expect(await last, .offline)
        expect(deck.state.link, .offline)
        expect(await failure { try await deck.interrupt(id) }?.code, .closed)
    }

    func testAClientLivesAsLongAsItsLoopAndNoLonger() async throws {
        let states = try Sign(url: daemon.pairingUrl).states
        var loop: Updates.AsyncIterator? = try Sign(url: daemon.pairingUrl).states.makeAsyncIterator()
        while await loop?.next()?.link == .connecting {}
        try await until { try daemon.connections() == 2 }
        loop = nil
        try await until { try daemon.connections() == 1 }
        withExtendedLifetime(states) {}
    }

    func testAThousandOpenAndCloseCyclesLeakNoThreadOrDescriptor() async throws {
        func cycle(times: Int) async throws {
            for _ in 0..<times {
                let deck = try Controller(url: daemon.pairingUrl)
                await deck.reach(.live)
                await deck.close()
                _ = try await Reader(store: daemon.store, url: daemon.pairingUrl).state()
            }
        }
        try await cycle(times: 50)
        let before = (threads: threads(), descriptors: descriptors().count)
        try await cycle(times: 1000)
        try await until { descriptors().count <= before.descriptors && nativeHeldCount() == 0 }
        // Thread pools grow a little, Swift's with the number of cores.
        XCTAssertLessThanOrEqual(threads(), before.threads + 8 + ProcessInfo.processInfo.processorCount)
    }
}
