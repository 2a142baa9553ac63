// What `deckwire hooks install` does to the settings that Claude Code really reads.
import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { TOKENS, USED } from './dialects/anthropic.js'
import { slowTestOn, testOn } from './harness/agents.js'
import { ALL, NEW, SETTINGS, bash, claudeDesk, said, startWith } from './harness/hooked.js'

const RULES = { permissions: { deny: ['Bash(touch:*)'] } }
const statusLine = (word) => ({ statusLine: { type: 'command', command: `grep -o session_id | sed 's/.*/${word}/' # mine` } })

/** Whether the file's deny rule still beats a flag that allows the command. */
async function denyRuleHolds(desk) {
  const name = crypto.randomUUID()
  desk.model.on('make it', bash(`touch ${name}`), 'Tried.')
  assert.equal(await desk.run('claude', '-p', 'make it', '--permission-mode', 'default', '--allowedTools', 'Bash'), 'Tried.')
  return !desk.has(name)
}

testOn([...ALL, 'claude-2.0.45'], 'a deny rule holds after an install', async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  await desk.write(SETTINGS, RULES)
  await desk.deckwire('hooks', 'install')
  await desk.serve('--hooks')
  assert.ok(await denyRuleHolds(desk))
  await desk.logged('chat_start make it')
})

testOn(['claude-2.1.87'], 'doctor finds a file that the first release weakened, and an install mends it', async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  const command = `${process.env.DECKWIRE_BIN} --data-dir ${desk.home}/.deckwire hooks forward Interrupt 2>/dev/null || true # deckwire`
  await desk.write(SETTINGS, { ...RULES, hooks: { Interrupt: [{ hooks: [{ type: 'command', command, timeout: 10 }] }] } })
  await desk.serve('--hooks')
  assert.equal(await denyRuleHolds(desk), false)
  assert.match(await desk.deckwire('doctor'), /!! hooks .* has Interrupt, which Claude Code 2\.1\.87/)
  await desk.deckwire('hooks', 'install')
  assert.match(await desk.deckwire('doctor'), /ok hooks/)
  assert.ok(await denyRuleHolds(desk))
})

testOn(ALL, "the gauges and the title come through a person's own status line", async (t, agent) => {
  const desk = await claudeDesk(t, agent, { hasSubscription: true })
  const file = await desk.write(SETTINGS, statusLine('my own line'))
  const before = await readFile(file, 'utf8')
  await desk.deckwire('hooks', 'install')
  await desk.serve('--hooks')
  await desk.watch()
  desk.model.on('say hello', 'Hello.')
  const terminal = await startWith(desk, 'say hello')
  await terminal.shows('my own line')
  await desk.row((row) => row.contextPercent > 0 && row.totalTokens >= TOKENS.input + TOKENS.output)
  const usage = await desk.until('the limits', () => desk.state.usage?.fiveHourPercent && desk.state.usage)
  assert.deepEqual([usage.fiveHourPercent, usage.sevenDayPercent], [42, 17])
  assert.ok(usage.estimatedCostUsd > 0 && usage.inputTokens >= TOKENS.input && Date.parse(usage.fiveHourResetsAt) > Date.now())

  await said(desk, 'Hello.')
  await terminal.submit('/rename Upload fix')
  await terminal.shows('renamed')
  await terminal.submit('say hello again')
  await desk.row({ displayName: 'Upload fix', projectName: 'shop' })
  await desk.deckwire('hooks', 'uninstall')
  assert.equal(await readFile(file, 'utf8'), before)
})

slowTestOn([NEW, 'claude-2.1.87'], "a project's install does not hide the status line of the user's settings", async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  await desk.deckwire('hooks', 'install')
  await desk.write('.claude/settings.json', statusLine('set later'))
  await desk.serve('--hooks')
  await desk.watch()
  const terminal = await startWith(desk, 'say hello')
  await terminal.shows('set later')
  await desk.row((row) => row.totalTokens > 0)
})

testOn([NEW], 'doctor says ok just when a hook of this Claude arrives', async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  await desk.deckwire('hooks', 'install')
  await desk.serve('--hooks')
  const installed = JSON.parse(await readFile(join(desk.home, SETTINGS), 'utf8'))
  for (const [settings, verdict, users = {}] of [
    [installed, /ok hooks +a test hook arrived/],
    [{ ...installed, disableAllHooks: true }, /!! hooks .*disableAllHooks/],
    [{ ...installed, env: { CLAUDE_CODE_SAFE_MODE: '1' } }, /ok hooks/],
    [installed, /!! hooks .*CLAUDE_CODE_SAFE_MODE/, { env: { CLAUDE_CODE_SAFE_MODE: '1' } }],
    [{ ...installed, model: 7 }, /!! hooks .*model: Expected string/],
    [`${JSON.stringify(installed)},`, /!! hooks .*not plain JSON/],
  ]) {
    await desk.write(SETTINGS, settings)
    await desk.write('.claude/settings.json', users)
    const [prompt, report] = [crypto.randomUUID(), await desk.deckwire('doctor')]
    assert.match(report, verdict)
    await desk.run('claude', '-p', prompt)
    assert.equal((await desk.timeline()).includes(`chat_start ${prompt}`), report.includes('ok hooks'), report)
  }
})

testOn([NEW], "a worktree's row has the project's name, our line shows, and git takes nothing", async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  await desk.run('sh', '-c', 'git init -q && git -c user.name=Ann -c user.email=ann@example.com commit -q --allow-empty -m Start')
  await desk.deckwire('hooks', 'install')
  assert.equal(await desk.run('git', 'status', '--porcelain'), '')
  await desk.serve('--hooks')
  await desk.watch()
  const terminal = await startWith(desk, 'say hello', '--worktree', 'fix')
  assert.match((await desk.row({ projectName: 'shop' })).cwd, /worktrees\/fix$/)
  await terminal.shows('Deckwire on · ? for shortcuts')
})

testOn([NEW], "a row that is first heard in a subfolder has the project's name", async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  await desk.write('shop/src/main.js', '')
  await desk.deckwire('hooks', 'install', '--no-status-line')
  desk.model.on('look around', bash('cd src'), () => desk.serve('--hooks').then(() => desk.watch()).then(() => 'Looked.'))
  await startWith(desk, 'look around')
  await desk.until('a surface', () => desk.state)
  assert.equal((await said(desk, 'Looked.')).projectName, 'shop')
})

testOn([NEW], "an idle Claude's old reading does not lower the gauge", async (t, agent) => {
  const desk = await claudeDesk(t, agent, { hasSubscription: true })
  const usual = { ...USED }
  t.after(() => Object.assign(USED, usual))
  await desk.deckwire('hooks', 'install')
  await desk.serve('--hooks')
  await desk.watch()
  USED['7d'] = 0.3
  const first = await startWith(desk, 'say hello')
  await first.shows('7d 30%')
  USED['7d'] = 0.7
  await startWith(desk, 'say hello')
  await desk.until('the newer reading', () => desk.state.usage?.sevenDayPercent === 70)
  await first.submit('/rename Idle one')
  await desk.row({ displayName: 'Idle one' })
  assert.equal(JSON.parse(await desk.deckwire('status', '--json')).usage.sevenDayPercent, 70)
})
