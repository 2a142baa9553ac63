// Every command that the daemon received, newest first.

import { call } from './api.js'
import { $, fill, fromTemplate, notice, on, reconcile } from './dom.js'
import { clock, holder, joined, sender, shortened } from './text.js'

const FIRST_SHOWN = 100
/** As many as the daemon remembers. */
const MOST_SHOWN = 2000

/** Newest first, with no gap. */
let records = []
let room = FIRST_SHOWN
/** The daemon has forgotten those before this one. */
let oldestKept = 1

function describe({ at, surface, surfaceName, device, command, refused }) {
  // A socket's command has a `type`, inside `command` if it is wrapped. An Outbox decision has an `action`.
  const sent = command?.constructor === Object ? command : { text: command }
  const inner = sent.command?.constructor === Object ? { ...sent.command, command: undefined } : {}
  const { type, action, surface: offer, ...rest } = { ...sent, ...inner }
  const fields = Object.entries(rest).filter(([, value]) => value !== undefined)
  const text = (value) => typeof value === 'string' && value
  return {
    tone: refused ? 'bad' : 'good',
    title: shortened(text(type) || text(action) || 'unreadable', 60),
    about: joined(clock(at), sender(surfaceName, surface), holder(device)),
    badge: refused?.code ?? 'accepted',
    problem: refused && `Refused: ${refused.message}`,
    detail: shortened(joined(
      ...fields.map(([name, value]) => `${name} ${JSON.stringify(value)}`),
      text(offer?.profiles?.[0]?.id),
    )),
  }
}

function render() {
  records = records.slice(0, room)
  reconcile($('commands'), records, ({ seq }) => seq, (record) => fill(fromTemplate('entry'), describe(record)))
  $('older').disabled = !(records.at(-1)?.seq > oldestKept) || records.length === MOST_SHOWN
}

export function addCommands(fresh) {
  if (!fresh.length) return
  // After a flood, the commands in the gap come back through Show older.
  const hasGap = records[0]?.seq < fresh[0].seq - 1
  records = [...fresh.toReversed(), ...(hasGap ? [] : records.filter(({ seq }) => seq < fresh[0].seq))]
  render()
}

export function forgetCommands() {
  [records, room, oldestKept] = [[], FIRST_SHOWN, 1]
  render()
}

on($('older'), 'click', async () => {
  const before = records.at(-1).seq
  room = MOST_SHOWN
  const { commands } = await call('GET', '/operator/events/commands', undefined, { before })
  if (records.at(-1)?.seq !== before) return
  if (!commands.length) {
    oldestKept = before
    notice('The daemon remembers no older command.')
  }
  records.push(...commands.toReversed())
  render()
  const first = $('commands').querySelector(`[data-key="${before - 1}"]`)
  if (first) $('commands').scrollTop += first.getBoundingClientRect().top - $('commands').getBoundingClientRect().top
})
