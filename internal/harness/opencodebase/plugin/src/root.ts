// A session that has no parent. The guard knows it as a session, and its descendants as that session's agents.

import type { Client } from './client'
import type { Api, Prompt } from './host'
import { HeldPrompt } from './prompts'
import { Session } from './session'
import { outputOf } from './words'

export class Root {
  readonly session: Session
  /** Resolves to the mark for child processes. */
  readonly mark: Promise<string | undefined>
  /** What opencode has charged to the session and its agents since this object was made. */
  usd = 0
  /** Whether an event has been sent since the last tick. */
  wasActive = false

  constructor(
    private readonly id: string,
    readonly client: Client,
    private readonly api: Api,
  ) {
    this.session = new Session(client)
    this.mark = this.session.start(id, this.usd).then(reply => reply.mark)
  }

  hold(prompt: Prompt): HeldPrompt {
    return new HeldPrompt(this.api, this.id, prompt)
  }

  /** Runs an /agent-guard that the person typed. No model reads the output, so it has the notices too. */
  async command(words: string): Promise<string> {
    const event = { kind: 'command', text: words, origin: 'person', can: { private: true } }
    const reply = await this.session.askQuietly(event)
    void this.session.tick()
    return [outputOf(reply), ...(reply.notices ?? [])].join('\n\n')
  }

  tickIfActive(): void {
    if (this.wasActive || this.session.open.size > 0) void this.session.tick()
    this.wasActive = false
  }
}
