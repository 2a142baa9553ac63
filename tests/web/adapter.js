// The conformance adapter for `deckwire/web` in a page.
import { createInterface } from 'node:readline'

import { openBrowser } from '../kit/browser.mjs'

const { browser, origin } = await openBrowser()
const page = await browser.newPage()
page.on('pageerror', (error) => console.error(error))
await page.goto(origin)

async function perform(request) {
  const sdk = await import('/node_modules/deckwire/dist/web.mjs')
  const { liveCalls } = await import('/bindings/node/test/live-calls.mjs')
  try {
    if (request.call === 'open') globalThis.calls = { ...liveCalls(sdk, request), open() {} }
    const call = globalThis.calls[request.call]
    return call ? { ok: (await call(request)) ?? null } : { unsupported: true }
  } catch (error) {
    return { error: error.message, code: error.code }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line)
  console.log(JSON.stringify({ id: request.id, ...(await page.evaluate(perform, request)) }))
}
await browser.close()
