// Puts what Claude Code reports into the terms of the bridge protocol.

import type { SessionUsage, ToolCallResult, TurnStepResult } from 'claude-code'

import type { Event } from './protocol'

const CACHE_SECONDS = { '5m': 300, '1h': 3600 }

export function planWindows({ rateLimits }: SessionUsage): object[] {
  return rateLimits.map(limit => ({ kind: limit.kind, percent: limit.percentUsed, resets_at: limit.resetsAt }))
}

export function responseEvent(loop: string | undefined, { usage }: TurnStepResult, session: SessionUsage): Event {
  const cachedForAnHour = usage?.ephemeral_1h_input_tokens ?? 0
  // The client knows the life of the main loop's cache only.
  const agentTtl = cachedForAnHour > 0 ? '1h' : undefined
  const ttl = loop === undefined ? session.promptCache?.ttl : agentTtl
  return {
    kind: 'response',
    loop,
    model: usage?.model,
    usage: usage && {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cache_write: usage.cache_creation_input_tokens,
      cache_write_1h: cachedForAnHour,
      cache_read: usage.cache_read_input_tokens,
    },
    windows: planWindows(session),
    total_usd: session.cost?.usd,
    cache_seconds: ttl && CACHE_SECONDS[ttl],
  }
}

/** Returns the model of each agent that a response calls for. */
export function plannedModels({ toolUses }: TurnStepResult, parentModel: string): string[] {
  return toolUses
    .filter(use => use.name === 'Agent')
    .map(use => (use.input as { model?: unknown } | null)?.model)
    .map(model => (typeof model === 'string' && model !== 'inherit' ? model : parentModel))
}

export function resultEvent(ticket: string, loop: string | undefined, tool: string, ran: ToolCallResult): Event {
  const failed = ran.isError === true || ran.deny !== undefined
  return { kind: 'result', ticket, loop, text: resultText(tool, ran), failed }
}

/** A result's text leaves out its pictures, and two screenshots differ in nothing else. */
function resultText(tool: string, ran: ToolCallResult): string {
  const text = ran.deny ?? ran.text ?? ''
  const isPicture = (ran.result as { isImage?: boolean } | undefined)?.isImage
  const mayHoldMore = text === '' || isPicture || tool.startsWith('mcp__')
  return mayHoldMore ? text + JSON.stringify(ran.result) : text
}

/** Adds the notes that there are to what the model reads beside a prompt or a result. */
export function withNotes(context: readonly string[] | undefined, ...notes: (string | undefined)[]): string[] {
  return [...(context ?? []), ...notes.filter(note => note !== undefined)]
}
