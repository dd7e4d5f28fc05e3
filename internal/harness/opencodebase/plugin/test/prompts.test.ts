import assert from 'node:assert/strict'
import { test } from 'node:test'

import { commandWords } from './channel'
import type { Prompt } from './host'
import { describe } from './prompts'

function originOf(...parts: object[]): string | undefined {
  return describe({ parts: parts.map(part => ({ type: 'text', text: 'go', ...part })) } as Prompt).origin
}

test('only a prompt with something typed can be from a person', () => {
  assert.equal(originOf({}, { synthetic: true }), undefined)
  assert.equal(originOf({ synthetic: true }), 'notification')
  assert.equal(originOf({ synthetic: true, metadata: { wakeup: true } }), 'schedule')
})

test('the command is found only at the start, and with its whole name', () => {
  assert.equal(commandWords(' /agent-guard\n'), '')
  assert.equal(commandWords('/Agent-Guard allow agents'), 'allow agents')
  assert.equal(commandWords('"/agent-guard report 7"'), 'report 7')
  for (const text of ['/agent-guardian', '/agent-guard/main.go fails', 'run /agent-guard', '"/agent-guard" fails']) {
    assert.equal(commandWords(text), undefined)
  }
})
