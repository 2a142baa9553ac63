import assert from 'node:assert/strict'
import { test } from 'node:test'

import { Controller, Reader } from 'deckwire'

import { deviceToken, pinOf, scratch, startDaemon, startTunnel, until } from '../../../tests/kit/kit.mjs'

async function behindTunnel(t) {
  const daemon = await startDaemon(t)
  await daemon.addSession('shop')
  const [tunnel, token] = [await startTunnel(t, daemon), await deviceToken(daemon)]
  const pinned = (pin = pinOf(daemon)) => `${tunnel.url.replace('ws', 'wss')}?pin=${pin}&token=${token}`
  const assertSealed = () => assert.doesNotMatch(tunnel.seen(), new RegExp(`${token}|Allow Bash`))
  return { daemon, pinned, assertSealed, ...(await daemon.ask('shop', 'Allow Bash: make')) }
}

test('a live client answers over pinned TLS', async (t) => {
  const { pinned, answer, assertSealed } = await behindTunnel(t)
  const deck = new Controller({ url: pinned() })
  t.after(() => deck.close())
  await deck.allow((await deck.waitUntilLive()).prompts[0].ticket)
  assert.equal(await answer(), 'allow')
  assertSealed()
})

test('so does a reader', async (t) => {
  const { pinned, answer, assertSealed } = await behindTunnel(t)
  const reader = await Reader.open(scratch(t), { url: pinned() })
  await reader.sync()
  await reader.deny((await reader.state()).cards.find((card) => card.canDecide).ticket)
  await reader.sync()
  assert.equal(await answer(), 'deny')
  assertSealed()
})

test('a wrong pin is a clear error, and the daemon never sees the token', async (t) => {
  const { daemon, pinned } = await behindTunnel(t)
  const url = pinned('0'.repeat(64))
  const deck = new Controller({ url })
  t.after(() => deck.close())
  assert.match(await until(() => deck.state.reason), /another certificate than the pinned one/)
  await assert.rejects((await Reader.open(scratch(t), { url })).sync(), { code: 'other_daemon' })
  assert.deepEqual(await daemon.operate('GET', '/operator/devices'), { devices: [] })
})
