// Web Push. None of this needs a client.
import { type CallOptions, call, callNow } from './calls.js'
import { thread } from './engine.js'
import type { PushMessage } from './records.js'

/** Where a device takes its messages, and what they are encrypted to. Keep it out of logs. */
export interface PushSubscriptionData {
  /** The push service's address for this device. */
  readonly endpoint: string
  /** The device's public key and its secret of 16 bytes, in base64url. */
  readonly keys: { readonly p256dh: string; readonly auth: string }
}

/** Which daemon to ask, as a client's options name it. */
export interface PushDaemon extends CallOptions {
  /** A pairing URL, or any other address. Without it, the local daemon is meant. */
  url?: string | undefined
  /** This device's token, in place of any that `url` carries. */
  token?: string | null | undefined
  /** The name of a saved pairing. */
  daemon?: string | undefined
  /** The only folder in which to look for the local daemon, and for saved pairings. */
  dataDir?: string | undefined
}

/** Which daemon to register with, and what it is to send besides prompts. */
export interface PushOptions extends PushDaemon {
  /** Also a message when a turn ends with no prompt open. */
  turns?: boolean | undefined
  /** Also a message, to show nothing for, when a pushed prompt ends. Safari does not allow those. */
  endings?: boolean | undefined
}

/** The public key that the daemon signs its pushes with, in base64url: a browser's `applicationServerKey`. */
export function fetchPushKey(options?: PushDaemon): Promise<string> {
  return call(thread(), 'fetchPushKey', {}, options)
}

/**
 * Asks the daemon to push to this device. It is safe to repeat, and needs the device's own token.
 *
 * It takes a browser's `PushSubscription` as it is. AgentDeck sends no push, and is refused as `incompatible`.
 */
export function registerPush(
  subscription: PushSubscriptionData | { toJSON(): unknown },
  options?: PushOptions,
): Promise<void> {
  return call(thread(), 'registerPush', { subscription }, options)
}

/** Ends this device's subscription with that endpoint, if it has one. */
export function unregisterPush(endpoint: string, options?: PushDaemon): Promise<void> {
  return call(thread(), 'unregisterPush', { endpoint }, options)
}

/** Makes a device's push keys, as one text. Store it as a secret: it reads that device's messages. */
export function makePushKeys(): string {
  return callNow(thread(), 'makePushKeys')
}

/** What to register so that messages to `endpoint` are encrypted to `keys`. It has no private key. */
export function pushSubscription(endpoint: string, keys: string): PushSubscriptionData {
  return callNow(thread(), 'pushSubscription', { endpoint, keys })
}

/** Anything else is passed as it is, to be refused by name. */
function inHex(bytes: Uint8Array | ArrayBuffer): unknown {
  const isBytes = ArrayBuffer.isView(bytes) || bytes instanceof ArrayBuffer
  return isBytes ? { hex: Buffer.from(new Uint8Array(bytes)).toString('hex') } : bytes
}

/** Decrypts and reads the body of a push. Bytes that are damaged, in clear or for other keys are `unreadable_push`. */
export function decryptPush(keys: string, encrypted: Uint8Array | ArrayBuffer): PushMessage {
  return callNow(thread(), 'decryptPush', { keys, message: inHex(encrypted) })
}

/** Reads a message that another library has decrypted. Anyone who knows the endpoint can send one that it has not. */
export function readPush(decrypted: Uint8Array | ArrayBuffer | string): PushMessage {
  const bytes = typeof decrypted === 'string' ? new TextEncoder().encode(decrypted) : decrypted
  return callNow(thread(), 'readPush', { message: inHex(bytes) })
}
