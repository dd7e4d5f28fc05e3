// Lets the guard see a workflow's agents all at once, by taking off the client's own cap on them.

import { type Host, isAtLeast } from './host'
import type { Waiter } from './ports'

/** The first version that is known to bring a workflow's agents to the gate. */
const GATES_WORKFLOWS = '2.1.358'
/** The highest cap that the client accepts. */
const NO_CAP = '256'
/** The client's own cap on the largest machine. It holds in the guard's place while that is off or fails. */
const CLIENT_CAP = 16
/** How long a workflow may take to read its cap, which is then put back, since child processes inherit it. */
const START_MS = 10_000

let hasLiftedCap = false
let startingWorkflows = 0
/** The workflow agents that run, by id, or by ticket while they start. */
const slots = new Set<string>()

/** Runs a Workflow call without the client's cap, unless the person has set one. */
export async function withoutCap<T>(host: Host, call: () => Promise<T>): Promise<T> {
  const [isGated, cap] = await Promise.all([isAtLeast(host, GATES_WORKFLOWS), host.workflowCap()])
  const isOwnCap = cap !== undefined && startingWorkflows === 0
  if (!isGated || isOwnCap) return call()
  hasLiftedCap = true
  startingWorkflows += 1
  await host.setWorkflowCap(NO_CAP)
  try {
    return await call()
  } finally {
    host.after(START_MS, async () => {
      startingWorkflows -= 1
      if (startingWorkflows === 0) await host.setWorkflowCap(undefined)
    })
  }
}

export async function takeWorkflowSlot(ticket: string, { pause, signal }: Waiter): Promise<void> {
  const isFull = (): boolean => hasLiftedCap && slots.size >= CLIENT_CAP && !signal.aborted
  while (isFull()) await pause()
  slots.add(ticket)
}

/** Frees a slot, or hands it to the agent that has started. */
export function leaveWorkflowSlot(holder: string, agent?: string): void {
  if (slots.delete(holder) && agent) slots.add(agent)
}
