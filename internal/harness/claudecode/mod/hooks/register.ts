// Forwards Claude Code's events to the agent-guard binary and carries out its verdicts. It holds no rule.

import type { EngineInterface, PromptSubmitInput, Register, SessionUsage, ToolCallResult, TurnStepResult } from 'claude-code'

import { Guard, type Waiter } from './guard'
import type { Child, Host } from './host'
import type { Event } from './protocol'

const NAME = 'agent-guard'
/** How long a headless client lets background work run after the last turn. */
const DEFAULT_CEILING_MS = 600_000

let guard: Guard | undefined
let isInteractive = false
let isInTurn = false
/** Agents whose turn has ended, until their spawn has returned: the two can come in either order. */
const endedEarly = new Set<string>()
let spawning = 0
/** Agents whose last request was answered locally. */
const stoppedAgents = new Set<string>()

async function openChild($: EngineInterface, argv: string[]): Promise<Child> {
  const { token } = await $.process.open({ argv })
  return {
    send: text => $.process.send({ token, text }),
    read: async () => {
      const piece = await $.process.read({ token })
      if ('exit' in piece) return undefined
      return 'text' in piece && piece.stream === 'stdout' ? piece.text : ''
    },
    // Closing alone waits two seconds for a frozen child.
    kill: () => $.process.signal({ token, signal: 'SIGKILL' }).finally(() => $.process.close({ token })),
  }
}

/** A client without `$.process.open` throws a TypeError, and one with it refuses the empty command. */
async function canHoldChild($: EngineInterface): Promise<boolean> {
  return openChild($, []).then(
    () => true,
    (error: unknown) => !/not a function/.test(String(error)),
  )
}

async function hostOf($: EngineInterface): Promise<Host> {
  const ceiling = Number((await $.env.get('CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS')) ?? DEFAULT_CEILING_MS)
  return {
    run: (argv, init) => $.process.run(argv, init),
    excuse: async ms => {
      if (ceiling > 0 && !isInteractive) await $.env.set('CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS', String(ceiling + ms))
    },
    open: (await canHoldChild($)) ? argv => openChild($, argv) : undefined,
    detach: work => void $.clock.after(0, work),
    every: (ms, work) => $.clock.every(ms, work),
    ask: (text, options) => $.ui.ask(text, { header: NAME, options }),
    log: line => $.ui.log(line),
    warn: line => $.ui.status(line),
    redraw: () => $.ui.invalidate('ui.render'),
  }
}

function waiter($: EngineInterface, signal: AbortSignal): Waiter {
  return { run: (argv, init) => $.process.run(argv, init), signal }
}

/** Returns the guard with a session begun. `/clear` and `/resume` end one and announce no other. */
async function begun($: EngineInterface): Promise<Guard> {
  const current = guard ?? (guard = new Guard(await hostOf($)))
  if (current.session && !current.isReplaced) return current
  const [session, usage] = await Promise.all([$.session.id(), $.session.usage(), lookForPerson($, current)])
  const previous = current.session
  if (session === previous) return current
  current.session = session
  current.isReplaced = false
  const { mark } = await current.ask({ kind: 'start', previous, total_usd: usage.cost?.usd })
  if (mark) await $.env.set('AGENT_GUARD_PARENT', mark)
  return current
}

async function lookForPerson($: EngineInterface, current: Guard): Promise<void> {
  current.attended = isInteractive || (await $.session.surfaces()).length > 0
}

/** An agent may work in a worktree of its own. */
async function folderOf($: EngineInterface, loop: string | undefined): Promise<string> {
  const agent = loop === undefined ? undefined : (await $.agent.list()).find(({ id }) => id === loop)
  return agent?.cwd ?? $.session.cwd()
}

function windows({ rateLimits }: SessionUsage): object[] {
  return rateLimits.map(limit => ({ kind: limit.kind, percent: limit.percentUsed, resets_at: limit.resetsAt }))
}

function response(loop: string | undefined, { usage }: TurnStepResult, session: SessionUsage): Event {
  const hour = usage?.ephemeral_1h_input_tokens ?? 0
  const ttl = loop === undefined ? session.promptCache?.ttl : hour > 0 ? '1h' : undefined
  return {
    kind: 'response',
    loop,
    model: usage?.model,
    usage: usage && {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cache_write: usage.cache_creation_input_tokens,
      cache_write_1h: hour,
      cache_read: usage.cache_read_input_tokens,
    },
    windows: windows(session),
    total_usd: session.cost?.usd,
    cache_seconds: ttl && { '5m': 300, '1h': 3600 }[ttl],
  }
}

