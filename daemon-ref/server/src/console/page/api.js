// Requests to the daemon.

import { bearing, currentKey } from './key.js'

const GIVE_UP_MS = 15_000

export const isLive = () => document.body.dataset.link === 'live'
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
export const sessionRoute = (id, rest = '') => `/operator/sessions/${encodeURIComponent(id)}${rest}`

export async function request(method, route, { body, params } = {}) {
  // A suspended daemon would obey when it wakes, long after the click.
  if (!isLive()) throw new Error('The page has no link to the daemon, so nothing was sent.')
  // An order may start an agent, which takes its time.
  const signal = method === 'GET' ? AbortSignal.timeout(GIVE_UP_MS) : undefined
  const url = `${route}?${new URLSearchParams(params)}`
  const response = await fetch(url, { method, headers: bearing(currentKey()), body: JSON.stringify(body), cache: 'no-store', signal })
  if (response.status < 400) return response
  const { error, message } = await response.json()
  throw new Error(message ?? error)
}

export async function call(method, route, body, params) {
  return (await request(method, route, { body, params })).json()
}

/** Runs `look` again and again while the page can be seen. A failure waits for the next round. */
export async function keepLooking(everyMs, look) {
  for (;;) {
    const mayLook = isLive() && !document.hidden
    if (mayLook) await look().catch(() => {})
    await sleep(mayLook ? everyMs : 200)
  }
}
