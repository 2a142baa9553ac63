// The portable half: the Outbox ledger, firmware stages, readers' pulls and the Glance Frame.

import { call, keepLooking, request } from './api.js'
import { $, on, showEntries, showOptions } from './dom.js'
import { clock, counted, joined } from './text.js'

const LISTS_EVERY_MS = 1000
const FRAME_EVERY_MS = 2000

let signature = ''

export function expectReaders(areServed) {
  $('portable').hidden = $('portable-link').hidden = !areServed
}

function describeDecision({ at, action, cardId, status, reason, detail, replays }) {
  return {
    tone: status === 'applied' ? 'good' : 'bad',
    title: action || 'unreadable',
    about: clock(at),
    badge: status,
    problem: reason,
    says: detail && `Decided: ${action === 'select_option' ? 'option ' : ''}${detail}`,
    detail: joined(cardId, replays ? `replayed ${counted(replays, 'time')}, with no further effect` : ''),
  }
}

function describeStage({ productId, board, updateChannel, size, md5, version, readable }) {
  const unmarked = !version && 'It has no version mark, so no install clears it.'
  return {
    tone: readable ? '' : 'bad',
    title: board,
    about: version,
    badge: updateChannel,
    problem: !readable && 'Its file cannot be read, so no reader is offered it.',
    detail: [joined(productId, `${size} bytes`, `MD5 ${md5.slice(0, 8)}…`), unmarked].filter(Boolean),
  }
}

function describePull({ at, address, board, clientVersion, batteryPercent, rssi }) {
  return {
    title: board ?? 'unnamed board',
    about: clock(at),
    detail: joined(clientVersion && `runs ${clientVersion}`, address, batteryPercent !== null && `battery ${batteryPercent} %`, rssi && `${rssi} dBm`),
  }
}

async function showLists() {
  if ($('portable').hidden) return
  const { ledger, stages, readers, boards } = await call('GET', '/operator/portable')
  showEntries('ledger', ledger, ({ seq }) => seq, describeDecision)
  showEntries('stages', stages, (_, at) => at, describeStage)
  showEntries('readers', readers, (_, at) => at, describePull)
  showOptions($('board'), boards.map((board) => [board, board]))
  $('glance').hidden = !boards.length
}

async function showFrame() {
  const board = $('board').value
  if (!board || $('portable').hidden) return
  const frame = await request('GET', '/operator/glance-frame', { params: { board, format: 'png', sig: signature } })
  if (frame.status !== 200) return
  const bytes = new Uint8Array(await frame.arrayBuffer())
  if (board !== $('board').value) return
  signature = frame.headers.get('x-frame-sig')
  $('frame').src = `data:image/png;base64,${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''))}`
}

on($('board'), 'change', () => {
  signature = ''
  return showFrame()
})

keepLooking(LISTS_EVERY_MS, showLists)
keepLooking(FRAME_EVERY_MS, showFrame)
