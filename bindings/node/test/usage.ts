// What the package's types must accept and refuse. It is compiled, never run.
import { Controller, DeckwireError, type DeckState, type Prompt, Reader, type Session, Sign, type wire } from 'deckwire'

export const lines = (prompt: Prompt): number => prompt.detail.length
export const helpers = (session: Session): wire.Subagents | undefined => session.subagents

export async function use(): Promise<unknown> {
  await using deck = new Controller({ identity: { clientId: 'org.example.deck', clientVersion: '1' } })
  deck.on('change', (state: DeckState) => state.sessions[0]?.totalTokens?.toFixed())
  deck.on('event', (event) => event.type === 'review_result' && event.review.findings)
  // @ts-expect-error There is no such event.
  deck.on('changed', () => {})
  // @ts-expect-error A sign controls nothing.
  void new Sign().allow

  for await (const { prompts } of deck) {
    const [shown] = prompts
    // @ts-expect-error A prompt may have no ticket.
    await deck.allow(shown.ticket)
    // @ts-expect-error A request id is no ticket.
    await deck.allow(shown.requestId ?? '')
    // @ts-expect-error Text is given as `{ text }`, so that it is never taken for a decision.
    await deck.answer(shown.fingerprint ?? '', 'yes')
    if (shown.ticket) await deck.allow(shown.ticket).catch((error) => error instanceof DeckwireError && error.code)
  }
  const reader = await Reader.open('store')
  return (await reader.fetchFrame({ png: true })).data.byteLength
}
