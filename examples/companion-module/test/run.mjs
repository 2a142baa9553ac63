// Unpacks the module's archive outside the checkout, and tests it with addons forbidden.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const json = (file) => JSON.parse(readFileSync(file, 'utf8'))
const here = join(import.meta.dirname, '..')
const folder = mkdtempSync(join(tmpdir(), 'deckwire-module-'))
try {
  const archive = join(here, `deckwire-${json(join(here, 'package.json')).version}.tgz`)
  execFileSync('tar', ['-xzf', archive, '--strip-components=1', '-C', folder])

  // The tests start daemons in the module's own process. One of them runs it with no such right.
  const flags = ['--permission', '--allow-child-process', '--allow-fs-read=*', '--allow-fs-write=*']
  const given = process.argv.slice(2)
  const file = given.at(-1)?.endsWith('.mjs') ? given.pop() : 'all.mjs'
  const args = [...flags, '--no-warnings', '--test-reporter=spec', ...given, join(here, 'test', file)]
  // The process must end by itself once the modules are destroyed.
  const options = { stdio: 'inherit', env: { ...process.env, MODULE_DIR: folder }, timeout: 600_000 }
  process.exitCode = spawnSync(process.execPath, args, options).status ?? 1
} finally {
  rmSync(folder, { recursive: true })
}
