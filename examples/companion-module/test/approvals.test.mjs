import assert from 'node:assert/strict'
import { test } from 'node:test'

import { commandsTo, connect, until } from './companion.mjs'

const ready = (question) => ({ approval_question: question, approval_actionable: true })

for (const like of ['node', 'swift']) {
  test(`a gate lights the feedback, the action allows it, and the asker hears so (like ${like})`, async (t) => {
    const { daemon, companion } = await connect(t, '--like', like)
    const once = await companion.place('approval_action_available', { action: 'once' })
    const others = await companion.place('provider_has_approval', { provider: 'claude' })
    assert.deepEqual([companion.status, once()], ['ok', false])

    // AgentDeck holds no gate of Claude's.
    const { answer } = await daemon.ask('atlas', 'Allow Bash: make')
    await until(once)
    await companion.shows({ approval_provider_name: 'Codex', approval_project: 'atlas', approval_can_session: false })
    assert.equal(others(), false)

    assert.equal(await companion.press('approve_once'), 'Sent, and the prompt has gone.')
    assert.equal(await answer(), 'allow')
    await until(() => !once())
  })
}

test('a double tap cannot approve the next prompt', async (t) => {
  const { daemon, companion } = await connect(t)
  await daemon.ask('shop', 'Allow Bash: make')
  await companion.shows(ready('Allow Bash: make'))
  const { answer: second } = await daemon.ask('atlas', 'Allow Bash: rm -r src')
  await companion.shows({ approval_count: 2 })

  // The second tap comes at the worst moment: as the next prompt becomes active.
  const tap = Promise.withResolvers()
  companion.onVariables = () => {
    if (companion.variables.approval_project !== 'atlas') return
    companion.onVariables = () => {}
    queueMicrotask(() => tap.resolve(companion.press('approve_once')))
  }
  await Promise.all([companion.press('approve_once'), companion.press('approve_once'), tap.promise])

  await companion.shows(ready('Allow Bash: rm -r src'))
  await companion.press('reject')
  assert.equal(await second(), 'deny')
  assert.deepEqual(
    (await commandsTo(daemon)).map(({ decision }) => decision),
    ['allow', 'deny'],
  )
})

test('the dial wraps, sends the wire index, and starts again for each question', async (t) => {
  const { daemon, companion } = await connect(t)
  const options = [
    { index: 3, label: 'Yes' },
    { index: 7, label: 'No' },
    { index: 9, label: 'Later' },
  ]
  const { answer } = await daemon.ask('shop', 'Migrate?', { options })
  await daemon.ask('shop', 'Which store?', { options: ['SQLite', 'Files'] })
  await companion.shows({ ...ready('Migrate?'), approval_can_navigate: true, approval_can_once: false })

  for (const turn of ['up', 'up', 'up', 'down', 'down', 'up']) await companion.press(`navigate_option_${turn}`)
  await companion.shows({ approval_option_label: 'No', approval_option_index: 2, approval_option_count: 3 })
  await companion.press('select_highlighted_option')

  assert.equal(await answer(), 'No')
  assert.equal((await commandsTo(daemon))[0].command.index, 7)
  await companion.shows({ approval_option_label: 'SQLite', approval_option_index: 1 })
})

test('a permission prompt with options is answered by their labels', async (t) => {
  const { daemon, companion } = await connect(t)
  const options = ['Deny', 'Always allow', 'Allow once']
  for (const [action, heard] of [
    ['approve_once', 'Allow once'],
    ['approve_session', 'Always allow'],
    ['reject', 'Deny'],
  ]) {
    const { answer } = await daemon.ask('shop', `Run ${action}?`, { options, state: 'awaiting_permission' })
    await companion.shows(ready(`Run ${action}?`))
    await companion.press(action)
    assert.equal(await answer(), heard)
  }
})

