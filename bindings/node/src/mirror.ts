import type { Client } from './native.js'
import type { DeckState, TimelineEntry } from './records.js'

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
      if (Array.isArray(parts)) set[name] = join(parts, this.#state[name] as Item[], name === 'sessions')
    }
    this.#state = Object.freeze({ ...this.#state, ...set })
    this.#version = version
  }
}

/** The JavaScript copy of a client's timeline. Only new rows cross over. */
export class TimelineMirror {
  readonly #client: Client
  #version = 0
  readonly #rows: TimelineEntry[] = []

  constructor(client: Client) {
    this.#client = client
  }

  /** A later patch names places in the list, so each caller gets one of its own. */
  read(): TimelineEntry[] {
    const patch = this.#client.timeline(this.#version)
    if (patch !== null) this.#apply(JSON.parse(patch))
    return this.#rows.slice()
  }

  /** Rows keep their order, so the list is edited in place, which spares a copy for each event. */
  #apply([version, parts]: [number, (TimelineEntry | [from: number, to: number])[]]): void {
    const rows = this.#rows
    let done = 0
    let passed = 0
    for (const part of parts) {
      if (Array.isArray(part)) {
        // Unlike `splice`, `shift` moves no row.
        for (; done === 0 && passed < part[0]; passed++) rows.shift()
        if (passed < part[0]) rows.splice(done, part[0] - passed)
        done += part[1] - part[0]
        passed = part[1]
      } else if (done++ === rows.length) rows.push(part)
      else rows.splice(done - 1, 0, part)
    }
    rows.length = done
    this.#version = version
  }
}

type Item = Record<string, unknown>
type Edits = [places: number[], columns: Record<string, unknown[]>]
type Part = Item | [from: number, to: number] | Edits

/** A later patch names places in this list, so a caller must not be able to sort it. */
function join(parts: Part[], old: readonly Item[], omitsNull: boolean): readonly Item[] {
  let list: Item[] = []
  for (const part of parts) {
    if (!Array.isArray(part)) list.push(part)
    else if (Array.isArray(part[0])) edit(list, part as Edits, omitsNull)
    // A spread copies a frozen list twenty times as fast as a loop or `slice`.
    else if (!list.length && part[0] === 0 && part[1] === old.length) list = [...old]
    else for (let at = part[0]; at < (part[1] as number); at++) list.push(old[at] as Item)
  }
  return Object.freeze(list)
}

function edit(list: Item[], [places, columns]: Edits, omitsNull: boolean): void {
  const keys = Object.keys(columns)
  const values = Object.values(columns)
  for (let next = 0; next < places.length; next++) {
    const at = places[next] as number
    let item = { ...list[at] }
    for (let field = 0; field < keys.length; field++) {
      const key = keys[field] as string
      const value = (values[field] as unknown[])[next]
      if (value === null && omitsNull) item = without(item, key)
      else item[key] = value
    }
    list[at] = item
  }
}

/** After a `delete`, the engine would be slow to read and copy the item. */
function without(item: Item, key: string): Item {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars
  const { [key]: gone, ...rest } = item
  return rest
}
