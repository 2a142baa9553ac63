import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { open, picture } from './rig.js'

// Some of these wait for real timers, so they wait together.
describe('under faults', { concurrency: 3 }, () => {
  test('a surface whose offer was rejected offers again, and the page tells the story', async (t) => {
    const { page, start, see } = await open(t, ['--fault', 'reject-offer'])
    start('watch')
    await see('#surfaces li', /after a rejection.*the fault reject-offer is on.*offers again/s)
    await see('#gone li', 'its offer was rejected')
    await picture(page, 'rejected')
    await page.getByLabel('reject-offer').click()
    await see('#surfaces li', /companion-control\/v1.*Welcomed, after an offer/s)
  })

  test('the page says so while the daemon is suspended, and sends it no order', async (t) => {
    const { page, daemon, see, call } = await open(t)
    daemon.kill('SIGSTOP')
    await see('#link', 'not answering')
    await page.getByLabel('silence').click()
    await see('#notice', 'nothing was sent')
    assert.equal(await page.getByLabel('silence').isChecked(), false)
    await picture(page, 'suspended')
    daemon.kill('SIGCONT')
    await see('#link', 'live')
    assert.deepEqual((await call('GET', '/operator/faults')).faults.filter(({ on }) => on), [])
  })

  test('in the silence a surface is marked, and goes when it dies', async (t) => {
    const { page, start, see, seeNo } = await open(t)
    const surface = start('watch')
    await see('#surfaces li', 'companion-control/v1')
    await page.getByLabel('silence').click()
    await see('#surfaces li', 'silenced')
    surface.kill('SIGKILL')
    await seeNo('#surfaces li')
    await see('#gone li', 'hung up in the silence')
  })

  test('each fault of the handshake or the offer reaches a surface that is connected', async (t) => {
    const { page, start, see, seeNo } = await open(t)
    for (const [fault, list, effect] of [
      ['refuse-401', '#gone', 'the fault refuse-401 refused it'],
      ['refuse-4001', '#gone', 'the fault refuse-4001 closed it'],
      ['stall-handshake', '#gone', 'the fault stall-handshake left it waiting'],
      ['late-welcome', '#surfaces', 'welcome held back'],
      ['reject-offer', '#surfaces', 'the fault reject-offer is on'],
    ]) {
      const surface = start('watch')
      await see('#surfaces li', 'companion-control/v1')
      await page.getByLabel(fault).click()
      await see(`${list} li`, effect)
      surface.kill('SIGKILL')
      await page.getByLabel(fault).click()
      await Promise.all([seeNo('#surfaces li'), seeNo('#faults-on', fault)])
    }
  })

  test('no-welcome takes a surface’s grant away, and gives it back on the same socket', async (t) => {
    const { page, start, see } = await open(t)
    start('watch')
    await see('#surfaces li', 'companion-control/v1')
    await page.getByLabel('no-welcome').click()
    await see('#surfaces li', /#2.*offer ignored.*which no-welcome ignores/s)
    await page.getByLabel('no-welcome').click()
    await see('#surfaces li', /#2.*companion-control\/v1/s)
  })

  test('refuse-401 hits surfaces, and not the console', async (t) => {
    const { page, start, see } = await open(t, ['--fault', 'refuse-401'])
    start('watch')
    await see('#gone li', /the fault refuse-401 refused it.*not let in/s)
    await page.waitForFunction(() => document.getElementById('frame').naturalWidth === 800)
  })

  test('each fault says in sight what it does, and what a good surface does', async (t) => {
    const { page, see, call } = await open(t)
    await see('#faults li', /silence.*nothing is sent or read.*mark what it shows as stale/s)
    const { faults } = await call('GET', '/operator/faults')
    const shown = await page.locator('#faults li').allInnerTexts()
    assert.deepEqual(shown.map((text) => text.trim().split(/\n+/)), faults.map(({ name, effect, advice }) => [name, effect, advice]))
  })
})