test('the active prompt holds, and the queue then prefers the pinned agent', async (t) => {
  const { daemon, companion } = await connect(t)
  await daemon.addSession('docs', { agentType: 'claude-code' })
  await companion.press('select_codex_approval')
  for (const [at, id] of ['shop', 'docs', 'atlas'].entries()) {
    await daemon.ask(id, id)
    await companion.shows({ approval_count: at + 1, ...ready('shop') })
  }
  const codexIsActive = await companion.place('active_approval_provider', { provider: 'codex' })
  await companion.press('reject')
  await companion.shows({ approval_question: 'atlas' })
  await until(codexIsActive)

  await companion.press('enable_auto_approval_selection')
  await companion.shows({ approval_question: 'docs' })
  await companion.press('next_approval')
  await companion.shows({ approval_question: 'atlas' })
})

test('a prompt that only a terminal can answer says so, and gives way', async (t) => {
  const { daemon, companion } = await connect(t)
  await daemon.ask('shop', 'In the terminal', { terminal: true })
  await companion.shows({ approval_blocked_reason: 'terminal only', approval_actionable: false })
  assert.equal(await companion.press('reject'), 'Not sent: terminal only.')

  await daemon.ask('atlas', 'Allow Bash: make')
  await companion.shows(ready('Allow Bash: make'))
  assert.deepEqual(await commandsTo(daemon), [])
})

test('a waiting agent blinks', async (t) => {
  const { daemon, companion } = await connect(t)
  const blink = await companion.place('provider_approval_blink', { provider: 'claude' })
  await daemon.ask('shop', 'Allow Bash: make')
  for (const lit of [true, false, true]) await until(() => blink() === lit)
})

test('a question hides nothing, on one line or on a key, and each cut is marked', async (t) => {
  const { daemon, companion } = await connect(t)
  const x = (count) => 'x'.repeat(count)
  const full = [x(14), ...Array(4).fill(`↪${x(13)}`), '… not all here'].join('\n')
  for (const [question, line, key = line] of [
    ['ls #\nrm -rf ~', 'ls #↵rm -rf ~'],
    ['cat \u202egj', 'cat ‹U+202E›gj'],
    ['\x1b[8mrm  a', '‹ESC›[8mrm␣␣a'],
    ['echo $(a:b)', 'echo $ (a:b)'],
    ['ls #\\nrm', 'ls #\\ nrm'],
    [x(120), `${x(120)}… (possibly cut)`, full],
    [x(600), `${x(499)}…`, full],
  ]) {
    await daemon.ask('shop', question, { replace: true })
    await companion.shows({ approval_question: line, approval_question_key: key })
  }
})

test('so do its detail and its options', async (t) => {
  const { daemon, companion } = await connect(t)
  await daemon.ask('shop', 'Which?', { detail: 'cd /\nrm *', options: ['Keep\nnone', 'Keep all'] })
  await companion.shows({
    approval_question_detail: 'cd /↵rm *',
    approval_question_key: 'Which?\n… not all here',
    approval_question_detail_key: 'cd /\nrm *',
    approval_option_label: 'Keep↵none',
    approval_option_label_key: 'Keep↵\nnone',
  })
})

test('a diff keeps its indentation on a key, which says how many lines it leaves out', async (t) => {
  const { daemon, companion } = await connect(t)
  const start = '@@ -1 +1,9 @@\n-wipe(db)\n+  wipe(db)\n+a\n+b'
  for (const [rest, last] of [
    ['\n+c', '+c'],
    ['\n+c\n+d\n+e', '… 3 left out'],
    ['\n+c\n… 12 more lines left out', '… 2+ left out'],
  ]) {
    await daemon.ask('shop', 'Allow Edit', { detail: start + rest, replace: true })
    await companion.shows({ approval_question_detail_key: `${start.replace('+  ', '+␣␣')}\n${last}` })
  }
})

test('an answer that did not count says so, and a refused prompt gives the reason', async (t) => {
  const { daemon, companion } = await connect(t)
  await daemon.setFault('fail-delivery')
  await daemon.ask('shop', 'Allow Bash: make')
  await companion.shows(ready('Allow Bash: make'))
  assert.match(await companion.press('approve_once'), /^Did not count/)
  assert.match(await companion.press('session_focus', { provider: 'codex', slot: 1 }), /^Sent/)
  assert.match(await companion.press('session_go_on', { provider: 'codex', slot: 0 }), /fail-delivery/)
})
