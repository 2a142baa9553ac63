// The package as its users get it: outside the checkout, from a tarball or a git URL.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'

import { binary, runNode, runProgram, scratch, startDaemon, until } from '../../../tests/kit/kit.mjs'

const here = join(import.meta.dirname, '..')
const root = join(here, '../..')

async function succeed(running) {
  const { code, stdout, stderr } = await running
  assert.equal(code, 0, stdout + stderr)
  return stdout
}

async function install(t, what, flags = [], env = process.env) {
  const cwd = scratch(t)
  writeFileSync(join(cwd, 'package.json'), '{}')
  await succeed(
    runProgram('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...flags, what], { cwd, env }),
  )
  return cwd
}

/** Runs a script with nothing on its PATH, beside a daemon that has a gate open. */
async function runBesideDaemon(t, cwd, name, script) {
  const daemon = await startDaemon(t)
  await daemon.addSession('shop')
  const { answer } = await daemon.ask('shop', 'Allow Bash: make')
  writeFileSync(join(cwd, name), script)
  const env = { PATH: '', HOME: cwd, DECKWIRE_HOME: daemon.dataDir, DECKWIRE_URL: daemon.url }
  return { printed: await succeed(runNode([name], { cwd, env })), answer }
}

async function answersAGate(t, cwd) {
  const script = `const { Controller } = require('deckwire')
    import('deckwire').then(async (esm) => {
      const deck = new esm.Controller({ url: process.env.DECKWIRE_URL })
      const { prompts } = await deck.waitUntilLive()
      console.log(deck instanceof Controller, await deck.allow(prompts[0].ticket))
    })`
  const { printed, answer } = await runBesideDaemon(t, cwd, 'both.cjs', script)
  assert.deepEqual([printed, await answer()], ['true cleared\n', 'allow'])
}

const codeIn = (page, language) =>
  readFileSync(join(root, page), 'utf8').split(`\`\`\`${language}\n`)[1].split('```')[0]

/** Each `js` block of the Node guide, with the output that a block after it promises. */
function manualExamples() {
  const manual = readFileSync(join(root, 'docs/node.md'), 'utf8')
  const examples = [...manual.matchAll(/```js\n([^`]*)```\n(?:\n```text\n([^`]*)```)?/g)]
  assert.equal(examples.length, manual.split('```js\n').length - 1)
  return examples.map(([, code, output], at) => ({ name: `example-${at + 1}.mjs`, code, output }))
}

/** Runs a surface on a saved pairing, and types `y` at its gate. */
async function answersAsAPerson(t, cwd, code) {
  const [daemon, home] = [await startDaemon(t, '--require-token'), scratch(t)]
  await daemon.addSession('shop')
  const { answer } = await daemon.ask('shop', 'Allow Bash: make')
  await succeed(
    runProgram(binary, ['daemons', 'add', 'studio', daemon.url, '--token', daemon.token, '--data-dir', home]),
  )
  writeFileSync(join(cwd, 'surface.mjs'), code.replace('Controller()', "Controller({ daemon: 'studio' })"))
  const surface = spawn(process.execPath, ['surface.mjs'], { cwd, env: { DECKWIRE_HOME: home } })
  t.after(() => surface.kill())
  let printed = ''
  surface.stdout.on('data', (more) => (printed += more))
  await until(() => printed.includes('Allow Bash: make'))
  // A person who has read it, and so is not too soon.
  await sleep(500)
  surface.stdin.write('y\n')
  assert.equal(await answer(), 'allow')
  await until(() => printed.endsWith('cleared\n'))
}

