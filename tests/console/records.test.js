import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { test } from 'node:test'
import { open } from './rig.js'

async function exported(page, home) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name: 'Export' }).click()])
  const file = join(home, download.suggestedFilename())
  await download.saveAs(file)
  return { file, recording: await readFile(file, 'utf8') }
}

const focus = (sessionId) => ({ type: 'focus_session', sessionId })

test('traffic is shown both ways with times, and can be filtered and paused', async (t) => {
  const { page, see, seeNo, addSessions, connect } = await open(t)
  await addSessions(['shop'])
  const [pad, sign] = [await connect('Pad'), await connect('Sign')]
  await sign('{"type":"query_usage","n":1.0,"list":[]}')
  await see('#traffic li', /^\d\d:\d\d:\d\d\.\d{3}↓Pad #1sessions_list/)
  await page.locator('#traffic li', { hasText: '↑Sign #2query_usage' }).click()
  await see('#traffic-frame', /from Sign #2\n\{\n {2}"type": "query_usage",\n {2}"n": 1\.0,\n {2}"list": \[\]\n\}$/)

  const kinds = () => page.locator('#traffic li strong').allTextContents()
  await page.getByLabel('Filter frames').fill('sign query_usage')
  assert.deepEqual(await kinds(), ['query_usage'])
  await page.getByLabel('Traffic of').selectOption('Pad #1')
  await page.getByLabel('Direction').selectOption('out')
  await page.getByLabel('Filter frames').fill('-pong')
  assert.deepEqual(await kinds(), ['client_register'])

  await page.getByLabel('Filter frames').fill('SHOP')
  await page.getByRole('button', { name: 'Pause' }).click()
  await pad(focus('shop'))
  await see('#commands li', 'focus_session')
  await see('#traffic-status', /paused, [1-9]\d* new/)
  assert.deepEqual(await kinds(), [])
  await page.getByRole('button', { name: 'Resume' }).click()
  await see('#traffic li', 'focus_session')

  await page.getByLabel('Capture').uncheck()
  await see('#traffic li', 'Capture was off')
  await pad({ type: 'review_run', sessionId: 'shop' })
  await see('#commands li', 'review_run')
  await seeNo('#traffic li', 'review_run')
})

test('an export has no token, keeps odd frames as they were, and plays in serve --replay', async (t) => {
  const { page, home, token, serve, status, see, post, addSessions, connect } = await open(t, ['--like', 'node', '--fault', 'odd-fields'])
  await addSessions(['shop'])
  await post('/operator/sessions/shop/prompts', { question: `Allow Bash: echo ${token}` })
  await connect('Sign')
  await (await connect('Pad'))(`{"type":\n"${token}"}`, 'not\njson')
  await see('#traffic li', '↓Pad #2sessions_list')
  await see('#traffic li', '↑Pad #2unreadable')
  await page.getByRole('button', { name: 'Export' }).click()
  await see('#notice', 'Choose the surface first')

  await page.getByLabel('Traffic of').selectOption('Pad #2')
  const { file, recording } = await exported(page, home)
  for (const part of ['"dir":"out"', 'pairingUrl', 'red \\ud83d', '"totalTokens":1200.0']) assert.ok(recording.includes(part), part)
  for (const part of [token, 'Sign', '"gap']) assert.ok(!recording.includes(part), part)

  const replay = await serve('--replay', file, '--data-dir', join(home, 'replay'), '--no-require-token')
  const { prompts } = await status('--url', replay.origin)
  assert.deepEqual(prompts.map(({ question }) => question), [`Allow Bash: echo ${'0'.repeat(32)}`])

  const tab = await page.context().newPage()
  await tab.goto(`${replay.origin}/console`)
  const heard = await tab.evaluate(() => new Promise((resolve) => {
    const [socket, frames] = [new WebSocket(`ws://${location.host}`), []]
    const surface = { protocol: 1, clientId: 'org.example.test', clientVersion: '1', productId: 'org.example.test', profiles: [{ id: 'display-only/v1', capabilities: ['sessions.read'] }] }
    socket.onopen = () => socket.send(JSON.stringify({ type: 'client_register', clientType: 'test', surface }))
    socket.onmessage = ({ data }) => (data.includes('sessions_list') ? resolve(frames) : frames.push(data))
  }))
  assert.deepEqual(heard.slice(-3), ['{"type":"hologram","depth":3}', '{not json', 'null'])
})

test('an export has no token of an earlier time, and keeps ids apart', async (t) => {
  const { page, home, origin, token, run, see, newLink, connect } = await open(t)
  await run('rotate-token')
  await see('#way-in')
  await page.goto(await newLink())
  await see('#link', 'live')
  const fresh = (await readFile(join(home, 'auth-token'), 'utf8')).trim()
  const pad = await connect('Pad', `${origin.replace('http', 'ws')}?token=${fresh}`)
  await pad({ type: 'leak', all: [token, 'ab'.repeat(16), token, `\f${token}`, `token%3D${token}`, fresh] }, `junk ${token}`)
  await see('#traffic li', 'junk')
  const { recording } = await exported(page, home)
  for (const secret of [token, fresh]) assert.ok(!recording.includes(secret))
  const [one, other, same] = JSON.parse(recording.split('\n').find((line) => line.includes('leak'))).frame.all
  assert.ok(one === same && one !== other)
})

test('an export says where frames are missing', async (t) => {
  const { page, home, see, connect } = await open(t)
  const pad = await connect('Pad')
  await see('#traffic li', 'sessions_list')
  await page.getByLabel('Capture').uncheck()
  await see('#traffic li', 'Capture was off')
  const [stream] = await Promise.all([page.waitForEvent('websocket'), page.getByLabel('Capture').check()])
  await stream.waitForEvent('framereceived')
  await pad({ type: 'query_usage' })
  await see('#traffic li', 'usage_update')
  await see('#traffic li', 'query_usage')
  assert.match((await exported(page, home)).recording, /"gap":"Gap: Capture was off/)
  await see('#notice', 'Frames may be missing. Gap: Capture was off.')

  await page.getByRole('button', { name: 'Clear' }).click()
  await pad({ type: 'query_usage' })
  await see('#traffic li', 'usage_update')
  assert.match((await exported(page, home)).recording, /^.*"gap":"Gap: the log does not have the start/)
})

test('the log outlasts a restart, which is marked, and keeps the sockets of two runs apart', async (t) => {
  const { page, home, see, restart, connect } = await open(t)
  await (await connect('Pad'))(focus('before'))
  await see('#traffic li', 'before')
  await page.getByRole('button', { name: 'Pause' }).click()
  await restart([], () => see('#link', 'not answering'))
  await see('#link', 'live')
  await (await connect('Sign'))(focus('after'))
  await see('#traffic li', 'before')
  await page.getByRole('button', { name: 'Resume' }).click()
  await see('#traffic', /Pad #1.*before.*The daemon restarted\..*Sign #1.*after/s)
  await page.getByLabel('Traffic of').selectOption('Pad #1 · before a restart')
  assert.doesNotMatch((await exported(page, home)).recording, /Sign|"gap/)
})

test('a prompt’s row stays under the pointer while others come', async (t) => {
  const { page, see, post, addSessions } = await open(t)
  await addSessions(['shop'])
  const ask = async (question) => {
    await post('/operator/sessions/shop/prompts', { question })
    await see('#prompts > li', question)
  }
  await ask('The first')
  const row = page.locator('#prompts > li', { hasText: 'The first' })
  await row.hover()
  const { y } = await row.boundingBox()
  for (const question of ['The second', 'The third']) await ask(question)
  assert.ok(Math.abs((await row.boundingBox()).y - y) < 1)
  await page.mouse.move(0, 0)
  assert.equal(await page.locator('#prompts').evaluate((list) => list.scrollTop), 0)
})

test('a long log follows its end, holds still under the pointer, and reaches back', async (t) => {
  const { page, see, connect } = await open(t)
  const pad = await connect('Pad')
  await page.getByLabel('Filter frames').fill('focus_session')
  await pad(...Array.from({ length: 250 }, (_, at) => focus(`s${at}`)))
  await see('#traffic-status', '250 of')
  const last = page.locator('#traffic li', { hasText: '"s249"' })
  const distanceToEnd = () => page.locator('#traffic').evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight)
  assert.deepEqual([await page.locator('#traffic li').count(), await distanceToEnd()], [200, 0])

  await last.hover()
  const place = await last.boundingBox()
  await pad(focus('late'), focus('later'), focus('latest'))
  await see('#traffic li', 'latest')
  assert.deepEqual(await last.boundingBox(), place)
  await page.getByRole('button', { name: 'Earlier' }).hover()
  assert.equal(await distanceToEnd(), 0)
  await page.getByRole('button', { name: 'Earlier' }).click()
  assert.match(await page.locator('#traffic li').first().textContent(), /"s0"/)
})

test('the traffic log lets its oldest lines go, by count and by size', async (t) => {
  const { page } = await open(t)
  const kept = await page.evaluate(async () => {
    const { TrafficLog, framesOf } = await import('/console/traffic-log.js')
    return [[6000, 10], [20, 1_000_000]].map(([count, size]) => {
      const log = new TrafficLog()
      log.add({ missed: 7, lines: Array.from({ length: count }, (_, socket) => ({ socket, text: 'x'.repeat(size) })) })
      log.add({ missed: 1, lines: [] })
      return [log.lines.length, log.sockets.size, log.lost, log.lines.at(-2).socket, framesOf(log.lines, log.lines.at(-2).from.key).gaps.length]
    })
  })
  assert.deepEqual(kept, [[5000, 4999, 1010, 5999, 2], [16, 15, 14, 19, 2]])
})

test('the history says what was asked, who answered, and why other presses were refused', async (t) => {
  const { page, see, post, addSessions, connect } = await open(t)
  await addSessions(['shop', 'blog'])
  await post('/operator/sessions/blog/prompts', { question: 'Allow Bash: ls', timeoutSec: 0 })
  await post('/operator/sessions/shop/prompts', { question: 'Which branch?', options: ['main', 'release'] })
  const select = (index) => ({ type: 'select_option', sessionId: 'shop', index, question: 'Which branch?' })
  await (await connect('Pad'))(select(9), select(1))
  await see('#prompts > li', 'answered')
  await post('/outbox', { decisions: [{ cardId: 'session:shop', action: 'select_option', index: 0, question: 'Which branch?' }] })
  await see('#prompts > li', /blog.*timed out.*Allow Bash: ls/s)

  await page.reload()
  await see('#prompts > li', /shop.*answered.*Which branch\?/s)
  const presses = await page.locator('#prompts .presses li').allTextContents()
  assert.deepEqual(presses.map((text) => text.replace(/ · [\d:]+/, '').trim()), [
    'option 9 by Pad #1 · owner’s token Refused, no_such_option: no listed option has that index',
    '[1] release by Pad #1 · owner’s token',
    'option 0 by Outbox of a reader at 127.0.0.1 · owner’s token Refused, not_waiting: the session shows no prompt',
  ])
  await page.getByLabel('With a refused press').check()
  assert.equal(await page.locator('#prompts > li').count(), 1)
})

test('a diff has its colours and its indentation, and a long one says how many lines are left out', async (t) => {
  const { page, see, post, addSessions } = await open(t)
  await addSessions(['shop'])
  const detail = `@@ -1 +1,200 @@\n-wipe(db)${'\n+    wipe(db)'.repeat(200)}`
  await post('/operator/sessions/shop/prompts', { question: 'Allow Edit: a.py', detail })
  for (const list of ['#sessions', '#prompts']) {
    await see(`${list} .detail-line:last-child`, '… 163 more lines left out')
    const lines = page.locator(`${list} .detail-line`)
    assert.equal(await lines.nth(2).textContent(), '+    wipe(db)\n')
    assert.equal(new Set(await lines.evaluateAll((all) => all.map((it) => getComputedStyle(it).color))).size, 3)
  }
})

test('commands keep the name of a surface that has gone, and older ones can be reached', async (t) => {
  const { page, see, connect } = await open(t)
  await (await connect('Pad'))(...Array.from({ length: 120 }, (_, at) => focus(`s${at}`)))
  await see('#commands li', '"s119"')
  await page.reload()
  await see('#gone li', 'Pad')
  const older = page.getByRole('button', { name: 'Show older' })
  for (const count of [100, 121]) {
    await older.click()
    await page.locator('#commands li').nth(count - 1).waitFor()
  }
  assert.equal(await page.locator('#commands li', { hasText: 'Pad #1' }).count(), 121)
  assert.ok(await older.isDisabled())
})

test('the ledger shows what was decided, and each replay', async (t) => {
  const { page, see, post, addSessions } = await open(t)
  await addSessions(['shop'])
  await post('/operator/sessions/shop/prompts', { question: 'Allow Bash: make', requestId: 'r1' })
  const decide = (requestId, decision) => ({ cardId: 'session:shop', action: 'permission_decision', requestId, decision })
  await post('/outbox', { decisions: [decide('r1', 'deny'), decide('r0', 'allow')] })
  for (let again = 0; again < 2; again++) await post('/outbox', { decisions: [decide('r1', 'deny')] })
  await see('#ledger li', /applied.*deny.*replayed 2 times/s)
  assert.match(await page.locator('#ledger li').first().innerText(), /expired.*allow\s+session:shop$/s)
})
