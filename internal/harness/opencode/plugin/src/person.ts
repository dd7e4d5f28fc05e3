// Tells the person what the model must not read.

import { isMainThread } from 'node:worker_threads'

import type { Client } from './host'
import type { Reply } from './link'

const TOAST_MS = 15_000

export class Person {
  /** Only the terminal UI runs opencode's server, and so its plugins, in a worker. */
  readonly isPresent = !isMainThread
  private fault: string | undefined

  constructor(private readonly client: Client) {}

  show(reply: Reply): void {
    const lines = [...(reply.notices ?? []), ...(reply.error ? [reply.error] : [])]
    if (lines.length > 0) this.tell(lines)
    this.warn(reply.unguarded)
  }

  /** Says that the session is unguarded, once for as long as the fault lasts. */
  warn(fault: string | undefined): void {
    if (fault && fault !== this.fault) this.tell([`this session is unguarded: ${fault}`])
    this.fault = fault
  }

  tell(lines: string[]): void {
    if (this.isPresent) {
      this.client.tui.showToast({ body: { title: 'agent-guard', message: lines.join('\n'), variant: 'warning', duration: TOAST_MS } }).catch(() => {})
    } else for (const line of lines) process.stderr.write(`agent-guard: ${line}\n`)
  }
}
