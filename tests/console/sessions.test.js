import assert from 'node:assert/strict'
import { test } from 'node:test'
import { PHONE, open, picture, tabTo } from './rig.js'

const ids = async (call) => (await call('GET', '/operator/sessions')).sessions.map(({ id }) => id)

async function middleOf(control) {
  const { x, y, width, height } = await control.boundingBox()
  return [x + width / 2, y + height / 2]
}

test('in a crowd, a waiting session is one key or one filter away', async (t) => {
  const { page, see, post, call } = await open(t, ['--scenario', 'crowd', '--speed', '0.01'])
  const all = await ids(call)
  // The last fifteen ask by themselves.
  for (const id of all.slice(85)) await call('DELETE', `/operator/sessions/${id}`)
  const waiting = [all[40], all[80]]
  for (const id of waiting) await post(`/operator/sessions/${id}/prompts`, { question: `Allow Bash: rm ${id}.lock` })
  await see('#tally', '85 sessions · 2 waiting')
  const focused = () => page.evaluate(() => document.activeElement.dataset.key)

  for (const [key, id] of [['w', waiting[0]], ['w', waiting[1]], ['w', waiting[0]], ['ArrowDown', all[41]], ['Shift+W', waiting[0]]]) {
    await page.keyboard.press(key)
    assert.equal(await focused(), id, key)
  }
  assert.ok(await tabTo(page, page.getByLabel('Project')) < 10)

  await page.getByLabel('Waiting only').check()
  assert.deepEqual(await page.locator('#sessions li strong').allTextContents(), waiting)
  await page.keyboard.press('/')
  await page.keyboard.type(`waiting ${waiting[1].toUpperCase()}.lock\n`)
  assert.deepEqual([await page.locator('#sessions li').count(), await focused()], [1, waiting[1]])
  await picture(page, 'crowd')
})

test('Kill, pressed twice, acts once and on its own session', async (t) => {
  const { page, see, seeNo, call, addSessions } = await open(t)
  await addSessions(['saved'], {})
  await addSessions(['brief', 'keyed', 'last'])
  const orders = []
  page.on('request', (request) => request.method() === 'POST' && orders.push(new URL(request.url()).pathname))

  // The second press comes only when the page has shown what the first did.
  for (const [id, ending] of [['saved', 'Reopen'], ['brief', 'Ended']]) {
    await page.mouse.move(...await middleOf(page.getByRole('button', { name: `Kill: ${id}` })))
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount })
      await page.mouse.up({ clickCount })
      await see(`#sessions [data-key=${id}]`, ending)
    }
  }
  await page.mouse.move(0, 0)
  await seeNo('#sessions li', 'brief')
  await tabTo(page, page.getByRole('button', { name: 'Kill: keyed' }))
  await page.keyboard.press('Enter')
  await see('#sessions [data-key=keyed]', 'Ended')
  await page.keyboard.press('Enter')

  assert.deepEqual(await ids(call), ['last'])
  assert.equal(await page.locator('#raise [name=session]').inputValue(), '')
  assert.deepEqual(orders, ['saved', 'brief', 'keyed'].map((id) => `/operator/sessions/${id}/kill`))
})

for (const [device, screen] of [['desktop', {}], ['phone', PHONE]]) {
  test(`on a ${device}, no update moves a control`, async (t) => {
    const { page, see, call, post, addSessions, connect } = await open(t, [], screen)
    await addSessions(['first', 'second', 'third'])
    await page.getByRole('button', { name: 'Kill: third' }).hover()
    await page.locator('#board option').first().waitFor({ state: 'attached' })
    const controls = await page.locator('button:visible, select:visible, input:visible').elementHandles()
    const places = () => page.evaluate((all) => all.map((it) => it.getBoundingClientRect().toJSON()), controls)
    const before = await places()

    await call('DELETE', '/operator/sessions/first')
    await addSessions(['a-fourth-session-with-a-name-that-is-longer-than-the-others'])
    await post('/operator/sessions/second/prompts', { question: 'Which?\n'.repeat(9), options: ['a', 'b', 'c'] })
    await post('/outbox', { decisions: [{ cardId: 'session:third', action: 'send_prompt', text: 'go' }] })
    await (await connect('A surface with a long name, which nobody shortened'))('junk', 'junk', 'junk')
    await call('PUT', '/operator/faults/drop-outbox-reply')
    await Promise.all([see('#faults-on', 'is on'), see('#ledger li', 'go'), see('#commands li', 'junk'), see('#sessions .prompt', 'Which?')])
    assert.deepEqual(await places(), before)

    await page.getByRole('button', { name: 'More: second' }).click()
    assert.equal(await page.locator('[data-key=second] .window').evaluate((it) => it.scrollHeight - it.clientHeight), 0)
  })
}

