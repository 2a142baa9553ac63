import CompanionModel
import Deckwire
import Network
import SwiftUI

@main
struct CompanionApp: App {
    var body: some Scene {
        WindowGroup { RootView() }
    }
}

/// Pairing, and the app's life.
struct RootView: View {
    @AppStorage("daemon") private var url = ""
    @Environment(\.scenePhase) private var phase
    @State private var companion: Companion?
    @State private var pairingUrl = ""
    @State private var problem = ""

    var body: some View {
        if let companion {
            CompanionView(companion: companion, unpair: { (url, self.companion) = ("", nil) })
                .task { await companion.run() }
                .task { for await _ in NWPathMonitor().dropFirst() { companion.networkChanged() } }
                .onChange(of: phase) {
                    if phase == .active { companion.enterForeground() }
                    guard phase == .background else { return }
                    // Buys the moment that the reader needs to let go of its files.
                    let grace = UIApplication.shared.beginBackgroundTask()
                    Task {
                        await companion.enterBackground()
                        UIApplication.shared.endBackgroundTask(grace)
                    }
                }
        } else {
            Form {
                SecureField("Pairing URL", text: $pairingUrl)
                Button("Pair") { Task { await open(pairing: pairingUrl) } }
                Text(problem)
            }
            .task { if !url.isEmpty { await open(pairing: nil) } }
        }
    }

    private func open(pairing: String?) async {
        do {
            if let address = try pairing.map(Address.init) {
                try Keychain.save(address.token)
                (url, pairingUrl) = (address.url, "")
            }
            let store = URL.applicationSupportDirectory.appending(path: "reader")
            companion = try await Companion(url: url, token: Keychain.token, store: store)
        } catch {
            problem = error.localizedDescription
        }
    }
}
