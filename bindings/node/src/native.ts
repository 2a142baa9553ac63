// What the addon and the WebAssembly both give. Results and errors cross as JSON, and `onRing` says only "look again".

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
  take(): string | null
}

export interface Callee {
  call(name: string, args: string, onRing: () => void): Call
}

export interface Client extends Callee {
  state(have: number): string | null
  timeline(have: number): string | null
  watch(onRing: () => void): Watch
  events(onRing: () => void): EventQueue
}

export interface Addon {
  Thread: new () => Callee
  Client: new (thread: Callee, kind: string, options: string) => Client
  Reader: new (thread: Callee, store: string, options: string) => Callee
}
