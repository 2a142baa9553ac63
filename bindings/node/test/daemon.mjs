// What the tests share.
import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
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
