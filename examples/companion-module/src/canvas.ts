// A square picture made of smooth shapes, and its PNG file. Coordinates run from 0 to 72.
import { crc32, deflateSync } from 'node:zlib'

/** How far a point is outside the shape; negative inside it. */
export type Shape = (x: number, y: number) => number

const PIXELS = 144
const SCALE = PIXELS / 72
const ROW_BYTES = 1 + PIXELS * 3

const disc =
  (cx: number, cy: number, radius: number): Shape =>
  (x, y) =>
    Math.hypot(x - cx, y - cy) - radius

export function box(cx: number, cy: number, width: number, height: number, corner: number): Shape {
  return (x, y) => {
    const dx = Math.abs(x - cx) - width / 2 + corner
    const dy = Math.abs(y - cy) - height / 2 + corner
    return Math.hypot(Math.max(dx, 0), Math.max(dy, 0)) + Math.min(Math.max(dx, dy), 0) - corner
  }
}

export const outline =
  (shape: Shape, width: number): Shape =>
  (x, y) =>
    Math.abs(shape(x, y)) - width / 2

/** Part of a ring with round ends. Angles are in turns, clockwise from the bottom. */
export function arc(cx: number, cy: number, radius: number, width: number, from: number, to: number): Shape {
  const end = (turn: number) =>
    disc(cx - radius * Math.sin(turn * 2 * Math.PI), cy + radius * Math.cos(turn * 2 * Math.PI), width / 2)
  const [ring, start, stop] = [outline(disc(cx, cy, radius), width), end(from), end(to)]
  return (x, y) => {
    const turn = (Math.atan2(cx - x, y - cy) / (2 * Math.PI) + 1) % 1
    return turn >= from && turn <= to ? ring(x, y) : Math.min(start(x, y), stop(x, y))
  }
}

/** Paints the layers over black, in order, and gives the PNG file in base 64. */
export function paint(layers: readonly (readonly [Shape, number])[]): string {
  const rows = Buffer.alloc(PIXELS * ROW_BYTES)
  for (const [shape, colour] of layers) {
    for (let y = 0; y < PIXELS; y++) {
      for (let x = 0; x < PIXELS; x++) {
        const away = shape((x + 0.5) / SCALE, (y + 0.5) / SCALE) * SCALE
        if (away < 0.5) blend(rows, y * ROW_BYTES + 1 + x * 3, colour, Math.min(1, 0.5 - away))
        else x += Math.max(0, Math.floor(away) - 2)
      }
    }
  }
  const header = Buffer.from([0, 0, 0, PIXELS, 0, 0, 0, PIXELS, 8, 2, 0, 0, 0])
  const chunks = [chunk('IHDR', header), chunk('IDAT', deflateSync(rows)), chunk('IEND', Buffer.alloc(0))]
  return Buffer.concat([Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), ...chunks]).toString('base64')
}

function blend(rows: Buffer, at: number, colour: number, cover: number): void {
  for (let channel = 0; channel < 3; channel++) {
    const value = (colour >> (16 - 8 * channel)) & 0xff
    rows[at + channel] = Math.round(value * cover + (rows[at + channel] ?? 0) * (1 - cover))
  }
}

function chunk(kind: string, data: Buffer): Buffer {
  const whole = Buffer.concat([Buffer.alloc(4), Buffer.from(kind), data, Buffer.alloc(4)])
  whole.writeUInt32BE(data.length)
  whole.writeUInt32BE(crc32(whole.subarray(4, -4)), whole.length - 4)
  return whole
}
