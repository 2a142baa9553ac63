// The history of prompts, with each press that was aimed at them.

import { $, fill, fromTemplate, on, reconcile } from './dom.js'
import { clock, counted, holder, joined, sender } from './text.js'

const TONES = { open: 'wait', answered: 'good' }
const KINDS = { gate: 'gate', question: 'question', terminal: 'terminal only' }

const drawn = new WeakMap()
let prompts = new Map()
let strays = []
/** How far the list was scrolled to keep the row under the pointer in its place. */
let shift = 0

const list = $('prompts')

function describePress({ at, by, what, refused }) {
  return {
    tone: refused ? 'bad' : 'good',
    what,
    about: joined(`by ${by ? sender(by.name, by.socket) : 'the daemon’s host program'}`, holder(by?.device), clock(at)),
    problem: refused && `Refused, ${refused.code}: ${refused.message}`,
  }
}

function describe({ at, sessionId, kind, questions, status, endedAt, forgotten }, isQueued) {
  if (!kind) return { tone: 'bad', title: 'No known prompt', about: clock(at), badge: 'refused' }
  return {
    tone: isQueued ? '' : TONES[status],
    title: sessionId,
    about: joined(KINDS[kind], clock(at), endedAt && `open for ${((endedAt - at) / 1000).toFixed(1)}\u00a0s`),
    badge: isQueued ? 'queued' : status.replace('_', ' '),
    says: questions.flatMap(({ text, detail, options }) => [...text, ...detail, options.join('   ')]).filter(Boolean),
    detail: forgotten && `${counted(forgotten, 'earlier refusal')} left out`,
  }
}

function render() {
  const onShow = new Map()
  for (const prompt of prompts.values()) {
    if (prompt.status === 'open' && !onShow.has(prompt.sessionId)) onShow.set(prompt.sessionId, prompt)
  }
  const onlyRefused = $('refused-only').checked
  const entries = [...prompts.values(), ...strays].filter(({ presses }) => !onlyRefused || presses.some(({ refused }) => refused))
  entries.sort((one, other) => one.at - other.at).reverse()
  const pointedAt = list.querySelector(':scope > :hover')
  const [place, scrolled] = [pointedAt?.getBoundingClientRect().top, list.scrollTop]
  list.dataset.empty = onlyRefused ? 'No press has been refused.' : 'Nothing has been asked yet.'
  reconcile(list, entries, ({ serial }) => serial, () => fromTemplate('asked'), (element, entry) => {
    const isQueued = entry.status === 'open' && onShow.get(entry.sessionId) !== entry
    const before = drawn.get(element)
    if (before?.entry === entry && before.isQueued === isQueued) return
    drawn.set(element, { entry, isQueued })
    fill(element, describe(entry, isQueued))
    element.querySelector('.presses').replaceChildren(...entry.presses.map((press) => fill(fromTemplate('press'), describePress(press))))
  })
  if (!pointedAt?.isConnected) return
  const moved = pointedAt.getBoundingClientRect().top - place
  list.scrollTop += moved
  shift += list.scrollTop - scrolled
}

export function showPrompts(update) {
  for (const prompt of update.changed) prompts.set(prompt.serial, prompt)
  prompts = new Map(update.kept.map((serial) => [serial, prompts.get(serial)]))
  strays = update.strays.map((press, place) => ({ serial: `stray ${place}`, at: press.at, presses: [press] }))
  render()
}

on(list, 'pointerleave', () => {
  // Back to the newest, unless someone has scrolled.
  if (Math.abs(list.scrollTop - shift) < 1) list.scrollTop = 0
  shift = 0
})
on($('refused-only'), 'change', render)
