// Gets lines onto a headless client's standard error, to which the mod API gives no access.
//
// A child can open it through /proc if it is a pipe, a terminal or a file. It cannot if it is a socket, or if there is
// no /proc or no shell. Those lines are kept, and handed to the client to print when the session ends.

import type { Run } from './ports'
import { forStderr } from './words'

const EXIT_IS_FILE = 75
const WRITE_TIMEOUT_MS = 1000
/** How many of the latest lines are kept for the session's end. */
const LINES_KEPT = 1000

/** Takes the text, and `now` or `exit`. A file waits for the exit, since the client overwrites what others add. */
const WRITE_SCRIPT = `
  to=/proc/$PPID/fd/2
  [ -e "$to" ] || to=/dev/tty
  [ -f "$to" ] && [ "$2" != exit ] && exit ${EXIT_IS_FILE}
  printf %s "$1" >>"$to"`

export class Stderr {
  private unwritten: string[] = []
  /** What the last write found. Only an `open` standard error is tried again before the exit. */
  private state: 'open' | 'file' | 'unreachable' = 'open'
  /** The writes so far, which run one after another. */
  private writing: Promise<void> = Promise.resolve()

  constructor(private readonly run: Run) {}

  add(lines: string[]): void {
    this.unwritten = [...this.unwritten, ...lines].slice(-LINES_KEPT)
  }

  /** Await this: a headless client ends its children as it exits. */
  flush(): Promise<void> {
    if (this.unwritten.length > 0) this.writing = this.writing.then(() => this.write('now'))
    return this.writing
  }

  /** Resolves to the text that no child can write, which the caller must now get shown. */
  async takeUndelivered(): Promise<string> {
    await this.flush()
    return this.state === 'unreachable' ? forStderr(this.unwritten.splice(0)) : ''
  }

  /** Writes all that is left, to a file too. */
  async flushAtExit(): Promise<void> {
    await this.writing
    await this.write('exit')
  }

  private async write(when: 'now' | 'exit'): Promise<void> {
    if (this.unwritten.length === 0 || (when === 'now' && this.state !== 'open')) return
    const lines = this.unwritten.splice(0)
    const argv = ['sh', '-c', WRITE_SCRIPT, 'sh', forStderr(lines), when]
    const ran = await this.run(argv, { timeoutMs: WRITE_TIMEOUT_MS }).catch(() => undefined)
    if (ran?.exitCode === 0) return
    this.state = ran?.exitCode === EXIT_IS_FILE ? 'file' : 'unreachable'
    this.unwritten.unshift(...lines)
  }
}
