// The `node` suite lints the peers, with the Node package's eslint.
import { createRequire } from 'node:module'

const js = createRequire(new URL('../../bindings/node/', import.meta.url))('@eslint/js')

export default [
  js.configs.recommended,
  { languageOptions: { globals: { Buffer: false, URL: false, console: false, fetch: false, process: false } } },
]
