// A session's one loop: it takes each step through its gate, and carries out the verdict.

import type { Client } from './client'
import type { Content, Context, Events, Message } from './host'
import { Meter } from './meter'
import { waiterFor } from './node'
import { NAME, type PiPerson } from './person'
import type { Event, Reply } from './protocol'
import type { Session } from './session'

/** An extension's prompt that comes this soon after a stopped turn is taken to reopen it. */
const REOPENS_WITHIN_MS = 1000

const DROPPED = { action: 'handled' }

export class Loop {
  readonly meter: Meter
  /** The tickets of the open calls, by pi's id of the call. */
  private readonly callTickets = new Map<string, string>()
  /** Notes that no message of the session holds yet. */
  private notes: string[] = []
  /** Ends the waits that are part of no turn. */
  private readonly life = new AbortController()
  /** Whether the last request was kept from being sent. */
  private isStopped = false
  private turnEndedAt = 0

  constructor(
    private readonly client: Client,
    private readonly session: Session,
    private readonly person: PiPerson,
    context: Context,
  ) {
    this.meter = new Meter(session, context)
  }

  async prompt({ text, source, streamingBehavior }: Events['input'], context: Context): Promise<object | undefined> {
    const isExtensions = source === 'extension'
    const isMidTurn = streamingBehavior !== undefined
    // An extension that answers each turn's end with a prompt would otherwise spin, though it sent no request.
    if (isExtensions && this.isStopped && Date.now() - this.turnEndedAt < REOPENS_WITHIN_MS) return DROPPED
    const verdict = this.pass(context, this.life.signal, {
      kind: 'prompt',
      origin: isExtensions ? 'continuation' : undefined,
      text,
      mid_turn: isMidTurn,
      context: context.getContextUsage()?.tokens ?? undefined,
      // A compaction would end a running turn.
      can: { compact: !isMidTurn },
    })
    // The guard drops no such prompt, and pi would not keep a turn open for one that is queued late.
    if (isExtensions && isMidTurn) return void verdict.catch(() => {})
    const reply = await verdict
    if (this.life.signal.aborted) return DROPPED
    if (reply.action === 'drop' && !reply.reasons) {
      // A prompt that no rule dropped was meant for the guard itself.
      this.person.show(reply.text ?? '', 'info')
      return DROPPED
    }
    const obstacle = await obstacleToPrompt(reply, context)
    if (obstacle === undefined) return undefined
    this.person.showFailure(obstacle)
    if (!isExtensions) this.person.putBack(text)
    return DROPPED
  }

  async request({ messages }: Events['context'], context: Context): Promise<object | undefined> {
    const signal = context.signal ?? this.life.signal
    // After Esc during a call pi still prepares one more request, which it does not send.
    if (signal.aborted) return undefined
    const reply = await this.pass(context, signal, { kind: 'request', model: context.model?.id, can: { show: true } })
    this.isStopped = reply.action !== 'allow'
    this.meter.beginRequest()
    if (this.isStopped && !signal.aborted) {
      context.abort()
      this.person.showFailure(reply.text ?? '')
    }
    if (this.notes.length === 0) return undefined
    // This lasts for one request. The next result keeps the notes for good.
    return { messages: [...messages, { role: 'user', content: this.noteContent(), timestamp: Date.now() }] }
  }

  async call({ toolCallId, toolName, input }: Events['tool_call'], context: Context): Promise<object | undefined> {
    const ticket = this.client.newTicket()
    const event = { kind: 'tool', ticket, tool: toolName, input, cwd: context.cwd }
    const reply = await this.pass(context, context.signal ?? this.life.signal, event)
    if (reply.action !== 'allow') return { block: true, reason: reply.text }
    this.callTickets.set(toolCallId, ticket)
    return undefined
  }

  result({ toolCallId, result, isError }: Events['tool_execution_end']): void {
    const ticket = this.callTickets.get(toolCallId)
    if (!ticket) return
    this.callTickets.delete(toolCallId)
    // Two screenshots differ in nothing but their pictures.
    const text = (result.content ?? []).map(part => (part.type === 'text' ? part.text : part.data)).join('')
    this.session.tell({ kind: 'result', ticket, text, failed: isError })
  }

  /** Returns the message that is to take this one's place, if any. */
  messageEnded(message: Message): object | undefined {
    if (message.role === 'assistant' && !this.isStopped) this.meter.reportResponse(message)
    if (message.role !== 'toolResult' || this.notes.length === 0) return undefined
    const content = [...message.content, ...this.noteContent()]
    this.notes = []
    return { message: { ...message, content } }
  }

  async compaction(event: Events['session_before_compact'], context: Context): Promise<object | undefined> {
    const reply = await this.pass(context, event.signal, { kind: 'compact', automatic: event.reason !== 'manual' })
    return reply.action === 'allow' ? undefined : { cancel: true }
  }

  compacted({ reason }: Events['session_compact'], context: Context): void {
    this.meter.reportOthers(context)
    this.session.tell({ kind: 'compacted', automatic: reason !== 'manual' })
  }

  /** pi keeps its cache warm with requests of its own, which must not outlast a stop or run through a park. */
  cacheRefresh(context: Context): object | undefined {
    this.meter.reportOthers(context)
    return this.isStopped || this.session.open.size > 0 ? { action: 'stop' } : undefined
  }

  endTurn(context: Context): void {
    this.meter.reportOthers(context)
    this.turnEndedAt = Date.now()
    this.callTickets.clear()
    this.notes = []
    this.session.tell({ kind: 'turn-end', locked_out: this.meter.isLockedOut })
    // Only a reply brings the footer up to date.
    if (this.person.isPresent) void this.session.tick()
  }

  end(context: Context): void {
    this.life.abort()
    this.meter.reportOthers(context)
  }

  private async pass(context: Context, signal: AbortSignal, event: Event): Promise<Reply> {
    this.meter.reportOthers(context)
    const ticket = event.ticket ?? this.client.newTicket()
    const reply = await this.session.pass({ ...event, ticket }, waiterFor(signal))
    if (reply.note) this.notes.push(reply.note)
    return reply
  }

  private noteContent(): Content[] {
    return this.notes.map(text => ({ type: 'text', text }))
  }
}

/** Compacts the conversation if the verdict says so. Resolves to why the prompt may not be sent, if it may not. */
async function obstacleToPrompt(reply: Reply, context: Context): Promise<string | undefined> {
  if (reply.action !== 'compact' && !reply.compact_first) return reply.action === 'allow' ? undefined : reply.text
  return new Promise(resolve =>
    context.compact({
      onComplete: () => resolve(undefined),
      onError: error => resolve(`${NAME}: prompt not sent: the compaction failed: ${error.message}`),
    }),
  )
}
