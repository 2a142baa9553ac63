// The daemon's switches: faults, usage and the host's display.

import { call } from './api.js'
import { $, fill, fromTemplate, on, reconcile, setText } from './dom.js'

const SLIDERS = ['fiveHourPercent', 'sevenDayPercent']

export function showFaults(faults) {
  reconcile($('faults'), faults, ({ name }) => name, (fault) => fill(fromTemplate('fault'), fault), (element, { name, effect, on }) => {
    Object.assign(element.querySelector('input'), { name, checked: on, ariaDescription: effect })
  })
  const names = faults.filter(({ on }) => on).map(({ name }) => name)
  setText($('faults-on'), names.length > 1 ? `${names.length} faults on` : names.map((name) => `${name} is on`).join(''))
}

export function showHost({ usage, display }) {
  for (const name of SLIDERS) {
    if (!$(name).matches(':active')) $(name).value = usage[name] ?? 0
  }
  $('usageStale').checked = usage.usageStale
  $('displayOn').checked = display.displayOn
}

/** A box whose order fails goes back, since no update would correct it. */
function onSwitch(element, send) {
  on(element, 'change', async (box) => {
    const isOn = box.checked
    try {
      await send(isOn, box.name)
    } catch (error) {
      box.checked = !isOn
      throw error
    }
  })
}

onSwitch($('faults'), (isOn, name) => call(isOn ? 'PUT' : 'DELETE', `/operator/faults/${name}`))
onSwitch($('usageStale'), (usageStale) => call('PATCH', '/operator/usage', { usageStale }))
onSwitch($('displayOn'), (displayOn) => call('PATCH', '/operator/display', { displayOn }))
on($('drop'), 'click', () => call('POST', '/operator/drop-sockets'))
for (const name of SLIDERS) {
  on($(name), 'change', (slider) => call('PATCH', '/operator/usage', { [name]: slider.valueAsNumber }))
}
