// A reference daemon in a process of its own, and the operator's side of it.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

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

export async function startDaemon(t, ...flags) {
  t.after(async () => child.kill() && (await once(child, 'exit')))
  const folder = scratch(t)
  const child = spawn(binary, ['serve', '--port', '0', '--data-dir', folder, ...flags], {
    stdio: ['ignore', 'pipe', 'ignore'],
  })
  const [ready] = await once(createInterface({ input: child.stdout }), 'line')
  const url = ready.split(' ').at(-1)
  const token = readFileSync(join(folder, 'auth-token'), 'utf8').trim()

  async function operate(method, route, body) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
    const reply = await fetch(url.replace('ws', 'http') + route, { method, headers, body: JSON.stringify(body) })
    if (!reply.ok) throw new Error(`${method} ${route}: ${await reply.text()}`)
    return reply.json()
  }

  return {
    url,
    token,
    folder,
    operate,
    addSession: (id, row) => operate('POST', '/operator/sessions', { id, projectName: id, ...row }),
    update: (id, row) => operate('PATCH', `/operator/sessions/${id}`, row),
    surfaces: async () => (await operate('GET', '/operator/surfaces')).surfaces,
    /** Raises a prompt, and gives a function that waits for its answer. */
    async ask(id, question, more) {
      const raised = await operate('POST', `/operator/sessions/${id}/prompts`, { question, ...more })
      return async () => (await operate('GET', `/operator/prompts/${raised.id}?waitSec=60`)).answer
    },
    /** The control commands that it has received. */
    async commands() {
      const sent = (await operate('GET', '/operator/commands')).commands.map((record) => record.command)
      return sent.filter(({ type }) => type !== 'client_register' && type !== 'query_usage')
    },
  }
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
