// Hands each part of an update to the module that draws it.

import { addCommands, forgetCommands } from './commands.js'
import './devices.js'
import { $, on, setText } from './dom.js'
import { showFaults, showHost } from './host.js'
import { keepListening, listenAfresh } from './link.js'
import { endPairing, showReach } from './pairing.js'
import { showPrompts } from './prompts.js'
import { offerSessions } from './raise.js'
import { expectReaders } from './readers.js'
import { showSessions } from './sessions.js'
import { explainSurfaces, showSurfaces } from './surfaces.js'
import { joined } from './text.js'
import { addTraffic, markTraffic } from './traffic.js'

let lastStart
let wasCapturing

function greet({ version, start, like, replaying }, isCapturing) {
  setText($('daemon'), joined(
    replaying && 'surfaces get a recording, not these sessions',
    like && `imitating the ${like} daemon`,
    `ws://${location.host}`,
    version,
  ))
  if (lastStart && start !== lastStart) {
    // Another daemon numbers its sockets and commands afresh.
    forgetCommands()
    markTraffic('restart')
    endPairing('restarted')
  } else if (wasCapturing) {
    markTraffic(isCapturing ? 'unlinked' : 'off')
  }
  [lastStart, wasCapturing] = [start, isCapturing]
  showReach()
  expectReaders(like !== 'legacy')
}

function take({ daemon, world, faults, surfaces, commands, prompts, traffic, cutOff }, asked) {
  if (cutOff) endPairing('void')
  if (daemon) greet(daemon, asked.traffic)
  if (world) {
    showSessions(world)
    offerSessions(world.sessions)
    showHost(world)
  }
  if (faults) {
    showFaults(faults)
    explainSurfaces(faults)
  }
  if (surfaces) showSurfaces(surfaces)
  if (commands) addCommands(commands)
  if (prompts) showPrompts(prompts)
  if (traffic) addTraffic(traffic)
}

on($('capture'), 'change', listenAfresh)
keepListening(() => ({ traffic: $('capture').checked }), take)
