// swift-tools-version: 6.0
import Foundation
import PackageDescription

// The package for those who add Deckwire by its path. The repository's root has its twin, for git URLs.
// build-xcframework.sh makes the framework. Without it, the linker must be told where
// libdeckwire_uniffi is: see docs/swift.md.
let framework = "DeckwireFFI.xcframework"
let hasFramework = FileManager.default.fileExists(atPath: "\(Context.packageDirectory)/\(framework)")

let package = Package(
    name: "Deckwire",
    platforms: [.iOS(.v16), .macOS(.v13)],
    products: [.library(name: "Deckwire", targets: ["Deckwire"])],
    targets: [
        hasFramework ? .binaryTarget(name: "DeckwireFFI", path: framework) : .systemLibrary(name: "DeckwireFFI"),
        .target(name: "DeckwireNative", dependencies: ["DeckwireFFI"]),
        .target(
            name: "Deckwire",
            dependencies: ["DeckwireNative"],
            resources: [.copy("PrivacyInfo.xcprivacy")],
            linkerSettings: hasFramework
                // TLS reads the system's roots through it on macOS.
                ? [.linkedFramework("Security")] : [.linkedLibrary("deckwire_uniffi")]
        ),
    ]
)
