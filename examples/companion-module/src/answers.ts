// What the Once, Session and Reject buttons mean for a prompt.
import type { Controller, Outcome, Prompt } from 'deckwire'

export type Verdict = 'once' | 'session' | 'reject'

export type Answer = (deck: Controller) => Promise<Outcome>

// Whole labels for Once: a label that says any more might grant more.
const ONCE = /^(yes|allow|approve)(,? (once|allow once|proceed))?\W*$/i
const REFUSES = /^(no|deny|reject)\b/i
const AGREES = /^(yes|allow|approve|always allow|always\W*$)/i
const LASTS = /\b(always|session|ask again)\b/i

const LABELS: Record<Verdict, (label: string) => boolean> = {
  once: (label) => ONCE.test(label),
  session: (label) => AGREES.test(label) && LASTS.test(label),
  reject: (label) => REFUSES.test(label) && !LASTS.test(label),
}

export function selection({ ticket, canSelect }: Prompt, wireIndex: number | undefined): Answer | undefined {
  return ticket && canSelect && wireIndex !== undefined ? (deck) => deck.select(ticket, wireIndex) : undefined
}

/** A gate is allowed or denied. A permission prompt with options needs exactly one that fits. */
export function answerFor(prompt: Prompt, verdict: Verdict): Answer | undefined {
  const { ticket } = prompt
  if (ticket && prompt.canDecide && verdict !== 'session') {
    return (deck) => (verdict === 'once' ? deck.allow(ticket) : deck.deny(ticket))
  }
  const fitting = prompt.options.filter(({ label }) => LABELS[verdict](label.trim()))
  const isClear = prompt.state === 'awaiting_permission' && fitting.length === 1
  return isClear ? selection(prompt, fitting[0]?.index) : undefined
}
