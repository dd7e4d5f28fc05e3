// The steps of the main loop and of agents: starts, requests, tool calls, compactions and the end of a turn.

import type { Args, EventResult, Next, StreamNext, TurnStepChunk } from 'claude-code'

import { currentGuard, startedGuard, waiterOf } from './guard'
import { type Host, NAME } from './host'
import type { Event, Gate } from './protocol'
import { planWindows, responseEvent, resultEvent, withNotes } from './translate'

/** How long the client takes to finish with a turn. It cannot compact before. */
const TURN_END_DELAY_MS = 100
const EMPTY_CHUNK: TurnStepChunk = { kind: 'text', index: 0, text: '' }

/** For each spawn in progress, the agents that have ended meanwhile. An agent can end before its spawn returns. */
const endedDuringSpawns = new Set<Set<string>>()
/** The agents whose last request was answered locally, until their turn has ended. */
const stoppedAgents = new Set<string>()

export function isStoppedAgent(agent: string): boolean {
  return stoppedAgents.has(agent)
}

export async function onAgentSpawn(
  host: Host,
  e: Args<'agent.spawn'>,
  next: Next<'agent.spawn'>,
): Promise<EventResult<'agent.spawn'>> {
  const { client, session } = await startedGuard(host)
  const inheritsModel = e.fork || e.model === undefined || e.model === 'inherit'
  const gate: Gate = {
    kind: 'agent',
    ticket: client.newTicket(),
    loop: e.parentAgentId,
    call: e.tool_use_id,
    agent: e.resume?.agentId,
    model: inheritsModel ? e.parentModel : e.model,
    teammate: e.isTeammate,
  }
  if (e.permissionMode === 'dontAsk') gate.attended = false
  const reply = await session.pass(gate, waiterOf(host, next.signal))
  if (reply.action !== 'allow') return { deny: reply.text ?? NAME }

  const ended = new Set<string>()
  let agent: string | undefined
  endedDuringSpawns.add(ended)
  try {
    const spawned = await next(e)
    agent = spawned.agentId
    return spawned
  } finally {
    endedDuringSpawns.delete(ended)
    if (agent && !ended.has(agent)) session.open.add(agent)
    session.agentStarted(gate.ticket, agent)
  }
}

export async function onToolCall(
  host: Host,
  e: Args<'tool.call'>,
  next: Next<'tool.call'>,
): Promise<EventResult<'tool.call'>> {
  // The guard's own question arrives here as a call.
  if (next.origin.plugin === NAME) return next(e)
  const { client, session } = await startedGuard(host)
  const { tool, tool_use_id, agentId: loop, ...input } = e
  const ticket = tool_use_id ?? client.newTicket()
  const cwd = 'command' in input ? await folderOf(host, loop) : undefined
  const reply = await session.pass({ kind: 'tool', ticket, loop, tool, input, cwd }, waiterOf(host, next.signal))
  if (reply.action !== 'allow') return { deny: withNotes([], reply.text, reply.note).join('\n') }

  const ran = await next(e)
  const result = resultEvent(ticket, loop, tool, ran)
  // Only in an agent can a result get a note.
  let resultNote: string | undefined
  if (loop === undefined) session.tell(result)
  else resultNote = (await session.ask(result)).note
  if (ran.deny !== undefined || (reply.note ?? resultNote) === undefined) return ran
  return { ...ran, context: withNotes(ran.context, reply.note, resultNote) }
}

/** An agent may work in a worktree of its own. */
async function folderOf(host: Host, loop: string | undefined): Promise<string> {
  const agents = loop === undefined ? [] : await host.agents()
  return agents.find(agent => agent.id === loop)?.cwd ?? host.cwd()
}

export async function* onTurnStep(
  host: Host,
  e: Args<'turn.step'>,
  next: StreamNext<'turn.step'>,
): AsyncGenerator<TurnStepChunk, EventResult<'turn.step'>> {
  const guard = await startedGuard(host)
  const loop = e.agentId
  if (loop) guard.session.open.add(loop)
  else guard.isInTurn = true
  const gate = { kind: 'request', ticket: guard.client.newTicket(), loop, model: e.model }
  // The client ends an agent whose request shows no sign of life for ten minutes.
  const signsOfLife = loop ? [EMPTY_CHUNK] : []
  const reply = yield* guard.session.passYielding(gate, waiterOf(host, next.signal), signsOfLife)
  if (reply.action !== 'allow') return yield* answerLocally(host, e, reply.text ?? '')

  if (reply.note) await host.append(loop, reply.note).catch(() => {})
  const result = yield* next(e)
  guard.session.tell(responseEvent(loop, result, await host.usage()))
  return result
}

/** Ends a loop with the text as its answer, and sends no request. */
async function* answerLocally(
  host: Host,
  { agentId, turnId, index }: Args<'turn.step'>,
  text: string,
): AsyncGenerator<TurnStepChunk, EventResult<'turn.step'>> {
  yield { kind: 'text', index: 0, text }
  // Ending the turn keeps goal evaluators and prompt hooks from sending requests of their own.
  if (agentId) stoppedAgents.add(agentId)
  else await host.abortTurn(turnId).catch(() => {})
  yield { kind: 'stop', stopReason: 'end_turn', usage: null }
  return { turnId, index, answer: text, toolUses: [], stopReason: 'end_turn', usage: null }
}

export async function onTurnComplete(
  host: Host,
  e: Args<'turn.complete'>,
  next: Next<'turn.complete'>,
): Promise<EventResult<'turn.complete'>> {
  const guard = currentGuard()
  if (!guard) return next(e)
  const loop = e.agentId
  if (loop) {
    guard.session.open.delete(loop)
    stoppedAgents.delete(loop)
    for (const ended of endedDuringSpawns) ended.add(loop)
  } else {
    guard.isInTurn = false
  }
  const event = e.reason === 'error' ? await failedTurnEnd(host, loop) : { kind: 'turn-end', loop }
  const reply = await guard.session.ask(event)
  if (reply.action === 'compact') {
    host.after(TURN_END_DELAY_MS, () => guard.compact(host).catch((error: unknown) => host.log(String(error))))
  }
  return next(e)
}

/** The error that ended a turn is only in the conversation. */
async function failedTurnEnd(host: Host, loop: string | undefined): Promise<Event> {
  const text = loop === undefined ? await host.lastMessage() : undefined
  const windows = planWindows(await host.usage())
  return { kind: 'turn-end', loop, failed: true, text, windows }
}

export async function onCompact(
  host: Host,
  e: Args<'session.compact'>,
  next: Next<'session.compact'>,
): Promise<EventResult<'session.compact'>> {
  const { client, session } = await startedGuard(host)
  const loop = e.agentId
  const automatic = e.trigger === 'auto' || e.trigger === 'precompute'
  const gate = { kind: 'compact', ticket: client.newTicket(), loop, automatic }
  const reply = await session.pass(gate, waiterOf(host, next.signal))
  if (reply.action !== 'allow') return { skip: reply.text ?? NAME }

  const compacted = await next(e)
  if (compacted.skip === undefined && e.trigger !== 'precompute') session.tell({ kind: 'compacted', loop, automatic })
  return compacted
}
