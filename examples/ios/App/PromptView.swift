import CompanionModel
import Deckwire
import SwiftUI

/// The prompt on screen. It tells the model what has been in view, and when a finger goes down.
struct PromptView: View {
    let companion: Companion
    let shown: ShownPrompt
    /// Where on the screen the list shows its rows.
    let window: CGRect

    private let colours: [LineKind: Color] = [.added: .green, .removed: .red, .command: .blue, .context: .secondary]

    var body: some View {
        VStack(alignment: .leading, spacing: 16) {
            text.onGeometryChange(for: [Bool].self) { [window] place in
                let frame = place.frame(in: .global)
                return [frame.minY, frame.maxY].map { window.minY <= $0 && $0 < window.maxY }
            } action: { inView in
                companion.see(shown, start: inView[0], end: inView[1])
            }
            HStack {
                Button("Allow") { Task { await companion.answer(.allow) } }
                    .disabled(!shown.prompt.canDecide || shown.unseen)
                Button("Deny") { Task { await companion.answer(.deny) } }.disabled(!shown.prompt.canDecide)
                if shown.count > 1 { Button("Next of \(shown.count)", action: companion.showNext) }
            }
            .buttonStyle(Touched(began: companion.touch))
            if shown.unseen { Text("Read it from its start to allow it.").font(.caption) }
        }
    }

    private var text: some View {
        VStack(alignment: .leading, spacing: 2) {
            Text(shown.prompt.headline.isEmpty ? "Waiting in the terminal" : shown.prompt.headline)
            ForEach(Array(shown.prompt.detail.enumerated()), id: \.offset) { _, line in
                // The first character has a column of its own, so a wrapped line cannot pass for a new one.
                HStack(alignment: .top, spacing: 0) {
                    Text(line.text.isEmpty ? " " : String(line.text.prefix(1)))
                    Text(String(line.text.dropFirst()))
                }
                .font(.caption.monospaced())
                .foregroundStyle(colours[line.kind] ?? .primary)
            }
        }
    }
}

private struct Touched: ButtonStyle {
    let began: () -> Void
    @Environment(\.isEnabled) private var isEnabled

    func makeBody(configuration: Configuration) -> some View {
        configuration.label.padding(12).background(.quaternary, in: .capsule)
            .opacity(isEnabled && !configuration.isPressed ? 1 : 0.4)
            .onChange(of: configuration.isPressed) { if configuration.isPressed { began() } }
    }
}
