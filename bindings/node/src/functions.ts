import { type CallOptions, call, callNow } from './calls.js'
import { thread } from './native.js'
import type { ReaderIdentity } from './options.js'

/** Where a daemon is. */
export interface Address {
  /** The address without its token. It is safe to store and to show. */
  readonly url: string
  /** The host's name or IP address. */
  readonly host: string
  /** The port. */
  readonly port: number
  /** Whether it uses TLS. */
  readonly secure: boolean
  /** The pairing token. Logging the address, spreading it or making JSON of it leaves this out. */
  readonly token: string | null
}

/** A daemon on this machine. */
export interface LocalDaemon {
  /** Its WebSocket. */
  readonly address: Address
  /** Its HTTP routes, which may be on another port. */
  readonly httpAddress: Address
  /** The folder whose `daemon.json` names it, if one does. */
  readonly folder: string | null
  /** Its process id, if known. */
  readonly pid: number | null
  /** Whether it is Deckwire's reference daemon. */
  readonly isReference: boolean
}

/** Chooses among a manifest's products, boards and channels. */
export interface ManifestChoice {
  /** The product. */
  productId?: string | undefined
  /** The hardware. A manifest that lists no board needs it. */
  board?: string | undefined
  /** The release stream. */
  updateChannel?: string | undefined
}

const hideToken = (address: Address) => Object.defineProperty(address, 'token', { enumerable: false })

function hideTokens(daemon: LocalDaemon): LocalDaemon {
  return { ...daemon, address: hideToken(daemon.address), httpAddress: hideToken(daemon.httpAddress) }
}

/**
 * An agent's text on one line, with no colour codes, control characters or direction overrides.
 * With `columns` it is cut to that many cells with an ellipsis, and no character is split.
 */
export function displayText(text: string, columns?: number): string {
  return callNow(thread(), 'displayText', { text, columns })
}

/** Reads a pairing URL or any other address, so that its token can be stored apart from it. */
export function parseAddress(url: string): Address {
  return hideToken(callNow(thread(), 'parseAddress', { url }))
}

/** Finds the daemon on this machine, as a client with no address does. */
export async function findLocal(options?: CallOptions & { dataDir?: string | undefined }): Promise<LocalDaemon> {
  return hideTokens(await call<LocalDaemon>(thread(), 'findLocal', {}, options))
}

/** The one reader identity that the text of an `agentdeck-surface.json` declares. */
export function identityFromManifest(json: string, choice: ManifestChoice = {}): ReaderIdentity {
  return callNow(thread(), 'identityFromManifest', { ...choice, json })
}
