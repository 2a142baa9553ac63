// The stream from the daemon, and whether what the page shows is still true.

import { sleep } from './api.js'
import { $, on, setText } from './dom.js'
import { currentKey, enter, takeCode } from './key.js'
import { clock } from './text.js'

/** The daemon speaks every second. */
const SILENT_MS = 3500
const RETRY_MS = 500

let watchdog
let heardAt
let hangUp

function show(link, badge, outage = '') {
  document.body.dataset.link = link
  $('link').dataset.tone = link === 'live' ? 'good' : 'bad'
  $('way-in').hidden = link !== 'locked'
  document.querySelector('main').hidden = link === 'locked' && !heardAt
  setText($('link'), badge)
  setText($('outage'), outage)
}

function lose(why) {
  clearTimeout(watchdog)
  if (why === 'locked') return show('locked', 'no key')
  show('lost', 'not answering', `The daemon is not answering.${heardAt ? ` The page shows what it last said, at ${clock(heardAt)}.` : ''}`)
}

/** Passes on each update, and gives the reason why the stream ended, unless the page ended it. */
function listen(params, take) {
  const token = currentKey()
  const socket = new WebSocket(`ws://${location.host}/operator/events?${new URLSearchParams(token ? { ...params, token } : params)}`)
  return new Promise((resolve) => {
    hangUp = (why) => {
      socket.onmessage = socket.onclose = null
      socket.close()
      resolve(why)
    }
    socket.onclose = () => hangUp('silent')
    socket.onmessage = ({ data }) => {
      const update = JSON.parse(data)
      if (update.cutOff) hangUp('locked')
      heardAt = Date.now()
      show('live', 'live')
      take(update, params)
      // Set after the drawing, which on a slow machine can itself take that long.
      clearTimeout(watchdog)
      watchdog = setTimeout(lose, SILENT_MS, 'silent')
    }
  })
}

export const listenAfresh = () => hangUp?.()

export async function keepListening(paramsNow, take) {
  takeCode()
  // A link that is pasted into this tab loads no page.
  on(window, 'hashchange', () => takeCode() && listenAfresh())
  for (;;) {
    const why = await enter().then((isIn) => (isIn ? listen(paramsNow(), take) : 'locked'), () => 'silent')
    if (!why) continue
    lose(why)
    await sleep(RETRY_MS)
  }
}
