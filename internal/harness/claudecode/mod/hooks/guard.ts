// One client process's conversation with the guard: it sends events, sits out waits and opens questions.

import { BINARY } from './binary'
import type { Host, Run } from './host'
import { Link } from './link'
import { Person } from './person'
import type { Event, Question, Reply } from './protocol'

const UNGUARDED = 'this session is unguarded'
const NOT_ANSWERING = `the guard is not answering, so ${UNGUARDED}. \`agent-guard doctor\` says why.`
const START_AGAIN = 'agent-guard: the guard is not answering, so this agent was not started. Start it again.'

/** Seconds between ticks while there is something to show or to recover from. */
const TICK = 3
/** Sleeps that may fail in a row before a wait is given up. */
const SLEEP_FAILURES = 3

/** A hook's own means of waiting: time inside its own call does not count against its budget. */
export type Waiter = { run: Run; signal: AbortSignal }

export class Guard {
  session: string | undefined
  /** The session has ended, and the process goes on under an id that is not known yet. */
  isReplaced = false
  attended = false
  band: string | undefined
  /** The agents, tickets and questions in hand. A tick lets the guard drop whatever is not among them. */
  readonly open = new Set<string>()
  readonly person: Person

  private readonly link: Link
  private silence: Reply['silence']
  private question: string | undefined
  /** What the person typed into the last dialog. Only the gates that were waiting pass it on. */
  private typed: { text: string; tickets: Set<string> } | undefined
  private isTicking = false
  private excusedUntil = 0
  private excusedMs = 0
  private beats = 0
  private tickets = 0
  private readonly ticketPrefix = Math.random().toString(36).slice(2)

  constructor(readonly host: Host) {
    this.link = new Link(host)
    this.person = new Person(host, () => !this.attended)
    host.every(1000, () => {
      this.link.beat()
      if (++this.beats % TICK === 0 && (this.band || this.silence)) void this.tick()
    })
  }

  newTicket(): string {
    return `${this.ticketPrefix}-${++this.tickets}`
  }

  tell(event: Event): void {
    if (!this.session || this.silence) return
    this.link.tell(this.stamped(event))
    // What waits may be waiting for this very event.
    if (Date.now() < this.excusedUntil) this.link.flush()
  }

  /** The client may end the bridge before it answers, which is nothing to report. */
  async end(): Promise<void> {
    const ended = this.session && !this.silence && this.link.ask(this.stamped({ kind: 'end' }))
    this.session = undefined
    await Promise.all([ended, this.person.flush('last')])
  }

  /** Resolves to the verdict, or at once to `allow` while the guard is not answering. */
  async ask(event: Event): Promise<Reply> {
    if (!this.session || this.silence) return { action: 'allow', silence: this.silence }
    return this.show(await this.link.ask(this.stamped(event)))
  }

  /** Takes an event through its gate. */
  async pass(event: Event & { ticket: string }, waiter: Waiter): Promise<Reply> {
    const passage = this.passage(event, waiter)
    for (;;) {
      const step = await passage.next()
      if (step.done) return step.value
    }
  }

  /** Is `pass` for a hook that must show signs of life: it yields after each sleep. */
  async *passage(event: Event & { ticket: string }, waiter: Waiter): AsyncGenerator<void, Reply> {
    const { ticket } = event
    let reply: Reply | undefined
    this.open.add(ticket)
    try {
      const wasAnswering = !this.silence
      reply = await this.ask(event)
      for (let failures = 0; reply.sleep; ) {
        if (reply.question) this.openDialog(ticket, reply.question)
        await this.excuse(Number(reply.sleep[1]))
        failures = (await sleep(reply.sleep, waiter)) ? 0 : failures + 1
        if (waiter.signal.aborted) return { action: 'refuse', text: 'Interrupted.' }
        if (failures === SLEEP_FAILURES) return this.show({ action: 'allow', silence: 'gone' })
        yield
        reply = await this.ask(this.typed?.tickets.has(ticket) ? { ...event, text: this.typed.text } : event)
      }
      // Letting a whole queue go at once would be the very burst that it holds back.
      if (event.kind === 'agent' && reply.silence === 'hung' && wasAnswering) return { action: 'refuse', text: START_AGAIN }
      return reply
    } finally {
      if (reply?.sleep) void this.ask({ kind: 'cancel', ticket })
      // An admitted agent's ticket stays in hand until the agent has its id.
      if (event.kind !== 'agent' || reply?.action !== 'allow') this.open.delete(ticket)
    }
  }

  /** Counts a sleep that begins now. Sleeps that overlap count once. */
  private async excuse(ms: number): Promise<void> {
    const now = Date.now()
    const more = now + ms - Math.max(now, this.excusedUntil)
    if (more <= 0) return
    this.excusedUntil = now + ms
    this.excusedMs += more
    await this.host.excuse(this.excusedMs)
  }

  private stamped(event: Event): object {
    return { session: this.session, attended: this.attended, ...event }
  }

  private async show(reply: Reply): Promise<Reply> {
    const fellSilent = reply.silence && !this.silence
    this.silence = reply.silence
    this.person.warn(reply.silence ? NOT_ANSWERING : reply.unguarded && `${UNGUARDED}: ${reply.unguarded}`)
    for (const line of reply.notices ?? []) this.person.tell(line)
    if (reply.error) this.person.tell(reply.error)
    else if (reply.band !== this.band) {
      this.band = reply.band
      this.host.redraw()
    }
    if (fellSilent) this.host.detach(() => this.tick())
    await this.person.flush('now')
    return reply
  }

  /** Refreshes the band, and is how a guard that fell silent is found to answer again. */
  async tick(): Promise<void> {
    if (this.isTicking || !this.session) return
    this.isTicking = true
    const open = [...this.open, ...(this.question ? [this.question] : [])]
    const reply = await this.link.ask(this.stamped({ kind: 'tick', open }))
    this.isTicking = false
    if (this.session) await this.show(reply)
  }

  /** The dialog outlives the hook that opened it, since a late answer counts. */
  private openDialog(ticket: string, { text, options }: Question): void {
    this.question = ticket
    this.host.detach(async () => {
      const choice = await this.host.ask(text, options.map(option => option.label)).then(label => {
        const chosen = options.find(option => option.label === label)
        if (!chosen) this.typed = { text: label, tickets: new Set(this.open) }
        return chosen?.choice ?? 'typed'
      }, whyUnanswered)
      this.question = undefined
      await this.ask({ kind: 'answer', ticket, choice })
    })
  }
}

/** The ways in which a dialog fails differ only in the error's text. */
function whyUnanswered(error: unknown): string {
  return /doesn't want to proceed|wants to clarify|interrupt|cancel/i.test(String(error)) ? 'dismissed' : 'unavailable'
}

/** Resolves to whether the sleep worked, or as soon as the hook is interrupted. */
function sleep(args: string[], { run, signal }: Waiter): Promise<boolean> {
  return new Promise(resolve => {
    const interrupted = (): void => resolve(false)
    if (signal.aborted) return interrupted()
    signal.addEventListener('abort', interrupted)
    run([BINARY, ...args], { timeoutMs: Number(args[1]) + 5000 })
      .then(ran => resolve(ran.exitCode === 0), interrupted)
      .finally(() => signal.removeEventListener('abort', interrupted))
  })
}
