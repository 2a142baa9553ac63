// The list of sessions: its rows, its filter and its keys.

import { call, sessionRoute } from './api.js'
import { $, fill, fromTemplate, notice, on, reconcile, setText } from './dom.js'
import { raise } from './raise.js'
import { LINGER_MS, Roster, isWaiting } from './roster.js'
import { counted, joined, matcher, visible } from './text.js'

/** In a longer list, Tab visits only the current row, and the arrows move between rows. */
const MOST_ROWS_TO_TAB = 10
const DOUBLE_PRESS_MS = 700

const list = $('sessions')
const roster = new Roster()
const drawn = new WeakMap()
const endPressedAt = new WeakMap()
let focusId
let currentId
let isPointedAt = false
let sweepTimer
/** Whether a key is down that steps through a closed menu, which browsers report as a choice. */
let isStepping = false
/** The state menu whose choice waits for Enter. */
let undecided

function toneOf(row) {
  if (row.ended) return ''
  if (row.alive === false || row.state === 'disconnected') return 'bad'
  return isWaiting(row) ? 'wait' : { idle: 'good', processing: 'busy' }[row.state]
}

function describe(row) {
  const about = joined(row.id !== row.projectName && row.id, row.agentType, row.id === focusId && 'focused')
  const base = { tone: toneOf(row), project: row.projectName, about }
  if (row.ended === 'saved') return { ...base, detail: 'Stopped, and saved', end: 'Reopen' }
  if (row.ended) return { ...base, detail: 'Ended', end: 'Kill' }
  const { question, detail, options, queue } = row.shown
  const work = row.currentTool ? `${row.currentTool} ${row.activity ?? ''}` : row.currentTask
  return {
    ...base,
    queued: queue.length && `+${queue.length} queued`,
    prompt: question,
    context: detail,
    options: options.join('   '),
    queue: queue.map((text) => `Then: ${text}`),
    detail: joined(
      row.askGroupCount ? `question ${row.askGroupIndex + 1} of ${row.askGroupCount}` : '',
      row.requestId ? !queue.length && `request ${row.requestId}` : !row.options && (work ?? row.lastEventText),
      row.queuedDirectives ? `${counted(row.queuedDirectives, 'text')} for the agent queued` : '',
      row.reviewStatus && `review ${row.reviewRisk ?? row.reviewStatus}`,
    ),
    end: 'Kill',
  }
}

/** A row has a fixed height, and offers More when its text does not fit. */
const overflow = new ResizeObserver((changes) => {
  for (const { target: body } of changes) {
    const more = body.parentElement.nextElementSibling
    more.hidden = more.ariaExpanded === 'false' && body.offsetHeight <= body.parentElement.clientHeight + 1
    if (!body.isConnected) overflow.unobserve(body)
  }
})

function createRow() {
  const element = fromTemplate('session')
  overflow.observe(element.querySelector('.body'))
  return element
}

function showRow(element, row, isTabbable) {
  const texts = describe(row)
  const looks = JSON.stringify([texts, row.state, isTabbable])
  if (drawn.get(element) === looks) return
  drawn.set(element, looks)
  fill(element, texts)
  element.dataset.ended = Boolean(row.ended)
  element.querySelector('.name').title = visible(joined(texts.project, texts.about))
  const state = element.querySelector('select')
  state.disabled = Boolean(row.ended)
  if (state !== undecided) state.value = row.state ?? ''
  for (const control of element.querySelectorAll('[data-act]')) {
    const { act } = control.dataset
    // Not `disabled`, which would drop the focus.
    control.ariaDisabled = act !== 'more' && Boolean(row.ended) && !(act === 'end' && row.ended === 'saved')
    control.ariaLabel = `${{ state: 'State', more: 'More' }[act] ?? control.textContent}: ${visible(row.id)}`
    control.tabIndex = isTabbable ? 0 : -1
  }
}

function render() {
  const matches = matcher($('session-filter').value)
  const words = (row) => joined(row.projectName, row.id, row.agentType, row.ended ? 'stopped' : row.state, isWaiting(row) && 'waiting', row.question)
  const rows = roster.arrange({
    isWanted: (row) => (!$('waiting-only').checked || isWaiting(row)) && matches(words(row)),
    isHeld: isPointedAt,
    focusedId: list.querySelector(':scope > :focus-visible, :scope > :has(:focus-visible)')?.dataset.key,
    now: performance.now(),
  })
  const tabStop = (rows.find(({ id }) => id === currentId) ?? rows[0])?.id
  const isTabbable = ({ id }) => rows.length <= MOST_ROWS_TO_TAB || id === tabStop
  reconcile(list, rows, (row) => row.id, createRow, (element, row) => showRow(element, row, isTabbable(row)))

  const living = [...roster.rows.values()].filter((row) => !row.ended)
  const waiting = living.filter(isWaiting).length
  list.dataset.empty = roster.rows.size ? 'No session matches.' : 'No session yet. Create one below.'
  setText($('tally'), joined(counted(living.length, 'session'), `${waiting} waiting`))
  document.title = `${waiting ? `(${waiting}) ` : ''}Deckwire console`
  clearTimeout(sweepTimer)
  if (rows.some((row) => row.ended === 'gone')) sweepTimer = setTimeout(render, LINGER_MS)
}

