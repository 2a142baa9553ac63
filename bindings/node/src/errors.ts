import type { ErrorCode, ErrorKind } from './records.js'

/** A refusal or a failure. Its message names the cause and the mend, and never holds a token. */
export class DeckwireError extends Error {
  /** What went wrong. Codes are stable; messages are not. */
  readonly code: ErrorCode
  /** The code's group. `refused` means that nothing was sent or recorded. */
  readonly kind: ErrorKind

  /** @internal */
  constructor(fields: { code: ErrorCode; kind: ErrorKind; message: string }) {
    super(fields.message)
    this.code = fields.code
    this.kind = fields.kind
  }

  static {
    this.prototype.name = 'DeckwireError'
  }
}

/** @internal Runs a native call, whose errors have JSON for a message. */
export function translated<T>(native: () => T): T {
  try {
    return native()
  } catch (error) {
    // Not `instanceof`: under a test runner's sandbox, a native error comes from another realm.
    const { message } = Object(error)
    throw typeof message === 'string' && message.startsWith('{') ? new DeckwireError(JSON.parse(message)) : error
  }
}
