import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'

import { Reader, identityFromManifest } from 'deckwire'

import { scratch, startDaemon, surfacesOf, until } from '../../../tests/kit/kit.mjs'

const target = { productId: 'io.pocketdaily.reader', board: 'xteink_x4', updateChannel: 'stable' }
const identity = { clientId: 'dev.deckwire.test', clientVersion: '1', ...target }

async function open(t, options) {
  const daemon = await startDaemon(t)
  return { daemon, reader: await Reader.open(scratch(t), { url: daemon.url, ...options }) }
}

test('every kind of press reaches its session', async (t) => {
  const { daemon, reader } = await open(t)
  const presses = {
    allow: [{}, (ticket) => reader.allow(ticket), 'allow'],
    deny: [{}, (ticket) => reader.deny(ticket), 'deny'],
    select: [{ options: ['red', 'blue'] }, (ticket) => reader.select(ticket, 1), 'blue'],
    respond: [{ options: ['red', 'blue'] }, (ticket) => reader.respond(ticket, 'red'), 'red'],
  }
  for (const [id, [prompt, press, heard]] of Object.entries(presses)) {
    await daemon.addSession(id)
    const { answer } = await daemon.ask(id, 'Which?', prompt)
    await reader.sync()
    const { ticket } = (await reader.state()).cards.find((card) => card.session?.id === id)
    const pending = await press(ticket)
    await assert.rejects(press(ticket), { kind: 'refused' })
    const [result] = (await reader.sync()).results
    assert.deepEqual([result.id, result.status, await answer()], [pending.id, 'applied', heard])
  }
})

test('a prompt can be withdrawn, and a card dismissed', async (t) => {
  const { daemon, reader } = await open(t)
  await daemon.addSession('a', { state: 'idle' })
  await reader.sync()
  const { id } = await reader.prompt('session:a', 'go on')
  assert.equal((await reader.withdraw(id)).status, 'withdrawn')
  assert.deepEqual(
    (await reader.results()).map((result) => result.answer),
    ['go on'],
  )
  await reader.dismiss('session:a')
  assert(!(await reader.state()).cards.some((card) => card.cardId === 'session:a'))
})

test('a frame is bytes, and is there again offline', async (t) => {
  const { reader } = await open(t)
  const wanted = { width: 200, height: 200, png: true }
  assert.equal(await reader.savedFrame(wanted), null)
  const frame = await reader.fetchFrame(wanted)
  assert(frame.data instanceof Uint8Array)
  assert.equal(Buffer.from(frame.data).toString('latin1', 1, 4), 'PNG')
  assert.deepEqual(await reader.savedFrame(wanted), frame)
})

test('readings go with a sync, and a misspelt one is refused', async (t) => {
  const { daemon, reader } = await open(t, { identity })
  await reader.sync({ batteryPercent: 41.6, rssi: -60 })
  const [seen] = (await daemon.operate('GET', '/operator/portable')).readers
  assert.deepEqual([seen.batteryPercent, seen.rssi], [42, -60])
  await assert.rejects(reader.sync({ battery: 40 }), { code: 'invalid_argument' })
  const cues = await reader.takeCues({ notify: true, quietHours: { startMinute: 1320, endMinute: 420 } })
  assert.deepEqual(cues.notify, [])
})

test('a download that was aborted can start again at once, and reports its progress', async (t) => {
  const { daemon, reader } = await open(t, { identity })
  const [staged, path] = ['staged', 'fetched'].map((name) => join(scratch(t), name))
  const image = randomBytes(3_000_000)
  writeFileSync(staged, image)
  await daemon.operate('POST', '/esp32/ota', { target: target.board, stage: true, firmwarePath: staged, ...target })
  assert.equal((await reader.sync()).offers.firmware.size, image.length)

  const stop = new AbortController()
  const first = reader.download('firmware', path, { signal: stop.signal, onProgress: () => stop.abort() })
  await assert.rejects(first, { name: 'AbortError' })
  let last
  await reader.download('firmware', path, { onProgress: (progress) => (last = progress) })
  assert.deepEqual(last, { received: image.length, total: image.length })
  assert(readFileSync(path).equals(image))
})

test('a new address and token take effect at once', async (t) => {
  const [{ reader }, locked] = [await open(t), await startDaemon(t, '--require-token')]
  reader.setUrls([locked.url])
  await assert.rejects(reader.sync(), { code: 'unauthorized' })
  reader.setToken(locked.token)
  assert.equal((await reader.sync()).feed, 'changed')
})

test('the Inbox hints at a change, and leaving its loop drops its socket', async (t) => {
  const { daemon, reader } = await open(t, { identity })
  let hints = 0
  for await (const hint of reader.inbox()) {
    assert.equal(hint, undefined)
    if (++hints === 2) break
    await daemon.addSession('news', { state: 'processing' })
  }
  await until(async () => (await surfacesOf(daemon)).length === 0)

  // So that no hint can come before the abort.
  await daemon.setFault('stall-handshake', true)
  const stop = new AbortController()
  const waiting = reader.inbox({ signal: stop.signal }).next()
  stop.abort()
  await assert.rejects(waiting, { name: 'AbortError' })
  reader.setUrls([(await startDaemon(t, '--like', 'node')).url])
  await assert.rejects(reader.inbox().next(), { code: 'not_granted' })
})

test('a suspended reader does not sync until it is resumed', async (t) => {
  const { reader } = await open(t)
  await reader.suspend()
  await assert.rejects(reader.sync(), { code: 'cancelled' })
  reader.resume()
  assert.equal((await reader.sync()).feed, 'changed')
})

test('a store that cannot be made is an error with a code', async (t) => {
  const file = join(scratch(t), 'file')
  writeFileSync(file, '')
  await assert.rejects(Reader.open(file), { code: 'storage' })
})

test("a manifest's identity opens a reader", async (t) => {
  const manifest = readFileSync(new URL('../../../tests/conformance/sdk-manifest.json', import.meta.url), 'utf8')
  const declared = identityFromManifest(manifest, { board: 'xteink_x3' })
  assert.equal(declared.clientId, JSON.parse(manifest).id)
  assert.deepEqual((await (await Reader.open(scratch(t), { identity: declared })).state()).cards, [])
})