/** The error that ended a turn is only in the conversation. */
async function failure($: EngineInterface, loop: string | undefined): Promise<object> {
  const messages = loop === undefined ? await $.session.messages() : []
  return { failed: true, text: messages.at(-1)?.text, windows: windows(await $.session.usage()) }
}

/** A result's text leaves out its pictures, and two screenshots differ in nothing else. */
function output(tool: string, ran: ToolCallResult): string {
  const text = ran.deny ?? ran.text ?? ''
  const hasPicture = (ran.result as { isImage?: boolean } | undefined)?.isImage
  return text === '' || hasPicture || tool.startsWith('mcp__') ? text + JSON.stringify(ran.result) : text
}

function withNotes(context: readonly string[] | undefined, ...notes: (string | undefined)[]): string[] {
  return [...(context ?? []), ...notes.filter(note => note !== undefined)]
}

/** Newer clients put a dropped prompt back by themselves. */
async function putBack($: EngineInterface, text: string): Promise<void> {
  const box = await $.prompt.read()
  if (!box.text.includes(text)) await $.prompt.fill({ text, mode: 'insert' })
}

/** A mod cannot send attachments, mentions or commands as the person did, so those go back into the box. */
async function compactThenSend($: EngineInterface, e: PromptSubmitInput): Promise<void> {
  const canSend = !e.attachments && !/^\/|(^|\s)@\S/.test(e.text)
  try {
    await $.clock.sleep(100)
    const box = await $.prompt.read()
    if (canSend && box.text === e.text) await $.prompt.fill({ text: '' })
    if ((await compact($)) && canSend && (await $.prompt.submit({ text: e.text, asUser: true })).drop === undefined) return
  } catch (error) {
    $.ui.log(String(error))
  }
  await putBack($, e.text)
}

async function compact($: EngineInterface): Promise<boolean> {
  const compacted = await $.session.compact({})
  if (compacted.skip === undefined) guard?.tell({ kind: 'compacted' })
  return compacted.skip === undefined
}

