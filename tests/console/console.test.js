import assert from 'node:assert/strict'
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { test } from 'node:test'
import { PHONE, open, picture, tabTo } from './rig.js'

function identityOf(productId) {
  const identity = {
    'Surface-Protocol': '1', 'Surface-Profile': 'portable-reader/v1', 'Client-Id': productId, 'Client-Version': '2.0',
    'Product-Id': productId, 'Capabilities': 'feed.pull,ota.feed', 'Board': 'xteink_x3', 'Update-Channel': 'stable',
  }
  return Object.fromEntries(Object.entries(identity).map(([name, value]) => [`AgentDeck-${name}`, value]))
}

test('by keyboard alone one creates a session and raises a question that a surface answers', async (t) => {
  const { page, run, status, see } = await open(t)
  await tabTo(page, page.getByLabel('Project'))
  await page.keyboard.type('shop\n')
  await see('#sessions li', 'shop')
  await tabTo(page, page.getByLabel('Kind'))
  await page.keyboard.press('ArrowDown')
  await tabTo(page, page.getByLabel('Text', { exact: true }))
  await page.keyboard.type('Ship it?\n')
  await see('#sessions .prompt', 'Ship it?')

  const [shown] = (await status()).prompts
  assert.deepEqual(shown.options.map(({ label }) => label), ['Yes', 'No', 'Later'])
  await run('select', shown.sessionId, '2', '--question', 'Ship it?', '--label', 'Later')
  await see('#notice', 'answered Later')
  await see('#commands li', /select_option.*accepted/s)
})

test('a live update leaves the focus where it is', async (t) => {
  const { page, run, see } = await open(t)
  for (const id of ['first', 'second']) await run('session', 'create', '--project', id, '--id', id)
  const button = page.getByRole('button', { name: 'Gate: second' })
  await tabTo(page, button)
  await run('session', 'delete', 'first')
  await run('prompt', 'second', 'go')
  await see('#sessions li', 'Done.')
  await page.keyboard.press('Enter')
  await see('#sessions li', /second.*Allow Bash/s)
})

test('it shows each surface with its grant, and why a command was refused', async (t) => {
  const { page, start, run, see } = await open(t, ['--scenario', 'approvals'])
  start('watch', '--profile', 'display-only/v1')
  await see('#surfaces li', /display-only\/v1.*sessions\.read/s)

  await page.getByLabel('fail-delivery').click()
  await see('#faults li:has(:checked)', 'fail-delivery')
  assert.match(await run('doctor'), /fail-delivery is on/)
  start('interrupt', 'gate')
  await see('#commands li', /interrupt.*undelivered.*the fault fail-delivery is on/s)
})

test('states, usage and the display that are set on the page reach a surface', async (t) => {
  const { page, run, see } = await open(t, ['--scenario', 'approvals'])
  const settled = (route) => page.waitForResponse((reply) => reply.request().method() === 'PATCH' && reply.url().includes(route))
  await Promise.all([settled('sessions'), page.getByLabel('State: gate').selectOption('disconnected')])
  await Promise.all([settled('usage'), page.getByLabel('Five hours').fill('90')])
  await Promise.all([settled('display'), page.getByLabel('Host display is on').click()])
  await see('#sessions li[data-tone=bad]', 'gate')

  const { sessions, usage, display } = JSON.parse(await run('status', '--json', '--profile', 'dashboard-live/v1'))
  assert.deepEqual([sessions[0].alive, usage.fiveHourPercent, display.displayOn], [false, 90, false])
})

test('text stays text, and nothing overflows a phone', async (t) => {
  const { page, see, post, connect } = await open(t, ['--scenario', 'unicode'], PHONE)
  await see('#sessions strong', '<b>not bold</b> & \\u001b[31mnot red')
  await see('#sessions .prompt', '<img src=x>')
  await see('#prompts li', 'report‹U+202E›txt.sh')
  const hostile = `<b>שלום\u202e${'W'.repeat(100)}`
  await (await connect('<b>패드</b> 🚀'))({ type: hostile }, { type: 'permission_decision', requestId: hostile, decision: 'allow' })
  await post('/outbox', { decisions: [{ cardId: hostile, action: hostile }] })
  await Promise.all([see('#ledger li', '<b>'), see('#prompts li', 'No known prompt'), see('#frame')])
  await page.getByLabel('Kind').selectOption('question')
  await page.getByLabel('Options').fill(hostile)
  await page.locator('#traffic li', { hasText: 'sessions_list' }).first().tap()
  await see('#traffic-frame', '결제-서버')

  assert.equal(await page.locator('main b, #sessions img').count(), 0)
  assert.doesNotMatch(await page.locator('main').textContent(), /\u202e/)
  const overflowing = (boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.id || box.outerHTML.slice(0, 80))
  assert.deepEqual(await page.locator('html, section, .box, .window, .panes > *').evaluateAll(overflowing), [])
  assert.deepEqual(await page.locator('#traffic .who').evaluateAll(overflowing), [])
  await picture(page, 'phone')
})

