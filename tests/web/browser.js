// Chromium, and the checkout served to it from another origin than any daemon's.
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { extname, join } from 'node:path'

import { chromium } from 'playwright-core'

const TYPES = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript', '.mjs': 'text/javascript' }

/** `/node_modules/deckwire` in any folder is the package in `DECKWIRE_PACKAGE`, as npm installed it. */
export async function openBrowser() {
  const server = createServer(async (request, response) => {
    const [path, inPackage] = new URL(request.url, 'http://localhost').pathname.split('/node_modules/deckwire/')
    const file = inPackage ? join(process.env.DECKWIRE_PACKAGE, inPackage) : join(process.env.ROOT, path)
    const body = await readFile(file).catch(() => '')
    response.writeHead(200, { 'content-type': TYPES[extname(file)] ?? 'text/html' }).end(body)
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  // No name resolves, so neither the page nor the browser can reach anything but loopback, and a namespace's own address.
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 192.0.2.1', '--no-proxy-server']
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args })
  return { browser, origin: `http://127.0.0.1:${server.address().port}` }
}
