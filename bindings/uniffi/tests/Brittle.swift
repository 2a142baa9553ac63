// swift-format-ignore-file
// Code that a new field or case would break, and code that names the plumbing. None of it compiles.
import Deckwire

func open(_ mode: Mode) -> Int { switch mode { case .legacy: 1 case .negotiated: 2 default: 3 } }

func exhaustive(_ mode: Mode) -> Int { switch mode { case .legacy: 1 case .negotiated: 2 } }  // error

func positional() -> Slot { Slot(sessionId: "id", status: .idle) }  // error

func plumbing(_ client: NativeClient) {}  // error

func plumbing(_ buffer: RustBuffer) {}  // error

func control(_ sign: Sign, _ ticket: Ticket) async throws { try await sign.allow(ticket) }  // error
