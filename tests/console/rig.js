import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { after, before } from 'node:test'
import { promisify } from 'node:util'
import { chromium } from 'playwright-core'

const { DECKWIRE_BIN, CHROMIUM, DECKWIRE_SCREENSHOTS } = process.env
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true }
let browser

before(async () => {
  // No name resolves, so neither the page nor the browser can reach anything but loopback.
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server']
  browser = await chromium.launch({ executablePath: CHROMIUM, args })
})
after(() => browser.close())

export const seeOn = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor()

/** A daemon with its console open. The test fails if the page throws or asks any other origin. */
export async function open(t, flags = [], screen = {}) {
  const home = await mkdtemp(join(tmpdir(), 'deckwire-'))
  // With no program on its path, `deckwire console` starts no browser.
  const env = { HOME: home, DECKWIRE_HOME: home, PATH: home }
  const children = []
  const start = (...args) => {
    const child = spawn(DECKWIRE_BIN, args, { env, stdio: ['ignore', args[0] === 'serve' ? 'pipe' : 'ignore', 'ignore'] })
    children.push({ child, ended: once(child, 'exit') })
    return child
  }
  const serve = async (...args) => {
    const daemon = start('serve', ...(args.includes('--port') ? [] : ['--port', '0']), ...args)
    const lines = createInterface(daemon.stdout)
    const [line] = await Promise.race([once(lines, 'line'), once(lines, 'close')])
    assert.ok(line, 'the daemon did not start')
    return { daemon, origin: line.replace('listening on ws', 'http') }
  }
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...screen })
  const page = await context.newPage()
  const problems = []
  t.after(async () => {
    await context.close()
    for (const { child } of children) child.kill('SIGKILL')
    await Promise.all(children.map(({ ended }) => ended))
    await rm(home, { recursive: true })
    assert.deepEqual(problems, [])
  })

  const { daemon, origin } = await serve(...flags)
  context.setDefaultTimeout(60_000)
  page.on('pageerror', (error) => problems.push(error.message))
  page.on('console', (message) => message.text().includes('Content Security') && problems.push(message.text()))
  page.on('request', (request) => request.url().startsWith(origin) || problems.push(request.url()))
  const run = async (...args) => (await promisify(execFile)(DECKWIRE_BIN, args, { env })).stdout.trim()
  const newLink = async () => JSON.parse(await run('console', '--json')).url
  const link = flags.includes('--no-require-token') ? `${origin}/console` : await newLink()
  await page.goto(link)

  const see = (selector, hasText) => seeOn(page, selector, hasText)
  const seeNo = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor({ state: 'detached' })
  await see('#link', 'live')
  const status = async (...args) => JSON.parse(await run('status', '--json', ...args))
  const token = (await readFile(join(home, 'auth-token'), 'utf8')).trim()
  const ask = (route, { headers, ...how } = {}) => fetch(origin + route, { ...how, headers: { ...headers, authorization: `Bearer ${token}` } })
  const call = async (method, route, body) => (await ask(route, { method, body: JSON.stringify(body) })).json()
  const restart = async (flags, meanwhile) => {
    daemon.kill('SIGKILL')
    await once(daemon, 'exit')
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

/** Saves a picture of the page, if pictures were asked for. */
export async function picture(page, name, { fullPage = true } = {}) {
  if (!DECKWIRE_SCREENSHOTS) return
  if (fullPage) await page.evaluate(() => scrollTo(0, 0))
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme })
    await page.screenshot({ path: join(DECKWIRE_SCREENSHOTS, `${name}-${colorScheme}.png`), fullPage })
  }
}
