// The only messages that do not come from the guard: those for when it cannot speak for itself.

import type { Reply } from './protocol'

export const NOT_ANSWERING = 'the guard is not answering'

export const SILENT = `${NOT_ANSWERING}, so this session is unguarded. \`agent-guard doctor\` says why.`

export const GUARDED_AGAIN = 'answering again: this session is guarded.'

/** For the model. */
export const START_AGAIN = `agent-guard: ${NOT_ANSWERING}, so this agent was not started. Start it again.`

/** For the model. */
export const INTERRUPTED = 'Interrupted.'

export function unguarded(fault: string): string {
  return `this session is unguarded: ${fault}`
}

/** What to show for the reply to a command. */
export function outputOf(reply: Reply): string {
  return reply.text ?? reply.unguarded ?? `${NOT_ANSWERING}.`
}

/** Puts lines for the person into the form that they have on standard error. */
export function forStderr(lines: string[]): string {
  return lines.map(line => `agent-guard: ${line}\n`).join('')
}
