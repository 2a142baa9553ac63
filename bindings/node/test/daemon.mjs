// What the tests share.
import { execFile } from 'node:child_process'
import { X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

import { TestDaemon } from 'deckwire/testing'

export const binary =
  process.env.DECKWIRE_BIN ?? fileURLToPath(new URL('../../../target/debug/deckwire', import.meta.url))

/** A folder that lasts for as long as the test. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), 'deckwire-'))
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
  return folder
}

/** Waits for `check` to give something truthy, and gives that. */
export async function until(check) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(10)) {
    const found = await check()
    if (found) return found
  }
  throw new Error(`This never came true: ${check}`)
}

/** A daemon that lasts for as long as the test. */
export async function startDaemon(t, ...args) {
  const daemon = await TestDaemon.start({ program: binary, args })
  t.after(() => daemon.close())
  return daemon
}

/** The SHA-256 of the daemon's certificate. */
export function pinOf({ dataDir }) {
  return new X509Certificate(readFileSync(join(dataDir, 'tls.pem'))).fingerprint256.replaceAll(':', '').toLowerCase()
}

/** A device's token, as a pairing URL has it. */
export async function deviceToken(daemon) {
  return new URL((await daemon.operate('POST', '/pair/open', {})).urls[0]).searchParams.get('token')
}

/** Another port that leads to the daemon. `seen()` is every byte that has passed, either way. */
export async function startTunnel(t, daemon) {
  let seen = ''
  const server = createServer((near) => {
    const far = connect(new URL(daemon.url).port, '127.0.0.1')
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', (bytes) => (seen += bytes.toString('latin1'))).on('error', () => to.destroy())
      from.unref().pipe(to)
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => void server.close())
  return { url: `ws://127.0.0.1:${server.address().port}`, seen: () => seen }
}

export const surfacesOf = async (daemon) => (await daemon.operate('GET', '/operator/surfaces')).surfaces

/** What was sent, without the ids that only name receipts. */
export async function commandsTo(daemon) {
  const commands = (await daemon.received()).map(({ command }) => command)
  for (const command of commands) delete command.commandId
  return commands
}

/** Runs a program to its end, and says how it ended. */
export function runProgram(program, args, options) {
  return new Promise((resolve) => {
    execFile(program, args, { timeout: 300_000, ...options }, (error, stdout, stderr) => {
      resolve({ code: error ? error.code : 0, signal: error?.signal ?? null, stdout, stderr })
    })
  })
}

export const runNode = (args, options) => runProgram(process.execPath, args, options)
