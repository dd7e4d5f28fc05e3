// Gets lines onto a headless client's standard error, to which the mod API gives no access.
//
// A child can write to it through /proc if it is a pipe, a terminal or a file opened with `>>`. It cannot if it is a
// socket, or if there is no /proc or no shell. In a file opened with `>`, the next write would land on its lines. In
// those cases the lines are kept, and handed to the client to print when the session ends.

import type { Run } from './ports'
import { forStderr } from './words'

const WRITE_TIMEOUT_MS = 1000
/** How many of the latest lines are kept for the session's end. */
const LINES_KEPT = 1000

/** Takes the text, and `now` or `exit`. The octal flags hold 2000 if a file is appended to. */
const WRITE_SCRIPT = `
  to=/proc/$PPID/fd/2
  [ -e "$to" ] || to=/dev/tty
  [ -f "$to" ] && [ "$2" != exit ] && ! grep -q '^flags:.*[2367]...$' /proc/$PPID/fdinfo/2 && exit 1
  printf %s "$1" >>"$to"`

export class Stderr {
  private unwritten: string[] = []
  /** After a write has failed, none is tried before the exit. */
  private isUnreachable = false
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
    return this.isUnreachable ? forStderr(this.unwritten.splice(0)) : ''
  }

  /** Writes what the client has not taken, to any file. */
  async flushAtExit(): Promise<void> {
    await this.writing
    await this.write('exit')
  }

  private async write(when: 'now' | 'exit'): Promise<void> {
    if (this.unwritten.length === 0 || (when === 'now' && this.isUnreachable)) return
    const lines = this.unwritten.splice(0)
    const argv = ['sh', '-c', WRITE_SCRIPT, 'sh', forStderr(lines), when]
    const ran = await this.run(argv, { timeoutMs: WRITE_TIMEOUT_MS }).catch(() => undefined)
    if (ran?.exitCode === 0) return
    this.isUnreachable = true
    this.unwritten.unshift(...lines)
  }
}
