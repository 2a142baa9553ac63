import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'

import { Sign, attachOrSpawn, pair } from 'deckwire'

import { binary, runProgram, scratch, startDaemon } from '../../../tests/kit/kit.mjs'

async function connects({ url, token }) {
  const sign = new Sign({ url, token })
  await sign.waitUntilLive().finally(() => sign.close())
}

test('a pairing code gives a token of its own', async (t) => {
  const daemon = await startDaemon(t, '--require-token')
  const { code } = await daemon.operate('POST', '/pair/open', {})
  const wrong = code === '000000' ? '000001' : '000000'
  await assert.rejects(pair(daemon.url, wrong, 'Desk'), { code: 'pairing_wrong_code' })
  const address = await pair(daemon.url, code, 'Desk')
  assert.notEqual(address.token, daemon.token)
  await connects(address)
})

test('the first caller spawns a daemon, and the second attaches to it', async (t) => {
  const launch = { program: binary, port: 0, dataDir: scratch(t), args: ['--require-token'] }
  await assert.rejects(attachOrSpawn({ ...launch, program: join(launch.dataDir, 'absent') }), { code: 'spawn_failed' })
  const first = await attachOrSpawn(launch)
  try {
    const second = await attachOrSpawn(launch)
    assert.deepEqual([first.spawned, second.spawned, second.daemon.pid], [true, false, first.daemon.pid])
    await connects(second.daemon.address)
  } finally {
    await runProgram(binary, ['down', '--data-dir', launch.dataDir])
  }
})

test('browsing finds a daemon on a network of its own', async (t) => {
  const canIsolate = (await runProgram('unshare', ['--net', 'ip', 'link'])).code === 0
  if (!canIsolate && process.env.CI !== 'true') return t.skip('it needs root, unshare and ip')
  const network = `ip link add near type veth peer name far && ip address add 192.0.2.1/24 dev near &&
    ip link set near up && ip link set far up && ip link set lo up && exec "$@"`
  const script = `import { spawn } from 'node:child_process'
    import { browse } from 'deckwire'
    import { binary, until } from '../../../tests/kit/kit.mjs'
    const flags = ['--bind', '192.0.2.1', '--allow-lan', '--port', '9555', '--data-dir', process.argv[1]]
    const daemon = spawn(binary, ['serve', ...flags], { stdio: 'ignore' })
    const found = await until(async () => (await browse({ durationMs: 1000 }))[0]).finally(() => daemon.kill())
    console.log(found.addresses[0].url)`
  const node = [process.execPath, '--input-type=module', '-e', script, scratch(t)]
  const ended = await runProgram('unshare', ['--net', 'sh', '-c', network, 'sh', ...node], { cwd: import.meta.dirname })
  assert.deepEqual([ended.stdout, ended.stderr], ['ws://192.0.2.1:9555\n', ''])
})
