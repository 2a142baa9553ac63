import assert from 'node:assert/strict'
import { after } from 'node:test'

import { newPage, openBrowser } from '../kit/browser.mjs'
import { Home, binary } from '../kit/kit.mjs'

export { picture } from '../kit/browser.mjs'
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true }
const { browser } = await openBrowser()
after(() => browser.close())

export const seeOn = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor()

/** A daemon with its console open. The test fails if the page throws or asks any other origin. */
export async function open(t, flags = [], screen = {}) {
  const machine = new Home(t)
  const { home } = machine
  // With no program on its path, `deckwire console` starts no browser.
  Object.assign(machine.env, { DECKWIRE_HOME: home, PATH: home })
  const start = (...args) => machine.start(binary, ...args)
  const serve = (...args) => machine.serve(...args)
  const run = (...args) => machine.deckwire(...args)
  const daemon = await serve(...flags)
  const [{ origin }, { token }] = [daemon, machine]

  const { page, problems } = await newPage(t, browser, { viewport: { width: 1440, height: 900 }, ...screen })
  page.on('console', (message) => message.text().includes('Content Security') && problems.push(message.text()))
  page.on('request', (request) => request.url().startsWith(origin) || problems.push(request.url()))
  const newLink = async () => JSON.parse(await run('console', '--json')).url
  const link = flags.includes('--no-require-token') ? `${origin}/console` : await newLink()
  await page.goto(link)

  const see = (selector, hasText) => seeOn(page, selector, hasText)
  const seeNo = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor({ state: 'detached' })
  await see('#link', 'live')
  const status = async (...args) => JSON.parse(await run('status', '--json', ...args))
  const ask = (route, { headers, ...how } = {}) => fetch(origin + route, { ...how, headers: { ...headers, authorization: `Bearer ${token}` } })
  const call = async (method, route, body) => (await ask(route, { method, body: JSON.stringify(body) })).json()
  const restart = async (flags, meanwhile) => {
    await daemon.stop('SIGKILL')
    await meanwhile?.()
    await serve('--port', new URL(origin).port, ...flags)
  }
  const post = (route, body) => call('POST', route, body)
  const addSessions = async (ids, fields = { lasting: false }) => {
    for (const id of ids) await post('/operator/sessions', { id, projectName: id, ...fields })
    await see('#sessions li', ids.at(-1))
  }

  /** A bare socket that registers under `label`. It lives in the page, and so ends at a reload. */
  const connect = async (label, url = `${origin.replace('http', 'ws')}?token=${token}`) => {
    const socket = await page.evaluateHandle(async (url) => {
      const socket = new WebSocket(url)
      await new Promise((resolve) => (socket.onopen = resolve))
      return socket
    }, url)
    const send = (...frames) => socket.evaluate((socket, all) => all.forEach((it) => socket.send(typeof it === 'string' ? it : JSON.stringify(it))), frames)
    await send({ type: 'client_register', clientType: 'test', clientLabel: label })
    await see('#surfaces li', label)
    return send
  }
  return { page, home, origin, link, token, daemon, serve, restart, start, run, newLink, status, see, seeNo, ask, call, post, addSessions, connect }
}

export async function tabTo(page, target) {
  for (let presses = 0; presses < 80; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return presses
    await page.keyboard.press('Tab')
  }
  assert.fail(`the keyboard never reaches ${target}`)
}