test('the packed tarball', async (t) => {
  const packed = scratch(t)
  const name = (
    await succeed(runProgram('npm', ['pack', '--silent', '--pack-destination', packed], { cwd: here }))
  ).trim()
  const program = join(packed, 'deckwire')
  await succeed(runProgram('strip', ['-o', program, binary]))
  const packing = ['npm', packed, `${process.platform}-${process.arch}=${program}`]
  const cli = (await succeed(runProgram(join(root, 'cli/packages/pack.sh'), packing))).trim()
  const cwd = await install(t, join(packed, name), ['--ignore-scripts', join(packed, cli)])

  await t.test('has a test kit that needs no Rust and no PATH', async () => {
    writeFileSync(join(cwd, 'kit.test.mjs'), codeIn('docs/testing.md', 'js'))
    const printed = await succeed(runNode(['kit.test.mjs'], { cwd, env: { PATH: '' } }))
    assert.match(printed, /pass 1\b/)
    assert.match(await succeed(runProgram(join(cwd, 'node_modules/.bin/deckwire'), ['--version'])), /^deckwire \d/)
  })

  for (const page of ['docs/live.md', 'docs/node.md']) {
    await t.test(`runs the surface that opens ${page}`, (t) => answersAsAPerson(t, cwd, codeIn(page, 'js')))
  }

  await t.test('runs with no Rust, as CommonJS and as ESM', (t) => answersAGate(t, cwd))

  for (const { name, code, output } of manualExamples().slice(1)) {
    await t.test(`runs the manual's ${name}`, async (t) => {
      assert.equal((await runBesideDaemon(t, cwd, name, code)).printed, output)
    })
  }

  const check = (...args) => {
    const tsc = join(here, 'node_modules/typescript/bin/tsc')
    return succeed(
      runNode([tsc, '--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022', ...args], { cwd }),
    )
  }

  await t.test("has the notices of its crates' licences", () => {
    for (const name of ['deckwire', 'deckwire-cli']) {
      assert.match(
        readFileSync(join(cwd, 'node_modules', name, 'THIRD-PARTY-NOTICES.txt'), 'utf8'),
        /Tokio Contributors/,
      )
    }
  })

  await t.test('has strict types that need no other package', () => {
    for (const name of ['usage.mts', 'usage.cts']) cpSync(join(here, 'test/usage.ts'), join(cwd, name))
    return check('usage.mts', 'usage.cts')
  })

  await t.test("has types that accept the manual's examples", () => {
    for (const { name, code } of manualExamples()) writeFileSync(join(cwd, name), code)
    const types = ['--typeRoots', join(here, 'node_modules/@types'), '--types', 'node', '--skipLibCheck']
    return check('--allowJs', '--checkJs', ...types, ...manualExamples().map(({ name }) => name))
  })
})

test('a git URL installs', async (t) => {
  // A repository of the working tree, so that what is tested is not the last commit.
  const repository = scratch(t)
  const git = (cwd, ...args) => succeed(runProgram('git', args, { cwd }))
  const files = await git(root, 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
  for (const file of files.split('\0').filter((file) => file && existsSync(join(root, file)))) {
    cpSync(join(root, file), join(repository, file))
  }
  await git(repository, 'init', '--quiet')
  await git(repository, 'add', '.')
  await git(repository, '-c', 'user.name=test', '-c', 'user.email=test@example.org', 'commit', '--quiet', '-m', 'test')

  // The clone would otherwise compile every dependency again.
  const DECKWIRE_ADDON = join(here, `prebuilds/deckwire-${process.platform}-${process.arch}/deckwire.node`)
  const cwd = await install(t, `git+${pathToFileURL(repository)}`, [], { ...process.env, DECKWIRE_ADDON })
  await answersAGate(t, cwd)

  // Companion's bundler looks for `prebuilds` beside the package.json nearest to the entry point.
  const entry = (await succeed(runNode(['-p', 'require.resolve("deckwire")'], { cwd }))).trim()
  for (const name of ['package.json', 'prebuilds']) assert(existsSync(join(dirname(entry), '..', name)))
})

test("the root's package.json says what the package's own does", () => {
  const read = (folder) => readFileSync(join(folder, 'package.json'), 'utf8').replaceAll('./bindings/node/', './')
  const [standIn, real] = [root, here].map((folder) => JSON.parse(read(folder)))
  for (const field of ['name', 'version', 'license', 'engines', 'type', 'main', 'types', 'exports', 'dependencies']) {
    assert.deepEqual(standIn[field], real[field])
  }
  assert.equal(real.version, readFileSync(join(root, 'Cargo.toml'), 'utf8').match(/^version = "(.*)"/m)[1])
})
