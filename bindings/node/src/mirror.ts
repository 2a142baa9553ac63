import type { Client } from './native.js'
import type { DeckState } from './records.js'

/** The JavaScript copy of a client's state. Only what changed crosses over. */
export class Mirror {
  readonly #client: Client
  #version = 0
  #state: Readonly<Record<string, unknown>> = {}

  constructor(client: Client) {
    this.#client = client
  }

  read(): DeckState {
    const patch = this.#client.state(this.#version)
    if (patch !== null) this.#apply(JSON.parse(patch))
    return this.#state as unknown as DeckState
  }

  #apply({ version, set }: { version: number; set: Record<string, unknown> }): void {
    for (const [name, list] of Object.entries(set)) {
      if (!Array.isArray(list)) continue
      const old = this.#state[name] as unknown[]
      // A number is a place in the old list, so a caller must not be able to sort that list.
      set[name] = Object.freeze(list.map((item) => (typeof item === 'number' ? old[item] : item)))
    }
    this.#state = Object.freeze({ ...this.#state, ...set })
    this.#version = version
  }
}
