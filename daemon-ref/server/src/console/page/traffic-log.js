// The traffic that the page has seen, and its form as a recording.

import { shortened } from './text.js'

const MOST_LINES = 5000
/** At three bytes each, these stay under the 64 MiB that `serve --replay` reads. */
const MOST_CHARS = 16_000_000
const MOST_JUNK_CHARS = 400

const MARKS = {
  restart: 'The daemon restarted.',
  off: 'Gap: Capture was off.',
  unlinked: 'Gap: the page had no link to the daemon.',
  missed: 'Gap: the page was too slow, and lines were dropped.',
}
const LATE_START = 'Gap: the log does not have the start of this socket.'

export function parsed(text) {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** A frame's type, or that of the command inside it. */
function kindOf({ isFrame, text, dir }) {
  if (!isFrame) return text
  // Most of a daemon's frames start with it, and a roster is too large to parse for one word.
  const leading = dir === 'in' && /^\{"type":"(\w+)"/.exec(text.slice(0, 80))
  const frame = leading ? { type: leading[1] } : parsed(text)
  const type = [frame?.command?.type, frame?.type].find((it) => typeof it === 'string')
  return type ? shortened(type, 60) : 'unreadable'
}

export class TrafficLog {
  /** Oldest first. */
  lines = []
  /** How many lines the log has let go, or the page was too slow for. */
  lost = 0
  /** Each socket that has a line, by a key of its own, with its latest name and its number of lines. */
  sockets = new Map()
  /** Counts the daemon's starts, since each numbers its sockets afresh. */
  run = 1
  #chars = 0
  #serial = 0

  /** Adds a line that belongs to no socket. */
  mark(why) {
    if (why === 'restart') this.run++
    this.#push({ at: Date.now(), text: MARKS[why], mark: why })
  }

  #push(line) {
    this.lines.push({ ...line, serial: ++this.#serial, kind: kindOf(line) })
    this.#chars += line.text.length
  }

  add({ missed, lines }) {
    if (missed) this.mark('missed')
    for (const line of lines) {
      const key = `${this.run}-${line.socket}`
      const from = this.sockets.get(key) ?? { key, run: this.run, socket: line.socket, count: 0 }
      this.sockets.set(key, Object.assign(from, { name: line.name, count: from.count + 1 }))
      this.#push({ ...line, from })
    }
    let excess = 0
    while (this.lines.length - excess > MOST_LINES || this.#chars > MOST_CHARS) {
      const { text, from } = this.lines[excess++]
      this.#chars -= text.length
      if (from && --from.count === 0) this.sockets.delete(from.key)
    }
    this.lines.splice(0, excess)
    this.lost += missed + excess
  }
}

/** One socket's frames, each with the `gap` before it, and every gap in its life. */
export function framesOf(lines, key) {
  const [frames, gaps] = [[], new Set()]
  let gap
  const life = lines.slice(lines.findIndex(({ from }) => from?.key === key))
  if (life[0]?.dir || life[0]?.text !== 'connected') gaps.add((gap = LATE_START))
  for (const line of life) {
    if (line.mark === 'restart') break
    if (line.mark) gaps.add((gap = line.text))
    if (line.from?.key !== key) continue
    if (!line.dir && line !== life[0]) break
    if (!line.isFrame) continue
    frames.push({ ...line, gap })
    gap = undefined
  }
  if (gap && frames.length) frames.at(-1).gapAfter = gap
  return { frames, gaps: [...gaps] }
}

/**
 * The daemon blanks only the tokens that it still knows. An earlier one looks like any id, so each
 * long hexadecimal word gets a number in its place, and equal ids stay equal.
 */
function masker() {
  const numbers = new Map()
  return (text) => text.replace(/\\u.{4}|\\.|([0-9a-f]{32,})/gi, (piece, word) => {
    if (!word || /^0+$/.test(word)) return piece
    if (!numbers.has(word)) numbers.set(word, String(numbers.size + 1).padStart(word.length, '0'))
    return numbers.get(word)
  })
}

/** The lines of a recording. Frames keep their text, since a parser would mend what is odd in them. */
export function recordingOf(frames) {
  const masked = masker()
  return frames.map(({ at, dir, text: whole, gap, gapAfter }) => {
    const text = masked(whole)
    const isJson = parsed(text) !== undefined
    const fields = JSON.stringify({ t_ms: Math.max(0, at - frames[0].at), dir, gap, gapAfter, text: isJson ? undefined : shortened(text, MOST_JUNK_CHARS) })
    // In valid JSON a line break can only be white space.
    return isJson ? `${fields.slice(0, -1)},"frame":${text.replace(/[\r\n]/g, ' ')}}\n` : `${fields}\n`
  })
}
