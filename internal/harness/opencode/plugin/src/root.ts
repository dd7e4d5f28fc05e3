// A session that has no parent. The guard knows it as a session, and its descendants as that session's agents.

import type { Client } from './client'
import { Session } from './session'

export class Root {
  readonly session: Session
  /** Resolves to the mark for child processes. */
  readonly mark: Promise<string | undefined>
  /** What opencode has charged to the session and its agents since this object was made. */
  usd = 0
  /** Whether an event has been sent since the last tick. */
  wasActive = false

  constructor(
    id: string,
    readonly client: Client,
  ) {
    this.session = new Session(client)
    this.mark = this.session.start(id, this.usd).then(reply => reply.mark)
  }

  tickIfActive(): void {
    if (this.wasActive || this.session.open.size > 0) void this.session.tick()
    this.wasActive = false
  }
}
