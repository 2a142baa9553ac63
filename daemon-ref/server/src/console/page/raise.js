// Raising a prompt, and the form for it.

import { call, sessionRoute, sleep } from './api.js'
import { $, notice, on, reconcile, setText, showOptions } from './dom.js'
import { visible } from './text.js'

const form = $('raise')

/** Commas part the labels, but not inside quotes of any style or after a backslash. */
function labelsIn(text) {
  const label = /\s*(?:["“„]([^"“”]*)["”“]\s*(?=,|$)|((?:\\,|[^,])*))/g
  const read = ([, quoted, bare]) => (quoted ?? bare.replaceAll('\\,', ',')).trim()
  return [...text.matchAll(label)].map(read).filter(Boolean)
}

export async function raise(session, body) {
  const { id } = await call('POST', sessionRoute(session, '/prompts'), body)
  notice(`Asked on ${session}. ${body.terminal ? 'Surfaces show it, but cannot answer it. Set a state to end it.' : 'Answer it from a surface.'}`)
  tellOutcome(session, id)
}

async function tellOutcome(session, id) {
  // Asked again and again, since a browser keeps only a few requests open to one host.
  let outcome = { status: 'open' }
  while (outcome?.status === 'open') {
    await sleep(500)
    outcome = await call('GET', `/operator/prompts/${id}`).catch(() => undefined)
  }
  if (outcome) notice(`${session}: ${outcome.answer ? `answered ${outcome.answer}` : outcome.status}`)
}

export function offerSessions(sessions) {
  const select = form.elements.session
  const [hadOptions, chosen] = [select.length > 0, select.value]
  showOptions(select, sessions.map(({ id }) => [id, id]))
  // When the chosen session ends, the browser would choose another unasked.
  if (hadOptions && select.value !== chosen) select.value = chosen
}

function showLabels() {
  $('options').hidden = !['question', 'group'].includes(form.elements.kind.value)
  const chip = () => Object.assign(document.createElement('li'), { className: 'badge' })
  reconcile($('labels'), labelsIn(form.elements.options.value), (_, at) => at, chip, (element, label) => setText(element, visible(label)))
}

on(form, 'input', showLabels)
showLabels()

on(form, 'submit', () => {
  const { session, kind, question, options } = Object.fromEntries(new FormData(form))
  const asked = { question, options: labelsIn(options) }
  if (!$('options').hidden && !asked.options.length) throw new Error('A question needs an option. Write some, with commas between.')
  const bodies = {
    gate: { question },
    terminal: { question, terminal: true },
    question: asked,
    group: { questions: [asked, { question: 'Are you sure?', options: ['Yes', 'No'] }] },
  }
  return raise(session, bodies[kind])
})
