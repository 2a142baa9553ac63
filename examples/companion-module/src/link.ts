// What the link's state means for Companion's status and for its buttons.
import { InstanceStatus } from '@companion-module/base'
import type { Capability, DeckState } from 'deckwire/web'

const DOWN: Record<string, [InstanceStatus, string]> = {
  connecting: [InstanceStatus.Connecting, 'Connecting'],
  stale: [InstanceStatus.UnknownWarning, 'Link stale'],
  unauthorized: [InstanceStatus.AuthenticationFailure, 'Token refused'],
  incompatible: [InstanceStatus.ConnectionFailure, 'Not a daemon'],
}

export const HOW_TO_PAIR = 'Run `deckwire pair` on the daemon’s computer, then type its code into “Pairing code”.'

/** The SDK says when to pair again, but cannot know how that is done here. */
function withStep({ reason, daemons }: DeckState): string | null {
  if (!reason || !/pair again/i.test(reason)) return reason
  const step = daemons?.length
    ? 'Paste its new pairing URL into “Several daemons”.'
    : `With Deckwire’s daemon: ${HOW_TO_PAIR}`
  return `${reason} ${step}`
}

const down = (state: DeckState) => DOWN[state.link] ?? ([InstanceStatus.Disconnected, 'Offline'] as const)

/** The state, and the one setting that changes what it means. */
interface Link {
  state: DeckState | undefined
  legacyGates: boolean
}

/** A legacy link has a reason only if the daemon rejected the offer, which rules gates out too. */
const hasGatesOnly = ({ state, legacyGates }: Link) => legacyGates && state?.mode === 'legacy' && !state.reason

export function connectionStatus(state: DeckState, legacyGates: boolean): [InstanceStatus, string | null] {
  if (state.link !== 'live') return [down(state)[0], withStep(state)]
  if (state.mode === 'negotiated')
    return [state.reason ? InstanceStatus.UnknownWarning : InstanceStatus.Ok, withStep(state)]
  const old = 'This daemon predates the Surface Protocol. Update it to control sessions'
  if (hasGatesOnly({ state, legacyGates })) return [InstanceStatus.Ok, `Gates only. ${old}.`]
  return [
    InstanceStatus.UnknownWarning,
    `Read only. ${state.reason ?? `${old}, or switch on its gates in the settings.`}`,
  ]
}

/** Why nothing can be shown, in words that fit a button. */
export function whyBlank(state: DeckState | undefined): string | undefined {
  if (!state) return 'Not set up'
  return state.link === 'live' ? undefined : down(state)[1]
}

/** Why a control would do nothing, in words that fit a button. An answer names no `needs`. */
export function whyDark(link: Link, needs?: Capability): string | undefined {
  const { state } = link
  if (state?.link !== 'live') return whyBlank(state)
  if (hasGatesOnly(link)) return needs && 'Gates only'
  if (state.mode !== 'negotiated') return 'Read only'
  return needs && !state.capabilities.includes(needs) ? 'Not granted' : undefined
}
