// The package's adapter, for the conformance runner and the shared scenarios.
import { createInterface } from 'node:readline'

import * as sdk from 'deckwire'

import { liveCalls } from './live-calls.mjs'

async function readerCalls({ store, url, capabilities, identity }) {
  const reader = await sdk.Reader.open(store, { url, capabilities, identity })
  const ticket = async (cardId) => (await reader.state()).cards.find((card) => card.cardId === cardId)?.ticket
  return {
    state: () => reader.state(),
    sync: () => reader.sync(),
    rebind: () => reader.rebind(),
    close: () => null,
    choose: async ({ cardId, choiceId }) => reader.choose(await ticket(cardId), choiceId),
    allowCard: async ({ cardId }) => reader.allow(await ticket(cardId)),
    selectCard: async ({ cardId, index }) => reader.select(await ticket(cardId), index),
    firmware: ({ path }) => reader.download('firmware', path),
  }
}

let calls = {}

async function perform(request) {
  if (request.call === 'open') {
    calls = request.profile === 'portable-reader/v1' ? await readerCalls(request) : liveCalls(sdk, request)
    return { ok: null }
  }
  if (request.call === 'pair') {
    const { url, token } = await sdk.pair(request.url, request.code, request.name)
    return { ok: { url, token } }
  }
  return request.call in calls ? { ok: (await calls[request.call](request)) ?? null } : { unsupported: true }
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line)
  const reply = await perform(request).catch((error) => ({ error: error.message, code: error.code }))
  console.log(JSON.stringify({ id: request.id, ...reply }))
}
await calls.close?.()
