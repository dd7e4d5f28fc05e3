// The /agent-guard command.

import type { Args, EventResult } from 'claude-code'

import { startedGuard } from './guard'
import type { Host } from './host'
import { NOT_ANSWERING } from './words'

export async function onCommand(host: Host, e: Args<'command.run'>): Promise<EventResult<'command.run'>> {
  const guard = await startedGuard(host)
  const reply = await guard.session.ask({ kind: 'command', text: e.args, origin: e.origin.kind })
  const text = reply.text ?? reply.unguarded ?? `${NOT_ANSWERING}.`
  guard.client.runtime.detach(() => guard.session.tick())
  // In mid-turn the client shows a command's output only when the turn has ended, and a log line at once.
  if (guard.isInTurn && guard.person.isPresent) {
    for (const line of text.split('\n').filter(Boolean)) host.log(line)
    return {}
  }
  const output = { text, isTextDisplayOnly: true } as const
  const hasFailed = reply.action === 'refuse' || !reply.text
  return hasFailed ? { ...output, exitCode: 1 } : output
}
