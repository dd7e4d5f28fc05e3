import assert from 'node:assert/strict'
import { test } from 'node:test'

import { beat, FakeBridge, settled } from './fake'
import { Link } from './link'
import type { Runtime } from './ports'

function setUp(overrides: Partial<Runtime> = {}): { link: Link; bridge: FakeBridge; errors: string[] } {
  const bridge = new FakeBridge()
  const errors: string[] = []
  const link = new Link({ ...bridge.runtime, ...overrides }, ['agent-guard'], error => errors.push(error))
  return { link, bridge, errors }
}

test('replies find their events, in any order and however the lines are cut', async () => {
  const { link, bridge, errors } = setUp()
  bridge.answer = () => 'hang'
  const replies = Promise.all([link.ask({ kind: 'tool' }), link.ask({ kind: 'agent' })])
  await settled()
  const output = '{"id":2,"action":"refuse"}\n\n{"error":"bad"}\n{"id":9,"action":"stop"}\n{"id":1,"action":"allow"}\n'
  for (const character of output) bridge.children[0]?.print(character)
  assert.deepEqual(await replies, [
    { id: 1, action: 'allow' },
    { id: 2, action: 'refuse' },
  ])
  assert.deepEqual(errors, ['bad'])
  assert.equal(bridge.children.length, 1)
})

test('a large event is written in pieces that split no character', async () => {
  for (const padding of ['', 'x']) {
    const { link, bridge } = setUp()
    const text = padding + '😀'.repeat(1 << 20)
    await link.ask({ kind: 'tool', text })
    const writes = bridge.children[0]?.writes ?? []
    assert.equal(writes.length, 3)
    assert.ok(writes.every(piece => Buffer.from(piece).toString() === piece))
    assert.ok(bridge.heard[0]?.text === text)
  }
})

for (const [way, overrides] of Object.entries({ 'a held child': {}, 'one run a batch': { open: undefined } })) {
  test(`${way}: after a crash an event is sent again, and a report is not`, async () => {
    const { link, bridge } = setUp({ ...overrides, hasCostlyPipes: true })
    bridge.answer = () => (bridge.heard.length === 2 ? 'crash' : { action: 'refuse' })
    link.tell({ kind: 'response' })
    const reply = await link.ask({ kind: 'agent' })
    assert.equal(reply.action, 'refuse')
    assert.deepEqual(bridge.kinds(), ['response', 'agent', 'agent'])
  })

  test(`${way}: an event that crashes the bridge twice is allowed`, async () => {
    const { link, bridge } = setUp(overrides)
    bridge.answer = () => 'crash'
    assert.deepEqual(await link.ask({ kind: 'tool' }), { action: 'allow', silence: 'gone' })
    assert.deepEqual(bridge.kinds(), ['tool', 'tool'])
  })
}

test('a crash loses no report that had not been written', async () => {
  const { link, bridge } = setUp({ hasCostlyPipes: true })
  bridge.answer = () => 'hang'
  const reply = link.ask({ kind: 'tool' })
  await settled()
  link.tell({ kind: 'response' })
  bridge.answer = () => ({ action: 'allow' })
  bridge.children[0]?.print(undefined)
  await reply
  assert.deepEqual(bridge.kinds(), ['tool', 'tool', 'response'])
})

test('a child that dies while idle is replaced for the next report', async () => {
  const { link, bridge } = setUp()
  await link.ask({ kind: 'tool' })
  bridge.children[0]?.print(undefined)
  await settled()
  link.tell({ kind: 'response' })
  await settled()
  assert.deepEqual(bridge.children[1]?.heard, [{ kind: 'response' }])
})

test('output that is not JSON counts as a crash', async () => {
  const { link, bridge } = setUp()
  bridge.answer = () => (bridge.children.length === 1 ? 'hang' : { action: 'stop' })
  const reply = link.ask({ kind: 'request' })
  await settled()
  bridge.children[0]?.print('panic: oh no\n')
  assert.equal((await reply).action, 'stop')
  assert.ok(bridge.children[0]?.isKilled)
})

test('a missing binary allows', async () => {
  const { link, bridge } = setUp()
  bridge.isMissing = true
  assert.deepEqual(await link.ask({ kind: 'tool' }), { action: 'allow', silence: 'gone' })
})

test('a child that is silent for five seconds is killed, and nothing is sent again', async () => {
  const { link, bridge } = setUp()
  bridge.answer = () => 'hang'
  const reply = link.ask({ kind: 'tool' })
  await beat(link, 4)
  assert.equal(bridge.children[0]?.isKilled, false)
  await beat(link, 1)
  assert.deepEqual(await reply, { action: 'allow', silence: 'hung' })
  assert.equal(bridge.children[0]?.isKilled, true)
  assert.deepEqual(bridge.kinds(), ['tool'])
})

test('a child that is idle, or slow but answering, has not hung', async () => {
  const { link, bridge } = setUp()
  await link.ask({ kind: 'start' })
  await beat(link, 10)
  bridge.answer = () => 'hang'
  for (const id of [2, 3, 4]) void link.ask({ kind: 'tool', ticket: id })
  for (const id of [2, 3, 4]) {
    await beat(link, 4)
    bridge.children[0]?.print(`{"id":${id},"action":"allow"}\n`)
  }
  assert.equal(bridge.children[0]?.isKilled, false)
})

test('over costly pipes a report travels with the next gate or beat', async () => {
  const { link, bridge } = setUp({ hasCostlyPipes: true })
  link.tell({ kind: 'result' })
  await link.ask({ kind: 'request' })
  assert.equal(bridge.children[0]?.writes.length, 1)
  link.tell({ kind: 'response' })
  await settled()
  assert.deepEqual(bridge.kinds(), ['result', 'request'])
  await beat(link, 1)
  assert.deepEqual(bridge.kinds(), ['result', 'request', 'response'])
})

test('a closed link starts no child and holds nothing up', async () => {
  const { link, bridge } = setUp()
  bridge.answer = () => 'hang'
  const replies = [link.ask({ kind: 'tool' })]
  await settled()
  link.close()
  link.tell({ kind: 'result' })
  replies.push(link.ask({ kind: 'tool' }))
  assert.deepEqual(await Promise.all(replies), [{ action: 'allow' }, { action: 'allow' }])
  assert.equal(bridge.children.length, 1)
  assert.ok(bridge.children[0]?.isKilled)
})
