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
    for (const name in set) {
      const parts = set[name]
      if (Array.isArray(parts)) set[name] = join(parts, this.#state[name] as object[])
    }
    this.#state = Object.freeze({ ...this.#state, ...set })
    this.#version = version
  }
}

/** A later patch names places in this list, so a caller must not be able to sort it. */
function join(parts: unknown[], old: readonly object[]): readonly unknown[] {
  const list: unknown[] = []
  for (const part of parts) {
    if (!Array.isArray(part)) {
      list.push(part)
      continue
    }
    const [from, to, fields] = part as [number, number, object?]
    for (let at = from; at < to; at++) list.push(fields ? { ...old[at], ...fields } : old[at])
  }
  return Object.freeze(list)
}
