// One person's machine: a scratch home with a project, a mock model, the daemon and a surface.
import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { networkInterfaces, tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as pause } from 'node:timers/promises'
import { inspect, promisify } from 'node:util'
import { startModel } from './model.js'

const { DECKWIRE_BIN, PATH } = process.env
const PATIENCE_MS = Number(process.env.REAL_AGENTS_PATIENCE ?? 120) * 1000

export class Desk {
  /** What a failed wait prints, by name. */
  evidence = { sessions: () => this.state?.sessions, timeline: () => this.url && this.timeline() }
  #cleanups = []

  /** A desk whose model speaks `dialect`. It is cleared away when the test `t` ends. */
  static async open(t, dialect) {
    assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'agents phone home, so start this with tests/run')
    const desk = new Desk()
    t.after(async () => {
      for (const cleanup of desk.#cleanups.reverse()) await cleanup()
    })
    desk.home = await mkdtemp(join(tmpdir(), 'desk-'))
    desk.atEnd(() => rm(desk.home, { recursive: true, force: true, maxRetries: 10 }))
    desk.project = join(desk.home, 'shop')
    /** The whole environment of each program that is started from now on. */
    desk.env = { HOME: desk.home, TMPDIR: join(desk.home, 'tmp'), PATH, LANG: 'C.UTF-8', SHELL: '/bin/bash' }
    await Promise.all([mkdir(desk.project), mkdir(desk.env.TMPDIR)])
    desk.model = await startModel(dialect)
    desk.atEnd(desk.model.close)
    return desk
  }

  atEnd(cleanup) {
    this.#cleanups.push(cleanup)
  }

  /** Writes text, or anything else as JSON, to a path from the home folder. */
  async write(path, content, options) {
    const file = resolve(this.home, path)
    await mkdir(dirname(file), { recursive: true })
    await writeFile(file, typeof content === 'string' ? content : JSON.stringify(content, null, 2), options)
    return file
  }

  /** Whether the project has this file. */
  has(name) {
    return existsSync(join(this.project, name))
  }

  /** Runs a program in the project, and gives its output. It throws unless the status is 0. */
  async run(program, ...args) {
    const running = promisify(execFile)(program, args, { env: this.env, cwd: this.project, timeout: PATIENCE_MS })
    running.child.stdin.end()
    return (await running).stdout.trim()
  }

  deckwire(...args) {
    return this.run(DECKWIRE_BIN, ...args)
  }

  /** Starts a program that lasts until `stop()` or the test's end. */
  start(program, ...args) {
    const child = spawn(program, args, { env: this.env, cwd: this.project, stdio: ['ignore', 'pipe', 'pipe'] })
    const ended = once(child, 'exit')
    let errors = ''
    child.stderr.on('data', (chunk) => (errors += chunk))
    this.evidence[`${args[0]} ${child.pid}`] = () => errors
    const stop = () => (child.kill(), ended)
    this.atEnd(stop)
    return { pid: child.pid, lines: createInterface(child.stdout), ended, stop }
  }

  /** Starts the daemon. The agents that it starts get `env` as it is now. */
  async serve(...flags) {
    const daemon = this.start(DECKWIRE_BIN, 'serve', '--port', '0', ...flags)
    const [line] = await Promise.race([once(daemon.lines, 'line'), daemon.ended])
    if (typeof line !== 'string') await this.#fail('the daemon did not start')
    this.url = line.replace('listening on ws', 'http')
    return daemon
  }

  /** Connects a surface that can answer, and keeps its `DeckState` in `state`. */
  async watch() {
    const surface = this.start(DECKWIRE_BIN, 'watch', '--json')
    this.state = undefined
    surface.lines.on('line', (line) => (this.state = JSON.parse(line)))
    await this.until('a live surface', () => this.state?.link === 'live')
    return surface
  }

  /** Waits until `find` gives something, and gives that. */
  async until(what, find) {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(100)) {
      const found = await find()
      if (found) return found
    }
    await this.#fail(`waited in vain for ${what}`)
  }

  async #fail(why) {
    for (const [name, gather] of Object.entries(this.evidence)) {
      const found = await Promise.resolve(gather()).catch(String)
      why += `\n--- ${name}\n${typeof found === 'string' ? found : inspect(found, { depth: 4 })}`
    }
    throw new Error(why)
  }

  /** The first row that has these fields, or that this function accepts. */
  row(wanted) {
    const fits = typeof wanted === 'function' ? wanted : (row) => Object.entries(wanted).every(([name, value]) => row[name] === value)
    return this.until(`the row ${typeof wanted === 'function' ? wanted : inspect(wanted)}`, () => this.state.sessions.find(fits))
  }

  /** The answerable prompt whose question contains `part`. */
  prompt(part) {
    const fits = (prompt) => prompt.ticket != null && prompt.question?.includes(part)
    return this.until(`the prompt "${part}"`, () => this.state.prompts.find(fits))
  }

  allow(prompt) {
    return this.deckwire('allow', prompt.requestId)
  }

  deny(prompt) {
    return this.deckwire('deny', prompt.requestId)
  }

  /** Chooses the option whose label contains `part`. */
  choose(prompt, part) {
    const option = prompt.options.find(({ label }) => label.includes(part))
    assert.ok(option, `no option says "${part}": ${inspect(prompt.options)}`)
    return this.deckwire('select', prompt.sessionId, `${option.index}`, '--question', prompt.question, '--label', option.label)
  }

  /** Every timeline row, tool rows too, as "type summary". */
  async timeline() {
    const token = await readFile(join(this.home, '.deckwire/auth-token'), 'utf8')
    const headers = { authorization: `Bearer ${token.trim()}` }
    const { entries } = await (await fetch(`${this.url}/operator/timeline`, { headers })).json()
    return entries.map(({ type, raw }) => `${type} ${raw}`)
  }

  /** Waits for a timeline row that contains `part`. */
  logged(part) {
    return this.until(`the timeline row "${part}"`, async () => (await this.timeline()).find((row) => row.includes(part)))
  }
}
