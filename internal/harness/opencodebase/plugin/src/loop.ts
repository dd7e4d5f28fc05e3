// One of opencode's sessions, which is a main loop or an agent: it takes each step through its gate.

import { commandWords } from './channel'
import { FanOut } from './fanout'
import type { Call, Message, ModelRequest, Part, Prompt, Result, Tokens } from './host'
import { waiterFor } from './node'
import { describe, type HeldPrompt } from './prompts'
import type { Event, Reply } from './protocol'
import type { Root } from './root'
import { outputOf } from './words'

/** The only error that may leave a hook. opencode shows its message in place of the call or the request. */
export class Verdict extends Error {}

export class Loop {
  /** Why the guard held back the last request, if it did. */
  stopText: string | undefined

  /** The tickets of the open calls, by opencode's id of the call. */
  private readonly callTickets = new Map<string, string>()
  /** The tickets of the agents that those calls are about to start, by the same id. */
  private readonly agentTickets = new Map<string, string>()
  private readonly fanOut = new FanOut(models => this.tell({ kind: 'planned', models }))
  /** Notes that wait for a prompt or a result to travel with. */
  private readonly notes: string[] = []
  /** Why the last prompt was dropped. Only a request can fail with a reason that the person sees. */
  private dropText: string | undefined
  /** The prompt that is to follow a compaction, which begins when its own failed turn has ended. */
  private toCompactFor: HeldPrompt | undefined
  /** The same prompt, once that compaction has begun. */
  private compactingFor: HeldPrompt | undefined
  private model: string | undefined
  /** Aborted at the turn's end, which is the only sign of an interrupt that a plugin gets. */
  private turn = new AbortController()
  private isInTurn = false
  private isCompacting = false
  private isCompactionAutomatic = false

  /** `agent` is undefined in a root's main loop. */
  constructor(
    readonly root: Root,
    readonly agent: string | undefined,
  ) {}

  /** Whether nothing of this loop runs or waits. For a main loop that includes its agents. */
  isIdle(): boolean {
    const { open } = this.root.session
    if (this.isInTurn) return false
    return this.agent ? !open.has(this.agent) : open.size === 0
  }

  async prompt(prompt: Prompt): Promise<void> {
    if (this.agent) return
    const { text, origin } = describe(prompt)
    const words = origin ? undefined : commandWords(text)
    if (words !== undefined) return this.commandAsPrompt(prompt, words)
    const isMidTurn = this.isInTurn
    const event = { kind: 'prompt', origin, text, mid_turn: isMidTurn }
    // A prompt belongs to the next turn, so the end of this one does not interrupt it.
    const reply = await this.pass(event, this.newTicket(), new AbortController().signal)
    this.dropText = reply.action === 'allow' || isMidTurn ? undefined : reply.text
    if (reply.action !== 'allow') {
      const held = this.root.hold(prompt)
      if (reply.action === 'compact') this.toCompactFor = held
      else if (reply.reasons && !origin && this.root.client.person.isPresent) await held.putBack()
      return
    }
    const { parts } = prompt
    const last = parts.findLast(part => part.type === 'text')
    if (last && this.notes.length > 0) {
      parts.push({ ...last, id: `${last.id}n`, text: this.withNotes(''), synthetic: true })
    }
  }

  async request({ agent, model }: ModelRequest): Promise<void> {
    // A title is asked for once, beside the first request, and its usage is never reported.
    if (agent === 'title') {
      if (this.dropText) throw new Verdict(this.dropText)
      return
    }
    this.isCompacting = agent === 'compaction'
    this.isInTurn = true
    this.fanOut.reset()
    this.model = model.id
    if (this.agent) this.root.session.open.add(this.agent)
    if (this.isCompacting && !this.isCompactionAutomatic) this.dropText = undefined
    this.stopText = this.dropText ?? (await this.passRequest())
    if (this.stopText) throw new Verdict(this.stopText)
  }

  async call({ tool, callID }: Call, input: Record<string, unknown>, cwd: string): Promise<void> {
    const callTicket = this.newTicket()
    await this.passOrThrow({ kind: 'tool', tool, input, cwd }, callTicket)
    this.callTickets.set(callID, callTicket)
    if (tool !== 'task') return
    if (this.root.client.person.isPresent) this.fanOut.agentArrived(this.model ?? '')
    const agentTicket = this.newTicket()
    await this.passOrThrow({ kind: 'agent', call: callTicket, agent: input.task_id, model: this.model }, agentTicket)
    this.agentTickets.set(callID, agentTicket)
  }

  async result(callID: string, result: Result): Promise<void> {
    const text = result.output ?? JSON.stringify(result.content)
    // Two screenshots differ in nothing but their pictures.
    const pictures = (result.attachments ?? []).map(file => file.url).join('')
    const exitCode = result.metadata?.exit
    await this.closeCall(callID, text + pictures, exitCode !== undefined && exitCode !== 0)
    if (result.output !== undefined) result.output = this.withNotes(result.output)
  }

