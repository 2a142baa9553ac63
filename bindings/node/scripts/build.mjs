// Builds the addon into prebuilds/ and the JavaScript into dist/.
//
//   --debug          a debug build that shares the workspace's compiled dependencies
//   DECKWIRE_ADDON   the path of a library that is built already, in place of running cargo
import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const here = fileURLToPath(new URL('..', import.meta.url))

function run(program, args, output = 'inherit') {
  const ran = spawnSync(program, args, { cwd: here, stdio: ['ignore', output, 'inherit'], maxBuffer: 1 << 28 })
  if (ran.error?.code === 'ENOENT') {
    console.error(`Building deckwire needs ${program}. Install Rust 1.93 or later, or use a packed tarball.`)
  }
  if (ran.status !== 0) process.exit(ran.status ?? 1)
  return String(ran.stdout)
}

function compileAddon() {
  const what = process.argv.includes('--debug')
    ? ['--workspace', '--all-targets']
    : ['--release', '-p', 'deckwire-node']
  const messages = run('cargo', ['build', '--locked', ...what, '--message-format=json-render-diagnostics'], 'pipe')
  return messages
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter((message) => message.target?.name === 'deckwire_node')
    .flatMap((message) => message.filenames ?? [])
    .find((file) => /\.(so|dylib|dll)$/.test(file))
}

const musl = process.platform === 'linux' && !process.report.getReport().header.glibcVersionRuntime
const folder = join(here, 'prebuilds', `deckwire-${process.platform}-${process.arch}${musl ? '-musl' : ''}`)
const library = process.env.DECKWIRE_ADDON || compileAddon()
// Writing over an addon that a process has loaded would crash that process.
rmSync(folder, { recursive: true, force: true })
mkdirSync(folder, { recursive: true })
copyFileSync(library, join(folder, 'deckwire.node'))
copyFileSync(join(here, '../../LICENSE'), join(here, 'LICENSE'))

rmSync(join(here, 'dist'), { recursive: true, force: true })
run(process.execPath, [createRequire(import.meta.url).resolve('typescript/bin/tsc')])
