// What a surface is shown of real Claude Code's edits and commands.
import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { testOn } from './harness/agents.js'
import { NEW, hookedDesk, said, startWith } from './harness/hooked.js'

const lines = (prompt) => prompt.detail.map(({ kind, text }) => `${kind} ${text}`)

testOn([NEW], 'a one-line change at the end of a long edit is a two-line diff', async (t, agent) => {
  const desk = await hookedDesk(t, agent)
  const page = Array.from({ length: 90 }, (_, at) => `price_${at + 1} = cost(${at + 1})\n`).join('')
  const changed = page.replace('cost(89)', 'free()')
  const [file_path, notes] = ['prices.py', 'notes.txt'].map((name) => join(desk.project, name))
  await desk.write('shop/prices.py', `# Prices\n${page}`)
  desk.model.on(
    'change it',
    { tool: 'Read', input: { file_path } },
    { tool: 'Edit', input: { file_path, old_string: page, new_string: changed } },
    { tool: 'Write', input: { file_path: notes, content: 'Now free.\n' } },
    { tool: 'Bash', input: { command: 'touch one\ntouch two', description: 'Marks it' } },
    'Changed.',
  )
  await startWith(desk, 'change it')

  const edit = await desk.prompt('prices.py')
  assert.deepEqual([edit.projectName, edit.agentType, edit.headline], ['shop', 'claude-code', `Allow Edit: ${file_path}`])
  assert.deepEqual(lines(edit), [
    `text Edit ${file_path}`,
    'text @@ -87,5 +87,5 @@',
    'context  price_86 = cost(86)',
    'context  price_87 = cost(87)',
    'context  price_88 = cost(88)',
    'removed -price_89 = cost(89)',
    'added +price_89 = free()',
    'context  price_90 = cost(90)',
  ])
  await desk.allow(edit)

  const created = await desk.prompt('notes.txt')
  assert.deepEqual(lines(created), [`text New file ${notes}`, 'text @@ -0,0 +1,1 @@', 'added +Now free.'])
  await desk.allow(created)

  const command = await desk.prompt('Allow Bash (a command of 2 lines)')
  assert.deepEqual(lines(command), ['text description: Marks it', `text In ${desk.project}`, 'command $ touch one', 'command > touch two'])
  await desk.allow(command)
  await said(desk, 'Changed.')
  assert.equal(await readFile(file_path, 'utf8'), `# Prices\n${changed}`)
})
