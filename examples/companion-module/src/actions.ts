import type { CompanionActionDefinition, CompanionActionDefinitions } from '@companion-module/base'
import type { Controller, Screen, ScreenButton, ShownPrompt } from 'deckwire/web'

import { AGENTS, PROVIDER_OPTION, SLOT_OPTION } from './agents.js'
import { COMMANDS, type SessionCommand } from './commands.js'
import { whyDark } from './link.js'
import type { Panel } from './panel.js'

/** Runs `send`, and reports the words that it gives or the SDK's refusal. */
type Press = (send: (deck: Controller) => Promise<string> | string) => Promise<void>

const OUTCOMES: Record<string, string> = {
  cleared: 'Sent, and the prompt has gone.',
  overtaken: 'Did not count: too late, or not delivered.',
  unconfirmed: 'Sent, but not confirmed.',
  connection_lost: 'The link dropped. The answer may have arrived.',
}

const notSent = (why: string) => `Not sent: ${why.toLowerCase()}.`

export function actions(panel: Panel, press: Press): CompanionActionDefinitions {
  const simple = (name: string, callback: () => Promise<void> | void): CompanionActionDefinition => ({
    name,
    options: [],
    callback,
  })

  const turning = (name: string, act: (screen: Screen) => ShownPrompt | undefined) =>
    simple(name, () => panel.turn(act))

  const answering = (name: string, button: ScreenButton) =>
    simple(name, () =>
      press(async (deck) => {
        const why = whyDark(panel) ?? (panel.active ? panel.active.reason?.replaceAll('_', ' ') : 'no prompt waits')
        if (why) return notSent(why)
        const outcome = await deck.screen.press(button)
        return OUTCOMES[outcome] ?? outcome
      }),
    )

  const steering = ({ name, needs, text, chooses, send }: SessionCommand): CompanionActionDefinition => ({
    name: `Session: ${name}`,
    options: [
      PROVIDER_OPTION,
      chooses ? SLOT_OPTION : { ...SLOT_OPTION, label: 'Slot (0 is the session whose tile was pressed)' },
      ...(text ? [{ type: 'textinput', id: 'text', label: 'Text', default: text, useVariables: true } as const] : []),
    ],
    callback: ({ controlId, options }) =>
      press(async (deck) => {
        const place = { agent: String(options.provider ?? PROVIDER_OPTION.default), slot: Number(options.slot ?? 0) }
        const { session, why } = chooses ? panel.targets.choose(controlId, place) : panel.targets.aim(controlId, place)
        const dark = whyDark(panel, needs)
        if (dark) return notSent(dark)
        if (!session) return notSent(why)
        await send(deck, session.id, String(options.text ?? text))
        return 'Sent.'
      }),
  })

  return {
    approve_once: answering('Prompt: approve once', 'once'),
    approve_session: answering('Prompt: approve for the session', 'always'),
    reject: answering('Prompt: reject', 'reject'),
    select_highlighted_option: answering('Prompt: choose the highlighted option', 'highlighted'),
    navigate_option_up: turning('Prompt: highlight the previous option', (screen) => screen.highlight(-1)),
    navigate_option_down: turning('Prompt: highlight the next option', (screen) => screen.highlight(1)),
    next_approval: turning('Queue: show the next prompt', (screen) => screen.showNext()),
    enable_auto_approval_selection: turning('Queue: prefer no agent', (screen) => screen.prefer()),
    ...Object.fromEntries(
      AGENTS.map(({ id, name }) => [`select_${id}_approval`, turning(`Queue: prefer ${name}`, (it) => it.prefer(id))]),
    ),
    ...Object.fromEntries(COMMANDS.map((command) => [command.id, steering(command)])),
    session_release: simple('Session: follow the most urgent again', () =>
      press(() => {
        panel.targets.release()
        return 'Following the most urgent session.'
      }),
    ),
    refresh_usage: simple('Refresh usage', () => press((deck) => deck.refreshUsage().then(() => 'Sent.'))),
    refresh_sessions: simple('Reconnect, and reload the sessions', () =>
      press((deck) => {
        deck.networkChanged()
        return 'Reconnecting.'
      }),
    ),
  }
}
