// Without this, `npm pack` would quietly make a tarball that cannot run.
import { existsSync } from 'node:fs'

if (!existsSync('dist/index.js') || !existsSync('prebuilds')) {
  console.error('There is nothing to pack yet. Run `npm run build` first.')
  process.exit(1)
}
