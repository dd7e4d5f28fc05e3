// Makes a headless run that the guard has stopped exit with a failure.
//
// A mod cannot set the exit code, but the client exits 1 if its last turn brings no response at all. So such a turn
// is added. A host that keeps the client running expects one result for each prompt, and gets no such turn.

import type { Guard } from './guard'
import { type Host, NAME } from './host'

/** The prompt of that turn. A resumed session's model reads it. */
export const ENDED_EARLY = 'agent-guard: this run was ended before its work was done.'

const CLIENT_ARGUMENTS = 'cat /proc/$PPID/cmdline 2>/dev/null || ps -o args= -p $PPID'
const LOOK_TIMEOUT_MS = 2000

let isFailingTurnNext = false

/** Tells why the run fails, and resolves to true, if it is one that can be made to. The caller then adds the turn. */
export async function announceFailure(host: Host, guard: Guard, line: string): Promise<boolean> {
  if (guard.person.isPresent) return false
  const ran = await host.run(['sh', '-c', CLIENT_ARGUMENTS], { timeoutMs: LOOK_TIMEOUT_MS }).catch(() => undefined)
  const isOneRun = ran?.exitCode === 0 && !/--input-format.stream-json/.test(ran.stdout)
  if (!isOneRun) return false
  // The client may print nothing but the last turn's result.
  guard.person.tell([`this run has failed: ${line.replace(`${NAME}: `, '')}`])
  await guard.person.flush()
  return true
}

export function isFailingTurnExpected(): boolean {
  return isFailingTurnNext
}

export function expectFailingTurn(): void {
  isFailingTurnNext = true
}

/** Reports, once, whether the main loop's request belongs to the added turn. */
export function takeFailingTurn(): boolean {
  const isFailing = isFailingTurnNext
  isFailingTurnNext = false
  return isFailing
}
