// Tells the person things that the model must not read.

import type { Host } from './host'

// A headless client shows a mod's log nowhere, and lets a mod write its standard error only through a child.
// A plain file is written last of all, since the client would overwrite what others add to it.
const TO_STDERR = `
  to=/proc/$PPID/fd/2
  [ -e "$to" ] || to=/dev/tty
  [ -f "$to" ] && [ "$2" != last ] && exit 75
  printf %s "$1" >>"$to"; exit 0`

export class Person {
  private unwritten = ''
  private isDeferred = false
  private warning: string | undefined

  constructor(
    private readonly host: Host,
    private readonly isHeadless: () => boolean,
  ) {}

  tell(line: string): void {
    this.host.log(line)
    if (this.isHeadless()) this.unwritten += `agent-guard: ${line}\n`
  }

  /** Keeps a warning in view until it is called with none. */
  warn(warning: string | undefined): void {
    if (warning === this.warning) return
    this.warning = warning
    this.host.warn(warning)
    this.tell(warning ?? 'answering again: this session is guarded.')
  }

  /** Await this: a headless client ends its children as it exits. */
  async flush(when: 'now' | 'last'): Promise<void> {
    const text = this.unwritten
    if (!text || (when === 'now' && this.isDeferred)) return
    this.unwritten = ''
    const ran = await this.host.run(['sh', '-c', TO_STDERR, 'sh', text, when], { timeoutMs: 1000 }).catch(() => undefined)
    this.isDeferred = ran?.exitCode === 75
    if (this.isDeferred) this.unwritten = text + this.unwritten
  }
}
