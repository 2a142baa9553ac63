// What the WebAssembly imports, as `sdk/protocol/src/hosted.rs` describes it.

export const encoder = new TextEncoder()
export const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
const CATEGORIES = [/[\p{C}\p{Z}]/u, /\p{Lo}/u, /[\p{Mn}\p{Me}]/u, /\p{Alpha}/u, /[\p{Alpha}\p{N}]/u]
let segmenter: Intl.Segmenter | undefined

export function hosted(view: (start: number, bytes: number) => Uint8Array): WebAssembly.ModuleImports {
  const read = (start: number, bytes: number) => decoder.decode(view(start, bytes))
  return {
    parse_number: (text: number, bytes: number) => Number(read(text, bytes) || NaN),
    is_in_category: (category: number, point: number) => CATEGORIES[category]?.test(String.fromCodePoint(point)),
    first_grapheme(text: number, bytes: number) {
      segmenter ??= new Intl.Segmenter('en')
      return encoder.encode(segmenter.segment(read(text, bytes)).containing(0)?.segment).length
    },
    convert(lower: number, text: number, bytes: number, out: number, room: number) {
      const given = read(text, bytes)
      return encoder.encodeInto(lower ? given.toLowerCase() : given.normalize(), view(out, room)).written
    },
  }
}
