import type { Session } from 'deckwire/web'

import { AGENTS, ANY, type Agent, agentNamed } from './agents.js'
import { whyDark } from './link.js'
import { METRICS, type Metric, gaugeOf } from './metrics.js'
import type { Panel } from './panel.js'
import {
  TILE_COLUMNS,
  detailOnKey,
  detailOnLine,
  duration,
  exact,
  nameOf,
  onKey,
  plain,
  questionOnKey,
  resetTime,
} from './text.js'

type Value = string | number | boolean | undefined

interface Variable {
  id: string
  name: string
  read(panel: Panel): Value
}

const variable = (id: string, name: string, read: Variable['read']): Variable => ({ id, name, read })

const rounded = (number: number | undefined) => (number === undefined ? undefined : Math.round(number))

function ofAgent({ id, name }: Agent): Variable[] {
  const own = (suffix: string, what: string, read: Variable['read']) =>
    variable(`${id}_${suffix}`, `${name}: ${what}`, read)
  const ofSession = (suffix: string, what: string, read: (session: Session) => Value) =>
    own(suffix, `${what} of the chosen or most urgent session`, (panel) => {
      const session = panel.targets.chosen(id) ?? panel.session(id, 0)
      return session && read(session)
    })
  return [
    own('status', 'status', (panel) => panel.status(id)),
    own('session_count', 'sessions', (panel) => panel.summary(id)?.sessionIds.length ?? 0),
    own('working_count', 'sessions at work', (panel) => panel.summary(id)?.working ?? 0),
    own('approval_count', 'sessions that wait', (panel) => panel.summary(id)?.waiting ?? 0),
    ofSession('active_project', 'project', (row) => plain(nameOf(row))),
    ofSession('model', 'model', (row) => plain(row.modelName)),
    ofSession('effort', 'effort', (row) => plain(row.effortLevel)),
    ofSession('tool', 'tool', (row) => plain(row.currentTool)),
    ofSession('activity', 'activity', (row) => plain(row.activity)),
    ofSession('context_percent', 'context used', (row) => rounded(row.contextPercent)),
    ofSession('total_tokens', 'tokens', (row) => row.totalTokens),
    ofSession('elapsed', 'age', (row) => duration(row.elapsedSec)),
    ofSession('review', 'latest review', (row) =>
      plain(row.reviewStatus === 'done' ? row.reviewRisk : row.reviewStatus),
    ),
  ]
}

function ofMetric(metric: Metric): Variable[] {
  const gauge = (panel: Panel) => gaugeOf(panel.live, metric)
  const { variable: id, name } = metric
  return [
    variable(`${id}_percent`, `${name}: used`, (panel) => rounded(gauge(panel)?.percent)),
    variable(`${id}_reset`, `${name}: resets`, (panel) => resetTime(gauge(panel)?.resetsAt)),
    ...(metric.window === 'scoped'
      ? [variable(`${id}_label`, `${name}: name`, (panel) => plain(gauge(panel)?.label))]
      : []),
  ]
}

const approval = (suffix: string, what: string, read: Variable['read']) =>
  variable(`approval_${suffix}`, `Prompt: ${what}`, read)

const asker = (panel: Panel) => panel.agentOf(panel.active?.sessionId)

function askerName(panel: Panel): string {
  const agent = agentNamed(asker(panel))
  return AGENTS.includes(agent) ? agent.name : plain(panel.active?.agentType)
}

function targetName(panel: Panel): string {
  const session = panel.targets.current(ANY.id)
  return session ? plain(nameOf(session), TILE_COLUMNS) : '–'
}

export const VARIABLES: readonly Variable[] = [
  variable('agentdeck_connected', 'Whether the link is live', (panel) => panel.live !== undefined),
  variable('link', 'The state of the link', (panel) => panel.state?.link ?? 'offline'),
  variable('why_dark', 'Why the controls are dark', (panel) => whyDark(panel)),
  variable('last_result', 'How the last press ended', (panel) => plain(panel.lastResult)),
  variable('status', 'The most urgent status of any agent', (panel) => panel.status('any')),
  variable('target_project', 'The session that Commit, Stop and their like would reach', targetName),
  variable('usage_known', 'Whether any quota is known', (panel) => Boolean(panel.live?.gauges.length)),
  approval('provider', 'agent’s id', asker),
  approval('provider_name', 'agent', askerName),
  approval('daemon', 'daemon, among several', (panel) => plain(panel.active?.daemon)),
  approval('project', 'project', (panel) => plain(panel.active?.projectName)),
  approval('asker', 'project, agent and title', (panel) => plain(panel.active?.asker)),
  approval('question', 'question', (panel) => plain(panel.active?.headline)),
  approval('question_key', 'question, fitted to a key', (panel) => questionOnKey(panel.active)),
  approval('question_detail', 'context', (panel) => detailOnLine(panel.active)),
  approval('question_detail_key', 'context, fitted to a key', (panel) => detailOnKey(panel.active)),
  approval('type', 'kind', (panel) => plain(panel.active?.state.replace('awaiting_', ''))),
  approval('count', 'how many wait', (panel) => panel.prompts.length),
  approval(
    'actionable',
    'whether it can be answered here',
    (panel) => Boolean(panel.active?.ticket) && !panel.shown?.readyInMs,
  ),
  approval('blocked_reason', 'why it cannot', (panel) => panel.active?.reason?.replaceAll('_', ' ')),
  approval('can_once', 'whether Once works', (panel) => panel.can('once')),
  approval('can_session', 'whether Session works', (panel) => panel.can('session')),
  approval('can_reject', 'whether Reject works', (panel) => panel.can('reject')),
  approval('can_navigate', 'whether the dial works', (panel) => panel.can('highlighted')),
  approval('option_label', 'highlighted option', (panel) => exact(panel.highlighted?.label)),
  approval('option_label_key', 'highlighted option, fitted to a key', (panel) => onKey(panel.highlighted?.label, 1)),
  approval('option_index', 'its place, from 1', (panel) =>
    panel.highlighted && panel.shown ? panel.shown.highlight + 1 : 0,
  ),
  approval('option_count', 'options', (panel) => panel.active?.options.length ?? 0),
  ...AGENTS.flatMap(ofAgent),
  ...METRICS.flatMap(ofMetric),
]
