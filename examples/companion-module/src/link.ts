// What the link's state means for Companion's status and for its buttons.
import { InstanceStatus } from '@companion-module/base'
import type { Capability, DeckState } from 'deckwire'

const DOWN: Record<string, [InstanceStatus, string]> = {
  connecting: [InstanceStatus.Connecting, 'Connecting'],
  stale: [InstanceStatus.UnknownWarning, 'Link stale'],
  unauthorized: [InstanceStatus.AuthenticationFailure, 'Token refused'],
  incompatible: [InstanceStatus.ConnectionFailure, 'Not a daemon'],
}

const down = (state: DeckState) => DOWN[state.link] ?? ([InstanceStatus.Disconnected, 'Offline'] as const)

export function connectionStatus(state: DeckState): [InstanceStatus, string | null] {
  if (state.link !== 'live') return [down(state)[0], state.reason]
  if (state.mode === 'negotiated') return [InstanceStatus.Ok, null]
  const why = state.reason ?? 'This daemon predates the Surface Protocol. Update it to control sessions.'
  return [InstanceStatus.UnknownWarning, `Read only. ${why}`]
}

/** Why nothing can be shown, in words that fit a button. */
export function whyBlank(state: DeckState | undefined): string | undefined {
  if (!state) return 'Not set up'
  return state.link === 'live' ? undefined : down(state)[1]
}

/** Why a control would do nothing, in words that fit a button. */
export function whyDark(state: DeckState | undefined, needs?: Capability): string | undefined {
  if (state?.link !== 'live') return whyBlank(state)
  if (state.mode !== 'negotiated') return 'Read only'
  return needs && !state.capabilities.includes(needs) ? 'Not granted' : undefined
}
