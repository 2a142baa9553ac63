import type { Capability } from './records.js'

/** Where a client connects. With no address it finds the local daemon. */
export interface ConnectionOptions {
  /** A pairing URL, `ws://…`, `wss://…`, `http://…`, `host` or `host:port`. */
  url?: string | undefined
  /** Up to 16 addresses of one daemon. The first to answer is used. */
  urls?: readonly string[] | undefined
  /** The pairing token for those addresses, in place of any that they carry. */
  token?: string | null | undefined
  /** The capabilities to offer, in place of the client's default ones. */
  capabilities?: readonly Capability[] | undefined
  /** The only folder in which to look for the local daemon's `daemon.json`. */
  dataDir?: string | undefined
  /** 32 hex digits that stay the same for one installation, which an operator can then approve. */
  deviceId?: string | undefined
}

/** The name that a live client registers under. */
export interface Identity {
  /** The implementation, in reverse-DNS form. */
  clientId: string
  /** Its release: letters, digits, dots, dashes and underscores. */
  clientVersion: string
  /** The product. The default is `clientId`. */
  productId?: string | undefined
  /** The name that the daemon shows. */
  label?: string | undefined
}

/** How a `Sign`, `Dashboard` or `Controller` is set up. */
export interface Options extends ConnectionOptions {
  /** The default is Deckwire's own. */
  identity?: Identity | undefined
}

/** A product's full identity. AgentDeck's daemons refuse products that they do not know. */
export interface ReaderIdentity {
  /** The implementation, in reverse-DNS form. */
  clientId: string
  /** Its release. Reporting a staged image's version tells the daemon that it is installed. */
  clientVersion: string
  /** The product. */
  productId: string
  /** The hardware. */
  board: string
  /** The product's release stream. */
  updateChannel: string
  /** The capabilities to offer. Without a list, all of the profile's are offered. */
  capabilities?: readonly Capability[] | null | undefined
}

/** How a `Reader` is set up. */
export interface ReaderOptions extends ConnectionOptions {
  /** Firmware and packs need one. Daemons then send no session cards, and less weather. */
  identity?: ReaderIdentity | undefined
  /** Whether to ask for the small feed of a Pocket reader. */
  pocketSurface?: boolean | undefined
  /** How long a recorded prompt may wait to be sent. The default is an hour. */
  promptLifetimeMs?: number | undefined
}
