import assert from 'node:assert/strict'
import { test, type TestContext } from 'node:test'

import { attach } from './extension'
import { FakeBridge, settled } from './fake'
import type { Context, Entry, Events, Pi } from './host'

const USAGE = { input: 1, output: 2, cacheRead: 3, cacheWrite: 4, cost: { total: 0.5 } }

/** Starts a session at a terminal, which ends with the test. */
async function started(t: TestContext, entries: Entry[] = []) {
  const bridge = new FakeBridge()
  bridge.answer = ({ kind }) => ({ action: 'allow', mark: kind === 'start' ? 'own' : undefined })
  const shown: string[] = []
  const handlers = new Map<string, (event: never, context: Context) => unknown>()
  const pi: Pi = { on: (name, handler) => void handlers.set(name, handler), registerCommand: () => {} }
  const context = {
    mode: 'tui',
    model: { id: 'm' },
    sessionManager: { getSessionId: () => 's', getEntries: () => entries },
    ui: { notify: (text: string) => shown.push(text), setStatus: () => {} },
  } as unknown as Context
  const emit = async <Name extends keyof Events>(name: Name, event: Events[Name]): Promise<unknown> => {
    const result = await handlers.get(name)?.(event as never, context)
    await settled()
    return result
  }
  attach(pi, 'agent-guard', bridge.runtime)
  await emit('session_start', {})
  t.after(() => emit('session_shutdown', {}))
  const heard = (kind: string) => bridge.heard.filter(event => event.kind === kind)
  return { bridge, context, emit, heard, shown }
}

test('a fault in the extension blocks no call, and is told once', async t => {
  const { context, emit, shown } = await started(t)
  context.sessionManager.getEntries = () => {
    throw new Error('broken')
  }
  for (const toolCallId of ['a', 'b']) {
    assert.equal(await emit('tool_call', { toolCallId, toolName: 'read', input: {} }), undefined)
  }
  assert.deepEqual(shown, ['agent-guard: this session is unguarded: the plugin failed with Error: broken'])
})

test('spend beside the responses counts once, and that of an earlier process not at all', async t => {
  const entries: Entry[] = [{ usage: USAGE }]
  const { emit, heard } = await started(t, entries)
  const response = { role: 'assistant', model: 'm', usage: USAGE } as const
  await emit('message_end', { message: response })
  entries.push({ message: response }, { message: { role: 'toolResult', content: [], timestamp: 0, usage: USAGE } })
  entries.push({ model: 'free', usage: { ...USAGE, cost: { total: 0 } } })
  await emit('context', { messages: [] })
  await emit('agent_settled', {})
  assert.deepEqual(
    heard('response').map(event => [event.model, event.total_usd, event.continues]),
    [
      ['m', 0.5, undefined],
      ['m', 1, true],
      ['free', undefined, true],
    ],
  )
})

test('only a full window makes a refused request a lock-out', async t => {
  const { emit, heard } = await started(t)
  for (const utilization of ['1', '0.2']) {
    await emit('context', { messages: [] })
    const headers = { 'anthropic-ratelimit-unified-5h-utilization': utilization }
    await emit('after_provider_response', { status: 429, headers })
    await emit('agent_settled', {})
  }
  assert.deepEqual(
    heard('turn-end').map(event => event.locked_out),
    [true, false],
  )
})

test("a request's note reaches that request, and stays in the next result", async t => {
  const { bridge, emit } = await started(t)
  bridge.answer = () => ({ action: 'allow', note: 'Wind down.' })
  assert.match(JSON.stringify(await emit('context', { messages: [] })), /Wind down/)
  const result = { message: { role: 'toolResult' as const, content: [], timestamp: 0 } }
  assert.match(JSON.stringify(await emit('message_end', result)), /Wind down/)
  assert.equal(await emit('message_end', result), undefined)
})

test('the next session inherits the mark that pi was started with', async t => {
  process.env.AGENT_GUARD_PARENT = 'inherited'
  const { emit } = await started(t)
  assert.equal(process.env.AGENT_GUARD_PARENT, 'own')
  await emit('session_shutdown', {})
  assert.equal(process.env.AGENT_GUARD_PARENT, 'inherited')
})
