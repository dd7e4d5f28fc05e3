// Forwards Claude Code's events to the agent-guard binary and carries out its verdicts. It holds no rule.
// This file lists the hooks, and is the only one that may use `$`: see host.ts.

import type { EngineInterface, Register } from 'claude-code'

import { isStoppedAgent, onAgentSpawn } from './agents'
import { onCommand } from './command'
import { onCompact } from './compaction'
import { currentGuard, onSessionEnd, startedGuard } from './guard'
import { type Host, NAME } from './host'
import { onToolCall, onTurnComplete, onTurnStep } from './loops'
import type { Child } from './ports'
import { onPrompt } from './prompt'

/** Follows the client's own words, "SessionEnd hook [...] failed:". */
const UNDELIVERED_HEADING = 'no failure, but notices that could not be shown sooner:'

/** The pane asks for the whole window. A client that cannot give that seats it beside or below the conversation. */
const PANE = { id: NAME, title: 'top', placement: 'full', focus: true, closeOnEscape: true, columns: 100 } as const

export const register: Register = on => {
  on('session.start', async ($, e, next) => {
    await startedGuard(hostOf($), e.isInteractive)
    await $.command.register({
      name: NAME,
      description: 'Spend, limits and holds',
      argumentHint: '[status|top|report|explain|config|help]',
      immediate: true,
    })
    return next(e)
  })

  on('session.attach', ($, e, next) => {
    const guard = currentGuard()
    if (guard) guard.person.isPresent = true
    return next(e)
  })

  on('session.detach', async ($, e, next) => {
    const detached = await next(e)
    await currentGuard()?.lookForPerson(hostOf($))
    return detached
  })

  // The client prints the reason of a SessionEnd hook that blocks on its own standard error, in every output format.
  // Nothing is blocked by it, and the exit code stays the same.
  on('classic.SessionEnd', async ($, e, next) => {
    const result = await next(e)
    const undelivered = await currentGuard()?.person.stderr.takeUndelivered()
    if (!undelivered) return result
    const reasons = [result.block, UNDELIVERED_HEADING, undelivered.trimEnd()]
    return { ...result, block: reasons.filter(Boolean).join('\n') }
  })

  on('session.end', ($, e, next) => onSessionEnd(hostOf($), e, next))

  on('command.run', { command: NAME }, ($, e) => onCommand(hostOf($), e))

  on('prompt.submit', ($, e, next) => onPrompt(hostOf($), e, next))

  on('agent.spawn', ($, e, next) => onAgentSpawn(hostOf($), e, next))

  on('tool.call', ($, e, next) => onToolCall(hostOf($), e, next))

  on('turn.step', async function* ($, e, next) {
    return yield* onTurnStep(hostOf($), e, next)
  })

  // An agent's turn cannot be aborted, so its Stop hooks are kept from running instead.
  on('classic.SubagentStop', ($, e, next) => (isStoppedAgent(e.agent_id) ? {} : next(e)))

  on('turn.complete', ($, e, next) => onTurnComplete(hostOf($), e, next))

  on('session.compact', ($, e, next) => onCompact(hostOf($), e, next))

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const person = currentGuard()?.person
    const lines = [person?.band, person?.meter].filter(line => line !== undefined)
    if (lines.length === 0 || e.props.hasSurvey) return next(e)
    const { Box, Text } = $.ui.resolve(e)
    const children = lines.map(line => Text({ dimColor: true, wrap: 'truncate-end', children: line }))
    return Box({ flexDirection: 'column', children })
  })

  // The cost comes first, since a narrow row loses the end of its label.
  on('ui.render', { component: 'AgentRow' }, ($, e, next) => {
    const cost = currentGuard()?.person.costs.get(e.props.id)
    return next(cost ? { ...e, props: { ...e.props, label: `${cost} · ${e.props.label}` } } : e)
  })

  on('ui.render', { component: 'Pane', requestId: NAME }, ($, e, next) => {
    const pane = currentGuard()?.pane
    return pane ? pane.draw($.ui.resolve(e), e.props, e.viewport?.rows) : next(e)
  })

  on('ui.close', { id: NAME }, ($, e, next) => {
    const guard = currentGuard()
    if (guard) guard.pane = undefined
    return next(e)
  })
}

function hostOf($: EngineInterface): Host {
  return {
    run: (argv, options) => $.process.run(argv, options),
    open: argv => openChild($, argv),
    after: (ms, work) => void $.clock.after(ms, work),
    every: (ms, work) => void $.clock.every(ms, work),
    sleep: ms => $.clock.sleep(ms),

    backgroundTimeout: () => $.env.get('CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS'),
    setBackgroundTimeout: ms => $.env.set('CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS', ms),
    setParentMark: mark => $.env.set('AGENT_GUARD_PARENT', mark),
    workflowCap: () => $.env.get('CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS'),
    setWorkflowCap: cap => $.env.set('CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS', cap),
    compactWindow: () => $.env.get('CLAUDE_CODE_AUTO_COMPACT_WINDOW'),
    setCompactWindow: tokens => $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', tokens),

    pluginRoot: () => $.plugin.root,
    version: () => $.session.version().then(({ version }) => version),
    sessionId: () => $.session.id(),
    usage: () => $.session.usage(),
    hasSurface: () => $.session.surfaces().then(surfaces => surfaces.length > 0),
    cwd: () => $.session.cwd(),
    agents: () => $.agent.list(),
    lastMessage: () => $.session.messages().then(messages => messages.at(-1)?.text),
    append: (agentId, text) => {
      return $.session.append({ message: { type: 'user', content: [{ type: 'text', text }] }, agentId })
    },
    compact: () => $.session.compact({}).then(compacted => compacted.skip === undefined),
    abortTurn: turnId => $.turn.abort({ turnId }),
    stopTask: id => $.tool.call({ tool: 'TaskStop', task_id: id }).then(ran => !ran.isError && ran.deny === undefined),

    readPromptBox: () => $.prompt.read().then(box => box.text),
    clearPromptBox: () => $.prompt.fill({ text: '' }),
    insertIntoPromptBox: text => $.prompt.fill({ text, mode: 'insert' }),
    submitPrompt: text => $.prompt.submit({ text, asUser: true }).then(submitted => submitted.drop === undefined),
    queuePrompt: text => void $.prompt.submit({ text }).catch(() => {}),

    ask: (text, options) => $.ui.ask(text, { header: NAME, options }),
    notify: async (title, text) => $.ui.notify(text, { title }),
    notificationChannel: () => $.config.list().then(rows => rows.find(row => row.key === 'notifChannel')?.value),
    terminalNames: () => Promise.all([$.env.get('TERM_PROGRAM'), $.env.get('TERM')]).then(names => names.join(' ')),
    log: line => $.ui.log(line),
    pinWarning: line => $.ui.status(line),
    redraw: () => $.ui.invalidate('ui.render'),
    openPane: () => $.ui.open(PANE).then(opened => opened.isPlaced),
    closePane: () => $.ui.close({ id: NAME }),
  }
}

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
