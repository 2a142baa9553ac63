// The paired devices, and revoking one.

import { call, keepLooking } from './api.js'
import { $, fill, fromTemplate, notice, on, reconcile, setText } from './dom.js'
import { dayAndClock, visible } from './text.js'

const LOOK_EVERY_MS = 1000

let doomed

async function showDevices() {
  const { devices } = await call('GET', '/operator/devices')
  reconcile($('devices'), devices, ({ name }) => name, () => fromTemplate('device'), (element, { name, role, lastSeen }) => {
    fill(element, { name, role, seen: `last seen ${dayAndClock(lastSeen)}` })
    element.querySelector('button').ariaLabel = `Revoke: ${visible(name)}`
    element.querySelector('strong').title = visible(name)
  })
}

on($('devices'), 'click', (target) => {
  if (!target.matches('button')) return
  doomed = target.closest('li').dataset.key
  setText($('revoking-title'), `Revoke ${visible(doomed)}?`)
  $('revoking').showModal()
})

on($('spare'), 'click', () => $('revoking').close())
on($('revoke'), 'click', async () => {
  const name = doomed
  $('revoking').close()
  await call('DELETE', `/operator/devices/${encodeURIComponent(name)}`)
  notice(`${name} is revoked.`)
  await showDevices()
})

keepLooking(LOOK_EVERY_MS, showDevices)
