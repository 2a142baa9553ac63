import { displayText } from 'deckwire'

/** An agent's text for a button. Companion would take a shell's `$(…)` for a variable, and hide it. */
export function plain(text: string | null | undefined, columns = 500): string {
  return text ? displayText(text, columns).replaceAll('$(', '$ (') : ''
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
