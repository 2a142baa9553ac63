import { translated } from './errors.js'
import type { Call, Callee } from './native.js'

/** What every asynchronous call takes. */
export interface CallOptions {
  /** Ends the wait, with the signal's reason. A command that was accepted is still sent. */
  signal?: AbortSignal | undefined
}

/** What a wait takes. */
export interface WaitOptions extends CallOptions {
  /** How long to wait before failing. There is no limit without it. */
  timeoutMs?: number | undefined
}

/** @internal Half an emoji, as `slice` leaves it, becomes U+FFFD: Rust's text cannot hold it. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, item) => (typeof item === 'string' ? item.toWellFormed() : item))
}

function start(callee: Callee, name: string, args: object, onRing: () => void): Call {
  return translated(() => callee.call(name, toJson(args), onRing))
}

/** @internal A call that needs no wait. */
export function callNow<T = undefined>(callee: Callee, name: string, args: object = {}): T {
  const call = start(callee, name, args, () => {})
  try {
    return JSON.parse(translated(() => call.result()) ?? 'null') ?? undefined
  } finally {
    call.stop()
  }
}

/**
 * @internal The call is checked before this returns, against the state of this moment.
 * Options other than `signal` go with the arguments, so that a misspelt one is refused.
 */
export function call<T = undefined, Progress = never>(
  callee: Callee,
  name: string,
  args: object,
  { signal, ...options }: CallOptions = {},
  onProgress?: (progress: Progress) => void,
): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const end = (settle: (value: T) => void, value: T) => {
      started.stop()
      signal?.removeEventListener('abort', abort)
      settle(value)
    }
    const abort = () => end(reject, signal?.reason)
    const look = () => {
      try {
        const result = translated(() => started.result())
        const progress = onProgress && started.takeProgress()
        if (progress) onProgress(JSON.parse(progress))
        if (result !== null) end(resolve, JSON.parse(result) ?? undefined)
      } catch (error) {
        end(reject, error as T)
      }
    }
    const started = start(callee, name, { ...options, ...args }, look)
    signal?.addEventListener('abort', abort)
    look()
  })
}
