// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "CompanionModel",
    platforms: [.iOS(.v17), .macOS(.v14)],
    products: [.library(name: "CompanionModel", targets: ["CompanionModel"])],
    dependencies: [.package(name: "Deckwire", path: "../../bindings/uniffi/swift")],
    targets: [.target(name: "CompanionModel", dependencies: [.product(name: "Deckwire", package: "Deckwire")])]
)
