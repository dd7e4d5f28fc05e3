// One session's events: it takes each gate through its waits and questions, and knows what is still in hand.

import type { Client } from './client'
import type { Answer, Waiter } from './ports'
import type { Event, Gate, Question, Reply } from './protocol'
import { INTERRUPTED, START_AGAIN } from './words'

/** Sleeps that may fail in a row before a wait is given up. */
const SLEEP_FAILURES_MAX = 3
/** About how many seconds what was waiting goes on waiting for a guard that hangs. */
const HANG_PAUSES_MAX = 60

export class Session {
  /** Undefined before the start and after the end, when nothing is sent and everything is allowed. */
  id: string | undefined
  /** The ids of the running agents, and the tickets in hand. A tick lets the guard drop all others. */
  readonly open = new Set<string>()

  /** The question on the screen, with the ticket that asked it. */
  private dialog: { ticket: string } | undefined
  /** What the person typed into the last dialog. Only the gates that were waiting then pass it on. */
  private typed: { text: string; tickets: Set<string> } | undefined
  private isTicking = false
  /** A tick was asked for while one was under way, which may be caught in a hang. */
  private isTickDue = false

  constructor(private readonly client: Client) {}

  /** Starts the session. If it had an id already, it goes on under the new one and keeps its running agents. */
  start(id: string, totalUsd: number | undefined): Promise<Reply> {
    const previous = this.id
    this.id = id
    this.client.sessions.add(this)
    return this.ask({ kind: 'start', previous, total_usd: totalUsd })
  }

  /** The interrupt that ends a harness may have ended its bridge too, so a missing reply is not shown. */
  async end(): Promise<void> {
    const event = this.stamped({ kind: 'end' })
    const shouldSend = this.id !== undefined && !this.client.silence
    this.id = undefined
    this.client.sessions.delete(this)
    if (shouldSend) await this.client.askQuietly(event)
  }

  tell(event: Event): void {
    if (this.id) this.client.tell(this.stamped(event))
  }

  async ask(event: Event): Promise<Reply> {
    if (!this.id) return { action: 'allow' }
    const reply = await this.client.ask(this.stamped(event), this.id)
    this.closeDialogIfMoot(reply)
    return reply
  }

  /** Is `ask` for an event whose reply tells nothing of the session, and shows nothing. */
  askQuietly(event: Event): Promise<Reply> {
    return this.client.askQuietly(this.stamped(event))
  }

  /** Keeps the slots of working agents, mends lost events, refreshes the band, and tries a silent guard. */
  async tick(): Promise<void> {
    this.isTickDue = this.isTicking
    if (this.isTicking || !this.id) return
    const open = [...this.open]
    if (this.dialog) open.push(this.dialog.ticket)
    this.isTicking = true
    const reply = await this.askQuietly({ kind: 'tick', open })
    this.isTicking = false
    this.closeDialogIfMoot(reply)
    this.client.person.showCosts?.(new Map(open.map((id, i) => [id, reply.costs?.[i]])))
    if (this.id) await this.client.show(reply, this.id)
    if (this.isTickDue) void this.tick()
  }

  /**
   * Takes an event through its gate, and resolves to the verdict, which is never `wait` or `ask`.
   * The ticket of an agent that is allowed stays in hand until `agentStarted`.
   */
  async pass(gate: Gate, waiter: Waiter): Promise<Reply> {
    const { value } = await this.passYielding<never>(gate, waiter, []).next()
    return value
  }

