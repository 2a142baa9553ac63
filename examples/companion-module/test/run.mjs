// Unpacks the module's archive outside the checkout, and tests it under Companion's permissions.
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

  const flags = ['--permission', `--allow-fs-read=${folder}`]
  if (json(join(folder, 'companion/manifest.json')).runtime.permissions?.['native-addons']) {
    flags.push('--allow-child-process', '--allow-addons', '--allow-fs-read=*', '--allow-fs-write=*')
  }
  const args = [...flags, '--no-warnings', '--test-reporter=spec', ...process.argv.slice(2), join(here, 'test/all.mjs')]
  // The process must end by itself once the modules are destroyed.
  const options = { stdio: 'inherit', env: { ...process.env, MODULE_DIR: folder }, timeout: 600_000 }
  process.exitCode = spawnSync(process.execPath, args, options).status ?? 1
} finally {
  rmSync(folder, { recursive: true })
}