test('a prompt keeps its line breaks and spaces, in its question, detail and options', async (t) => {
  const { page, see, post } = await open(t)
  await post('/operator/sessions', { projectName: 'shop', id: 's1' })
  await post('/operator/sessions/s1/prompts', { question: 'ls #\nrm -rf ~', detail: 'in  a\tb', options: ['Yes\u001b[8m', 'No'] })
  await see('#sessions .prompt', 'rm -rf')
  assert.deepEqual(await page.locator('#sessions .lines').allInnerTexts(), ['ls #↵\nrm -rf ~', 'in␣␣a⇥b', '[0] Yes‹ESC›[8m   [1] No'])
})

test('it shows the ledger, stages and the Glance Frame', async (t) => {
  const { page, home, start, run, status, see, post } = await open(t, ['--scenario', 'demo'])
  const pair = async (name, role) => (await post('/pair/open', { name, role })).urls[0]
  start('watch', '--url', await pair('desk pad', 'answer'))
  start('watch', '--url', await pair('kitchen sign', 'view'), '--profile', 'display-only/v1')
  await writeFile(join(home, 'firmware.bin'), 'CrossPoint version: 2.0\0'.padEnd(8000))
  await run('stage', join(home, 'firmware.bin'), '--board', 'xteink_x4', '--product-id', 'io.pocketdaily.reader', '--update-channel', 'stable')
  await see('#sessions .prompt', 'Where should the cache live?')
  const { requestId } = (await status()).prompts.find((prompt) => prompt.requestId)
  await run('allow', requestId)
  await post('/outbox', { decisions: [
    { cardId: 'session:checkout', action: 'permission_decision', requestId, decision: 'deny' },
    { cardId: 'session:infra', action: 'send_prompt', text: 'Renew the certificates' },
  ] })
  await see('#ledger li', /permission_decision.*expired/s)
  await see('#stages li', /xteink_x4.*8000 bytes/s)
  await page.getByLabel('Glance Frame').first().selectOption('trmnl_75')
  await page.waitForFunction(() => document.getElementById('frame').naturalWidth === 800)

  await see('#devices li', 'kitchen sign')
  if (process.env.DECKWIRE_SCREENSHOTS) await see('#sessions .prompt', 'Which version is this?')
  await page.locator('#traffic li', { hasText: 'permission_decision' }).click()
  await see('#traffic-frame', '"decision": "allow"')
  await picture(page, 'demo')
})

test('a reader that is refused is listed with the reason', async (t) => {
  const { ask, origin, see } = await open(t)
  const refused = await ask('/feed', { headers: identityOf('org.example.unknown') })
  assert.equal(refused.status, 422)
  await see('#gone li', `a reader got 422 at /feed: ${(await refused.json()).message}`)
  await fetch(`${origin}/outbox`, { method: 'POST' })
  await see('#gone li', /a reader got 401 at \/outbox.*needs a token.*not let in/s)
})

test('the list of stages follows rebuilds and installs', async (t) => {
  const { page, home, ask, run, see, seeNo } = await open(t)
  const [productId, file] = ['io.pocketdaily.reader', (board) => join(home, `${board}.bin`)]
  const build = (board, version) => writeFile(file(board), `CrossPoint version: ${version}\0`)
  for (const board of ['xteink_x3', 'xteink_x4']) {
    await build(board, '2.0')
    await run('stage', file(board), '--board', board, '--product-id', productId, '--update-channel', 'stable')
  }
  await see('#stages li', /xteink_x4 2\.0/)
  await build('xteink_x4', '2.0.1')
  await see('#stages li', /xteink_x4 2\.0\.1/)

  const feed = await ask('/feed', { headers: identityOf(productId) })
  assert.equal(feed.status, 200, await feed.text())
  await see('#readers li', /xteink_x3.*runs 2\.0/s)
  await seeNo('#stages li', 'xteink_x3')
  await rm(file('xteink_x4'))
  await see('#stages li', /xteink_x4.*cannot be read/s)
  assert.equal(await page.locator('#stages li').count(), 1)
})

test('the page says so when the daemon has gone', async (t) => {
  const { run, see } = await open(t, ['--like', 'legacy'])
  await see('#daemon', 'imitating the legacy daemon')
  await run('down')
  await see('#link', 'not answering')
})
