import { type CallOptions, call, callNow } from './calls.js'
import type { Callee } from './native.js'
import type { AgentFamily, Outcome, ScreenButton, ShownPrompt } from './records.js'
import type { Answer } from './values.js'

/**
 * Chooses the prompt to show, and answers only the one that it last gave out.
 *
 * Call `show` each time that you draw, and draw what it gives. A press within 400 ms of a new prompt,
 * or of another press, is refused as `too_soon`.
 */
export class Screen {
  readonly #client: Callee

  /** @internal */
  constructor(client: Callee) {
    this.#client = client
  }

  // Generated from the table: Screen.

  /** The prompt to draw now, if one waits. It stays the same one until it ends. */
  show(): ShownPrompt | undefined {
    return callNow(this.#client, 'show', {})
  }

  /** Turns to the next prompt, and gives it to draw. */
  showNext(): ShownPrompt | undefined {
    return callNow(this.#client, 'showNext', {})
  }

  /** Turns to a session's prompt if it has one, and gives what to draw. */
  showSession(sessionId: string): ShownPrompt | undefined {
    return callNow(this.#client, 'showSession', { sessionId })
  }

  /** Prefers one agent's prompts from now on, or nobody's, and gives what to draw. */
  prefer(agent?: AgentFamily): ShownPrompt | undefined {
    return callNow(this.#client, 'prefer', { agent })
  }

  /** Moves the highlight among the options, around either end, and gives what to draw. */
  highlight(steps: number): ShownPrompt | undefined {
    return callNow(this.#client, 'highlight', { steps })
  }

  /** Says that the surface scrolls. Each prompt can then only be refused until it was seen. */
  scrolls(): void {
    callNow(this.#client, 'scrolls', {})
  }

  /**
   * Says whether the start and the end of a `showing` are in view, and gives what to draw.
   *
   * Call it after each drawing and each scroll. It implies `scrolls`.
   */
  see(showing: number, start: boolean, end: boolean): ShownPrompt | undefined {
    return callNow(this.#client, 'see', { showing, start, end })
  }

  /** Says that a finger went down, anywhere. The next press counts from this moment. */
  touch(): void {
    callNow(this.#client, 'touch', {})
  }

  /** Answers the prompt on screen with `once`, `always`, `reject` or `highlighted`. */
  press(button: ScreenButton, options?: CallOptions): Promise<Outcome> {
    return call(this.#client, 'press', { button }, options)
  }

  /** Gives the prompt on screen any answer, such as an option that was tapped. */
  choose(choice: Answer, options?: CallOptions): Promise<Outcome> {
    return call(this.#client, 'choose', { choice }, options)
  }

  // End of generated code.
}
