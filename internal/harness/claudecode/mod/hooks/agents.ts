// The gate of a new agent, and how one that the guard stops comes to its end.

import type { Args, EventResult, Next } from 'claude-code'

import { startedGuard, waiterOf } from './guard'
import { type Host, NAME } from './host'
import type { Gate } from './protocol'
import { leaveWorkflowSlot, takeWorkflowSlot } from './workflow'

type Spawn = Args<'agent.spawn'>

/** For each spawn in progress, the agents that have ended meanwhile. An agent can end before its spawn returns. */
const endedDuringSpawns = new Set<Set<string>>()
/** How each running agent was started, as far as its end depends on that. */
const starts = new Map<string, { isTask: boolean; awaitingCall?: string }>()
/** The agents whose last request was answered locally, until their turn has ended. */
const stoppedAgents = new Set<string>()
/** The guard's line for each call whose agent was stopped with nothing to hand back, until that call returns. */
const failedCalls = new Map<string, string>()

export async function onAgentSpawn(
  host: Host,
  e: Spawn,
  next: Next<'agent.spawn'>,
): Promise<EventResult<'agent.spawn'>> {
  const { client, session } = await startedGuard(host)
  const gate = agentGate(e, client.newTicket())
  const waiter = waiterOf(host, next.signal)
  const reply = await session.pass(gate, waiter)
  if (reply.action !== 'allow') return { deny: reply.text ?? NAME }

  const ended = new Set<string>()
  let agent: string | undefined
  endedDuringSpawns.add(ended)
  try {
    if (e.workflow) await takeWorkflowSlot(gate.ticket, waiter)
    const spawned = await next(reply.model ? { ...e, model: reply.model } : e)
    agent = spawned.agentId
    return spawned
  } finally {
    endedDuringSpawns.delete(ended)
    const running = agent && !ended.has(agent) ? agent : undefined
    leaveWorkflowSlot(gate.ticket, running)
    if (running) {
      session.open.add(running)
      starts.set(running, startOf(e))
    }
    session.agentStarted(gate.ticket, agent)
  }
}

function agentGate(e: Spawn, ticket: string): Gate {
  const inheritsModel = e.fork || e.model === undefined || e.model === 'inherit'
  const gate: Gate = {
    kind: 'agent',
    ticket,
    loop: e.parentAgentId,
    call: e.tool_use_id,
    agent: e.resume?.agentId,
    model: inheritsModel ? e.parentModel : e.model,
    teammate: e.isTeammate,
    workflow: e.workflow && true,
    can: { switch: !e.fork && !e.resume },
  }
  if (e.permissionMode === 'dontAsk') gate.attended = false
  return gate
}

function startOf(e: Spawn): { isTask: boolean; awaitingCall?: string } {
  if (e.isTeammate) return { isTask: false }
  if (e.workflow || e.background) return { isTask: true }
  return { isTask: false, awaitingCall: e.tool_use_id }
}

export function agentEnded(agent: string): void {
  starts.delete(agent)
  stoppedAgents.delete(agent)
  leaveWorkflowSlot(agent)
  for (const ended of endedDuringSpawns) ended.add(agent)
}

export function isStoppedAgent(agent: string): boolean {
  return stoppedAgents.has(agent)
}

/**
 * Ends a stopped agent as a failure if it has handed nothing back, and resolves to whether it is gone. If not, its
 * request is answered locally. A workflow would keep that answer as the agent's result, and never run it again.
 */
export async function stopAgent(host: Host, agent: string, text: string, hasFailed: boolean): Promise<boolean> {
  stoppedAgents.add(agent)
  const start = starts.get(agent)
  if (!hasFailed) return false
  // A parent that awaits a stopped task reads that the person has interrupted it, so its call is failed instead.
  if (start?.awaitingCall) failedCalls.set(start.awaitingCall, text)
  return (start?.isTask ?? true) && host.stopTask(agent).catch(() => false)
}

/** Returns the guard's line if the call's agent was stopped with nothing to hand back. */
export function takeFailure(call: string): string | undefined {
  const text = failedCalls.get(call)
  failedCalls.delete(call)
  return text
}
