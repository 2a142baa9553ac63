// The addon's classes. Results and errors cross as JSON, and `onRing` says only "look again".
import { existsSync } from 'node:fs'
import { join } from 'node:path'

import { translated } from './errors.js'

/** It keeps the process alive until it is stopped. */
export interface Stoppable {
  stop(): void
}

export interface Call extends Stoppable {
  result(): string | null
  takeProgress(): string | null
}

export interface Watch extends Stoppable {
  isOver(): boolean
}

export interface EventQueue extends Watch {
  drain(most: number): string | null
}

export interface Callee {
  call(name: string, args: string, onRing: () => void): Call
}

export interface Client extends Callee {
  state(have: number): string | null
  watch(onRing: () => void): Watch
  events(onRing: () => void): EventQueue
}

interface Addon {
  Thread: new () => Callee
  Client: new (thread: Callee, kind: string, options: string) => Client
  Reader: new (thread: Callee, store: string, options: string) => Callee
}

/** The path is computed, so that a bundler leaves it alone. A bundle has `prebuilds` beside it. */
function load(): Addon {
  const platform = `${process.platform}-${process.arch}`
  let cause: unknown
  for (const root of [__dirname, join(__dirname, '..')]) {
    for (const libc of ['', '-musl']) {
      const file = join(root, 'prebuilds', `deckwire-${platform}${libc}`, 'deckwire.node')
      try {
        if (!existsSync(file)) continue
        const addon = { exports: {} }
        process.dlopen(addon, file)
        return addon.exports as Addon
      } catch (error) {
        cause ??= error
      }
    }
  }
  const problem =
    cause instanceof Error
      ? `cannot load its addon for ${platform}: ${cause.message}`
      : `has no addon for ${platform}. Build it there with \`npm run build\`; a bundle needs the prebuilds folder beside it.`
  throw new Error(`deckwire ${problem}`, { cause })
}

export const addon = load()

let started: Callee | undefined

/** The thread that all clients of this environment share. */
export function thread(): Callee {
  return (started ??= translated(() => new addon.Thread()))
}