  /** Is `pass` for a hook that must show that it is alive: it yields `signsOfLife` after each sleep. */
  async *passYielding<T>(gate: Gate, waiter: Waiter, signsOfLife: T[]): AsyncGenerator<T, Reply> {
    const wasAnswering = !this.client.silence
    const notes = new Set<string>()
    let reply: Reply | undefined
    let hasWaited = false
    let sleepFailures = 0
    let hangPauses = 0
    let isAdmitted = false
    this.open.add(gate.ticket)
    try {
      for (;;) {
        reply = await this.ask({ ...this.completed(gate), slack_ms: reply?.slack_ms })
        if (reply.note) notes.add(reply.note)
        // A short hang must not end a park, or lose a workflow its queue.
        const outwaitsHang = hasWaited && reply.silence === 'hung' && hangPauses < HANG_PAUSES_MAX
        hangPauses = outwaitsHang ? hangPauses + 1 : 0
        if (outwaitsHang && !waiter.signal.aborted) {
          await unlessAborted(waiter.pause(), waiter.signal).catch(() => {})
          continue
        }
        if (!reply.sleep || waiter.signal.aborted) break
        if (reply.question) this.openDialog(gate.ticket, reply.question)
        hasWaited = true
        const hasSlept = await unlessAborted(this.client.sleep(reply.sleep, waiter), waiter.signal)
        if (waiter.signal.aborted) break
        sleepFailures = hasSlept ? 0 : sleepFailures + 1
        if (sleepFailures === SLEEP_FAILURES_MAX) return await this.client.show({ action: 'allow', silence: 'gone' })
        yield* signsOfLife
      }
      const note = notes.size > 0 ? [...notes].join('\n\n') : undefined
      const isAgentAllowed = gate.kind === 'agent' && reply.action === 'allow'
      if (waiter.signal.aborted) {
        if (isAgentAllowed) this.agentStarted(gate.ticket, undefined)
        return { action: 'refuse', text: INTERRUPTED, note }
      }
      // Letting a whole queue go at once would be the very burst that the guard holds back.
      const wasHeldBack = hasWaited || (wasAnswering && reply.silence === 'hung')
      if (isAgentAllowed && reply.silence && wasHeldBack) return { action: 'refuse', text: START_AGAIN, note }
      isAdmitted = isAgentAllowed
      return { ...reply, note }
    } finally {
      if (reply?.sleep) void this.ask({ kind: 'cancel', ticket: gate.ticket })
      if (!isAdmitted) this.open.delete(gate.ticket)
    }
  }

  /** Reports the id of an agent that was allowed, or with none that it did not start after all. */
  agentStarted(ticket: string, agent: string | undefined): void {
    this.tell({ kind: 'started', ticket, agent })
    this.open.delete(ticket)
  }

  private stamped(event: Event): object {
    return { session: this.id, attended: this.client.person.isPresent, ...event }
  }

  /** Adds to a gate what the dialog can do, and what was typed into it while the gate waited. */
  private completed(gate: Gate): Gate {
    const { person } = this.client
    const whole = person.isPresent && person.closeDialog ? { ...gate, can: { ...gate.can, close: true } } : gate
    const readsTyped = gate.kind !== 'prompt' && this.typed?.tickets.has(gate.ticket)
    return readsTyped ? { ...whole, text: this.typed?.text } : whole
  }

  private closeDialogIfMoot({ moot }: Reply): void {
    if (!moot || !this.dialog) return
    this.dialog = undefined
    this.client.person.closeDialog?.(this.id)
  }

  /** The dialog outlives the hook that opened it, since a late answer counts. */
  private openDialog(ticket: string, question: Question): void {
    const { person, runtime } = this.client
    const dialog = { ticket }
    this.dialog = dialog
    runtime.detach(async () => {
      if (this.dialog !== dialog) return
      const { choice, text }: Answer = (await person.ask?.(question, this.id)) ?? { choice: 'unavailable' }
      if (this.dialog !== dialog && text === undefined) return
      if (text !== undefined) this.typed = { text, tickets: new Set(this.open) }
      if (this.dialog === dialog) this.dialog = undefined
      const { typed } = await this.ask({ kind: 'answer', ticket, choice })
      if (typed && text !== undefined) person.takeTyped?.(text, typed === 'send')
    })
  }
}

/** Settles as the work does, or resolves to undefined as soon as the signal is aborted. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => resolve(undefined)
    signal.addEventListener('abort', onAbort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort))
    if (signal.aborted) onAbort()
  })
}
