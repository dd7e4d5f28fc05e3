// The gate of a prompt, and what becomes of a prompt that is held back.

import type { Args, EventResult, Next } from 'claude-code'

import { compactBeforeRequest } from './compaction'
import { announceFailure, ENDED_EARLY, expectFailingTurn } from './exit'
import { type Guard, startedGuard, waiterOf } from './guard'
import { type Host, NAME } from './host'
import { withNotes } from './translate'

/** How long the client takes to finish with a dropped prompt. */
const DROP_DELAY_MS = 100
/** A slash command, or an @mention. */
const NEEDS_COMPOSER = /^\/|(^|\s)@\S/

export async function onPrompt(
  host: Host,
  e: Args<'prompt.submit'>,
  next: Next<'prompt.submit'>,
): Promise<EventResult<'prompt.submit'>> {
  const guard = await startedGuard(host)
  const isResentByGuard = e.origin.kind === 'plugin' && e.origin.name === NAME
  if (isResentByGuard && e.text === ENDED_EARLY) {
    expectFailingTurn()
    return next(e)
  }
  const { context } = await host.usage()
  const gate = {
    kind: 'prompt',
    ticket: guard.client.newTicket(),
    origin: isResentByGuard ? 'composer' : e.origin.kind,
    text: e.text,
    slash: e.command?.name,
    mid_turn: e.turnId !== undefined,
    context: context.tokens,
    can: { compact: true },
  }
  const reply = await guard.session.pass(gate, waiterOf(host, next.signal))
  if (reply.compact_first) await compactBeforeRequest(host, undefined)
  if (reply.action === 'allow') return next(reply.note ? { ...e, context: withNotes(e.context, reply.note) } : e)
  if (reply.action === 'compact') {
    guard.client.runtime.detach(() => compactThenSend(host, guard, e))
  } else if (e.origin.kind === 'composer') {
    // A prompt that no rule dropped was meant for the guard itself.
    host.after(DROP_DELAY_MS, () => (reply.reasons ? putBack(host, e.text) : host.clearPromptBox()))
  } else if (e.origin.kind === 'sdk' && reply.reasons && (await announceFailure(host, guard, reply.text ?? ''))) {
    // The client exits at once after a dropped prompt, so the failing turn takes the prompt's place.
    expectFailingTurn()
    return next({ ...e, text: ENDED_EARLY })
  }
  return { drop: reply.text ?? NAME }
}

/** A mod cannot send attachments, mentions or commands as the person did, so those go back into the box. */
async function compactThenSend(host: Host, guard: Guard, { text, attachments }: Args<'prompt.submit'>): Promise<void> {
  const canSend = !attachments && !NEEDS_COMPOSER.test(text)
  let isSent = false
  try {
    await host.sleep(DROP_DELAY_MS)
    const inBox = await host.readPromptBox()
    if (canSend && inBox === text) await host.clearPromptBox()
    const isCompacted = await guard.compact(host)
    if (isCompacted && canSend) isSent = await host.submitPrompt(text)
  } catch (error) {
    host.log(String(error))
  }
  if (!isSent) await putBack(host, text)
}

/** Newer clients put a dropped prompt back by themselves. */
async function putBack(host: Host, text: string): Promise<void> {
  const inBox = await host.readPromptBox()
  if (!inBox.includes(text)) await host.insertIntoPromptBox(text)
}
