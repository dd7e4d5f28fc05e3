// What the mod's other files need from the client. Older clients let `$` go no further than the file
// whose hook received it, so register.ts hands these functions on instead.

import type { ProcessRunResult, Timer } from 'claude-code'

export type Run = (argv: string[], init: { stdin?: string; timeoutMs: number }) => Promise<ProcessRunResult>

/** A child process that is held open on both its pipes. */
export type Child = {
  send(text: string): Promise<void>
  /** Resolves to the next piece of standard output, or to undefined once the child has ended. */
  read(): Promise<string | undefined>
  kill(): Promise<void>
}

export type Host = {
  run: Run
  /** Keeps this much time, all that the guard has made work wait, from counting against the client's time-outs. */
  excuse(ms: number): Promise<void>
  /** Absent on clients that cannot hold a child. */
  open?: (argv: string[]) => Promise<Child>
  /** Runs work outside any hook, where an interrupt does not end it. */
  detach(work: () => unknown): void
  every(ms: number, work: () => void): Timer
  ask(text: string, labels: string[]): Promise<string>
  log(line: string): void
  warn(line: string | undefined): void
  redraw(): void
}
