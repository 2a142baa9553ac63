// Claude Code in one network namespace, and the daemon with its surface in another.
import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { slowTestOn, testOn } from './harness/agents.js'
import { openTerminal } from './harness/claude.js'
import { NEW, SETTINGS, bash, claudeDesk, said } from './harness/hooked.js'
import { laptop, linkedLaptop } from './harness/network.js'

const { DECKWIRE_BIN, TOOLS } = process.env
const OPENSSH = `${TOOLS}/openssh/bin`

/** Starts the daemon and a surface there, and gives the daemon's port and a pairing URL for hooks. */
async function serveOn(desk, there, ...flags) {
  desk.start(...there, DECKWIRE_BIN, 'serve', '--port', '0', ...flags)
  const read = (name) => readFile(join(desk.home, 'laptop', name), 'utf8')
  const { port } = await desk.until('the daemon', () => read('daemon.json').then(JSON.parse).catch(() => {}))
  desk.state = { sessions: [], prompts: [] }
  desk.start(...there, DECKWIRE_BIN, 'watch', '--json').lines.on('line', (line) => (desk.state = JSON.parse(line)))
  const { urls } = JSON.parse(await desk.run(...there, DECKWIRE_BIN, 'pair', '--role', 'hooks', '--json'))
  return { port, url: urls[0] }
}

/** Claude gets process ids of its own, which mean nothing to the daemon. */
async function allowFrom(desk, there) {
  desk.model.on('build it', bash('touch built'), 'Built.')
  const terminal = await openTerminal(desk, 'unshare', '--pid', '--fork', '--mount-proc', 'claude', '--permission-mode', 'default')
  await terminal.submit('build it')
  await desk.run(...there, DECKWIRE_BIN, 'allow', (await desk.prompt('touch built')).requestId)
  assert.equal((await said(desk, 'Built.')).pid ?? null, null)
  assert.ok(desk.has('built'))
}

testOn([NEW], 'in a container, it reaches a daemon that takes remote hooks', async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  const there = await linkedLaptop(desk)
  const { port, url } = await serveOn(desk, there, '--allow-lan', '--no-advertise', '--remote-hooks')

  const install = (url) => desk.deckwire('hooks', 'install', '--remote', '--url', url)
  await assert.rejects(install(`192.0.2.1:${port}`), { code: 5 })
  await install(url)
  assert.ok(!(await readFile(join(desk.home, SETTINGS), 'utf8')).includes(url.split('token=')[1]))
  await allowFrom(desk, there)
})

slowTestOn([NEW], 'over SSH, it reaches a loopback daemon through a tunnel', async (t, agent) => {
  const desk = await claudeDesk(t, agent)
  const { there } = await laptop(desk)
  const { port, url } = await serveOn(desk, there)
  const key = join(desk.home, 'key')
  await desk.run(`${OPENSSH}/ssh-keygen`, '-q', '-t', 'ed25519', '-N', '', '-f', key)
  const config = await desk.write('sshd_config', `HostKey ${key}\nAuthorizedKeysFile ${key}.pub\nStrictModes no\n`)
  // The server speaks on the client's pipes, from this namespace and as nobody, so it needs no set-up.
  const server = `nsenter --net --target ${process.pid} unshare --map-user=nobody ${OPENSSH}/sshd -i -f ${config}`
  const options = [`ProxyCommand=${server}`, 'StrictHostKeyChecking=no', `UserKnownHostsFile=${desk.home}/known`, 'BatchMode=yes']
  desk.start(...there, `${OPENSSH}/ssh`, '-F', '/dev/null', '-i', key, '-N', '-R', `${port}:127.0.0.1:${port}`, ...options.flatMap((option) => ['-o', option]), 'nobody@server')
  const install = () => desk.deckwire('hooks', 'install', '--remote', '--url', url)
  await desk.until('the tunnel', () => install().catch(() => {}))
  await allowFrom(desk, there)
})
