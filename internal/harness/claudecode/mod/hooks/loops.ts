// The steps of the main loop and of agents: requests, tool calls and the end of a turn.

import type { Args, EventResult, Next, StreamNext, TurnStepChunk } from 'claude-code'

import { agentEnded, stopAgent, takeFailure } from './agents'
import { compactBeforeRequest, compactionNotDue } from './compaction'
import { announceFailure, ENDED_EARLY, expectFailingTurn, takeFailingTurn } from './exit'
import { currentGuard, startedGuard, waiterOf } from './guard'
import { type Host, NAME } from './host'
import type { Event, Reply } from './protocol'
import { plannedModels, planWindows, responseEvent, resultEvent, withNotes } from './translate'
import { withoutCap } from './workflow'

const EMPTY_CHUNK: TurnStepChunk = { kind: 'text', index: 0, text: '' }
/** How long a stop waits for its alert, which the person's own Notification hooks can hold up. */
const ALERT_PATIENCE_MS = 1000

/** Why the run fails, if the guard has stopped the main loop's present turn. */
let stopOfTurn: string | undefined
let isFolderWanted = false

export async function onToolCall(
  host: Host,
  e: Args<'tool.call'>,
  next: Next<'tool.call'>,
): Promise<EventResult<'tool.call'>> {
  const { client, session, person } = await startedGuard(host)
  // The guard's own calls arrive here too, its question among them.
  if (next.origin.plugin === NAME) return e.tool === 'AskUserQuestion' ? person.untilClosed(next(e)) : next(e)
  const { tool, tool_use_id, agentId: loop, ...input } = e
  const ticket = tool_use_id ?? client.newTicket()
  const gate = { kind: 'tool', ticket, loop, tool, input, can: { compact: true } }
  const pass = (more: object): Promise<Reply> => session.pass({ ...gate, ...more }, waiterOf(host, next.signal))
  const reply = await ('command' in input ? passCommand(host, loop, pass) : pass({}))
  if (reply.action !== 'allow') return { deny: withNotes([], reply.text, reply.note).join('\n') }

  const ran = reply.gather && tool === 'Workflow' ? await withoutCap(host, () => next(e)) : await next(e)
  if (reply.compact_first) await compactBeforeRequest(host, loop)
  const result = resultEvent(ticket, loop, tool, ran)
  // Only the result of an agent's call, or of a call for an agent, can get a note.
  let resultNote: string | undefined
  if (loop === undefined && tool !== 'Agent') session.tell(result)
  else resultNote = (await session.ask(result)).note
  const failure = takeFailure(ticket)
  if (failure !== undefined) return { deny: withNotes([], failure, reply.note, resultNote).join('\n') }
  if ((reply.note ?? resultNote) === undefined) return ran
  if (ran.deny !== undefined) return { deny: withNotes([], ran.deny, reply.note, resultNote).join('\n') }
  return { ...ran, context: withNotes(ran.context, reply.note, resultNote) }
}

/** Only a job needs a command's folder, and to find that takes a call to the client. So the guard has to ask. */
async function passCommand(
  host: Host,
  loop: string | undefined,
  pass: (more: object) => Promise<Reply>,
): Promise<Reply> {
  if (!isFolderWanted) {
    const reply = await pass({ offers_cwd: true })
    if (!reply.wants_cwd) return reply
    isFolderWanted = true
  }
  return pass({ cwd: await folderOf(host, loop) })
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
  if (!loop && takeFailingTurn()) return answerNothing(host, e)
  if (loop) guard.session.open.add(loop)
  else guard.isInTurn = true
  await compactionNotDue(host, loop)
  const gate = { kind: 'request', ticket: guard.client.newTicket(), loop, model: e.model, can: { show: true } }
  // The client ends an agent whose request shows no sign of life for ten minutes.
  const signsOfLife = loop ? [EMPTY_CHUNK] : []
  const reply = yield* guard.session.passYielding(gate, waiterOf(host, next.signal), signsOfLife)
  if (reply.action !== 'allow') return yield* endLoop(host, e, reply)

  if (reply.note) await host.append(loop, reply.note).catch(() => {})
  const result = yield* next(e)
  const models = plannedModels(result, e.model)
  if (models.length > 0) guard.session.tell({ kind: 'planned', loop, models })
  guard.session.tell(responseEvent(loop, result, await host.usage()))
  return result
}

/** Ends a loop with the reply's text as its answer, or as a failure, and sends no request. */
async function* endLoop(
  host: Host,
  e: Args<'turn.step'>,
  { text = '', failed = false, notices }: Reply,
): AsyncGenerator<TurnStepChunk, EventResult<'turn.step'>> {
  const { agentId, turnId, index } = e
  if (agentId && (await stopAgent(host, agentId, text, failed))) return answerNothing(host, e)
  yield { kind: 'text', index: 0, text }
  if (!agentId) {
    // A stop's notice has given the cause, but only the first time.
    if (failed) stopOfTurn = notices?.some(notice => notice.startsWith('stopped')) ? 'it was stopped.' : text
    await letAlertFinish(host)
    // Ending the turn keeps goal evaluators and prompt hooks from sending requests of their own.
    await host.abortTurn(turnId).catch(() => {})
  }
  yield { kind: 'stop', stopReason: 'end_turn', usage: null }
  return { turnId, index, answer: text, toolUses: [], stopReason: 'end_turn', usage: null }
}

/** An abort would cut a bell off, and nothing would tell whether it had rung. */
async function letAlertFinish(host: Host): Promise<void> {
  const raised = currentGuard()?.client.alertRaised
  if (!raised) return
  const timeUp = new Promise<void>(resolve => host.after(ALERT_PATIENCE_MS, resolve))
  await Promise.race([raised, timeUp])
}

async function answerNothing(
  host: Host,
  { agentId, turnId, index }: Args<'turn.step'>,
): Promise<EventResult<'turn.step'>> {
  if (!agentId) await host.abortTurn(turnId).catch(() => {})
  return { turnId, index, answer: '', toolUses: [], stopReason: null, usage: null }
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
    agentEnded(loop)
  } else {
    guard.isInTurn = false
    guard.person.dropStaleWarning()
  }
  await compactionNotDue(host, loop)
  const event = e.reason === 'error' ? await failedTurnEnd(host, loop) : { kind: 'turn-end', loop }
  await guard.session.ask(event)
  if (!loop && stopOfTurn !== undefined) {
    if (await announceFailure(host, guard, stopOfTurn)) {
      // The added turn's request can come before its prompt's hook has run.
      expectFailingTurn()
      host.queuePrompt(ENDED_EARLY)
    }
    stopOfTurn = undefined
  }
  return next(e)
}

/** The error that ended a turn is only in the conversation. */
async function failedTurnEnd(host: Host, loop: string | undefined): Promise<Event> {
  const text = loop === undefined ? await host.lastMessage() : undefined
  const windows = planWindows(await host.usage())
  return { kind: 'turn-end', loop, failed: true, text, windows }
}