export const register: Register = on => {
  on('session.start', async ($, e, next) => {
    isInteractive = e.isInteractive
    await begun($)
    await $.command.register({ name: NAME, description: 'Spend, limits and holds', argumentHint: '[status|report|explain|help]', immediate: true })
    return next(e)
  })

  on('session.attach', async ($, e, next) => {
    if (guard) guard.attended = true
    return next(e)
  })

  on('session.detach', async ($, e, next) => {
    const detached = await next(e)
    if (guard) await lookForPerson($, guard)
    return detached
  })

  on('session.end', async ($, e, next) => {
    if (guard && (e.reason === 'clear' || e.reason === 'resume')) {
      // Background agents go on running, so the next session takes them over.
      guard.isReplaced = true
      $.clock.after(500, () => begun($))
    } else await guard?.end()
    return next(e)
  })

  on('command.run', { command: NAME }, async ($, e) => {
    const current = await begun($)
    const reply = await current.ask({ kind: 'command', text: e.args, origin: e.origin.kind })
    const text = reply.text ?? reply.unguarded ?? 'the guard is not answering.'
    current.host.detach(() => current.tick())
    // In mid-turn the client shows a command's output only when the turn has ended, and a log line at once.
    if (isInTurn && current.attended) {
      for (const line of text.split('\n').filter(Boolean)) $.ui.log(line)
      return {}
    }
    return { text, isTextDisplayOnly: true, ...(reply.action === 'refuse' || !reply.text ? { exitCode: 1 } : {}) }
  })

  on('prompt.submit', async ($, e, next) => {
    const current = await begun($)
    const isOwn = e.origin.kind === 'plugin' && e.origin.name === NAME
    const event = {
      kind: 'prompt',
      ticket: current.newTicket(),
      origin: isOwn ? 'composer' : e.origin.kind,
      text: e.text,
      slash: e.command?.name,
      mid_turn: e.turnId !== undefined,
      context: (await $.session.usage()).context.tokens,
    }
    const reply = await current.pass(event, waiter($, next.signal))
    if (reply.action === 'allow') return next(reply.note ? { ...e, context: withNotes(e.context, reply.note) } : e)
    if (reply.action === 'compact') current.host.detach(() => compactThenSend($, e))
    else if (e.origin.kind === 'composer') $.clock.after(100, () => (reply.reasons ? putBack($, e.text) : $.prompt.fill({ text: '' })))
    return { drop: reply.text ?? NAME }
  })

  on('agent.spawn', async ($, e, next) => {
    const current = await begun($)
    const ticket = current.newTicket()
    const model = e.fork || e.model === undefined || e.model === 'inherit' ? e.parentModel : e.model
    const event = { kind: 'agent', ticket, loop: e.parentAgentId, call: e.tool_use_id, agent: e.resume?.agentId, model, teammate: e.isTeammate }
    const reply = await current.pass(e.permissionMode === 'dontAsk' ? { ...event, attended: false } : event, waiter($, next.signal))
    if (reply.action !== 'allow') return { deny: reply.text ?? NAME }
    let agent: string | undefined
    spawning += 1
    try {
      const spawned = await next(e)
      agent = spawned.agentId
      return spawned
    } finally {
      if (agent && !endedEarly.has(agent)) current.open.add(agent)
      if (--spawning === 0) endedEarly.clear()
      current.tell({ kind: 'started', ticket, agent })
      current.open.delete(ticket)
    }
  })

  on('tool.call', async ($, e, next) => {
    // The guard's own question arrives here as a call.
    if (next.origin.plugin === NAME) return next(e)
    const current = await begun($)
    const { tool, tool_use_id, agentId: loop, ...input } = e
    const ticket = tool_use_id ?? current.newTicket()
    const cwd = 'command' in input ? await folderOf($, loop) : undefined
    const reply = await current.pass({ kind: 'tool', ticket, loop, tool, input, cwd }, waiter($, next.signal))
    if (reply.action !== 'allow') return { deny: withNotes([], reply.text, reply.note).join('\n') }
    const ran = await next(e)
    const result = { kind: 'result', ticket, loop, text: output(tool, ran), failed: ran.isError === true || ran.deny !== undefined }
    const later = loop === undefined ? current.tell(result) : await current.ask(result)
    if (ran.deny !== undefined || (reply.note ?? later?.note) === undefined) return ran
    return { ...ran, context: withNotes(ran.context, reply.note, later?.note) }
  })

  on('turn.step', async function* ($, e, next) {
    const current = await begun($)
    const loop = e.agentId
    if (loop) current.open.add(loop)
    else isInTurn = true
    const passage = current.passage({ kind: 'request', ticket: current.newTicket(), loop, model: e.model }, waiter($, next.signal))
    let step = await passage.next()
    for (; !step.done; step = await passage.next()) {
      // The client ends an agent whose request shows no sign of life for ten minutes.
      if (loop) yield { kind: 'text', index: 0, text: '' }
    }
    const { action, text = '', note } = step.value
    if (action !== 'allow') {
      yield { kind: 'text', index: 0, text }
      // Ending the turn keeps goal evaluators and prompt hooks from sending requests of their own.
      if (loop) stoppedAgents.add(loop)
      else await $.turn.abort({ turnId: e.turnId }).catch(() => {})
      yield { kind: 'stop', stopReason: 'end_turn', usage: null }
      return { turnId: e.turnId, index: e.index, answer: text, toolUses: [], stopReason: 'end_turn', usage: null }
    }
    if (note) await $.session.append({ message: { type: 'user', content: [{ type: 'text', text: note }] }, agentId: loop }).catch(() => {})
    const result = yield* next(e)
    current.tell(response(loop, result, await $.session.usage()))
    return result
  })

  // An agent's turn cannot be aborted, so its Stop hooks are kept from running instead.
  on('classic.SubagentStop', ($, e, next) => (stoppedAgents.has(e.agent_id) ? {} : next(e)))

  on('turn.complete', async ($, e, next) => {
    const loop = e.agentId
    if (loop) {
      guard?.open.delete(loop)
      stoppedAgents.delete(loop)
      if (spawning > 0) endedEarly.add(loop)
    } else isInTurn = false
    const reply = await guard?.ask({ kind: 'turn-end', loop, ...(e.reason === 'error' ? await failure($, loop) : {}) })
    if (reply?.action === 'compact') $.clock.after(100, () => compact($).catch((error: unknown) => $.ui.log(String(error))))
    return next(e)
  })

  on('session.compact', async ($, e, next) => {
    const current = await begun($)
    const [loop, automatic] = [e.agentId, e.trigger === 'auto' || e.trigger === 'precompute']
    const reply = await current.pass({ kind: 'compact', ticket: current.newTicket(), loop, automatic }, waiter($, next.signal))
    if (reply.action !== 'allow') return { skip: reply.text ?? NAME }
    const compacted = await next(e)
    if (compacted.skip === undefined && e.trigger !== 'precompute') current.tell({ kind: 'compacted', loop, automatic })
    return compacted
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    if (!guard?.band || e.props.hasSurvey) return next(e)
    return $.ui.resolve(e).Text({ dimColor: true, wrap: 'truncate-end', children: guard.band })
  })
}
