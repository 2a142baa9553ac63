import Deckwire
import Foundation
import Observation

/// A paired daemon: its roster and prompts while it is in reach, and its cards at any time.
@MainActor @Observable
public final class Companion {
    public private(set) var deck: DeckState
    /// The one prompt on screen.
    public private(set) var shown: ShownPrompt?
    /// The cards that can be answered offline.
    public private(set) var cards: [Card] = []
    /// How many answers wait on this device.
    public private(set) var waiting = 0
    /// What became of the last press, if the person should know.
    public private(set) var notice: String?

    private let controller: Controller
    private let reader: Reader
    /// The session whose notification was opened, until the daemon is in reach.
    private var opened: String?

    /// Saves the pairing "home", with its pin, and gives the token for the keychain. A pairing URL needs no code.
    public static func pair(_ typed: String, code: String, folder: URL) async throws -> String? {
        let address =
            code.isEmpty ? try Address(typed) : try await Deckwire.pair(url: typed, code: code, deviceName: "iPhone")
        try? removeDaemon("home", dataDir: folder.path)
        try await addDaemon("home", url: address.url, dataDir: folder.path)
        return address.token
    }

    /// Uses the pairing "home" in this folder. The token comes from the keychain.
    public init(folder: URL, token: String?) async throws {
        reader = try await Reader(store: folder, token: token, options: .init(dataDir: folder.path, daemon: "home"))
        controller = try Controller(token: token, options: .init(dataDir: folder.path, daemon: "home"))
        deck = controller.state
        controller.screen.scrolls()
    }

    public var headline: String {
        switch deck.link {
        case .live: deck.mode == .legacy ? "Connected, read-only" : "Connected"
        case .connecting, .suspended: "Connecting…"
        case .unauthorized: "Not paired. Pair again."
        default: "Out of reach"
        }
    }

    /// Follows the daemon until the task is cancelled, and syncs the cards whenever it comes in reach.
    public func run() async {
        await showCards()
        await withDiscardingTaskGroup { syncs in
            var wasLive = false
            for await state in controller.states {
                deck = state
                show()
                if state.link == .live, !wasLive { syncs.addTask { await self.sync() } }
                wasLive = state.link == .live
            }
        }
    }

    /// The gates that wait, to be posted as notifications before entering the background.
    public var alerts: [GateAlert] { controller.state.prompts.compactMap(GateAlert.init) }

    public func showNext() { shown = controller.screen.showNext() }

    /// Turns to the prompt of a notification that was opened, once the daemon is in reach.
    public func open(_ sessionId: String) {
        opened = sessionId
        show()
    }

    /// Allow waits until both ends of the prompt have been in view.
    public func see(_ drawn: ShownPrompt, start: Bool, end: Bool) {
        shown = controller.screen.see(drawn.showing, start: start, end: end)
    }

    /// A press counts from when its finger went down.
    public func touch() { controller.screen.touch() }

    /// Answers the prompt on screen. If it has only just appeared, or has changed, nothing is sent.
    public func answer(_ choice: Answer) async {
        await reporting { notice = try await controller.screen.choose(choice).notice }
    }

    public func choose(_ choice: CardChoice, on shown: Card) async {
        guard let ticket = shown.ticket else { return }
        notice = nil
        await reporting { try await reader.choose(ticket, choiceId: choice.id) }
        await showCards()
        if deck.link == .live { await sync() }
    }

    public func sync() async {
        await reporting {
            if let lost = try await reader.sync().results.last(where: { $0.status != .applied }) {
                notice = "Your answer “\(promptText(lost.answer ?? ""))” ended as \(lost.status)."
            }
        }
        await showCards()
    }

    public func enterBackground() async {
        controller.suspend()
        await reader.suspend()
    }

    public func enterForeground() {
        reader.resume()
        if controller.state.link == .suspended { controller.resume() }
    }

    public func networkChanged() { controller.networkChanged() }

    private func show() {
        if deck.link == .live, let opened {
            (shown, self.opened) = (controller.screen.showSession(opened), nil)
        } else {
            shown = controller.screen.show()
        }
    }

    private func showCards() async {
        await reporting {
            let saved = try await reader.state()
            (cards, waiting) = (saved.cards.filter(\.canChoose), saved.outbox.count)
        }
    }

    private func reporting(_ work: () async throws -> Void) async {
        do {
            try await work()
        } catch let error as DeckwireError where error.code != .cancelled {
            notice = error.message
        } catch {
            // Cancelled: the person has left.
        }
    }
}
