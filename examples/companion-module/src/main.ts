import { InstanceBase, InstanceStatus } from '@companion-module/base'
import { Controller, type DeckState, DeckwireError } from 'deckwire/web'

import { actions } from './actions.js'
import {
  type Config,
  FIELDS,
  type Secrets,
  type Settings,
  connectionOptions,
  paired,
  withTokenMoved,
} from './config.js'
import { BLINKING, feedbacks } from './feedbacks.js'
import { HOW_TO_PAIR, connectionStatus } from './link.js'
import { Panel } from './panel.js'
import { presets } from './presets.js'
import { VARIABLES } from './variables.js'

const BLINK_EVERY_MS = 450

/** Connects Companion to a `Controller`, which does all the connecting, retrying and checking. */
export default class DeckwireModule extends InstanceBase {
  readonly #panel = new Panel(() => this.#draw())
  #deck: Controller | undefined
  #blinker: NodeJS.Timeout | undefined
  #status = ''
  #pairing: AbortController | undefined
  /** Why the last code failed. It stands as the status until the link is live. */
  #unpaired: string | undefined

  async init(config: Config, _isFirstInit: boolean, secrets: Secrets | undefined): Promise<void> {
    this.setVariableDefinitions(Object.fromEntries(VARIABLES.map(({ id, name }) => [id, { name }])))
    this.setActionDefinitions(actions(this.#panel, (send) => this.#press(send)))
    this.setFeedbackDefinitions(feedbacks(this.#panel))
    await this.configUpdated(config, secrets)
  }

  async configUpdated(config: Config, secrets: Secrets | undefined): Promise<void> {
    // Presets name variables by the connection's label, which may have changed too.
    this.setPresetDefinitions(...presets(this.label))
    await this.destroy()
    const code = config.code?.trim()
    // Companion gives new settings only a few seconds, so this does not wait.
    if (code) void this.#pair(code, { config: { ...config, code: '' }, secrets })
    else this.#connect({ config, secrets })
  }

  async #pair(code: string, settings: Settings): Promise<void> {
    const { signal } = (this.#pairing = new AbortController())
    try {
      // A code allows few tries, so a restart must not find it.
      this.saveConfig(settings.config, settings.secrets)
      this.#setStatus(InstanceStatus.Connecting, 'Pairing')
      settings = await paired(settings, code, signal)
      this.saveConfig(settings.config, settings.secrets)
    } catch (error) {
      if (signal.aborted) return
      this.#unpaired = `Not paired. ${(error as Error).message} ${HOW_TO_PAIR}`
      this.log('warn', this.#unpaired)
    }
    if (!signal.aborted) this.#connect(settings)
  }

  #connect(settings: Settings): void {
    try {
      const moved = withTokenMoved(settings)
      if (moved) this.saveConfig(moved.config, moved.secrets)
      const options = connectionOptions(moved ?? settings)
      this.#panel.legacyGates = options.legacyGates === true
      this.#deck = new Controller(options)
      this.#panel.screen = this.#deck.screen
      this.#deck.on('change', this.#show).on('error', (error) => this.log('error', String(error)))
      this.#show(this.#deck.state)
    } catch (error) {
      if (!(error instanceof DeckwireError)) throw error
      this.#setStatus(InstanceStatus.BadConfig, error.message)
    }
  }

  async destroy(): Promise<void> {
    this.#pairing?.abort()
    this.#unpaired = undefined
    const deck = this.#deck?.off('change', this.#show)
    this.#deck = this.#panel.screen = undefined
    this.#panel.show(undefined)
    await deck?.close()
  }

  getConfigFields() {
    return FIELDS
  }

  readonly #show = (state: DeckState): void => {
    if (state.link === 'live') this.#unpaired = undefined
    if (this.#unpaired) this.#setStatus(InstanceStatus.AuthenticationFailure, this.#unpaired)
    else this.#setStatus(...connectionStatus(state, this.#panel.legacyGates))
    this.#panel.show(state)
  }

  #setStatus(status: InstanceStatus, message: string | null): void {
    const both = `${status} ${message}`
    if (both !== this.#status) this.updateStatus(status, message)
    this.#status = both
  }

  #draw(): void {
    const values = VARIABLES.map(({ id, read }) => [id, read(this.#panel) ?? ''] as const)
    const changed = values.filter(([id, value]) => value !== this.getVariableValue(id))
    if (changed.length > 0) this.setVariableValues(Object.fromEntries(changed))
    this.checkAllFeedbacks()

    if (this.#panel.prompts.length > 0) {
      this.#blinker ??= setInterval(() => {
        this.#panel.blinkOn = !this.#panel.blinkOn
        this.checkFeedbacks(...BLINKING)
      }, BLINK_EVERY_MS)
    } else {
      clearInterval(this.#blinker)
      this.#blinker = undefined
    }
  }

  async #press(send: (deck: Controller) => Promise<string> | string): Promise<void> {
    let result = 'Not sent: mend the connection’s settings.'
    try {
      if (this.#deck) result = await send(this.#deck)
    } catch (error) {
      if (!(error instanceof DeckwireError)) throw error
      result = error.message
    }
    this.log('info', result)
    this.#panel.lastResult = result
    this.#panel.turn()
  }
}

export const UpgradeScripts = []
