// Wording that every part of the page shares.

const SHORT_CHARS = 400

/** Spells out control and direction characters, which could hide or reorder a name. A prompt comes marked already. */
export function visible(text) {
  const escape = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`
  return String(text ?? '').replace(/[\t\n]/g, ' ').replace(/[\p{Cc}\p{Bidi_Control}]/gu, escape)
}

export const joined = (...parts) => parts.filter((part) => part || part === 0).join(' · ')
export const shortened = (text, most = SHORT_CHARS) => (text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text)
export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

const time = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' }
export const clock = new Intl.DateTimeFormat('en', time).format
export const dayAndClock = new Intl.DateTimeFormat('en', { ...time, month: 'short', day: 'numeric' }).format
export const preciseClock = new Intl.DateTimeFormat('en', { ...time, fractionalSecondDigits: 3 }).format

/** Names the sender of a command. The number tells two sockets of one name apart. */
export function sender(name, socket) {
  if (socket) return name ? `${name} #${socket}` : `socket ${socket}`
  return `Outbox of ${name}`
}

/** Whose token a sender showed. Unlike its name, it cannot choose this. */
export const holder = (device) => device && (device === 'owner' ? 'owner’s token' : `device ${device}`)

/** A test for text that has every word of `query`, and none that is written after a minus. */
export function matcher(query) {
  const words = query.normalize().toLowerCase().split(/\s+/).filter((word) => word && word !== '-')
  return (text) => {
    const plain = words.length ? text.normalize().toLowerCase() : ''
    return words.every((word) => (word.startsWith('-') ? !plain.includes(word.slice(1)) : plain.includes(word)))
  }
}
