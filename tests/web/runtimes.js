// The same attempts to pair and connect, on each server runtime and in a page.
import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after } from 'node:test'

import { openBrowser } from '../kit/browser.mjs'
import { outputOf } from '../kit/kit.mjs'

export const project = join(process.env.DECKWIRE_PACKAGE, '../..')
export const { browser, origin } = await openBrowser()
after(() => browser.close())

/** Pairs if there is a code, and says what the first try to connect came to. It runs in each runtime. */
async function attempt({ Sign, pair }, { code, ...options }) {
  try {
    if (code) options = await pair(options.url, code, 'Desk').then(({ url, token }) => ({ url, token }))
  } catch (error) {
    return `${error.code}: ${error.message}`
  }
  const sign = new Sign(options)
  for await (const { link, reason } of sign) {
    if (link !== 'connecting') return sign.close().then(() => (reason ? `${link}: ${reason}` : link))
  }
}

/** The output of a server runtime, in the project that has the package. */
export function inProject(program, args, variables) {
  const env = { PATH: process.env.PATH, HOME: project, NO_COLOR: '1', DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1', ...variables }
  return outputOf(program, args, { cwd: project, env, maxBuffer: 1 << 24 })
}

const onServer = (program, ...flags) => async (all, variables) => {
  const script = `import * as sdk from 'deckwire/web'
    console.log(JSON.stringify(await Promise.all(${JSON.stringify(all)}.map((it) => (${attempt})(sdk, it)))))`
  writeFileSync(join(project, 'attempt.mjs'), script)
  return JSON.parse(await inProject(program, [...flags, 'attempt.mjs'], variables))
}

export async function inPage(all) {
  const page = await browser.newPage()
  await page.goto(origin)
  const each = (it) => page.evaluate(`import('/node_modules/deckwire/dist/web.mjs').then((sdk) => (${attempt})(sdk, ${JSON.stringify(it)}))`)
  return Promise.all(all.map(each)).finally(() => page.close())
}

export const matchAll = (said, ...patterns) => patterns.forEach((pattern, at) => assert.match(said[at], pattern))
export const SERVERS = { Node: onServer(process.execPath), Deno: onServer('deno', 'run', '--allow-all'), Bun: onServer('bun') }
