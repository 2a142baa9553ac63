// What the WebAssembly imports, as `sdk/protocol/src/hosted.rs` describes it.

export const encoder = new TextEncoder()
export const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
let segmenter: Intl.Segmenter | undefined
const graphemes = (text: string) => (segmenter ??= new Intl.Segmenter('en')).segment(text)

/** Whatever can join a neighbour also joins its own twin, or else the Indic consonant after it. */
const standsAlone = (it: string) => [...graphemes(`\u0915${it}${it}\u0915`)].length === 4
/** As literals, these would take a tenth of the time to the first state, which seldom needs one. */
const PROPERTIES = ['\\p{C}\\p{Z}', '\\p{Lo}', '\\p{Mn}\\p{Me}', '\\p{Alpha}', '\\p{Alpha}\\p{N}']
const patterns: RegExp[] = []

function isInCategory(category: number, character: string): boolean {
  const properties = PROPERTIES[category]
  if (!properties) return standsAlone(character)
  return (patterns[category] ??= new RegExp(`[${properties}]`, 'u')).test(character)
}

export function hosted(view: (start: number, bytes: number) => Uint8Array): WebAssembly.ModuleImports {
  const read = (start: number, bytes: number) => decoder.decode(view(start, bytes))
  return {
    parse_number: (text: number, bytes: number) => Number(read(text, bytes) || NaN),
    is_in_category: (category: number, point: number) => isInCategory(category, String.fromCodePoint(point)),
    first_grapheme: (text: number, bytes: number) =>
      encoder.encode(graphemes(read(text, bytes)).containing(0)?.segment).length,
    convert(lower: number, text: number, bytes: number, out: number, room: number) {
      const given = read(text, bytes)
      return encoder.encodeInto(lower ? given.toLowerCase() : given.normalize(), view(out, room)).written
    },
  }
}
