import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { test } from 'node:test'
import { open } from './rig.js'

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

  await Promise.all([page.waitForResponse(/traffic=false/), page.getByLabel('Capture').uncheck()])
  await pad({ type: 'review_run', sessionId: 'shop' })
  await see('#commands li', 'review_run')
  await seeNo('#traffic li', 'review_run')
})

test('an export has no token, keeps odd frames as they were, and plays in serve --replay', async (t) => {
  const token = '5ec7e7'.padEnd(32, 'a1')
  const { page, home, serve, status, see, post, addSessions, connect } = await open(t, ['--like', 'node', '--fault', 'odd-fields'], { token })
  await addSessions(['shop'])
  await post('/operator/sessions/shop/prompts', { question: `Allow Bash: echo ${token}` })
  await connect('Sign')
  await (await connect('Pad'))(`{"type":\n"${token}"}`, 'not\njson')
  await see('#traffic li', '↓Pad #2sessions_list')
  await see('#traffic li', '↑Pad #2unreadable')
  await page.getByRole('button', { name: 'Export' }).click()
  await see('#notice', 'Choose the surface first')

  await page.getByLabel('Traffic of').selectOption('Pad #2')
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name: 'Export' }).click()])
  const file = join(home, download.suggestedFilename())
  await download.saveAs(file)
  const recording = await readFile(file, 'utf8')
  for (const part of ['"dir":"out"', 'pairingUrl', 'red \\ud83d', '"totalTokens":1200.0']) assert.ok(recording.includes(part), part)
  for (const part of [token, 'Sign']) assert.ok(!recording.includes(part), part)

  const replay = await serve('--replay', file, '--data-dir', join(home, 'replay'))
  const { prompts } = await status('--url', replay.origin)
  assert.deepEqual(prompts.map(({ question }) => question), [`Allow Bash: echo ${'0'.repeat(32)}`])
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
    const { TrafficLog } = await import('/console/traffic-log.js')
    return [[6000, 10], [20, 1_000_000]].map(([count, size]) => {
      const log = new TrafficLog()
      log.add({ missed: 7, lines: Array.from({ length: count }, (_, socket) => ({ socket, text: 'x'.repeat(size) })) })
      return [log.lines.length, log.sockets.size, log.lost, log.lines.at(-1).socket]
    })
  })
  assert.deepEqual(kept, [[5000, 5000, 1007, 5999], [16, 16, 11, 19]])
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
    'option 9 by Pad #1 Refused, no_such_option: no listed option has that index',
    '[1] release by Pad #1',
    'option 0 by Outbox of a reader at 127.0.0.1 Refused, not_waiting: the session shows no prompt',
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
