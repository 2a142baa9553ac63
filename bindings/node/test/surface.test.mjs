// What a whole surface uses: pairings, several daemons, the prompt on screen, and the test kit.
import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { test } from 'node:test'

import { Controller, addDaemon, detailLines, listDaemons, removeDaemon, statusOf, wrapText } from 'deckwire'
import { TestDaemon } from 'deckwire/testing'

import { binary, scratch, startDaemon, until } from '../../../tests/kit/kit.mjs'

test('a saved daemon and a named one are one surface, and each press goes to its own', async (t) => {
  const [laptop, server, dataDir] = [await startDaemon(t, '--require-token'), await startDaemon(t), scratch(t)]
  const saved = await addDaemon('laptop', `${laptop.url}?token=${laptop.token}`, { dataDir })
  assert.deepEqual(listDaemons({ dataDir }), [saved])
  assert.deepEqual(saved, { name: 'laptop', url: laptop.url, hasToken: true, isIdentified: true })

  const deck = new Controller({ daemons: ['laptop', `server=${server.url}`], dataDir, promptEvents: true })
  t.after(() => deck.close())
  const rung = []
  deck.on('event', ({ type, prompt }) => rung.push(`${type} ${prompt.sessionId}`))
  for (const daemon of [laptop, server]) await daemon.addSession('shop')
  const here = await laptop.ask('shop', 'Allow Bash: make')
  await until(() => deck.screen.show())
  const there = await server.ask('shop', 'Allow Bash: make')
  await until(() => deck.screen.show().count === 2)

  assert.equal(deck.screen.showNext().prompt.daemon, 'server')
  await assert.rejects(deck.screen.press('once'), { code: 'too_soon', kind: 'refused' })
  await until(() => deck.screen.show().readyInMs === 0)
  await deck.screen.press('reject')
  assert.equal(await there.answer(), 'deny')
  assert.deepEqual(await laptop.received(), [])

  await server.stop()
  await until(() => deck.state.daemons[1].link === 'offline')
  assert.deepEqual(deck.state.sessions.map(statusOf), ['approval', 'offline'])
  await until(() => deck.screen.show().readyInMs === 0)
  await deck.screen.choose('allow')
  assert.equal(await here.answer(), 'allow')
  assert.equal(deck.screen.show(), undefined)
  await until(() => rung.length === 4)
  const [opened, ended] = ['prompt_opened', 'prompt_ended']
  assert.deepEqual(rung, [
    `${opened} laptop/shop`,
    `${opened} server/shop`,
    `${ended} server/shop`,
    `${ended} laptop/shop`,
  ])

  removeDaemon('laptop', { dataDir })
  assert.throws(() => new Controller({ daemon: 'laptop', dataDir }), { code: 'unknown_daemon' })
})

test('the kit restarts on its port, leaves nothing, and says why a daemon did not start', async () => {
  const daemon = await TestDaemon.start({ program: binary })
  const { url } = daemon
  await daemon.restart()
  assert.equal(daemon.url, url)
  await daemon.close()
  assert(!existsSync(daemon.dataDir))
  await assert.rejects(TestDaemon.start({ program: binary, args: ['--like', 'nothing'] }), /did not start.*nothing/s)
  await assert.rejects(TestDaemon.start({ program: './missing' }), /Install the package deckwire-cli/)
})

test('a surface that scrolls allows a diff only once it was seen', async (t) => {
  const daemon = await startDaemon(t)
  const deck = new Controller({ url: `${daemon.url}?token=${daemon.token}` })
  t.after(() => deck.close())
  deck.screen.scrolls()
  await daemon.addSession('shop')
  const asked = await daemon.ask('shop', 'Allow Edit', { detail: '@@\n+  a' })
  await until(() => deck.screen.show()?.readyInMs === 0)
  const { prompt, showing } = deck.screen.show()
  assert.deepEqual(prompt.detail, detailLines(prompt.questionDetail))
  assert.deepEqual(wrapText(prompt.detail[1].text, 9), ['+  a'])
  await assert.rejects(deck.screen.press('once'), { code: 'unseen', kind: 'refused' })
  assert.equal(deck.screen.see(showing, true, true).unseen, false)
  await until(() => deck.screen.show().readyInMs === 0)
  deck.screen.touch()
  await deck.screen.press('once')
  assert.equal(await asked.answer(), 'allow')
})
