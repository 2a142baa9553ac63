// Each case is a process of its own, since what is tested is how that process ends.
import assert from 'node:assert/strict'
import { test } from 'node:test'

import { runNode, startDaemon } from '../../../tests/kit/kit.mjs'

/** Runs `body` with `Controller`, `url`, `until` and `surfaces`, against a daemon that never stops sending. */
async function run(t, body, imports = "import { Controller } from 'deckwire'") {
  const { url, token } = await startDaemon(t, '--scenario', 'crowd', '--speed', '5')
  const script = `${imports}
    import { until } from '../../../tests/kit/kit.mjs'
    const url = '${url}'
    const surfaces = async () => (await (await fetch(url.replace('ws', 'http') + '/operator/surfaces?token=${token}')).json()).surfaces
    ${body}`
  return runNode(['--expose-gc', '--input-type=module', '-e', script], { cwd: import.meta.dirname })
}

const clean = (stdout) => ({ code: 0, signal: null, stdout, stderr: '' })

test('a listener alone keeps the process alive, and close lets it go', async (t) => {
  const body = `const deck = new Controller({ url })
    deck.states(), deck.events(), deck.on('event', () => {})
    deck.on('change', async function closeWhenLive({ link }) {
      if (link === 'live') await deck.off('change', closeWhenLive).close().then(() => console.log('closed'))
    })`
  assert.deepEqual(await run(t, body), clean('closed\n'))
})

test('a client that nothing waits on does not keep the process alive', async (t) => {
  const body = `const deck = new Controller({ url })
    for await (const { link } of deck) if (link === 'live') break
    console.log(deck.state.link)`
  assert.deepEqual(await run(t, body), clean('live\n'))
})

test('process.exit in a listener is clean', async (t) => {
  const body = `new Controller({ url }).on('change', ({ link }) => link === 'live' && process.exit())`
  assert.deepEqual(await run(t, body), clean(''))
})

test('fifty workers can be terminated mid-stream, and leave no thread or socket', async (t) => {
  const body = `import { once } from 'node:events'
    import { existsSync, readdirSync, readFileSync } from 'node:fs'
    import { Worker } from 'node:worker_threads'
    const inside = \`const deck = new (require('deckwire').Controller)({ url: '\${url}' })
      deck.on('event', () => {}).on('change', (state) => {
        if (state.link !== 'live') return
        deck.waitForIdle(state.sessions[0].id).catch(() => {})
        require('node:worker_threads').parentPort.postMessage('live')
      })\`
    for (let round = 0; round < 50; round++) {
      const worker = new Worker(inside, { eval: true, execArgv: [] })
      await once(worker, 'message')
      await worker.terminate()
    }
    await until(async () => (await surfaces()).length === 0)
    const threads = existsSync('/proc/self/task') ? readdirSync('/proc/self/task') : []
    console.log(threads.filter((id) => readFileSync(\`/proc/self/task/\${id}/comm\`, 'utf8') === 'deckwire\\n').length)`
  // Only the workers load the addon, so that each could unload it.
  assert.deepEqual(await run(t, body, ''), clean('0\n'))
})

test('a listener that throws is an ordinary uncaught exception', async (t) => {
  const ended = await run(t, `new Controller({ url }).on('change', () => { throw new Error('mine') })`)
  assert.deepEqual([ended.code, ended.signal], [1, null])
  assert.match(ended.stderr, /Error: mine/)
})

test('after a throw, that listener and the others go on', async (t) => {
  const body = `const caught = new Set()
    process.on('uncaughtException', (error) => caught.add('process ' + error.message))
    const deck = new Controller({ url }).on('change', () => { throw new Error('thrown') })
    await until(() => caught.size === 1)
    deck.on('error', (error) => caught.add('deck ' + error.message))
    deck.on('change', async () => { throw new Error('rejected') })
    await until(() => caught.size === 3)
    await deck.close()
    console.log([...caught].sort().join())`
  assert.deepEqual(await run(t, body), clean('deck rejected,deck thrown,process thrown\n'))
})

test('the collector closes a forgotten client, but not one with a listener', async (t) => {
  const body = `let changes = 0
    new Controller({ url }).on('change', () => changes++)
    let forgotten = Array.from({ length: 20 }, () => new Controller({ url }))
    await until(async () => (await surfaces()).length === 21)
    forgotten = null
    await until(async () => (gc(), (await surfaces()).length === 1))
    const before = changes
    await until(() => changes > before)
    process.exit()`
  assert.deepEqual(await run(t, body), clean(''))
})
