// The guard as one of pi's sessions holds it. pi loads the extension anew for each session.

import { BEAT_MS, Client } from './client'
import type { Context } from './host'
import { Loop } from './loop'
import { PiPerson } from './person'
import type { Runtime } from './ports'
import { Session } from './session'
import { outputOf } from './words'

const BAND_REFRESH_MS = 3000

export class Guard {
  readonly client: Client
  readonly loop: Loop
  private readonly person: PiPerson
  private readonly session: Session
  private readonly timers: NodeJS.Timeout[]
  /** The mark of the session that started pi, if one did. */
  private readonly inheritedMark = process.env.AGENT_GUARD_PARENT

  constructor(binary: string, runtime: Runtime, context: Context) {
    this.person = new PiPerson(context)
    this.client = new Client(binary, 'pi', runtime, this.person)
    this.session = new Session(this.client)
    this.loop = new Loop(this.client, this.session, this.person, context)
    this.timers = [
      setInterval(() => this.client.beat(), BEAT_MS).unref(),
      setInterval(() => this.refreshBand(), BAND_REFRESH_MS).unref(),
    ]
  }

  async start(context: Context): Promise<void> {
    const { mark } = await this.session.start(context.sessionManager.getSessionId(), 0)
    if (mark) process.env.AGENT_GUARD_PARENT = mark
  }

  /** Runs `/agent-guard`. Neither the words nor the output enter the session. */
  async command(words: string): Promise<void> {
    const { isPresent } = this.person
    const origin = isPresent ? 'person' : 'headless'
    // A model that runs `pi -p` reads its output.
    const can = { private: isPresent }
    const reply = await this.session.ask({ kind: 'command', text: words, origin, can })
    if (reply.text && reply.action !== 'refuse') this.person.show(reply.text, 'info')
    else this.person.showFailure(outputOf(reply))
    void this.session.tick()
  }

  async end(context: Context): Promise<void> {
    try {
      this.loop.end(context)
    } finally {
      await this.session.end()
      this.close()
    }
  }

  private close(): void {
    for (const timer of this.timers) clearInterval(timer)
    this.client.close()
    this.person.leave()
    if (this.inheritedMark === undefined) delete process.env.AGENT_GUARD_PARENT
    else process.env.AGENT_GUARD_PARENT = this.inheritedMark
  }

  private refreshBand(): void {
    if (this.person.band) void this.session.tick()
  }
}
