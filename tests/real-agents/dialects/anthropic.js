// Anthropic's Messages API, streamed.
export const TOKENS = { input: 30_000, output: 40 }

/** How much of each window the next reply says is used. A test that changes it puts it back. */
export const USED = { '5h': 0.42, '7d': 0.17 }

function rateLimitHeaders() {
  const headers = { 'anthropic-ratelimit-unified-status': 'allowed' }
  for (const [window, used] of Object.entries(USED)) {
    headers[`anthropic-ratelimit-unified-${window}-utilization`] = used
    headers[`anthropic-ratelimit-unified-${window}-reset`] = Math.round(Date.now() / 1000) + 3600
  }
  return headers
}

export const anthropic = {
  serves: (path) => path.split('?')[0] === '/v1/messages',

  read: ({ tools, messages }) => ({
    hasTools: tools?.length > 0,
    messages: messages.map(({ role, content }) => ({
      isAssistant: role === 'assistant',
      text: typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('\n'),
    })),
  }),

  write(response, { text, calls }, { model }) {
    response.writeHead(200, { 'content-type': 'text/event-stream', ...rateLimitHeaders() })
    const send = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`)
    const usage = { input_tokens: TOKENS.input, output_tokens: 0 }
    send('message_start', { message: { id: `msg_${crypto.randomUUID()}`, type: 'message', role: 'assistant', model, content: [], usage } })
    const blocks = calls.map(({ id, tool, input }) => [
      { type: 'tool_use', id, name: tool, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ])
    if (text) blocks.push([{ type: 'text', text: '' }, { type: 'text_delta', text }])
    blocks.forEach(([block, delta], index) => {
      send('content_block_start', { index, content_block: block })
      send('content_block_delta', { index, delta })
      send('content_block_stop', { index })
    })
    send('message_delta', { delta: { stop_reason: calls.length ? 'tool_use' : 'end_turn' }, usage: { output_tokens: TOKENS.output } })
    send('message_stop')
    response.end()
  },
}
