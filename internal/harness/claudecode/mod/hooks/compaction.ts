// Compactions: the client's own, which pass a gate, and those that the guard asks for in mid-turn.
//
// The mod API cannot compact in mid-turn. But with a small auto-compact window the client compacts before its next
// request, and the turn goes on. That window is the whole process's, so it is small only while a compaction is due.

import type { Args, EventResult, Next } from 'claude-code'

import { isFailingTurnExpected } from './exit'
import { startedGuard, waiterOf } from './guard'
import { type Host, NAME } from './host'

/** The smallest window that the client accepts. */
const SMALL_WINDOW = '100000'

/** The loops that are to be compacted before their next request. The main loop is undefined. */
const due = new Set<string | undefined>()
/** The person's own window, while the small one stands in its place. */
let ownWindow: Promise<string | undefined> | undefined

export async function compactBeforeRequest(host: Host, loop: string | undefined): Promise<void> {
  due.add(loop)
  ownWindow ??= host.compactWindow()
  await ownWindow
  await host.setCompactWindow(SMALL_WINDOW)
}

/** Call once the moment for a loop's compaction has passed, whether or not it took place. */
export async function compactionNotDue(host: Host, loop: string | undefined): Promise<void> {
  if (!due.delete(loop) || due.size > 0) return
  await host.setCompactWindow(await ownWindow)
  if (due.size === 0) ownWindow = undefined
}

export async function onCompact(
  host: Host,
  e: Args<'session.compact'>,
  next: Next<'session.compact'>,
): Promise<EventResult<'session.compact'>> {
  const { client, session } = await startedGuard(host)
  const loop = e.agentId
  const isAhead = e.trigger === 'precompute'
  const automatic = e.trigger === 'auto' || isAhead
  const isBystander = automatic && due.size > 0 && (isAhead || !due.has(loop))
  if (isBystander || isFailingTurnExpected()) return { skip: NAME }
  await compactionNotDue(host, loop)

  const gate = { kind: 'compact', ticket: client.newTicket(), loop, automatic }
  const reply = await session.pass(gate, waiterOf(host, next.signal))
  if (reply.action !== 'allow') return { skip: reply.text ?? NAME }

  const compacted = await next(e)
  if (compacted.skip === undefined && !isAhead) session.tell({ kind: 'compacted', loop, automatic })
  return compacted
}
