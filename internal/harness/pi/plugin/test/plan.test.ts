import assert from 'node:assert/strict'
import { test } from 'node:test'

import { windowsInEvent, windowsInHeaders } from './plan'

const RESET = '2027-01-15T08:00:00.000Z'

test('the headers of both providers give windows, whose kind follows from their length', () => {
  const headers = {
    'anthropic-ratelimit-unified-5h-utilization': '0.57',
    'anthropic-ratelimit-unified-5h-reset': '1800000000',
    'x-codex-primary-used-percent': '0',
    'x-codex-primary-window-minutes': '10079',
    'x-codex-secondary-used-percent': '12.5',
    'x-codex-secondary-window-minutes': '60',
  }
  assert.deepEqual(windowsInHeaders(headers), [
    { kind: 'five_hour', percent: 57, resets_at: RESET },
    { kind: 'seven_day', percent: 0, resets_at: undefined },
    { kind: '60_minute', percent: 12.5, resets_at: undefined },
  ])
})

test('a figure that makes no sense is left out', () => {
  for (const percent of ['', 'NaN', '-1', 'Infinity']) {
    assert.deepEqual(windowsInHeaders({ 'x-codex-primary-used-percent': percent }), [])
  }
  const farOff = { 'x-codex-primary-used-percent': '5', 'x-codex-primary-reset-at': '1e30' }
  assert.deepEqual(windowsInHeaders(farOff), [{ kind: 'primary', percent: 5, resets_at: undefined }])
  for (const data of [null, 'text', { type: 'codex.rate_limits' }]) {
    assert.deepEqual(windowsInEvent({ data, model: 'm' }), [])
  }
})

test("a model's own limit holds only that model", () => {
  const primary = { used_percent: 50, window_minutes: 300, reset_at: 1_800_000_000 }
  const data = { type: 'codex.rate_limits', metered_limit_name: 'spark', rate_limits: { primary, secondary: null } }
  assert.deepEqual(windowsInEvent({ data, model: 'm' }), [
    { kind: 'five_hour_spark', percent: 50, resets_at: RESET, model: 'm' },
  ])
})
