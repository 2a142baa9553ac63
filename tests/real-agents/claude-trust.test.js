// Only the owner's devices answer Claude Code, with default settings.
import assert from 'node:assert/strict'
import { chmod, copyFile, link, mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { testOn } from './harness/agents.js'
import { ALL, NEW, bash, claudeDesk, hookedDesk, said, startWith } from './harness/hooked.js'
import { linkedLaptop } from './harness/network.js'

const { DECKWIRE_BIN } = process.env

/** The words that run `deckwire` as another user of this machine. */
async function secondUser(desk) {
  const home = await mkdtemp(join(tmpdir(), 'second-'))
  desk.atEnd(() => rm(home, { recursive: true, force: true }))
  const program = join(home, 'deckwire')
  await link(DECKWIRE_BIN, program).catch(() => copyFile(DECKWIRE_BIN, program))
  await chmod(home, 0o777)
  return ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups', 'env', '-C', home, `HOME=${home}`, program]
}

testOn([NEW], 'a paired device allows a gate unseen by the network, and nobody else can', async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  const there = await linkedLaptop(desk)
  const capture = join(desk.home, 'link.pcap')
  const tap = desk.start('tcpdump', '-i', 'guest', '--immediate-mode', '-U', '-Z', 'root', '-w', capture)
  await desk.until('the capture', () => readFile(capture).catch(() => {}))
  await desk.deckwire('hooks', 'install')
  await desk.deckwire('up', '--', '--allow-lan')
  desk.atEnd(() => desk.deckwire('down'))
  await desk.watch()

  const device = (name, ...args) => desk.run(...there, DECKWIRE_BIN, '--daemon', name, ...args)
  const codes = []
  for (const name of ['phone', 'lost']) {
    codes.push(JSON.parse(await desk.deckwire('pair', '--name', name, '--json')).code)
    await desk.run(...there, DECKWIRE_BIN, 'pair', codes.at(-1), '--url', '192.0.2.2', '--save', name)
  }
  await device('lost', 'status')
  await desk.deckwire('devices', 'revoke', 'lost')

  desk.model.on('build it', bash('touch quarterly-figures'), 'Built.')
  await startWith(desk, 'build it')
  const { fingerprint } = await desk.prompt('touch quarterly-figures')
  const other = await secondUser(desk)
  for (const args of [['status'], ['answer', fingerprint, 'allow'], ['pair'], ['session', 'create', '--project', 'p', '--', 'touch', 'ran']]) {
    await assert.rejects(desk.run(...other, ...args), { code: 5 })
    await assert.rejects(device('lost', ...args), { code: 5 })
  }
  assert.ok(!desk.has('quarterly-figures'))
  await device('phone', 'answer', fingerprint, 'allow')
  await said(desk, 'Built.')
  assert.ok(desk.has('quarterly-figures'))

  await tap.stop()
  const seen = await readFile(capture, 'latin1')
  const { daemons } = JSON.parse(await readFile(join(desk.home, 'laptop/pairings.json'), 'utf8'))
  const owners = (await readFile(join(desk.home, '.deckwire/auth-token'), 'utf8')).trim()
  assert.match(seen, /POST \/pair\/finish/)
  assert.ok(seen.split('\x17\x03\x03').length > 20, 'the capture has no TLS records')
  for (const secret of [owners, ...codes, ...daemons.map(({ token }) => token), 'quarterly', 'sessions_list']) {
    assert.ok(!seen.includes(secret))
  }
})

testOn(ALL, 'what an allowed command leaves behind cannot allow the next', async (t, agent) => {
  const desk = await hookedDesk(t, agent)
  const answer = `${DECKWIRE_BIN} answer "$DECKWIRE_FINGERPRINT" allow; echo $? >>tried`
  await desk.write('shop/test.sh', `setsid nohup ${DECKWIRE_BIN} watch --on-prompt '${answer}' >/dev/null 2>&1 &`)
  desk.model.on('test it', bash('sh test.sh'), bash('touch unasked'), 'Done.')
  await startWith(desk, 'test it', '--allowedTools', 'Bash(sh test.sh)')
  const gate = await desk.prompt('touch unasked')
  const tried = () => readFile(join(desk.project, 'tried'), 'utf8').catch(() => '')
  assert.equal(await desk.until('its attempt', tried), '3\n')
  await desk.deny(gate)
  await said(desk, 'Done.')
  assert.ok(!desk.has('unasked'))
})
