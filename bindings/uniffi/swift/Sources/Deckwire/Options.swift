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

/// The less common settings of a live client. A mistake in one makes the initializer throw.
public struct Options: Sendable, CustomReflectable {
    /// More addresses of the same daemon, up to 16 in all. The first to answer is used.
    public var urls: [String]
    /// 32 hex digits that stay the same for one installation, which an operator can approve.
    public var deviceId: String?
    /// The name to register under, in place of Deckwire's own.
    public var identity: Identity?
    /// The capabilities to offer, in place of the client's default ones.
    public var capabilities: [Capability]?
    /// With no address, the only folder in which to look for the local daemon's `daemon.json`.
    public var dataDir: String?

    public init(
        urls: [String] = [], deviceId: String? = nil, identity: Identity? = nil,
        capabilities: [Capability]? = nil, dataDir: String? = nil
    ) {
        self.urls = urls
        self.deviceId = deviceId
        self.identity = identity
        self.capabilities = capabilities
        self.dataDir = dataDir
    }

    /// Empty, since addresses and the device id are secrets that `print` must not show.
    public var customMirror: Mirror { Mirror(self, children: [:]) }

    func native(_ url: String?, _ token: String?) -> NativeOptions {
        NativeOptions(
            urls: [url].compactMap { $0 } + urls, token: token, deviceId: deviceId,
            identity: identity?.native, capabilities: capabilities, dataDir: dataDir)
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

    /// The address without its token: safe to show and to keep in preferences.
    public var url: String { parsed.url }
    /// The name or IP address.
    public var host: String { parsed.host }
    /// The port.
    public var port: Int { Int(parsed.port) }
    /// The token, for the app to keep in its keychain. Deckwire stores it nowhere.
    public var token: String? { parsed.token }

    public var description: String { url }
    public var customMirror: Mirror { Mirror(self, children: ["url": url]) }
}

/// Trades the six-digit code that a daemon's operator reads out for its address with its token. It never retries.
public func pair(url: String, code: String, deviceName: String) async throws -> Address {
    try await Address(
        parsed: cancellable { try await nativePair(url: url, code: code, deviceName: deviceName, cancel: $0) })
}
