import Deckwire
import Foundation

/// A gate, as a notification shows it.
public struct GateAlert: Sendable {
    public let fingerprint: String
    public let sessionId: String
    public let title: String
    public let text: String
    /// Allow is offered only beside the whole call.
    public let buttons: [String]

    init?(_ gate: Prompt) {
        guard gate.canDecide, let fingerprint = gate.fingerprint else { return nil }
        self.fingerprint = fingerprint
        sessionId = gate.sessionId
        title = gate.asker
        // The notice comes first, since the system cuts a text's end.
        text = gate.brief ?? "Not all of it fits here. Open it to read it.\n\(gate.headline)"
        buttons = [gate.brief == nil ? "Open" : "Allow", "Deny"]
    }

    /// Needs nothing of the process that posted the alert. Gives what the person should know, if anything.
    public static func answer(_ fingerprint: String, button: String, folder: URL, token: String?) async -> String? {
        do {
            let deck = try Controller(token: token, options: .init(dataDir: folder.path, daemon: "home"))
            return try await deck.answer(fingerprint, choice: button == "Allow" ? .allow : .deny).notice
        } catch {
            return error.localizedDescription
        }
    }
}

extension Outcome {
    /// What the person should know of their answer, if anything.
    public var notice: String? {
        switch self {
        case .cleared: nil
        case .overtaken:
            "Your answer did not count: the prompt had been answered or had changed, or the agent could not take it."
        default: "The daemon did not confirm that."
        }
    }
}
