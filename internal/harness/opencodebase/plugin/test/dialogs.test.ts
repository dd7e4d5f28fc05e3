import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'

import { Dialogs, RETRY_MS } from './dialogs'
import type { Tui } from './tuihost'

function setUp() {
  const titles: string[] = []
  const answers: string[] = []
  let onClose: (() => void) | undefined
  const dialog = {
    open: false,
    replace(render: () => object, whenClosed?: () => void) {
      render()
      dialog.open = true
      onClose = whenClosed
    },
    clear() {
      onClose?.()
      onClose = undefined
      dialog.open = false
    },
    setSize() {},
  }
  const dialogs = new Dialogs({
    route: { current: { params: { sessionID: 'shown' } } },
    state: { session: { get: (id: string) => ({ title: id }) } },
    ui: { dialog, DialogSelect: ({ title }: { title: string }) => titles.push(title) },
  } as unknown as Tui)
  const question = { text: 'Go on?', options: [] }
  const ask = (session: string) => dialogs.ask({ session, question, answer: how => answers.push(`${session} ${how}`) })
  return { dialog, dialogs, ask, titles, answers }
}

test("questions wait for the person's own dialog and for each other, and a moot one gets no answer", async () => {
  const { dialog, dialogs, ask, titles, answers } = setUp()
  dialog.open = true
  for (const session of ['shown', 'moot', 'other']) ask(session)
  dialogs.close('moot')
  assert.deepEqual(titles, [])

  dialog.clear()
  await setTimeout(2 * RETRY_MS)
  assert.deepEqual(titles, ['agent-guard\nGo on?'])
  dialog.clear()
  await setTimeout(2 * RETRY_MS)
  assert.deepEqual(titles.slice(1), ['agent-guard, in "other"\nGo on?'])
  dialogs.close('other')
  assert.equal(dialog.open, false)
  assert.deepEqual(answers, ['shown dismissed'])
})
