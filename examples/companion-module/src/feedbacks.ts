import type {
  CompanionAdvancedFeedbackDefinition,
  CompanionBooleanFeedbackDefinition,
  CompanionFeedbackDefinitions,
  CompanionFeedbackInfo,
  CompanionOptionValues,
  SomeCompanionFeedbackInputField as Field,
} from '@companion-module/base'

import { AGENTS, ANY, type Agent, PROVIDER_OPTION, SLOT_OPTION, agentNamed } from './agents.js'
import { COMMANDS } from './commands.js'
import { whyBlank, whyDark } from './link.js'
import { METRICS, gaugeOf } from './metrics.js'
import type { Panel } from './panel.js'
import { TILE_COLUMNS, capitalised, nameOf, plain } from './text.js'
import { COLOURS, type Tile, gaugeTile, petTile, sessionTile } from './tiles.js'

const STATUSES = ['approval', 'input', 'review', 'working', 'idle', 'offline']

export const BLINKING: [string, ...string[]] = [
  'provider_approval_blink',
  ...[ANY, ...AGENTS].map(({ id }) => `${id}_pet`),
]

function dropdown(id: string, label: string, choices: readonly { id: string; name: string }[]): Field {
  return {
    type: 'dropdown',
    id,
    label,
    default: choices[0]?.id ?? '',
    choices: choices.map(({ id, name }) => ({ id, label: name })),
  }
}

const words = (ids: string[]) => ids.map((id) => ({ id, name: capitalised(id) }))

function lamp(
  name: string,
  options: Field[],
  isLit: (options: CompanionOptionValues) => boolean,
): CompanionBooleanFeedbackDefinition {
  const defaultStyle = { bgcolor: COLOURS.amber, color: 0 }
  return { type: 'boolean', name, options, defaultStyle, callback: (feedback) => isLit(feedback.options) }
}

function picture(
  name: string,
  options: Field[],
  draw: (feedback: CompanionFeedbackInfo) => Tile,
): CompanionAdvancedFeedbackDefinition {
  const affectedProperties: CompanionAdvancedFeedbackDefinition['affectedProperties'] = [
    'png64',
    'text',
    'size',
    'color',
    'alignment',
  ]
  return { type: 'advanced', name, options, affectedProperties, callback: draw }
}

export function feedbacks(panel: Panel): CompanionFeedbackDefinitions {
  const agentIn = (options: CompanionOptionValues) => String(options.provider ?? ANY.id)
  const waits = (options: CompanionOptionValues) => panel.promptsOf(agentIn(options)).length > 0
  const pictures = (agent: Agent) => [
    [`${agent.id}_pet`, picture(`${agent.name}: pet`, [], () => pet(panel, agent))],
    [
      `${agent.id}_tile`,
      {
        ...picture(`${agent.name}: session tile`, [SLOT_OPTION], (feedback) => tile(panel, agent, feedback)),
        unsubscribe: ({ id }: CompanionFeedbackInfo) => panel.targets.erased(id),
      },
    ],
  ]
  return {
    provider_status: lamp(
      'Agent has a status',
      [PROVIDER_OPTION, dropdown('status', 'Status', words(STATUSES))],
      (options) => panel.status(agentIn(options)) === options.status,
    ),
    provider_has_approval: lamp('Agent waits for a person', [PROVIDER_OPTION], waits),
    provider_approval_blink: lamp(
      'Agent waits for a person, blinking',
      [PROVIDER_OPTION],
      (options) => waits(options) && panel.blinkOn,
    ),
    active_approval_provider: lamp('The active prompt is this agent’s', [PROVIDER_OPTION], (options) =>
      panel.promptsOf(agentIn(options)).some(({ serial }) => serial === panel.active?.serial),
    ),
    approval_action_available: lamp(
      'An answer can be given',
      [dropdown('action', 'Answer', words(['once', 'session', 'reject']))],
      ({ action }) => panel.can(action),
    ),
    approval_can_navigate: lamp('An option can be chosen', [], () => panel.can('highlighted')),
    usage_gauge: picture('Usage gauge', [dropdown('metric', 'Quota', METRICS)], ({ options }) =>
      gauge(panel, options.metric),
    ),
    ...Object.fromEntries([ANY, ...AGENTS].flatMap(pictures)),
    control_dark: {
      type: 'advanced',
      name: 'Go dark, and say why, while a control cannot work',
      description: 'Put it last among a button’s feedbacks.',
      options: [
        { type: 'textinput', id: 'label', label: 'The button’s name', default: '' },
        dropdown('command', 'Its action', [{ id: 'approval', name: 'Answer a prompt' }, ...COMMANDS]),
      ],
      affectedProperties: ['text', 'size', 'color', 'bgcolor'],
      callback: ({ options }) => {
        const why = whyDark(panel, COMMANDS.find(({ id }) => id === options.command)?.needs)
        return why ? { text: `${options.label ?? ''}\n${why}`.trim(), size: 12, color: COLOURS.dim, bgcolor: 0 } : {}
      },
    },
  }
}

function pet(panel: Panel, { id, name, colour }: Agent): Tile {
  const status = panel.status(id)
  const note = whyBlank(panel.state) ?? (panel.summary(id) ? capitalised(status) : 'No session')
  return petTile(colour, panel.summary(id) ? status : 'offline', `${name}\n${note}`, panel.blinkOn)
}

function tile(panel: Panel, agent: Agent, { id, controlId, options }: CompanionFeedbackInfo): Tile {
  const slot = Number(options.slot ?? 0)
  const session = panel.session(agent.id, slot)
  panel.targets.drew(id, controlId, { agent: agent.id, slot }, session)
  if (!session)
    return sessionTile(
      agent.colour,
      'offline',
      `${slot ? `Slot ${slot}` : agent.name}\n${whyBlank(panel.state) ?? 'Empty'}`,
    )
  const status = panel.sessionStatus(session.id)
  const note = session.daemon ? `@${plain(session.daemon, TILE_COLUMNS - 1)}` : capitalised(status)
  const text = `${plain(nameOf(session), TILE_COLUMNS)}\n${note}`
  const isChosen = panel.targets.chosen(agent.id)?.id === session.id
  return sessionTile(agentNamed(panel.agentOf(session.id)).colour, status, text, session.contextPercent, isChosen)
}

function gauge(panel: Panel, id: unknown): Tile {
  const metric = METRICS.find((known) => known.id === id)
  const found = metric && gaugeOf(panel.state, metric)
  const [provider, window] = metric?.name.split(' ') ?? []
  const figure = found ? `${Math.round(found.percent)}%${found.stale ? '?' : ''}` : '–'
  return gaugeTile([provider, figure, found ? plain(found.label, 7) : window].join('\n'), found)
}
