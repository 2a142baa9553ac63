import { type Prompt, type Session, displayText, promptLines, promptText, wrapText } from 'deckwire/web'

export const TILE_COLUMNS = 11
const VARIABLE_COLUMNS = 500
/** Companion drops what overflows a key at its smallest font, about 16 by 8, and leaves no mark. */
const KEY = { columns: 14, lines: 6 }

/** Companion would take a shell's `$(…)` for a variable, and its `\n` for a line break. */
const literal = (text: string) => text.replace(/\$(?=\()|\\(?=[nrt])/g, '$& ')

/** A name or another label, for a button. */
export function plain(text: string | null | undefined, columns = VARIABLE_COLUMNS): string {
  return literal(displayText(text ?? '', columns))
}

/** A session's title follows its project, unless it starts with that, as `shop #2` does. */
export function nameOf({ projectName, displayName }: Session): string {
  if (!displayName) return projectName
  return displayName.startsWith(projectName) ? displayName : `${projectName} · ${displayName}`
}

/** Part of a prompt on one line, with nothing hidden. */
export function exact(text: string | null | undefined): string {
  return literal(promptText(text ?? '', VARIABLE_COLUMNS))
}

/** Part of a prompt on as many lines as fit a key. */
export function onKey(text: string | null | undefined, linesTaken = 0): string {
  return literal(promptLines(text ?? '', KEY.columns, KEY.lines - linesTaken).join('\n'))
}

/** A key centres each line, which would hide its indentation. */
const detailOf = (prompt: Prompt | undefined) =>
  prompt?.detail?.map(({ text }) => text.replace(/^(?:[$>] |[+-])?[ ⇥]*/, markIndent)) ?? []
const markIndent = (start: string) => start.replace(/(?<!^[$>]) /g, '␣')
const rowsOf = (ready: string) => wrapText(ready, KEY.columns, KEY.lines + 1)

/** The question. A key that does not hold the whole call says so on its last line. */
export function questionOnKey(prompt: Prompt | undefined): string {
  if (!prompt?.headline) return ''
  const rows = rowsOf(prompt.headline)
  const isAll = prompt.isWhole && rows.length <= KEY.lines && !prompt.detail?.length
  return literal((isAll ? rows : [...rows.slice(0, KEY.lines - 1), '… not all here']).join('\n'))
}

/** The detail. If it does not fit, the key's last line counts the lines that are not on it whole. */
export function detailOnKey(prompt: Prompt | undefined): string {
  const lines = detailOf(prompt)
  const wrapped = lines.slice(0, KEY.lines + 1).map(rowsOf)
  const rows = wrapped.flat()
  if (rows.length <= KEY.lines) return literal(rows.join('\n'))
  let room = KEY.lines - 1
  const shown = wrapped.filter(({ length }) => (room -= length) >= 0).length
  // The daemon may have left out still more.
  const note = `… ${lines.length - shown}${prompt?.isWhole ? '' : '+'} left out`
  return literal([...rows.slice(0, KEY.lines - 1), note].join('\n'))
}

export function detailOnLine(prompt: Prompt | undefined): string {
  return plain(detailOf(prompt).join('↵'))
}

export function duration(seconds: number | undefined): string {
  if (seconds === undefined) return ''
  const minutes = Math.floor(seconds / 60)
  if (minutes < 1) return `${seconds}s`
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`
}

/** A weekday and a local time, or else the provider's own words. */
export function resetTime(text: string | null | undefined): string {
  const time = text && /^\d{4}-\d\d-\d\dT/.test(text) ? Date.parse(text) : NaN
  if (Number.isNaN(time)) return plain(text)
  return new Date(time).toLocaleString('en-GB', { weekday: 'short', hour: '2-digit', minute: '2-digit' })
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1)
}
