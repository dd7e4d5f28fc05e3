// One of opencode's sessions, which is a main loop or an agent: it takes each step through its gate.

import type { Call, Message, ModelRequest, Part, Prompt, Result, Tokens } from './host'
import type { Event, Reply } from './link'
import type { Session } from './session'

/** The only error that may leave a hook. opencode shows its message in place of the call or the request. */
export class Verdict extends Error {}

const INTERRUPTED: Reply = { action: 'refuse', text: 'Interrupted.' }

const ticketPrefix = Math.random().toString(36).slice(2)
let tickets = 0
const newTicket = (): string => `${ticketPrefix}-${++tickets}`

export class Loop {
  /** Why the guard held back the last request, if it did. */
  stop: string | undefined
  /** The tickets of the open calls, and of the agents that they are about to start, by opencode's id of the call. */
  private readonly calls = new Map<string, string>()
  private readonly starts = new Map<string, string>()
  /** Notes that wait for a prompt or a result to travel with. */
  private readonly notes: string[] = []
  /** Why the last prompt was dropped. Only a request can fail with a reason that the person sees. */
  private dropped: string | undefined
  private model: string | undefined
  private turns = 0
  private isInTurn = false
  private isCompacting = false
  private compactsByItself = false

  constructor(
    readonly session: Session,
    private readonly agent: string | undefined,
  ) {}

  async prompt({ parts }: Prompt): Promise<void> {
    if (this.agent) return
    const texts = parts.filter(part => part.type === 'text')
    const typed = texts.filter(part => !part.synthetic)
    const isNotification = typed.length === 0 && texts.length === parts.length
    const text = (isNotification ? texts : typed).map(part => part.text).join('\n')
    const midTurn = this.isInTurn
    const reply = await this.pass({ kind: 'prompt', origin: isNotification ? 'notification' : undefined, text, mid_turn: midTurn })
    const last = texts.at(-1)
    this.dropped = reply.action === 'allow' || midTurn ? undefined : reply.text
    if (reply.action !== 'allow') for (const part of texts) part.ignored = true
    else if (last && this.notes.length > 0) parts.push({ ...last, id: `${last.id}n`, text: this.withNotes(''), synthetic: true })
  }

  async request({ agent, model }: ModelRequest): Promise<void> {
    // A title is asked for once, beside the first request, and its usage is never reported.
    if (agent === 'title') {
      if (this.dropped) throw new Verdict(this.dropped)
      return
    }
    this.isCompacting = agent === 'compaction'
    this.isInTurn = true
    this.model = model.id
    if (this.agent) this.session.open.add(this.agent)
    if (this.isCompacting && !this.compactsByItself) this.dropped = undefined
    const event = this.isCompacting ? { kind: 'compact', automatic: this.compactsByItself } : { kind: 'request', model: model.id }
    const reply: Reply = this.dropped ? { action: 'drop', text: this.dropped } : await this.pass(event)
    this.stop = reply.action === 'allow' ? undefined : reply.text
    if (this.stop) throw new Verdict(this.stop)
  }

  async call({ tool, callID }: Call, input: Record<string, unknown>, cwd: string): Promise<void> {
    const call = newTicket()
    this.enforce(await this.pass({ kind: 'tool', tool, input, cwd }, call))
    this.calls.set(callID, call)
    if (tool !== 'task') return
    const start = newTicket()
    this.enforce(await this.pass({ kind: 'agent', call, agent: input.task_id, model: this.model }, start))
    this.starts.set(callID, start)
  }

  async result(callID: string, result: Result): Promise<void> {
    // Two screenshots differ in nothing but their pictures.
    const text = (result.output ?? JSON.stringify(result.content)) + (result.attachments ?? []).map(file => file.url).join('')
    await this.closeCall(callID, text, result.metadata?.exit !== undefined && result.metadata.exit !== 0)
    if (result.output !== undefined) result.output = this.withNotes(result.output)
  }