  /** Gives the notes that no result could carry, since a call that throws has no hook after it. */
  annotate({ parts }: Message): void {
    const state = parts.findLast(part => part.type === 'tool')?.state
    if (state?.error !== undefined) state.error = this.withNotes(state.error)
    else if (state?.output !== undefined) state.output = this.withNotes(state.output)
  }

  async observe(part: Part): Promise<void> {
    if (part.type === 'compaction') {
      this.isCompactionAutomatic = part.auto
    } else if (part.type === 'step-finish') {
      this.responded(part.tokens, part.cost)
    } else if (part.type === 'tool') {
      // The hooks know a call that a slash command makes by the id of its part.
      const callID = this.callTickets.has(part.id) ? part.id : part.callID
      this.fanOut.callChanged(callID, part.state.status === 'pending')
      const agent = part.state.metadata?.sessionId
      if (agent) this.agentStarted(callID, agent)
      if (part.state.status === 'error') await this.closeCall(callID, part.state.error ?? '', true)
    }
  }

  requestFailed(): void {
    this.tell({ kind: 'response', model: this.model })
  }

  compacted(): void {
    if (this.compactingFor) this.compactingFor.wasCompacted = true
    this.tell({ kind: 'compacted', automatic: this.isCompactionAutomatic })
  }

  endTurn(): void {
    this.turn.abort()
    this.turn = new AbortController()
    this.isInTurn = false
    this.fanOut.reset()
    for (const callID of this.agentTickets.keys()) this.agentStarted(callID, undefined)
    this.callTickets.clear()
    if (this.agent) this.root.session.open.delete(this.agent)
    this.tell({ kind: 'turn-end' })
  }

  /** Call this after the end of a turn. It does nothing unless the person chose to compact before their prompt. */
  async compactIfChosen(): Promise<void> {
    if (!this.toCompactFor) return
    this.compactingFor = this.toCompactFor
    this.toCompactFor = undefined
    await this.compactingFor.compactThenSend()
  }

  /**
   * Answers an /agent-guard that did not come through the input box, and keeps it from the model. Anything can send a
   * prompt to a server, so this one lifts no limit.
   */
  private async commandAsPrompt(prompt: Prompt, words: string): Promise<void> {
    const reply = await this.root.session.ask({ kind: 'command', text: words, origin: 'other' })
    const output = outputOf(reply)
    if (this.isInTurn) {
      // A stored prompt would cost the turn one more request.
      this.root.client.person.tell([output])
      throw new Verdict(output)
    }
    this.root.hold(prompt)
    this.dropText = output
  }

  /** Resolves to why the request may not be sent, if it may not. */
  private async passRequest(): Promise<string | undefined> {
    const event = this.isCompacting
      ? { kind: 'compact', automatic: this.isCompactionAutomatic }
      : { kind: 'request', model: this.model }
    const reply = await this.pass(event, this.newTicket(), this.turn.signal)
    return reply.action === 'allow' ? undefined : reply.text
  }

  private responded({ input, output, reasoning, cache }: Tokens, usd: number): void {
    this.root.usd += usd
    this.tell({
      kind: 'response',
      model: this.model,
      usage: { input, output: output + reasoning, cache_read: cache.read, cache_write: cache.write },
      // opencode charges nothing for a model whose price it does not know.
      total_usd: usd > 0 ? this.root.usd : undefined,
      // A compaction is spend, and no step of the loop.
      continues: this.isCompacting,
    })
  }

  private agentStarted(callID: string, agent: string | undefined): void {
    const ticket = this.agentTickets.get(callID)
    if (!ticket) return
    this.agentTickets.delete(callID)
    if (agent) this.root.session.open.add(agent)
    this.root.session.agentStarted(ticket, agent)
  }

  private async closeCall(callID: string, text: string, failed: boolean): Promise<void> {
    const ticket = this.callTickets.get(callID)
    if (!ticket) return
    this.callTickets.delete(callID)
    this.agentStarted(callID, undefined)
    const event = { kind: 'result', ticket, text, failed }
    if (!this.agent) return this.tell(event)
    const { note } = await this.root.session.ask({ ...event, loop: this.agent })
    if (note) this.notes.push(note)
  }

  private async passOrThrow(event: Event, ticket: string): Promise<void> {
    const reply = await this.pass(event, ticket, this.turn.signal)
    if (reply.action !== 'allow') throw new Verdict(this.withNotes(reply.text ?? ''))
  }

  private async pass(event: Event, ticket: string, signal: AbortSignal): Promise<Reply> {
    this.root.wasActive = true
    const reply = await this.root.session.pass({ ...event, loop: this.agent, ticket }, waiterFor(signal))
    if (reply.note) this.notes.push(reply.note)
    return reply
  }

  private tell(event: Event): void {
    this.root.wasActive = true
    this.root.session.tell({ ...event, loop: this.agent })
  }

  private newTicket(): string {
    return this.root.client.newTicket()
  }

  private withNotes(text: string): string {
    const notes = this.notes.splice(0)
    return [text, ...notes].filter(Boolean).join('\n\n')
  }
}
