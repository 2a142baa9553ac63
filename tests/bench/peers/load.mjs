// `load.mjs URL CLIENTS REGISTRATION`: connects the clients, and prints a line. Each number that it
// then reads is that many gates on the session s0, after which it prints a line. A gate is allowed
// once every client has it, and is over once every client has seen it go.
import { createInterface } from 'node:readline'

import { WebSocket } from 'ws'

const [url, count, registration] = process.argv.slice(2)
const sockets = []
let awaited

/** The roster, once every client has one that has a gate or that has none. */
function everywhere(hasGate) {
  return new Promise((resolve) => (awaited = { hasGate, missing: new Set(sockets), resolve }))
}

function hear(socket, frame) {
  if (!frame.subarray(0, 32).includes('sessions_list')) return
  socket.emit('roster')
  if (awaited?.hasGate !== frame.includes('"requestId"')) return
  if (awaited.missing.delete(socket) && awaited.missing.size === 0) awaited.resolve(frame)
}

while (sockets.length < Number(count)) {
  const socket = new WebSocket(url)
  socket.on('open', () => socket.send(registration)).on('message', (frame) => hear(socket, frame))
  await new Promise((resolve) => socket.once('roster', resolve))
  sockets.push(socket)
}
console.log('connected')

for await (const line of createInterface({ input: process.stdin })) {
  for (let left = Number(line); left > 0; left--) {
    const shown = everywhere(true)
    const body = JSON.stringify({ question: 'Allow Bash: make' })
    const asked = fetch(url.replace('ws', 'http').replace('/?', '/operator/sessions/s0/ask?'), { method: 'POST', body })
    const { requestId } = JSON.parse(await shown).sessions[0]
    const gone = everywhere(false)
    sockets[0].send(JSON.stringify({ type: 'permission_decision', requestId, decision: 'allow' }))
    if ((await (await asked).json()).answer !== 'allow') throw new Error('The gate was not allowed.')
    await gone
  }
  console.log('done')
}
