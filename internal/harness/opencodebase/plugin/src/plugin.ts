// Forwards opencode's events to the agent-guard binary and carries out its verdicts. It holds no rule.

import { BEAT_MS, Client } from './client'
import type { Api, BusEvent, Call, Host, Message, ModelRequest, Prompt, Result } from './host'
import { Verdict } from './loop'
import { Loops } from './loops'
import { runtime } from './node'
import { personOf, repeatToast, type Taker, terminal } from './person'
import type { Person } from './ports'

const SWEEP_MS = 15_000
/** Marks the client that opencode gives to all of a folder's plugins, once a copy of this one has it. */
const GUARDED = Symbol.for('agent-guard')
/** The agents of small requests that belong to no turn, and whose usage is never reported. */
const ERRANDS = ['branch-name', 'commit-message', 'project-copy-name']

/** Returns the hooks by their names in opencode. */
export function hooks(binary: string, harness: string, { client: api, directory }: Host): object {
  // A fork can be told to load opencode's folder as well as its own, and a second copy would count everything twice.
  if (GUARDED in api) return {}
  Object.assign(api, { [GUARDED]: true })
  const person = personOf(api)
  const client = new Client(binary, harness, runtime, person)
  const loops = new Loops(client, api)
  const timers = [setInterval(() => client.beat(), BEAT_MS), setInterval(() => loops.sweep(), SWEEP_MS)]
  for (const timer of timers) timer.unref()
  const taker: Taker = {
    knows: session => loops.find(session) !== undefined,
    run: async (session, words) => (await loops.open(session)).root.command(words),
  }
  terminal?.takers.add(taker)

  return failingOpen(client, {
    event: async ({ event }: { event: BusEvent }) => observe(event, loops, person, api),

    'chat.message': async ({ sessionID }: { sessionID: string }, prompt: Prompt) => {
      const loop = await loops.open(sessionID)
      await loop.prompt(prompt)
    },

    'chat.params': async (request: ModelRequest) => {
      if (ERRANDS.includes(request.agent)) return
      // Kilo asks for a session's title under an id of its own.
      const loop = await loops.open(request.sessionID.replace(/^title-/, ''))
      await loop.request(request)
    },

    'tool.execute.before': async (call: Call, { args }: { args: Record<string, unknown> }) => {
      const loop = await loops.open(call.sessionID)
      await loop.call(call, args, directory)
    },

    'tool.execute.after': async (call: Call, result?: Result) => {
      if (!result) return
      const loop = await loops.open(call.sessionID)
      await loop.result(call.callID, result)
    },

    'experimental.chat.messages.transform': async (_: unknown, { messages }: { messages: Message[] }) => {
      const last = messages.at(-1)
      if (!last) return
      const loop = await loops.find(last.info.sessionID)
      loop?.annotate(last)
    },

    'shell.env': async ({ sessionID = '' }: { sessionID?: string }, { env }: { env: Record<string, string> }) => {
      const loop = await loops.find(sessionID)
      const mark = await loop?.root.mark
      if (mark) env.AGENT_GUARD_PARENT = mark
    },

    dispose: async () => {
      terminal?.takers.delete(taker)
      await loops.endAll()
      for (const timer of timers) clearInterval(timer)
      client.close()
    },
  })
}

/** A session that has passed no gate is left alone: a fork announces each part that it copies. */
async function observe({ type, properties }: BusEvent, loops: Loops, person: Person, api: Api): Promise<void> {
  switch (type) {
    case 'session.created':
      return loops.announce(properties.info.id, properties.info.parentID)
    case 'session.idle':
      return onIdle(properties.sessionID, loops)
    case 'session.compacted':
      return (await loops.find(properties.sessionID))?.compacted()
    case 'message.part.updated':
      return (await loops.find(properties.part.sessionID))?.observe(properties.part)
    case 'session.error':
      return onTurnFailed(properties.sessionID ?? '', loops, api)
    case 'session.status':
      if (properties.status.type === 'retry') await onRetry(properties.sessionID, loops, person, api)
  }
}

async function onIdle(id: string, loops: Loops): Promise<void> {
  const loop = await loops.find(id)
  loop?.endTurn()
  await loop?.compactIfChosen()
}

/** opencode toasts a verdict that it also prints. That replaces the guard's toast, which says how to carry on. */
async function onTurnFailed(id: string, loops: Loops, api: Api): Promise<void> {
  const loop = await loops.find(id)
  if (loop?.stopText) repeatToast(api)
}

/** opencode retries an error by its words, and a figure such as 500 in the guard's line is enough. */
async function onRetry(id: string, loops: Loops, person: Person, api: Api): Promise<void> {
  const loop = await loops.find(id)
  if (!loop?.stopText) return loop?.requestFailed()
  // An abort shows no reason.
  person.tell([loop.stopText.replace(/^agent-guard: /, '')])
  await api.session.abort({ path: { id } })
}

type Hook = (...args: never[]) => Promise<void>

/** Any error that left a hook would block its step, so one that is no verdict is told instead. */
function failingOpen(client: Client, byName: Record<string, Hook>): Record<string, Hook> {
  const onError = (error: unknown): void => {
    if (error instanceof Verdict) throw error
    client.tellFault(error)
  }
  const wrapped: Record<string, Hook> = {}
  for (const [name, hook] of Object.entries(byName)) {
    wrapped[name] = (...args) => hook(...args).catch(onError)
  }
  return wrapped
}
