// What a plugin gives the client: its harness's ways to run a program, to wait, and to reach the person.

import type { Alert, Question } from './protocol'

/** Runs a program to its end. It rejects if the program cannot start or runs out of time. */
export type Run = (
  argv: string[],
  options: { stdin?: string; timeoutMs: number },
) => Promise<{ exitCode: number; stdout: string }>

/** A child process that is held open on both its pipes. */
export type Child = {
  send(text: string): Promise<void>
  /** Resolves to the next piece of standard output, or to undefined once the child has ended. */
  read(): Promise<string | undefined>
  kill(): Promise<void>
}

export type Runtime = {
  run: Run
  /** Absent where no child can be held. The bridge is then run once for each batch of events. */
  open?: (argv: string[]) => Promise<Child>
  /** Runs work outside any hook, where an interrupt does not end it. */
  detach(work: () => unknown): void
  /** Set where each write and read adds to a step's time. Reports then travel with the next gate or beat. */
  hasCostlyPipes?: boolean
  /** Whether a call failed only because the hook that made it was interrupted. */
  isInterrupt?(error: unknown): boolean
  /** Hears how long the guard has made work wait in all, so that the harness's own time-outs can be put off. */
  extendTimeouts?(totalWaitMs: number): Promise<void>
}

/** The means of waiting of the hook that a gate holds up. */
export type Waiter = {
  run: Run
  /** Waits about a second without the guard's binary. It rejects if that cannot be done. */
  pause(): Promise<unknown>
  /** Aborted when the person interrupts the hook. */
  signal: AbortSignal
}

/** The choice of an option, `dismissed` or `unavailable`, or else `typed` with the text. */
export type Answer = { choice: string; text?: string }

/** Nothing that is given to a Person may reach the model. A `session` is the id of the one that a call concerns. */
export type Person = {
  /** Whether somebody is there to answer. */
  readonly isPresent: boolean
  tell(lines: string[]): void
  /** Resolves once what was told is safe from the harness's exit. */
  flush?(): Promise<void>
  /** Keeps a warning in view until it is called with none. The warning is also told. */
  pinWarning?(warning: string | undefined): void
  /** Called with each reply's status line. */
  showBand?(band: string | undefined, session?: string): void
  /** Raises the harness's own notification. Where this is absent or rejects, the binary rings the terminal. */
  notify?(alert: Alert): Promise<void>
  /** Called with each reply's line about the plan's tightest window. */
  showMeter?(meter: string | undefined, session?: string): void
  /** Called after each tick with what the running agents have cost, by their ids. */
  showCosts?(costs: Map<string, string | undefined>): void
  /** Opens a dialog, and never rejects. */
  ask?(question: Question, session?: string): Promise<Answer>
  /** Takes the open dialog off the screen. What its `ask` then resolves to is ignored. */
  closeDialog?(session?: string): void
  /** Takes a typed answer that no call will bring to the model: sends it as a prompt, or else keeps it for them. */
  takeTyped?(text: string, shouldSend: boolean): void
}