export function showSessions(world) {
  focusId = world.focus
  roster.update(world, performance.now())
  render()
}

/** Goes to the next or the previous row that `isWanted`, round the ends of the list. */
function step(by, isWanted = () => true) {
  const rows = by > 0 ? [...list.children] : [...list.children].reverse()
  const after = rows.findIndex((row) => row.dataset.key === currentId) + 1
  const found = [...rows.slice(after), ...rows.slice(0, after)].find((row) => isWanted(roster.rows.get(row.dataset.key)))
  found?.focus()
  return found
}

function stepToWaiting(by) {
  if (!step(by, isWaiting)) notice('No session in the list is waiting.')
}

function end(element, row, event) {
  // The second half of a double press would reopen what the first has killed.
  const isRepeat = event.timeStamp - (endPressedAt.get(element) ?? -Infinity) < DOUBLE_PRESS_MS
  endPressedAt.set(element, event.timeStamp)
  return isRepeat || call('POST', sessionRoute(row.id, row.ended ? '/reopen' : '/kill'))
}

function toggleMore(more) {
  const [window, opens] = [more.previousElementSibling, more.ariaExpanded === 'false']
  // Fixed at the present text's height, so that later text moves no row either.
  window.style.height = opens ? `${window.scrollHeight}px` : ''
  window.scrollTop = 0
  Object.assign(more, { ariaExpanded: opens, textContent: opens ? 'Less' : 'More' })
}

on(list, 'click', (control, event) => {
  const element = control.closest('li')
  if (!element || control.ariaDisabled === 'true') return
  const row = roster.rows.get(element.dataset.key)
  const acts = {
    gate: () => raise(row.id, { question: 'Allow Bash: make deploy' }),
    question: () => raise(row.id, { question: 'Which branch?', options: ['main', 'release', 'A new one'] }),
    end: () => end(element, row, event),
    more: () => toggleMore(control),
  }
  return acts[control.dataset.act]?.()
})

async function setState(select) {
  undecided = undefined
  const [element, state] = [select.closest('li'), select.value]
  // Drawn again with the next update, which shows whether the daemon took it.
  drawn.delete(element)
  // An open prompt would cover the new state.
  await call('DELETE', sessionRoute(element.dataset.key, '/prompts'))
  await call('PATCH', sessionRoute(element.dataset.key), { state, alive: state !== 'disconnected' })
}

function dropChoice() {
  if (!undecided) return
  drawn.delete(undecided.closest('li'))
  undecided = undefined
  render()
}

function onMenuKey(select, event) {
  isStepping = !event.altKey && ![' ', 'Enter', 'Tab', 'F4'].includes(event.key)
  if (event.key === 'Escape') dropChoice()
  if (event.key !== 'Enter' || select !== undecided) return
  event.preventDefault()
  return setState(select)
}

on(list, 'change', (select) => {
  if (!isStepping) return setState(select)
  undecided = select
  notice('Enter sets that state, and withdraws the session’s prompts. Escape leaves it as it is.')
})
on(list, 'focusout', (target) => target === undecided && dropChoice())
for (const type of ['keyup', 'pointerdown']) on(document, type, () => (isStepping = false))

on(list, 'pointerenter', () => (isPointedAt = true))
on(list, 'pointerleave', (_, { pointerType }) => {
  isPointedAt = false
  // A finger leaves before its click arrives.
  if (pointerType !== 'touch') render()
})

on(list, 'focusin', (target) => {
  currentId = target.closest('li')?.dataset.key ?? currentId
  render()
})

on(list, 'keydown', (target, event) => {
  if (target.matches('select')) return onMenuKey(target, event)
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key]
  if (!by) return
  event.preventDefault()
  step(by)
})

on($('session-filter'), 'keydown', (_, event) => {
  if (!['Enter', 'ArrowDown'].includes(event.key) || event.isComposing) return
  event.preventDefault()
  list.firstElementChild?.focus()
})

for (const filter of [$('session-filter'), $('waiting-only')]) {
  on(filter, 'input', () => {
    roster.release()
    render()
  })
}

on($('next-waiting'), 'click', () => stepToWaiting(1))

on(document, 'keydown', (target, event) => {
  const takesLetters = target.matches('select, input:not([type=checkbox], [type=range])')
  if (takesLetters || event.ctrlKey || event.metaKey || event.altKey) return
  const act = { '/': () => $('session-filter').focus(), w: () => stepToWaiting(event.shiftKey ? -1 : 1) }[event.key.toLowerCase()]
  if (act) event.preventDefault()
  act?.()
})

on($('create'), 'submit', async (form) => {
  await call('POST', '/operator/sessions', { projectName: form.elements.project.value })
  form.reset()
})
