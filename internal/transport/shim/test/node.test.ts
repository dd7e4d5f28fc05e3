import assert from 'node:assert/strict'
import { test } from 'node:test'

import { Link } from './link'
import { runtime } from './node'

const REFUSE_ONCE = `read line; printf '{"id":1,'; sleep 0.1; echo '"action":"refuse"}'`

test('a held child is heard to its last line', async () => {
  const link = new Link(runtime, ['sh', '-c', REFUSE_ONCE], assert.fail)
  assert.deepEqual(await link.ask({ kind: 'agent' }), { id: 1, action: 'refuse' })
})

test('a program that is missing, or exits without reading, is gone', async () => {
  for (const argv of [['/no/such/program'], ['sh', '-c', 'exit 2']]) {
    const link = new Link(runtime, argv, assert.fail)
    assert.deepEqual(await link.ask({ kind: 'tool', text: 'x'.repeat(1 << 20) }), { action: 'allow', silence: 'gone' })
  }
})

test('a run gives its output, and rejects when it outlasts its time', async () => {
  assert.deepEqual(await runtime.run(['cat'], { stdin: 'text', timeoutMs: 60_000 }), { exitCode: 0, stdout: 'text' })
  await assert.rejects(runtime.run(['sleep', '60'], { timeoutMs: 10 }))
})