  /** Gives the notes that no result could carry, since a call that throws has no hook after it. */
  annotate({ parts }: Message): void {
    const state = parts.findLast(part => part.type === 'tool')?.state
    if (state?.error !== undefined) state.error = this.withNotes(state.error)
    else if (state?.output !== undefined) state.output = this.withNotes(state.output)
  }

  async observe(part: Part): Promise<void> {
    if (part.type === 'compaction') this.compactsByItself = part.auto
    else if (part.type === 'step-finish') this.responded(part.tokens, part.cost)
    else if (part.type === 'tool') {
      // The hooks know a call that a slash command makes by the id of its part.
      const callID = this.calls.has(part.id) ? part.id : part.callID
      if (part.state.metadata?.sessionId) this.started(callID, part.state.metadata.sessionId)
      if (part.state.status === 'error') await this.closeCall(callID, part.state.error ?? '', true)
    }
  }

  requestFailed(): void {
    this.tell({ kind: 'response', model: this.model })
  }

  compacted(): void {
    this.tell({ kind: 'compacted', automatic: this.compactsByItself })
  }

  endTurn(): void {
    this.turns += 1
    this.isInTurn = false
    for (const callID of this.starts.keys()) this.started(callID, undefined)
    this.calls.clear()
    if (this.agent) this.session.open.delete(this.agent)
    this.tell({ kind: 'turn-end' })
  }

  /** opencode charges nothing for a model whose price it does not know. A compaction is spend, and no step of the loop. */
  private responded({ input, output, reasoning, cache }: Tokens, usd: number): void {
    this.session.usd += usd
    const usage = { input, output: output + reasoning, cache_read: cache.read, cache_write: cache.write }
    this.tell({ kind: 'response', model: this.model, usage, total_usd: usd > 0 ? this.session.usd : undefined, continues: this.isCompacting })
  }

  private started(callID: string, agent: string | undefined): void {
    const ticket = this.starts.get(callID)
    if (!ticket) return
    this.starts.delete(callID)
    this.session.open.delete(ticket)
    if (agent) this.session.open.add(agent)
    this.tell({ kind: 'started', ticket, agent })
  }

  private async closeCall(callID: string, text: string, failed: boolean): Promise<void> {
    const ticket = this.calls.get(callID)
    if (!ticket) return
    this.calls.delete(callID)
    this.started(callID, undefined)
    const event = { kind: 'result', ticket, text, failed }
    if (this.agent) await this.ask(event)
    else this.tell(event)
  }

  /** Takes an event through its gate. A hook is not told of an interrupt, so a wait looks for the end of its turn. */
  private async pass(event: Event, ticket = newTicket()): Promise<Reply> {
    const turn = this.turns
    let isAdmitted = false
    this.session.open.add(ticket)
    try {
      for (;;) {
        const reply = await this.ask({ ...event, ticket })
        if (reply.sleep) await this.session.link.sleep(reply.sleep)
        if (turn !== this.turns && event.kind !== 'prompt') break
        if (reply.sleep) continue
        // An admitted agent's ticket stays in hand until the agent has its id.
        isAdmitted = event.kind === 'agent' && reply.action === 'allow'
        return reply
      }
      this.tell({ kind: 'cancel', ticket })
      if (event.kind === 'agent') this.tell({ kind: 'started', ticket })
      return INTERRUPTED
    } finally {
      if (!isAdmitted) this.session.open.delete(ticket)
    }
  }

  private enforce(reply: Reply): void {
    if (reply.action !== 'allow') throw new Verdict(this.withNotes(reply.text ?? ''))
  }

  private withNotes(text: string): string {
    return [text, ...this.notes.splice(0)].filter(Boolean).join('\n\n')
  }

  private tell(event: Event): void {
    this.session.tell({ loop: this.agent, ...event })
  }

  private async ask(event: Event): Promise<Reply> {
    const reply = await this.session.ask({ loop: this.agent, ...event })
    if (reply.note) this.notes.push(reply.note)
    return reply
  }
}
