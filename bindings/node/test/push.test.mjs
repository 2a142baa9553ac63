import assert from 'node:assert/strict'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { test } from 'node:test'

import { Controller, decryptPush, fetchPushKey, makePushKeys, pushSubscription, readPush } from 'deckwire'
import * as addon from 'deckwire'
import * as wasm from 'deckwire/web'

import { deviceToken, listen, pinOf, startDaemon, startTunnel, until } from '../../../tests/kit/kit.mjs'

for (const [engine, { registerPush, unregisterPush }] of Object.entries({ addon, wasm })) {
  test(`the ${engine} registers by pinned TLS, and the push is read and answered`, async (t) => {
    const daemon = await startDaemon(t, '--require-token', '--push-host', '127.0.0.1', '--push-delay', '0')
    const [tunnel, token, keys, pushes] = [await startTunnel(t, daemon), await deviceToken(daemon), makePushKeys(), []]
    const service = createServer(async (request, response) => {
      pushes.push([request.url, await buffer(request)])
      response.writeHead(201).end()
    })
    const { origin } = await listen(t, service)
    const pinned = (pin) => ({ url: `${tunnel.url.replace('ws', 'wss')}?pin=${pin}`, token })
    const [at, kept] = [pinned(pinOf(daemon)), pushSubscription(`${origin}/kept`, keys)]
    await assert.rejects(registerPush(kept, pinned('0'.repeat(64))), { code: 'other_daemon' })
    await assert.rejects(registerPush(kept, { ...at, ending: true }), /no option `ending`/)
    await registerPush(pushSubscription(`${origin}/ended`, keys), at)
    await unregisterPush(`${origin}/ended`, at)
    // As a browser has it.
    await registerPush({ toJSON: () => ({ ...kept, expirationTime: null }) }, { ...at, endings: true })
    assert.doesNotMatch(tunnel.seen(), new RegExp(`${token}|/kept`))

    await daemon.addSession('shop')
    const { answer } = await daemon.ask('shop', 'Allow Bash: make', { takesReason: true })
    const [, body] = await until(() => pushes[0])
    const message = decryptPush(keys, body)
    assert.deepEqual([message.kind, message.brief, message.takesReason], ['prompt', 'Allow Bash: make', true])
    assert.deepEqual(readPush(JSON.stringify(message)), message)
    assert.throws(() => decryptPush(makePushKeys(), body), { code: 'unreadable_push' })
    assert.throws(() => decryptPush(keys, body.toString('base64')), /must be bytes/)

    const deck = new Controller(at)
    t.after(() => deck.close())
    assert.equal(await deck.answer(message.fingerprint, 'allow'), 'cleared')
    assert.equal(await answer(), 'allow')
    const ending = decryptPush(keys, new Uint8Array((await until(() => pushes[1]))[1]).buffer)
    assert.deepEqual([ending.kind, ending.fingerprint], ['prompt_ended', message.fingerprint])
    assert.deepEqual([...new Set(pushes.map(([path]) => path))], ['/kept'])
  })
}

test('both engines get the same key, and the same refusal from an imitation of AgentDeck', async (t) => {
  const [{ dataDir }, { url }] = [await startDaemon(t, '--require-token'), await startDaemon(t, '--like', 'node')]
  assert.match(await fetchPushKey({ dataDir }), /^[\w-]{87}$/)
  assert.equal(await wasm.fetchPushKey({ dataDir }), await fetchPushKey({ dataDir }))
  for (const engine of [addon, wasm]) await assert.rejects(engine.fetchPushKey({ url }), /sends no push/)
})
