import assert from 'node:assert/strict'
import { test } from 'node:test'

import { beat, type FakeBridge, fakeClient, settled } from './fake'
import type { Person, Waiter } from './ports'
import type { Reply } from './protocol'
import { Session } from './session'
import { GUARDED_AGAIN, INTERRUPTED, SILENT, START_AGAIN, unguarded } from './words'

const ALLOW: Reply = { action: 'allow' }
const WAIT: Reply = { action: 'wait', sleep: ['sleep', '1000', '7'] }
const AGENT = { kind: 'agent', ticket: 'a' }

async function setUp(person: Partial<Person> = {}) {
  const fake = fakeClient(person)
  const session = new Session(fake.client)
  await session.start('s', 0)
  return { ...fake, session }
}

/** Answers gates with these replies, and then allows. */
function script(bridge: FakeBridge, ...replies: (Reply | 'hang' | 'crash')[]): void {
  bridge.answer = event => (event.kind === 'agent' || event.kind === 'request' ? (replies.shift() ?? ALLOW) : ALLOW)
}

function waiter(overrides: Partial<Waiter> = {}): Waiter {
  const run = () => settled().then(() => ({ exitCode: 0, stdout: '' }))
  return { run, pause: settled, signal: new AbortController().signal, ...overrides }
}

const fail = (): Promise<never> => Promise.reject(new Error('no such file'))

test('a gate sleeps and asks again until its verdict, and keeps every note', async () => {
  const { session, bridge } = await setUp()
  script(bridge, { ...WAIT, note: 'first' }, WAIT, { action: 'allow', note: 'last' })
  const sleeps: string[] = []
  const run = async (argv: string[]) => {
    sleeps.push(argv.join(' '))
    return { exitCode: 0, stdout: '' }
  }
  const reply = await session.pass(AGENT, waiter({ run }))
  assert.deepEqual([reply.action, reply.note], ['allow', 'first\n\nlast'])
  assert.deepEqual(sleeps, ['agent-guard sleep 1000 7', 'agent-guard sleep 1000 7'])
  assert.deepEqual([...session.open], ['a'])
  session.agentStarted('a', 'agent-1')
  assert.equal(session.open.size, 0)
})

test('a gate goes back with the slack that its last reply gave', async () => {
  const { session, bridge } = await setUp()
  script(bridge, { ...WAIT, slack_ms: 250 }, WAIT)
  await session.pass(AGENT, waiter())
  const slacks = bridge.heard.slice(1).map(event => event['slack_ms'])
  assert.deepEqual(slacks, [undefined, 250, undefined])
})

test('the action holds when the reply also says that the session is unguarded', async () => {
  const { session, bridge, told } = await setUp()
  const fault = { unguarded: 'the lock is held' }
  script(bridge, { ...WAIT, ...fault }, { ...WAIT, ...fault }, { action: 'refuse', text: 'No.', ...fault })
  const reply = await session.pass(AGENT, waiter())
  assert.deepEqual([reply.action, reply.text], ['refuse', 'No.'])
  assert.deepEqual(bridge.kinds(), ['start', 'agent', 'agent', 'agent'])
  assert.deepEqual(told, [unguarded('the lock is held')])
  assert.equal(session.open.size, 0)
})

test('a hang refuses the agents that it catches, lets other work go on, and costs one wait', async () => {
  const { session, bridge, client, told } = await setUp()
  let wake = (): void => {}
  const sleeping = new Promise<void>(resolve => {
    wake = resolve
  })
  script(bridge, WAIT)
  const queued = session.pass(AGENT, waiter({ run: () => sleeping.then(() => ({ exitCode: 0, stdout: '' })) }))
  await settled()
  bridge.answer = () => 'hang'
  const asking = session.pass({ kind: 'agent', ticket: 'b' }, waiter())
  const request = session.pass({ kind: 'request', ticket: 'r' }, waiter())
  await beat(client, 5)
  wake()
  assert.equal((await queued).text, START_AGAIN)
  assert.equal((await asking).text, START_AGAIN)
  assert.equal((await request).action, 'allow')
  assert.equal((await session.pass({ kind: 'agent', ticket: 'c' }, waiter())).action, 'allow')
  assert.deepEqual(told, [SILENT])

  bridge.answer = () => ALLOW
  await beat(client, 8)
  assert.deepEqual(told, [SILENT, GUARDED_AGAIN])
  assert.deepEqual(bridge.heard.at(-1)?.open, ['c'])
})

