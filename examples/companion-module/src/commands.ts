// What can be sent to a session. Actions, feedbacks and presets are all made from this table.
import type { Capability, Controller } from 'deckwire/web'

export interface SessionCommand {
  id: string
  name: string
  /** The label of its preset. */
  button: string
  needs: Capability
  /** The text that it sends unless the action is given another. */
  text?: string
  /** Whether it also chooses its session for the other commands, as a tile does. */
  chooses?: true
  send(deck: Controller, sessionId: string, text: string): Promise<void>
}

function quickMessage(id: string, button: string, text: string): SessionCommand {
  const send: SessionCommand['send'] = (deck, sessionId, chosen) => deck.prompt(sessionId, chosen)
  return { id, name: `Message: ${button}`, button, needs: 'session.prompt', text, send }
}

export const COMMANDS: readonly SessionCommand[] = [
  quickMessage('session_go_on', 'Go on', 'Go on.'),
  quickMessage('session_commit', 'Commit', 'Commit your changes.'),
  quickMessage('session_clear', 'Clear', '/clear'),
  quickMessage('session_model', 'Model', '/model'),
  {
    id: 'session_review',
    name: 'Start a review',
    button: 'Review',
    needs: 'review.run',
    send: (deck, id) => deck.review(id),
  },
  {
    id: 'session_stop',
    name: 'Stop the turn',
    button: 'Stop',
    needs: 'session.interrupt',
    send: (deck, id) => deck.interrupt(id),
  },
  {
    id: 'session_esc',
    name: 'Press Escape',
    button: 'Esc',
    needs: 'session.escape',
    send: (deck, id) => deck.escape(id),
  },
  {
    id: 'session_focus',
    name: 'Focus',
    button: 'Focus',
    needs: 'session.focus',
    chooses: true,
    send: (deck, id) => deck.focus(id),
  },
]
