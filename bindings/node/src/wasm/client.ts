// Carries out the WebAssembly's orders with a platform's sockets and timers. It decides nothing.
import type { Addon, Call, Callee, Client, EventQueue, Stoppable, Watch } from '../native.js'
import { step } from './module.js'
import { type Platform, type Report, type Request, type Socket, abilities, answer } from './platform.js'
import { REQUESTS, startRequest } from './requests.js'

type Order = [order: string, number: number, text: string]
type Timer = ReturnType<typeof setTimeout>

const REPLY_WITHIN_MS = 20_000

const invalid = (message: string) => new Error(JSON.stringify({ code: 'invalid_argument', kind: 'invalid', message }))
const ended = (json: string): Call => ({ result: () => json, takeProgress: () => null, stop() {} })
const collected = new FinalizationRegistry((id: number) => step(id, 'free'))

class WasmClient implements Client {
  readonly #id: number
  readonly #platform: Platform
  readonly #wakes: Stoppable | undefined
  readonly #sockets = new Map<number, Socket>()
  readonly #rings = new Map<number, () => void>()
  readonly #endings = new Map<number, () => string>()
  #lastNumber = 0
  #isClosed = false
  #isRinging = false
  #timer: Timer | undefined

  constructor(platform: Platform, kind: string, options: string) {
    this.#id = Number(step(abilities(platform), 'new', Math.random() * 2 ** 32, `${kind}\n${options}`))
    collected.register(this, this.#id)
    this.#platform = platform
    this.#wakes = platform.watchWakes?.(() => this.call('networkChanged', '{}', () => {}))
    this.#poll()
  }

  state(have: number): string | null {
    return step(this.#id, 'state', have) || null
  }

  timeline(have: number): string | null {
    return step(this.#id, 'timeline', have) || null
  }

  watch(onRing: () => void): Watch {
    return this.#subscribe(onRing, ++this.#lastNumber)
  }

  events(onRing: () => void): EventQueue {
    const number = ++this.#lastNumber
    step(this.#id, 'subscribe', number)
    const take = () => step(this.#id, 'take', number) || null
    return { ...this.#subscribe(onRing, number), take }
  }

  call(name: string, args: string, onRing: () => void): Call {
    const number = ++this.#lastNumber
    try {
      const json = step(this.#id, 'call', number, `${name}\n${args}`)
      if (json) return ended(json)
      const result = () => this.#endings.get(number)?.() ?? null
      return { ...this.#subscribe(onRing, number), result, takeProgress: () => null }
    } finally {
      this.#poll()
    }
  }

  #subscribe(onRing: () => void, number: number): Watch {
    this.#rings.set(number, onRing)
    // Sockets and timers do not keep a process alive, but a listener, a loop or a call does.
    const keepAlive = setInterval(() => {}, 2 ** 30)
    queueMicrotask(() => this.#rings.get(number)?.())
    const stop = () => {
      clearInterval(keepAlive)
      this.#rings.delete(number)
      this.#endings.delete(number)
      step(this.#id, 'stop', number)
    }
    return { isOver: () => this.#isClosed, stop }
  }

  #poll(news = 'poll', socket = 0, text?: string | Uint8Array): void {
    const said = step(this.#id, news, socket, text)
    if (said[0] === '+') this.#ring()
    if (said.length > 1) for (const order of JSON.parse(said.slice(1))) this.#obey(order)
  }

  #obey([order, number, text]: Order): void {
    const socket = this.#sockets.get(number)
    const report: Report = (news, said) => this.#poll(news, number, said)
    switch (order) {
      case 'alarm':
        clearTimeout(this.#timer)
        this.#timer = number ? setTimeout(() => this.#poll('alarm'), number) : undefined
        return void this.#timer?.unref?.()
      case 'end':
        this.#wakes?.stop()
        this.#isClosed = true
        return this.#ring()
      case 'ask':
        return void answer(this.#platform, text).then((said) => report('answer', said))
      case 'request': {
        const [name, request]: [string, Request] = JSON.parse(text)
        const reply = this.#platform.request(request, AbortSignal.timeout(REPLY_WITHIN_MS))
        return void reply.then((it) => report('replied', JSON.stringify({ ...it, number: name })))
      }
      case 'dial': {
        const [url = '', pin] = text.split(' ')
        // A second try has the same number as the socket that it replaces.
        const ifCurrent: Report = (...news) => this.#sockets.get(number) === dialled && report(...news)
        const dialled: Socket = this.#platform.dial(url, pin || null, ifCurrent)
        return void this.#sockets.set(number, dialled)
      }
      case 'send':
      case 'ping':
        return socket?.[order](text)
      case 'close':
        this.#sockets.delete(number)
        return socket?.close()
    }
    this.#endings.set(number, () => {
      if (order === 'reject') throw new Error(text)
      return text
    })
    this.#ring()
  }

  #ring(): void {
    if (this.#isRinging) return
    this.#isRinging = true
    // In Node, `queueMicrotask` costs several times as much.
    void Promise.resolve().then(() => {
      this.#isRinging = false
      for (const ring of this.#rings.values()) ring()
    })
  }
}

/** `whyNoAddon` starts the error of whatever only the addon can do. */
export function wasmAddon(platform: Platform, whyNoAddon: string): Addon {
  return {
    Thread: class {
      call = (name: string, args: string, onRing: () => void) =>
        REQUESTS.includes(name)
          ? startRequest(platform, `${name}\n${args}`, onRing)
          : ended(step(0, 'function', 0, `${name}\n${args}`))
    },
    Client: class extends WasmClient {
      constructor(_thread: Callee, kind: string, options: string) {
        super(platform, kind, options)
      }
    },
    Reader: class {
      call = () => {
        throw invalid(`A Reader needs the native addon. ${whyNoAddon}`)
      }
    },
  }
}