test('the state menu changes nothing by keyboard until Enter', async (t) => {
  const { page, see, seeNo, post, addSessions } = await open(t)
  await addSessions(['shop'])
  await post('/operator/sessions/shop/prompts', { question: 'Allow Bash: make' })
  await see('#tally', '1 waiting')
  const orders = []
  page.on('request', (request) => request.method() !== 'GET' && orders.push(request.postDataJSON()?.state ?? request.method()))
  const menu = page.getByLabel('State: shop')
  const [before, press] = [await menu.inputValue(), async (...keys) => { for (const key of keys) await page.keyboard.press(key) }]
  for (const keys of [['w', 'Tab', 'ArrowDown', 'Escape'], ['i', 'Tab']]) {
    await press(...keys)
    assert.equal(await menu.inputValue(), before)
  }
  await press('Shift+Tab', 'Home', 'ArrowDown', 'Enter')
  await see('#sessions li[data-tone=busy]')
  await seeNo('#sessions .prompt', 'make')
  assert.deepEqual(orders, ['DELETE', 'processing'])
})

test('a double click makes one session, or one prompt', async (t) => {
  const { page, see, call } = await open(t)
  const orders = []
  page.on('request', (request) => request.method() === 'POST' && orders.push(new URL(request.url()).pathname.split('/').at(-1)))
  await page.getByLabel('Project').fill('shop')
  for (const name of ['Create session', 'Gate: ', 'Question: ', 'Raise']) await page.getByRole('button', { name }).dblclick()
  await see('#sessions li', '+2 queued')
  assert.deepEqual([(await ids(call)).length, orders], [1, ['sessions', 'prompts', 'prompts', 'prompts']])
})

test('a terminal-only prompt does not send one to a surface', async (t) => {
  const { page, see, addSessions } = await open(t)
  await addSessions(['shop'])
  await page.getByLabel('Kind').selectOption('terminal')
  await page.getByRole('button', { name: 'Raise' }).click()
  await see('#notice', 'Surfaces show it, but cannot answer it')
})

test('a prompt that waits behind another is shown', async (t) => {
  const { see, seeNo, run, post, addSessions } = await open(t)
  await addSessions(['shop'])
  await post('/operator/sessions/shop/prompts', { question: 'Allow Bash: make', requestId: 'r1' })
  await post('/operator/sessions/shop/prompts', { question: 'Allow Bash: make install' })
  await see('#sessions li', /\+1 queued.*Then: Allow Bash: make install/s)
  await see('#prompts > li', /queued.*make install/s)
  await run('allow', 'r1')
  await see('#sessions .prompt', 'make install')
  await seeNo('#sessions li, #prompts > li', 'queued')
})

test('a label may hold a comma, and the list may end in one', async (t) => {
  const { page, see, call, addSessions } = await open(t)
  await addSessions(['shop'])
  await page.getByLabel('Kind').selectOption('question')
  const raise = async (options) => {
    await page.getByLabel('Options').fill(options)
    await page.getByRole('button', { name: 'Raise' }).click()
  }
  await raise(' , ')
  await see('#notice', 'needs an option')

  const labels = ['Yes, always', 'Yes, once', 'No, never', '5" disk', '"a" or "b"', '네']
  await raise('"Yes, always", “Yes, once” ,No\\, never,, 5" disk, "a" or "b", 네, ')
  await see('#sessions .prompt', 'make deploy')
  assert.deepEqual(await page.locator('#labels li').allTextContents(), labels)
  assert.deepEqual((await call('GET', '/operator/sessions')).sessions[0].options.map(({ label }) => label), labels)
})
