import type { CallOptions, WaitOptions } from './calls.js'
import type { Options } from './options.js'
import type { Outcome, Session, Ticket, TimelineEntry } from './records.js'
import { LiveClient } from './live-client.js'

/** What `Sign` and `Dashboard` share. */
export abstract class Viewer extends LiveClient {
  /** The newest 500 timeline rows, oldest first. */
  timeline(): TimelineEntry[] {
    return this.callNow('timeline')
  }

  /** The rows of one session among those. The id may be the roster's or the timeline's. */
  sessionTimeline(sessionId: string): TimelineEntry[] {
    return this.callNow('timeline', { sessionId })
  }

  /** Fetches a session's history, or after two seconds gives the rows at hand. Needs `timeline.read`. */
  queryTimeline(sessionId: string, options?: CallOptions): Promise<TimelineEntry[]> {
    return this.call('queryTimeline', { sessionId }, options)
  }
}

/**
 * A `display-only/v1` client: the roster, usage and the host's dimming. It can control nothing.
 * It has a timeline only if `capabilities` asks for one.
 */
export class Sign extends Viewer {
  /** Starts connecting, and returns without waiting for the daemon. */
  constructor(options: Options = {}) {
    super('Sign', options)
  }
}

/** A `dashboard-live/v1` client: all that a `Sign` has, and the timeline with its tool rows. */
export class Dashboard extends Viewer {
  /** Starts connecting, and returns without waiting for the daemon. */
  constructor(options: Options = {}) {
    super('Dashboard', options)
  }
}

/**
 * A `companion-control/v1` client: the roster and usage, and control of sessions.
 *
 * An error of kind `refused` means that nothing was sent. No command waits for a later connection,
 * and none is sent twice. The daemon acknowledges nothing: a call that resolves was only written.
 */
export class Controller extends LiveClient {
  /** Starts connecting, and returns without waiting for the daemon. */
  constructor(options: Options = {}) {
    super('Controller', options)
  }

  /** Allows the gate that `ticket` was shown with. Needs `permission.decide`. */
  allow(ticket: Ticket, options?: CallOptions): Promise<Outcome> {
    return this.call('allow', { ticket }, options)
  }

  /** Denies the gate that `ticket` was shown with. Needs `permission.decide`. */
  deny(ticket: Ticket, options?: CallOptions): Promise<Outcome> {
    return this.call('deny', { ticket }, options)
  }

  /** Chooses an option by its `index`, which need not be its position. Needs `prompt.select`. */
  select(ticket: Ticket, index: number, options?: CallOptions): Promise<Outcome> {
    return this.call('select', { ticket, index }, options)
  }

  /** Sends up to 4,096 characters to a session. Needs `session.prompt`. */
  prompt(sessionId: string, text: string, options?: CallOptions): Promise<void> {
    return this.call('prompt', { sessionId, text }, options)
  }

  /**
   * Sends text, waits until the session has been busy and is idle again, and gives its row.
   * A daemon may never show a very short turn, so a timeout does not prove that the prompt was lost.
   */
  promptAndWait(sessionId: string, text: string, options?: WaitOptions): Promise<Session> {
    return this.call('promptAndWait', { sessionId, text }, options)
  }

  /** Stops a session's turn. Needs `session.interrupt`. */
  interrupt(sessionId: string, options?: CallOptions): Promise<void> {
    return this.call('interrupt', { sessionId }, options)
  }

  /** Presses Escape in a session. Needs `session.escape`. */
  escape(sessionId: string, options?: CallOptions): Promise<void> {
    return this.call('escape', { sessionId }, options)
  }

  /** Moves the focus that all of the daemon's clients share. Needs `session.focus`. */
  focus(sessionId: string, options?: CallOptions): Promise<void> {
    return this.call('focus', { sessionId }, options)
  }

  /** Clears that focus. Needs `session.focus`. */
  clearFocus(options?: CallOptions): Promise<void> {
    return this.call('clearFocus', {}, options)
  }

  /** Starts an independent review, whose news comes as events and in the row. Needs `review.run`. */
  review(sessionId: string, options?: CallOptions): Promise<void> {
    return this.call('review', { sessionId }, options)
  }
}
