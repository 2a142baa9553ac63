internal import DeckwireNative

/// The name that a client registers under.
public struct Identity: Hashable, Sendable {
    /// The implementation's reverse-DNS id.
    public var clientId: String
    /// Its release.
    public var clientVersion: String
    /// The product's id, if it is not the client's.
    public var productId: String?
    /// The name that the daemon shows.
    public var label: String?

    public init(clientId: String, clientVersion: String, productId: String? = nil, label: String? = nil) {
        self.clientId = clientId
        self.clientVersion = clientVersion
        self.productId = productId
        self.label = label
    }

    var native: NativeIdentity {
        NativeIdentity(clientId: clientId, clientVersion: clientVersion, productId: productId, label: label)
    }
}

/// Splits a pairing URL, such as a QR code holds, into an address and a secret.
public struct Address: Hashable, Sendable, CustomStringConvertible, CustomReflectable {
    private let parsed: NativeAddress

    /// Takes a pairing URL, `host`, `host:port` or `http://…`, and throws for anything else.
    public init(_ text: String) throws {
        parsed = try translated { try nativeAddress(text: text) }
    }

    fileprivate init(parsed: NativeAddress) { self.parsed = parsed }

    /// The address with its pin and without its token: safe to show and to keep in preferences.
    public var url: String { parsed.url }
    /// The name or IP address.
    public var host: String { parsed.host }
    /// The port.
    public var port: Int { Int(parsed.port) }
    /// Whether it is reached over TLS.
    public var secure: Bool { parsed.secure }
    /// The token, for the app to keep in its keychain.
    public var token: String? { parsed.token }

    public var description: String { url }
    public var customMirror: Mirror { Mirror(self, children: ["url": url]) }
}

/// The same as `Address(_:)`, by the name that it has in every language.
public func parseAddress(_ text: String) throws -> Address { try Address(text) }

/// Trades a daemon's code, of six digits or eight, for its address with this device's token. It never retries.
public func pair(url: String, code: String, deviceName: String) async throws -> Address {
    try await Address(
        parsed: cancellable { try await nativePair(url: url, code: code, deviceName: deviceName, cancel: $0) })
}
