import assert from 'node:assert/strict'
import { test } from 'node:test'

import { fakeClient, settled } from './fake'
import type { Api, Part } from './host'
import { Loops, LOOPS_KEPT, PARENTS_KEPT } from './loops'

/** In these tests a session's id is its parent's, a slash and a name. */
function setUp() {
  const { client, bridge } = fakeClient()
  const lookups: string[] = []
  const api: Api = {
    session: {
      get: async ({ path }) => {
        lookups.push(path.id)
        return { data: { parentID: path.id.split('/').slice(0, -1).join('/') || undefined } }
      },
      abort: async () => {},
      summarize: async () => {},
      promptAsync: async () => {},
    },
    tui: { showToast: async () => {}, appendPrompt: async () => {} },
  }
  const loops = new Loops(client, api)

  /** Sends a request that costs a dollar, and leaves the loop in its turn. */
  async function step(id: string): Promise<void> {
    const loop = await loops.open(id)
    await loop.request({ sessionID: id, agent: 'build', model: { id: 'model' } })
    const tokens = { input: 1, output: 1, reasoning: 0, cache: { read: 0, write: 0 } }
    await loop.observe({ type: 'step-finish', tokens, cost: 1 } as Part)
    await settled()
  }

  async function turn(id: string): Promise<void> {
    await step(id)
    const loop = await loops.find(id)
    loop?.endTurn()
  }

  /** Lets ten times as many loops come and go as are kept, and returns their ids. */
  async function crowd(prefix: string): Promise<string[]> {
    const ids = Array.from({ length: 10 * LOOPS_KEPT }, (_, i) => prefix + i)
    for (const id of ids) await turn(id)
    loops.sweep()
    loops.sweep()
    await settled()
    return ids
  }

  /** The session's starts, responses and ends, each with its total. */
  function totals(session: string): string[] {
    const events = bridge.heard.filter(event => event.session === session && /^(start|response|end)$/.test(event.kind))
    return events.map(event => `${event.kind} ${event.total_usd ?? ''}`.trim())
  }

  return { client, bridge, loops, lookups, step, turn, crowd, totals }
}

test('idle sessions are ended and forgotten, and one that is resumed starts from a new total', async () => {
  const { client, loops, turn, crowd, totals } = setUp()
  const ids = await crowd('root')
  assert.equal(ids.filter(id => loops.find(id)).length, LOOPS_KEPT)
  assert.equal(client.sessions.size, LOOPS_KEPT)
  await turn('root0')
  assert.deepEqual(totals('root0'), ['start 0', 'response 1', 'end', 'start 0', 'response 1'])
})

test('ended agents are forgotten, and one that is resumed is still an agent of its root', async () => {
  const { bridge, loops, turn, crowd, totals } = setUp()
  await turn('root/a/b')
  const ids = await crowd('root/')
  assert.ok(ids.filter(id => loops.find(id)).length <= LOOPS_KEPT)
  assert.equal(loops.find('root/a/b'), undefined)
  await turn('root/a/b')
  const response = bridge.heard.findLast(event => event.kind === 'response')
  assert.deepEqual([response?.session, response?.loop, response?.total_usd], ['root', 'root/a/b', ids.length + 2])
  assert.ok(!totals('root').includes('end'))
})

test('a loop in a turn is kept however old it is, and so is the idle root of a running agent', async () => {
  const { bridge, step, turn, crowd, totals } = setUp()
  await step('busy')
  await turn('idle')
  await step('idle/agent')
  await crowd('root')
  const tick = bridge.heard.findLast(event => event.kind === 'tick' && event.session === 'idle')
  assert.deepEqual(tick?.open, ['idle/agent'])
  await step('busy')
  await step('idle/agent')
  assert.deepEqual(totals('busy'), ['start 0', 'response 1', 'response 2'])
  assert.deepEqual(totals('idle'), ['start 0', 'response 1', 'response 2', 'response 3'])
})

test('an idle root is kept while one of its idle agents is', async () => {
  const { loops, turn, totals } = setUp()
  await turn('root/agent')
  for (let i = 0; i < LOOPS_KEPT; i++) await turn(`other${i}`)
  await turn('root/agent')
  loops.sweep()
  loops.sweep()
  await turn('root/agent')
  assert.deepEqual(totals('root'), ['start 0', 'response 1', 'response 2', 'response 3'])
})

test('a loop that was just opened survives a sweep, though it has not reached its gate', async () => {
  const { loops, turn } = setUp()
  await loops.open('new')
  for (let i = 0; i < LOOPS_KEPT; i++) await turn(`other${i}`)
  loops.sweep()
  assert.ok(loops.find('new'))
})

test('of sessions that never pass a gate the latest are remembered, and others are looked up', async () => {
  const { loops, lookups } = setUp()
  await loops.open('root')
  for (let i = 0; i <= PARENTS_KEPT; i++) loops.announce(`root/${i}`, 'root')
  assert.equal((await loops.open('root/0')).agent, 'root/0')
  assert.equal((await loops.open('root/1')).agent, 'root/1')
  assert.deepEqual(lookups, ['root', 'root/0'])
})
