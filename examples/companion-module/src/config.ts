import type { SomeCompanionConfigField } from '@companion-module/base'
import { type Address, type Options, pair, parseAddress } from 'deckwire/web'

export type Config = { host?: string; port?: number; code?: string; legacyGates?: boolean }
export type Secrets = { token?: string; daemons?: string }

export interface Settings {
  config: Config
  secrets: Secrets | undefined
}

const DEFAULT_PORT = 9120

/** As in agentdeck-surface.json. */
const IDENTITY = { clientId: 'dev.deckwire.companion', clientVersion: '0.1.0', label: 'Bitfocus Companion' }

export const FIELDS: SomeCompanionConfigField[] = [
  {
    type: 'textinput',
    id: 'host',
    label: 'Host or pairing URL',
    description: 'Leave it empty to find the daemon on this computer, whatever its port.',
    default: '127.0.0.1',
    width: 8,
  },
  { type: 'number', id: 'port', label: 'Port', default: DEFAULT_PORT, min: 1, max: 65535, width: 4 },
  {
    type: 'textinput',
    id: 'code',
    label: 'Pairing code',
    description: 'Run `deckwire pair` on the daemon’s computer, type its code here, and save.',
    default: '',
    width: 12,
  },
  {
    type: 'secret-text',
    id: 'token',
    label: 'Pairing token',
    description: 'A code fills this in. AgentDeck needs one only when it runs on another computer.',
    default: '',
    width: 12,
  },
  {
    type: 'secret-text',
    id: 'daemons',
    label: 'Several daemons, in place of the host',
    description: 'Each as NAME=PAIRING-URL, with spaces between them.',
    default: '',
    width: 12,
  },
  {
    type: 'checkbox',
    id: 'legacyGates',
    label: 'Answer gates on an older daemon',
    description: 'A daemon from before the Surface Protocol is read-only. This lets Once and Reject answer its gates.',
    default: false,
    width: 12,
  },
]

/** If a pairing URL was pasted as the host, the settings with its token in the secret field. */
export function withTokenMoved(settings: Settings): Settings | undefined {
  const host = settings.config.host?.trim()
  return host?.includes('token=') ? withAddress(settings, parseAddress(host)) : undefined
}

/** The host keeps the certificate's pin, which is no secret. */
function withAddress({ config, secrets }: Settings, { url, port, token }: Address): Settings {
  return { config: { ...config, host: url, port }, secrets: { ...secrets, token: token ?? '' } }
}

/** Trades a code for a token. An empty host means this computer. */
export async function paired(settings: Settings, code: string, signal: AbortSignal): Promise<Settings> {
  const { host, port = DEFAULT_PORT } = settings.config
  let { url } = parseAddress(withPort(host?.trim() || '127.0.0.1', port))
  // Eight digits vouch for the certificate themselves, and it may be a new one.
  if (code.match(/\p{Nd}/gu)?.length === 8) url = url.replace(/\?pin=.*/, '')
  return withAddress(settings, await pair(url, code, IDENTITY.label, { signal }))
}

export function connectionOptions({ config, secrets }: Settings): Options {
  const [host, port] = [config.host?.trim(), config.port ?? DEFAULT_PORT]
  const daemons = secrets?.daemons?.replace(/\s*=\s*/g, '=').match(/[^\s,;]+/g)
  const address = daemons ? { daemons } : host && { url: withPort(host, port), token: secrets?.token?.trim() }
  return { identity: IDENTITY, legacyGates: config.legacyGates === true, ...address }
}

/** A URL, or a host that names a port, is left as it is. */
function withPort(host: string, port: number): string {
  if (/\/|^[^:]*:[^:]*$|\]:/.test(host)) return host
  return host.includes(':') && !host.startsWith('[') ? `[${host}]:${port}` : `${host}:${port}`
}
