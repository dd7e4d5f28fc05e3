// One session's conversation with the guard. opencode's child sessions are its agents.

import type { Event, Link, Reply } from './link'
import type { Person } from './person'

export class Session {
  /** The agents and tickets in hand. A tick lets the guard drop whatever is not among them. */
  readonly open = new Set<string>()
  /** Resolves to the mark for child processes. */
  readonly mark: Promise<string | undefined>
  /** What opencode has charged to the session and its agents in this process. */
  usd = 0
  private wasActive = false

  constructor(
    private readonly id: string,
    readonly link: Link,
    private readonly person: Person,
  ) {
    this.mark = this.ask({ kind: 'start', total_usd: 0 }).then(reply => reply.mark)
  }

  tell(event: Event): void {
    this.wasActive = true
    this.link.tell(this.stamped(event))
  }

  async ask(event: Event): Promise<Reply> {
    this.wasActive = true
    const reply = await this.link.ask(this.stamped(event))
    this.person.show(reply)
    return reply
  }

  /** Keeps the slots of working agents, and mends the events that a crash lost. */
  tick(): void {
    if (this.wasActive || this.open.size > 0) this.link.tell(this.stamped({ kind: 'tick', open: [...this.open] }))
    this.wasActive = false
  }

  /** The interrupt that ends opencode may have ended the bridge too, which is nothing to report. */
  async end(): Promise<void> {
    await this.link.ask(this.stamped({ kind: 'end' }))
  }

  private stamped(event: Event): object {
    return { session: this.id, attended: this.person.isPresent, ...event }
  }
}
