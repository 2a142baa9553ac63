import { resolve } from 'node:path'

import { type CallOptions, call, toJson } from './calls.js'
import { addon, thread } from './engine.js'
import { translated } from './errors.js'
import type { Callee } from './native.js'
import type { ReaderOptions } from './options.js'
import type {
  Cues,
  DecisionResult,
  DownloadKind,
  DownloadProgress,
  GlanceFrame,
  ReaderState,
  SyncReport,
} from './records.js'
import { ReaderCalls } from './table.js'

/** Readings to send with a sync. One that is out of range is left out. */
export interface SyncOptions extends CallOptions {
  /** The battery's charge, from 0 to 100. */
  batteryPercent?: number | undefined
  /** The battery's voltage, from 1 to 9999. */
  batteryMillivolts?: number | undefined
  /** The signal's strength in dBm, from -120 to -1. */
  rssi?: number | undefined
}

/** The part of each day in which nothing asks for attention. It may span midnight. */
export interface QuietHours {
  /** When it begins, in minutes after local midnight. */
  startMinute: number
  /** When it ends, in minutes after local midnight. */
  endMinute: number
  /** How far local time is ahead of UTC, in minutes. The default is this machine's offset now. */
  utcOffsetMinutes?: number | undefined
}

/** What the person allows. The default allows no notification. */
export interface CuePolicy {
  /** Whether cues may ask for attention. */
  notify?: boolean | undefined
  /** When they may not. */
  quietHours?: QuietHours | undefined
}

/** Which Glance Frame is meant. The default is packed pixels for the reader's own board. */
export interface FrameOptions extends CallOptions {
  /** The panel, such as `xteink_x4`. A reader with an identity always gets its own. */
  board?: string | undefined
  /** A width from 128 to 1600, in place of the board's. It needs `height`. */
  width?: number | undefined
  /** A height from 128 to 1600, in place of the board's. It needs `width`. */
  height?: number | undefined
  /** Whether to get a PNG file in place of packed pixels. */
  png?: boolean | undefined
}

/** What a download takes. After an abort, what has arrived is kept for the next attempt. */
export interface DownloadOptions extends CallOptions {
  /** Called up to ten times a second, and at the end. */
  onProgress?: ((progress: DownloadProgress) => void) | undefined
}

type FrameAsJson = Omit<GlanceFrame, 'data'> & { data: number[] }

const withBytes = (frame: FrameAsJson): GlanceFrame => ({ ...frame, data: Uint8Array.from(frame.data) })

/**
 * A `portable-reader/v1` client: cards and a Glance that open offline, and an Outbox on disk.
 *
 * It runs nothing in the background and holds no file open between calls, so it needs no closing.
 * A decision is on disk when its call resolves, and the next `sync` sends it.
 */
export class Reader extends ReaderCalls {
  readonly #reader: Callee

  private constructor(folder: string, options: ReaderOptions) {
    super()
    // The folder must not move with a later `process.chdir`. Rust refuses an empty name.
    this.#reader = translated(() => new addon.Reader(thread(), folder === '' ? '' : resolve(folder), toJson(options)))
  }

  /** Opens the store in `folder`, or makes one. It does not contact the daemon. */
  static async open(folder: string, options: ReaderOptions = {}): Promise<Reader> {
    const reader = new Reader(folder, options)
    await call(reader.#reader, 'open', {})
    return reader
  }

  /** What to show now, from the store alone. */
  state(): Promise<ReaderState> {
    return call(this.#reader, 'state', {})
  }

  /** The latest 10,000 decisions that have ended, oldest first. */
  results(): Promise<DecisionResult[]> {
    return call(this.#reader, 'results', {})
  }

  /** Pushes the Outbox, then pulls the feed. Nothing is lost if it fails or is aborted. */
  sync(options?: SyncOptions): Promise<SyncReport> {
    return call(this.#reader, 'sync', {}, options)
  }

  /** The weather cues to show, and those to notify of. Each notification is given once only. */
  takeCues({ quietHours: quiet, ...policy }: CuePolicy = {}): Promise<Cues> {
    const utcOffsetMinutes = quiet?.utcOffsetMinutes ?? -new Date().getTimezoneOffset()
    return call(this.#reader, 'takeCues', { ...policy, quietHours: quiet && { ...quiet, utcOffsetMinutes } })
  }

  /** The Glance Frame that was last fetched with these options, from the store alone. */
  async savedFrame(options?: FrameOptions): Promise<GlanceFrame | null> {
    const frame = await call<FrameAsJson | undefined>(this.#reader, 'savedFrame', {}, options)
    return frame ? withBytes(frame) : null
  }

  /** Gets the current Glance Frame, and saves it. An unchanged one is not sent again. */
  async fetchFrame(options?: FrameOptions): Promise<GlanceFrame> {
    return withBytes(await call<FrameAsJson>(this.#reader, 'fetchFrame', {}, options))
  }

  /**
   * Downloads what the last feed offered, or resumes an earlier attempt at it. `path` is replaced in
   * one step once the file is verified. One reader's downloads take turns.
   */
  download(kind: DownloadKind, path: string, { onProgress, ...options }: DownloadOptions = {}): Promise<void> {
    return call(this.#reader, 'download', { kind, path }, options, onProgress)
  }

  /**
   * Yields whenever it is worth syncing, and once for each connection. Hints that come while the
   * loop is busy count as one. It fails with `not_granted` if the daemon has no Inbox, as
   * AgentDeck's own do not yet. Hints are best effort, so keep to `nextSyncSec` as well.
   */
  async *inbox({ signal }: CallOptions = {}): AsyncIterableIterator<void> {
    const left = new AbortController()
    const either = signal ? AbortSignal.any([signal, left.signal]) : left.signal
    let hinted = false
    let failure: { error: unknown } | undefined
    let wake = () => {}
    const onHint = () => {
      hinted = true
      wake()
    }
    call(this.#reader, 'inbox', {}, { signal: either }, onHint).catch((error) => {
      failure = { error }
      wake()
    })
    try {
      for (;;) {
        if (!hinted && !failure) await new Promise<void>((resume) => (wake = resume))
        if (failure) throw failure.error
        hinted = false
        yield
      }
    } finally {
      left.abort()
    }
  }

  /** Makes syncs, downloads and the Inbox fail with `cancelled`, and waits until no file is locked. */
  suspend(): Promise<void> {
    return call(this.#reader, 'suspend', {})
  }

  /** @internal */
  protected get callee(): Callee {
    return this.#reader
  }
}
