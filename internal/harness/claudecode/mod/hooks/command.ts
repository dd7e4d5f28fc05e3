// The /agent-guard command.

import type { Args, EventResult } from 'claude-code'

import { type Guard, startedGuard } from './guard'
import { type Host, isAtLeast } from './host'
import { Pane } from './pane'
import { NOT_ANSWERING } from './words'

/** The oldest client that is known to honour `isTextDisplayOnly`. */
const DISPLAY_ONLY_SINCE = '2.1.358'

export async function onCommand(host: Host, e: Args<'command.run'>): Promise<EventResult<'command.run'>> {
  const guard = await startedGuard(host)
  const origin = e.origin.kind
  if (e.args.trim().toLowerCase() === 'top' && (await openPane(host, guard, origin))) return {}
  const wasInTurn = guard.isInTurn
  const can = { private: wasInTurn || (await isAtLeast(host, DISPLAY_ONLY_SINCE)) }
  const reply = await guard.session.ask({ kind: 'command', text: e.args, origin, can, mid_turn: wasInTurn })
  const text = reply.text ?? reply.unguarded ?? `${NOT_ANSWERING}.`
  guard.client.runtime.detach(() => guard.session.tick())
  // In mid-turn the client shows a command's output only when the turn has ended, and a log line at once.
  if ((wasInTurn || guard.isInTurn) && guard.person.isPresent) {
    for (const line of text.split('\n').filter(Boolean)) host.log(line)
    return {}
  }
  const output = { text, isTextDisplayOnly: true } as const
  const hasFailed = reply.action === 'refuse' || !reply.text
  return hasFailed ? { ...output, exitCode: 1 } : output
}

/** Resolves to whether the person has the pane before them. */
async function openPane(host: Host, guard: Guard, origin: string): Promise<boolean> {
  if (!guard.person.isPresent) return false
  guard.pane = new Pane(guard.session, guard.host, origin)
  const isShown = await host.openPane().catch(() => false)
  if (!isShown) guard.pane = undefined
  return isShown
}