test('what was waiting outwaits a short hang', async () => {
  for (const gate of [AGENT, { kind: 'request', ticket: 'r' }]) {
    const { session, bridge, client } = await setUp()
    bridge.answer = event => {
      if (bridge.children.length > 1) return event.kind === 'tick' ? ALLOW : { action: 'stop' }
      return bridge.heard.length === 2 ? WAIT : 'hang'
    }
    const waiting = session.pass(gate, waiter({ pause: settled }))
    await beat(client, 6)
    assert.equal((await waiting).action, 'stop')
  }
})

test('a moot question is closed, and its end is no answer', async () => {
  let dismiss = (): void => {}
  const ask: Person['ask'] = () => new Promise(resolve => (dismiss = () => resolve({ choice: 'dismissed' })))
  const { session, bridge } = await setUp({ isPresent: true, ask, closeDialog: () => dismiss() })
  script(bridge, { ...WAIT, action: 'ask', question: { text: 'Go on?', options: [] } }, { ...ALLOW, moot: true })
  await session.pass(AGENT, waiter())
  await settled()
  assert.deepEqual(bridge.kinds(), ['start', 'agent', 'agent'])
  assert.deepEqual(bridge.heard[1]?.can, { close: true })
})

test('a new bridge is tried at once after a hang, also if a tick was caught in it', async () => {
  const { session, bridge, client, told } = await setUp()
  bridge.answer = () => (bridge.children.length === 1 ? 'hang' : ALLOW)
  void session.pass({ kind: 'request', ticket: 'r' }, waiter())
  void session.tick()
  await beat(client, 5)
  assert.deepEqual(told, [SILENT, GUARDED_AGAIN])
})

test('a guard that is gone refuses only an agent that was waiting', async () => {
  const queued = await setUp()
  script(queued.bridge, WAIT, 'crash', 'crash')
  assert.equal((await queued.session.pass(AGENT, waiter())).text, START_AGAIN)

  const fresh = await setUp()
  script(fresh.bridge, 'crash', 'crash')
  assert.equal((await fresh.session.pass(AGENT, waiter())).action, 'allow')
})

test('a missing binary is told once, and found again within three seconds', async () => {
  const { client, bridge, told } = fakeClient()
  const session = new Session(client)
  bridge.isMissing = true
  await session.start('s', 0)
  await beat(client, 10)
  assert.deepEqual(told, [SILENT])
  bridge.isMissing = false
  await beat(client, 3)
  assert.deepEqual(told, [SILENT, GUARDED_AGAIN])
})

test('a wait goes on without the binary while the bridge answers', async () => {
  const { session, bridge } = await setUp()
  script(bridge, WAIT, WAIT, WAIT, WAIT, { action: 'refuse' })
  assert.equal((await session.pass(AGENT, waiter({ run: fail }))).action, 'refuse')
})

test('a wait that has no way to sleep does not spin', async () => {
  const { session, bridge, told } = await setUp()
  script(bridge, WAIT, WAIT, WAIT, { action: 'refuse' })
  assert.equal((await session.pass(AGENT, waiter({ run: fail, pause: fail }))).action, 'allow')
  assert.equal(told[0], SILENT)
})

