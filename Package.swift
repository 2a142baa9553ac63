// swift-tools-version: 6.0
import Foundation
import PackageDescription

// The package for those who add Deckwire by its git URL. bindings/uniffi/swift has its local twin.
let folder = "bindings/uniffi/swift"

// pack-release.sh fills this in, and adds the generated sources, in the commit that a release's tag names.
let release: (url: String, checksum: String)? = nil

// A release's XCFramework, or else one built in this checkout. With neither, the linker must be told where
// libdeckwire_uniffi is: see docs/swift.md.
var native = Target.systemLibrary(name: "DeckwireFFI", path: "\(folder)/Sources/DeckwireFFI")
#if os(macOS)
    let built = "\(folder)/DeckwireFFI.xcframework"
    if let release {
        native = .binaryTarget(name: "DeckwireFFI", url: release.url, checksum: release.checksum)
    } else if FileManager.default.fileExists(atPath: "\(Context.packageDirectory)/\(built)") {
        native = .binaryTarget(name: "DeckwireFFI", path: built)
    }
#endif

let package = Package(
    name: "Deckwire",
    platforms: [.iOS(.v16), .macOS(.v13)],
    products: [.library(name: "Deckwire", targets: ["Deckwire"])],
    targets: [
        native,
        .target(name: "DeckwireNative", dependencies: ["DeckwireFFI"], path: "\(folder)/Sources/DeckwireNative"),
        .target(
            name: "Deckwire",
            dependencies: ["DeckwireNative"],
            path: "\(folder)/Sources/Deckwire",
            resources: [.copy("PrivacyInfo.xcprivacy")],
            linkerSettings: native.type == .binary
                // TLS reads the system's roots through it on macOS.
                ? [.linkedFramework("Security")] : [.linkedLibrary("deckwire_uniffi")]
        ),
    ]
)
