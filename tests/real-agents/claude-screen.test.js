// What a person reads of Claude Code's calls, on a surface of ours.
import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { testOn } from './harness/agents.js'
import { NEW, hookedDesk, said, startWith } from './harness/hooked.js'

testOn([NEW], 'one changed line at the end of a long edit is a two-line diff in the terminal view', async (t, agent) => {
  const desk = await hookedDesk(t, agent)
  const steps = Array.from({ length: 60 }, (_, at) => `    migrate(db, "step_${at}.sql")\n`).join('')
  const [before, after] = ['False', 'True'].map((drop) => `def upgrade(db):\n${steps}    finish(db, drop_old=${drop})\n`)
  const file_path = await desk.write('shop/upgrade.py', before)
  const edit = { tool: 'Edit', input: { file_path, old_string: before, new_string: after } }
  desk.model.on('finish it', { tool: 'Read', input: { file_path } }, edit, 'Finished.')
  await startWith(desk, 'finish it')
  await desk.prompt('upgrade.py')

  const tmux = (...args) => desk.run('tmux', '-S', join(desk.home, 'view'), '-f', '/dev/null', ...args)
  await tmux('new-session', '-d', '-x', '80', '-y', '24', process.env.DECKWIRE_BIN, 'watch')
  desk.atEnd(() => tmux('kill-server').catch(() => {}))
  const view = (desk.evidence.view = () => tmux('capture-pane', '-p'))
  await desk.until('the whole gate', async () => (await view()).includes('Deny'))
  const changed = [...(await view()).matchAll(/^│ ([+-] .*?) *│$/gm)].map(([, line]) => line)
  assert.deepEqual(changed, ['-    finish(db, drop_old=False)', '+    finish(db, drop_old=True)'])

  // The view ignores a key that comes too soon, or too soon after another.
  let pressedAt = 0
  await desk.until('the gate to be allowed', async () => {
    if (Date.now() - pressedAt > 1000) await tmux('send-keys', 'y').then(() => (pressedAt = Date.now()))
    return desk.state.prompts.length === 0
  })
  await said(desk, 'Finished.')
  assert.equal(await readFile(file_path, 'utf8'), after)
})
