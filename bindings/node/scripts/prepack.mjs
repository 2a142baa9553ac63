// Adds the crates' licence notices to a package that is built, and refuses one that is not.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'

if (!existsSync('dist/index.js') || !existsSync('prebuilds')) {
  console.error('There is nothing to pack yet. Run `npm run build` first.')
  process.exit(1)
}

const python = process.platform === 'win32' ? 'python' : 'python3'
const ran = spawnSync(python, ['../../cli/packages/notices.py', '.', 'deckwire-node', 'deckwire-web'], {
  stdio: 'inherit',
})
if (ran.error) console.error(`Packing deckwire needs ${python}, for the licence notices.`)
process.exit(ran.status ?? 1)
