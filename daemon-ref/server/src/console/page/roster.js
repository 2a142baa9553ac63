// Which sessions have a row, and in what order. No row may slide under a pointer that aims at another.

/** An ended session keeps its row this long, which outlasts a double tap. */
export const LINGER_MS = 2000

export const isWaiting = (row) => !row.ended && row.alive !== false && Boolean(row.state?.startsWith('awaiting_'))

export class Roster {
  /** Every session by id, in the order of first sight. */
  rows = new Map()
  #shown = []

  update({ sessions, stopped }, now) {
    const saved = stopped.map((row) => ({ ...row, ended: 'saved' }))
    const present = new Map([...sessions, ...saved].map((row) => [row.id, row]))
    for (const [id, row] of this.rows) {
      if (!present.has(id) && row.ended !== 'gone') this.rows.set(id, { ...row, ended: 'gone', goneAt: now })
    }
    for (const [id, row] of present) this.rows.set(id, row)
  }

  /** Lets the next `arrange` start afresh, as after a change of filter. */
  release() {
    this.#shown = []
  }

  /** While `isHeld`, rows neither leave nor change places, and new ones join at the end. */
  arrange({ isWanted, isHeld, focusedId, now }) {
    const before = new Set(this.#shown)
    const stays = ({ id, ended, goneAt }) => before.has(id) && (isHeld || id === focusedId || (ended === 'gone' && now - goneAt < LINGER_MS))
    const listed = new Set()
    for (const [id, row] of this.rows) {
      if (stays(row) || (row.ended !== 'gone' && isWanted(row))) listed.add(id)
      else if (row.ended === 'gone') this.rows.delete(id)
    }
    this.#shown = [...(isHeld ? new Set([...before, ...listed]) : listed)]
    return this.#shown.map((id) => this.rows.get(id))
  }
}
