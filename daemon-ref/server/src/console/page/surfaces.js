// Who is connected, with what grant or why with none, and why others have gone.

import { $, showEntries } from './dom.js'
import { clock, holder, joined } from './text.js'

let latest = { open: [], gone: [] }
let faultsOn = []

function standing({ offer, rejection, profile, capabilities }) {
  const rejected = rejection && `at ${clock(rejection.at)}: ${rejection.message}.`
  if (offer === 'rejected') return { tone: 'bad', badge: 'offer rejected', problem: `Its offer was rejected ${rejected}` }
  if (offer === 'delayed') return { tone: 'wait', badge: 'welcome held back', problem: 'Its offer is accepted, but late-welcome delays the reply.' }
  if (offer === 'ignored') return { tone: 'wait', badge: 'offer ignored', problem: `It made an offer, which ${faultsOn.includes('no-welcome') ? 'no-welcome' : 'the imitated daemon'} ignores.` }
  if (offer === 'welcomed') {
    const says = rejection && `Welcomed, after an offer under this name was rejected ${rejected}`
    return { tone: 'busy', badge: profile, says, detail: capabilities.join(', ') || 'an empty grant' }
  }
  if (!rejection) return { badge: 'no offer', detail: 'gets every public message' }
  return {
    tone: 'wait',
    badge: 'after a rejection',
    problem: `An offer under this name was rejected ${rejected}`,
    says: 'It came back without one. A Deckwire client stays read-only, and offers again within a minute.',
  }
}

function describe(surface) {
  const { name, id, device, address } = surface
  const texts = { title: name ?? `socket ${id}`, about: joined(name && `#${id}`, holder(device), address), ...standing(surface) }
  return faultsOn.includes('silence') ? { ...texts, tone: 'wait', badge: 'silenced', problem: 'Nothing is sent or read, so it may have gone without a word.' } : texts
}

export function showSurfaces(surfaces) {
  latest = surfaces
  showEntries('surfaces', surfaces.open, ({ id }) => id, describe)
  $('gone-title').hidden = !surfaces.gone.length
  showEntries('gone', surfaces.gone, ({ id, address, why }) => id ?? address + why, ({ at, id, name, device, address, why }) => ({
    title: name ?? (id ? `socket ${id}` : address),
    about: joined(name && `#${id}`, holder(device), clock(at), why),
    badge: !id && 'not let in',
    tone: !id && 'bad',
  }))
}

export function explainSurfaces(faults) {
  faultsOn = faults.filter(({ on }) => on).map(({ name }) => name)
  showSurfaces(latest)
}
