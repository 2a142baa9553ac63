// Drawing and events. Text from agents and surfaces reaches the page only through `textContent`.

import { visible } from './text.js'

const NOTICE_MS = 8000

export const $ = (id) => document.getElementById(id)

/** Leaves the same text alone, so that a selection in it lasts. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text
}

/** A line is text, or else a line of a detail, whose kind gives it its colour. */
function setLines(element, lines) {
  const texts = lines.map((line) => visible(line.text ?? line))
  if (element.textContent === texts.join('\n')) return
  element.replaceChildren(...lines.map(({ kind }, at) => {
    const text = texts[at] + (at + 1 < lines.length ? '\n' : '')
    return kind ? Object.assign(document.createElement('span'), { className: `detail-line is-${kind}`, textContent: text }) : text
  }))
}

let noticeTimer
export function notice(text, tone = '') {
  setText($('notice'), visible(text))
  $('notice').dataset.tone = tone
  clearTimeout(noticeTimer)
  noticeTimer = setTimeout(() => setText($('notice'), ''), NOTICE_MS)
}

/** Listens, and shows what the handler throws. A form is not sent again while it is on its way. */
export function on(element, type, handle) {
  let isSending = false
  element.addEventListener(type, async (event) => {
    if (type === 'submit') event.preventDefault()
    if (isSending) return
    isSending = type === 'submit'
    try {
      await handle(event.target, event)
    } catch (error) {
      notice(error.message, 'bad')
    }
    isSending = false
  })
}

/** A button that makes or ends something takes a double click, or a key held down, as one press. */
function dropRepeat(event) {
  const isRepeat = event.detail > 1 || (event.repeat && event.key === 'Enter')
  if (!isRepeat || !event.target.closest('form, dialog, .controls')) return
  if (event.type === 'click' && !event.target.matches('button')) return
  event.preventDefault()
  event.stopPropagation()
}
for (const type of ['click', 'keydown']) document.addEventListener(type, dropRepeat, { capture: true })

/** Brings a list up to date, and keeps each item's element so that the focus stays where it is. */
export function reconcile(list, items, keyOf, create, update) {
  const keys = items.map((item, at) => String(keyOf(item, at)))
  const wanted = new Set(keys)
  const elements = new Map()
  for (const element of [...list.children]) {
    if (wanted.has(element.dataset.key)) elements.set(element.dataset.key, element)
    else element.remove()
  }
  let next = list.firstElementChild
  items.forEach((item, at) => {
    const element = elements.get(keys[at]) ?? create(item)
    if (!elements.has(keys[at])) element.dataset.key = keys[at]
    update?.(element, item)
    if (element === next) next = next.nextElementSibling
    else list.insertBefore(element, next)
  })
}

export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true)

/** Writes each text, or list of lines, into the slot of its name. An inner list keeps its own. */
export function fill(element, texts) {
  const tone = texts.tone || ''
  if (element.dataset.tone !== tone) element.dataset.tone = tone
  for (const slot of element.querySelectorAll('[data-text]')) {
    if (slot.closest('li') === element) setLines(slot, [texts[slot.dataset.text] || []].flat())
  }
  return element
}

export function showEntries(id, items, keyOf, describe) {
  reconcile($(id), items, keyOf, () => fromTemplate('entry'), (element, item) => fill(element, describe(item)))
}

/** `options` are pairs of a value and its label. */
export function showOptions(select, options) {
  reconcile(select, options, ([value]) => value, ([value]) => new Option('', value), (option, [, label]) => setText(option, visible(label)))
}
