// The page's key, which is good for one run of the daemon at this address.
//
// Only the key is stored or sent. The secret that gives the next run's key stays in memory, so
// whatever has the port between two runs gets nothing that it could use later. Storage belongs to
// one port, which a cookie does not.

const STORED = 'deckwire-console-key'
const GIVE_UP_MS = 15_000

let code
let key
/** The page's name and secret. */
let own
/** The keys that one run has refused. Sent again and again, they would count as guesses. */
let refused = { keys: new Set() }

export const currentKey = () => key
export const bearing = (key) => (key ? { authorization: `Bearer ${key}` } : {})

/** Takes a link's code out of the address bar and the history, and says whether there was one. */
export function takeCode() {
  const given = new URLSearchParams(location.hash.slice(1)).get('code')
  if (given || location.search) history.replaceState(null, '', location.pathname)
  code = given ?? code
  return Boolean(given)
}

// Where the browser allows no storage, a reload needs a new link.
function storedKey(run) {
  try {
    const stored = JSON.parse(localStorage.getItem(STORED))
    return stored.run === run ? stored.key : undefined
  } catch {
    return undefined
  }
}

function keep(run, working) {
  key = working
  try {
    localStorage.setItem(STORED, JSON.stringify({ run, key }))
  } catch {
    // As above.
  }
  return true
}

/** The reply, or nothing if the daemon refuses. */
async function ask(route, key, body) {
  const how = { method: body ? 'POST' : 'GET', headers: bearing(key), body: JSON.stringify(body) }
  const response = await fetch(route, { ...how, cache: 'no-store', signal: AbortSignal.timeout(GIVE_UP_MS) })
  if (response.ok) return response.json()
  if (response.status >= 500) throw new Error(response.statusText)
  refused.keys.add(key)
}

async function workedOut(run) {
  const bytes = (text) => new TextEncoder().encode(text)
  const secret = await crypto.subtle.importKey('raw', bytes(own.secret), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign'])
  // The address is the browser's word. Told another, the page would make a key for a daemon elsewhere.
  const tag = await crypto.subtle.sign('HMAC', secret, bytes(`${run}\0${location.hostname}:${location.port || 80}`))
  return `${own.page}.${Array.from(new Uint8Array(tag), (byte) => byte.toString(16).padStart(2, '0')).join('')}`
}

async function trade(run, shownKey, body) {
  const given = await ask('/console/enter', shownKey, body)
  if (given) own = { page: given.key.split('.')[0], secret: given.secret }
  return given && keep(run, given.key)
}

/** Whether the daemon lets the page in, with a key or without. Throws if it does not answer. */
export async function enter() {
  const { run } = await ask('/console/run')
  if (refused.run !== run) refused = { run, keys: new Set() }
  const isUntried = (key) => key && !refused.keys.has(key)
  const works = (key) => ask('/operator/faults', key)

  if (code) {
    const isIn = await trade(run, undefined, { code })
    code = undefined
    if (isIn) return true
  }
  const mine = own && await workedOut(run)
  if (isUntried(mine) && await works(mine)) return keep(run, mine)
  // From before a reload, or from another tab.
  const stored = storedKey(run)
  if (isUntried(stored) && await trade(run, stored, {})) return true
  key = undefined
  return Boolean(await works())
}
