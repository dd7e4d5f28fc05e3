import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'

import { FanOut, QUIET_MS } from './fanout'

test('a fan-out is whole only when no call is being written', async () => {
  const sizes: number[] = []
  const fanOut = new FanOut(models => sizes.push(models.length))
  fanOut.agentArrived('model')
  fanOut.callChanged('slow', true)
  await setTimeout(2 * QUIET_MS)
  fanOut.callChanged('slow', false)
  fanOut.agentArrived('model')
  fanOut.callChanged('no agent', true)
  await setTimeout(2 * QUIET_MS)
  assert.deepEqual(sizes, [])
  fanOut.callChanged('no agent', false)
  await setTimeout(2 * QUIET_MS)
  assert.deepEqual(sizes, [2])
})
