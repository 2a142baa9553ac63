// What the JavaScript tests share: folders, programs, daemons and waiting.
import { execFile, spawn } from 'node:child_process'
import { X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const binary = process.env.DECKWIRE_BIN ?? fileURLToPath(new URL('../../target/debug/deckwire', import.meta.url))

/** A folder that lasts for as long as the test. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), 'deckwire-'))
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
  return folder
}

/** Waits for `check` to give something truthy, and gives that. */
export async function until(check, { ms = 60_000, everyMs = 10 } = {}) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(everyMs)) {
    const found = await check()
    if (found) return found
  }
  throw new Error(`This never came true: ${check}`)
}

/** The package's own test daemon, for as long as the test. The package must be built. */
export async function startDaemon(t, ...args) {
  const { TestDaemon } = await import('../../bindings/node/dist/testing.js')
  const daemon = await TestDaemon.start({ program: binary, args })
  t.after(() => daemon.close())
  return daemon
}

/** The SHA-256 of the daemon's certificate. */
export function pinOf({ dataDir }) {
  return new X509Certificate(readFileSync(join(dataDir, 'tls.pem'))).fingerprint256.replaceAll(':', '').toLowerCase()
}

export const newCode = async (daemon) => (await daemon.operate('POST', '/pair/open', {})).code

/** A device's token, as a pairing URL has it. */
export async function deviceToken(daemon) {
  return new URL((await daemon.operate('POST', '/pair/open', {})).urls[0]).searchParams.get('token')
}

/** Has the server listen on loopback until `close()` or the test's end. */
export async function listen(t, server, port = 0) {
  const close = () => void server.close().closeAllConnections?.()
  await once(server.listen(port, '127.0.0.1'), 'listening')
  t.after(close)
  return { server, close, origin: `http://127.0.0.1:${server.address().port}` }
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
  return { url: (await listen(t, server)).origin.replace('http', 'ws'), seen: () => seen }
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

/** The output of a program that must succeed. */
export async function outputOf(program, args, options) {
  const running = promisify(execFile)(program, args, { timeout: 120_000, ...options })
  running.child.stdin.end()
  return (await running).stdout
}

/** A scratch home, and the programs that run in it. All is cleared away when the test ends. */
export class Home {
  home = mkdtempSync(join(tmpdir(), 'deckwire-'))
  cwd = this.home
  /** The whole environment of each program that is started from now on. */
  env = { HOME: this.home }
  /** Every program that `start` has started. */
  started = []
  #cleanups = [() => rm(this.home, { recursive: true, force: true, maxRetries: 10 })]

  constructor(t) {
    t.after(async () => {
      for (const cleanup of this.#cleanups.reverse()) await cleanup()
    })
  }

  atEnd(cleanup) {
    this.#cleanups.push(cleanup)
  }

  /** The owner's token of the daemon that runs from here. */
  get token() {
    return readFileSync(join(this.env.DECKWIRE_HOME ?? join(this.home, '.deckwire'), 'auth-token'), 'utf8').trim()
  }

  /** Runs a program, and gives its output. It throws unless the status is 0. */
  async run(program, ...args) {
    return (await outputOf(program, args, { env: this.env, cwd: this.cwd })).trim()
  }

  deckwire(...args) {
    return this.run(binary, ...args)
  }

  /** Starts a program that lasts until `stop()` or the test's end. */
  start(program, ...args) {
    const child = spawn(program, args, { env: this.env, cwd: this.cwd, stdio: ['ignore', 'pipe', 'pipe'] })
    const ended = once(child, 'exit')
    const kill = (signal) => child.kill(signal)
    const stop = (signal) => (kill(signal), kill('SIGCONT'), ended)
    const started = { args, pid: child.pid, lines: createInterface(child.stdout), errors: '', ended, kill, stop }
    child.stderr.on('data', (chunk) => (started.errors += chunk))
    this.started.push(started)
    this.atEnd(stop)
    return started
  }

  /** Starts the daemon, on a free port unless a flag names one, and waits until it listens at `origin`. */
  async serve(...flags) {
    const daemon = this.start(binary, 'serve', ...(flags.includes('--port') ? [] : ['--port', '0']), ...flags)
    const [line] = await Promise.race([once(daemon.lines, 'line'), daemon.ended])
    if (typeof line !== 'string') throw new Error(`The daemon did not start. ${daemon.errors}`)
    return Object.assign(daemon, { origin: line.replace('listening on ws', 'http') })
  }
}
