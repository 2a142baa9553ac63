// An agent on the official TypeScript SDK of the Agent Client Protocol. It has no model:
// "run COMMAND" asks for permission and runs nothing, "wait" thinks until it is cancelled, and
// anything else is streamed back. It counts each session's turns in a file, so that it can reopen one.
import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import process from 'node:process'
import { Readable, Writable } from 'node:stream'
import { PROTOCOL_VERSION, agent, methods, ndJsonStream } from '@agentclientprotocol/sdk'

const { session } = methods.agent
const turnsFile = (sessionId) => `.turns-${sessionId}`
const turnsOf = (sessionId) => Number(readFileSync(turnsFile(sessionId), 'utf8'))
let cancel = () => {}

async function turn({ params: { sessionId, prompt }, client }) {
  const update = (update) => client.notify(methods.client.session.update, { sessionId, update })
  const number = turnsOf(sessionId) + 1
  writeFileSync(turnsFile(sessionId), String(number))
  let reply = prompt[0].text

  if (reply === 'wait') {
    const cancelled = new Promise((resolve) => (cancel = resolve))
    await update({ sessionUpdate: 'agent_thought_chunk', content: { type: 'text', text: 'Hmm' } })
    await cancelled
    return { stopReason: 'cancelled' }
  }
  if (reply.startsWith('run ')) {
    const toolCallId = `call-${number}`
    const rawInput = { command: reply.slice('run '.length) }
    await update({ sessionUpdate: 'tool_call', toolCallId, title: 'Shell', kind: 'execute', rawInput })
    const { outcome } = await client.request(methods.client.session.requestPermission, {
      sessionId,
      toolCall: { toolCallId },
      options: [
        { optionId: '8f/always', name: 'Always', kind: 'allow_always' },
        { optionId: '8f/once', name: 'Once', kind: 'allow_once' },
        { optionId: '8f/no', name: 'No', kind: 'reject_once' },
      ],
    })
    if (outcome.outcome === 'cancelled') return { stopReason: 'cancelled' }
    const status = outcome.optionId === '8f/no' ? 'failed' : 'completed'
    await update({ sessionUpdate: 'tool_call_update', toolCallId, status })
    reply = `chose ${outcome.optionId}`
  }
  for (const text of `Turn ${number}: ${reply}`) {
    await update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } })
  }
  return { stopReason: 'end_turn' }
}

agent({ name: 'echo-agent' })
  .onRequest(methods.agent.initialize, () => ({
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: 'echo-agent', version: '1.0.0' },
    agentCapabilities: { loadSession: true },
  }))
  .onRequest(session.new, () => {
    const sessionId = randomUUID()
    writeFileSync(turnsFile(sessionId), '0')
    return { sessionId }
  })
  .onRequest(session.load, ({ params }) => {
    turnsOf(params.sessionId)
    return {}
  })
  .onRequest(session.prompt, turn)
  .onNotification(session.cancel, () => cancel())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)))