test('an interrupt ends a sleep at once and gives the ticket back', async () => {
  const { session, bridge } = await setUp()
  const interrupt = new AbortController()
  script(bridge, WAIT)
  const reply = session.pass(AGENT, waiter({ run: () => new Promise(() => {}), signal: interrupt.signal }))
  await settled()
  interrupt.abort()
  assert.equal((await reply).text, INTERRUPTED)
  await settled()
  assert.deepEqual(bridge.kinds(), ['start', 'agent', 'cancel'])
  assert.equal(session.open.size, 0)
})

test('an agent that is allowed after an interrupt gives its slot back', async () => {
  const { session, bridge } = await setUp()
  const reply = await session.pass(AGENT, waiter({ signal: AbortSignal.abort() }))
  await settled()
  assert.equal(reply.text, INTERRUPTED)
  assert.deepEqual(bridge.heard.at(-1), { session: 's', attended: false, kind: 'started', ticket: 'a' })
  assert.equal(session.open.size, 0)
})

test('a hook that is abandoned at a sign of life gives its ticket back', async () => {
  const { session, bridge } = await setUp()
  script(bridge, WAIT)
  const steps = session.passYielding({ kind: 'request', ticket: 'r' }, waiter(), ['alive'])
  assert.equal((await steps.next()).value, 'alive')
  await steps.return(ALLOW)
  await settled()
  assert.deepEqual(bridge.kinds(), ['start', 'request', 'cancel'])
  assert.equal(session.open.size, 0)
})

test('typed text goes with the gates that were waiting, and with no later one', async () => {
  const { session, bridge } = await setUp({ ask: async () => ({ choice: 'typed', text: 'use two' }) })
  script(bridge, { ...WAIT, action: 'ask', question: { text: 'Start?', options: [] } })
  await session.pass(AGENT, waiter())
  await session.pass({ kind: 'agent', ticket: 'b' }, waiter())
  const heard = bridge.heard.map(event => [event.kind, event.choice ?? event.text])
  assert.deepEqual(heard.slice(2), [
    ['answer', 'typed'],
    ['agent', 'use two'],
    ['agent', undefined],
  ])
})

test('sleeps that overlap put the time-outs off once', async () => {
  const { session, bridge } = await setUp()
  let totalWaitMs = 0
  bridge.runtime.extendTimeouts = async ms => {
    totalWaitMs = ms
  }
  const long: Reply = { action: 'wait', sleep: ['sleep', '60000', '7'] }
  script(bridge, long, long)
  await Promise.all([session.pass(AGENT, waiter()), session.pass({ kind: 'agent', ticket: 'b' }, waiter())])
  assert.ok(totalWaitMs >= 60_000 && totalWaitMs < 90_000, String(totalWaitMs))
})

test('an alert rings again if the end of the turn cut it off, and not after any other failure', async () => {
  for (const [failure, want] of [['aborted', 3], ['no such file', 1]] as const) {
    const { session, bridge } = await setUp()
    let rings = 0
    bridge.runtime.isInterrupt = error => String(error).endsWith('aborted')
    bridge.runtime.run = () => {
      rings++
      return Promise.reject(new Error(failure))
    }
    script(bridge, { action: 'stop', alert: { kind: 'stop', title: 'shop', text: 'Stopped.' } })
    await session.pass(AGENT, waiter())
    await settled()
    assert.equal(rings, want)
  }
})

test('a reply does not wait for its alert, and the client tells when the bell has rung', async () => {
  const { session, bridge, client } = await setUp()
  let endRing = () => {}
  bridge.runtime.run = () => new Promise(resolve => (endRing = () => resolve({ exitCode: 0, stdout: '' })))
  script(bridge, { action: 'stop', alert: { kind: 'stop', title: 'shop', text: 'Stopped.' } })
  assert.equal((await session.pass(AGENT, waiter())).action, 'stop')
  let isRaised = false
  void client.alertRaised?.then(() => (isRaised = true))
  await settled()
  assert.equal(isRaised, false)
  endRing()
  await settled()
  assert.equal(isRaised, true)
})
