// A daemon that serves other machines. The suite runs this in a namespace whose address is 192.0.2.1.
import { test } from 'node:test'

import { newCode, startDaemon } from '../kit/kit.mjs'
import { SERVERS, inPage, matchAll } from './runtimes.js'

for (const [runtime, run] of Object.entries({ ...SERVERS, 'a page': inPage })) {
  const pairs = async (daemon, host) => run([{ url: `${host}:${new URL(daemon.url).port}`, code: await newCode(daemon) }])

  test(`in ${runtime}, eight digits pair, and lead to TLS or name --clear-text`, async (t) => {
    const daemon = await startDaemon(t, '--allow-lan', '--no-advertise')
    matchAll([await newCode(daemon)], /^\d{8}$/)
    matchAll(await pairs(daemon, '127.0.0.1'), /^live/)
    const fromAfar = ['Node', 'Deno'].includes(runtime) ? /^live/ : /^incompatible.*--allow-lan --clear-text/
    for (const host of ['192.0.2.1', ...(runtime === 'a page' ? [] : ['wss://192.0.2.1'])]) {
      matchAll(await pairs(daemon, host), runtime === 'Bun' && host.startsWith('wss') ? /does not trust/ : fromAfar)
    }
  })

  test(`in ${runtime}, --clear-text lets another machine pair`, async (t) => {
    matchAll(await pairs(await startDaemon(t, '--allow-lan', '--clear-text', '--no-advertise'), '192.0.2.1'), /^live/)
  })
}
