// Subscriptions, read by a listener or by a loop. Nothing is fetched before its reader is ready for it.
import type { Mirror } from './mirror.js'
import type { Client, Stoppable } from './native.js'
import type { DeckEvent, DeckState } from './records.js'

export interface Feed<T> extends Stoppable {
  /** Ask before taking: if the client has closed, what is there to take is the last. */
  isOver(): boolean
  take(): T | undefined
  /** Whether one ring can stand for several items. */
  readonly queues: boolean
}

export type Subscribe<T> = (onRing: () => void) => Feed<T>

/** The latest state, whenever it is not the one that was given last. */
export function stateFeed(client: Client, mirror: Mirror, given?: DeckState): Subscribe<DeckState> {
  return (onRing) => {
    const watch = client.watch(onRing)
    return {
      queues: false,
      isOver: () => watch.isOver(),
      stop: () => watch.stop(),
      take() {
        const state = mirror.read()
        return state === given ? undefined : (given = state)
      },
    }
  }
}

export function eventFeed(client: Client): Subscribe<DeckEvent> {
  return (onRing) => {
    const queue = client.events(onRing)
    return {
      queues: true,
      isOver: () => queue.isOver(),
      stop: () => queue.stop(),
      take() {
        const event = queue.take()
        return event === null ? undefined : JSON.parse(event)
      },
    }
  }
}

/** As many as a queue holds. Stopping there lets the event loop turn under a flood. */
const MOST_AT_ONCE = 257

/** Calls `deliver`, which must not throw, until the feed is over or stopped. */
export function listen<T>(subscribe: Subscribe<T>, deliver: (item: T) => void): Stoppable {
  let stopped = false
  const stop = () => {
    stopped = true
    feed.stop()
  }
  const feed = subscribe(() => {
    const over = feed.isOver()
    for (let left = feed.queues ? MOST_AT_ONCE : 1; left > 0 && !stopped; left--) {
      const item = feed.take()
      if (item === undefined) break
      deliver(item)
    }
    if (over) stop()
  })
  return { stop }
}

/** Unlike a generator, it subscribes at once, and `return` ends a `next` that is waiting. */
export function iterate<T>(subscribe: Subscribe<T>, signal?: AbortSignal): AsyncIterableIterator<T> {
  const waiting: (() => void)[] = []
  const wake = () => waiting.splice(0).forEach((resume) => resume())
  const feed = subscribe(() => {
    // A closed client must not keep the process alive for a loop that nobody reads.
    if (feed.isOver()) drainAndStop()
    wake()
  })
  let last: T[] | undefined
  const finish = (rest: T[]) => {
    last = rest
    feed.stop()
    signal?.removeEventListener('abort', abandon)
    wake()
  }
  const abandon = () => finish([])
  const drainAndStop = () => {
    const rest = last ?? []
    if (!last) for (let item; (item = feed.take()) !== undefined;) rest.push(item)
    finish(rest)
  }
  if (signal?.aborted) abandon()
  else signal?.addEventListener('abort', abandon)

  return {
    async next() {
      for (;;) {
        signal?.throwIfAborted()
        const value = last ? last.shift() : feed.take()
        if (value !== undefined) return { done: false, value }
        if (last) return { done: true, value }
        await new Promise<void>((resume) => waiting.push(resume))
      }
    },
    async return() {
      abandon()
      return { done: true, value: undefined }
    },
    [Symbol.asyncIterator]() {
      return this
    },
  }
}
