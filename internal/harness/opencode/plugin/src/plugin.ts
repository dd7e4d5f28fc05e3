// Forwards opencode's events to the agent-guard binary and carries out its verdicts. It holds no rule.

import type { BusEvent, Call, Host, Message, ModelRequest, Prompt, Result } from './host'
import { Link } from './link'
import { Loop, Verdict } from './loop'
import { Person } from './person'
import { Session } from './session'

/** Seconds between ticks. */
const TICK = 15
/** How long opencode may take to say whose child a resumed session is. */
const LOOKUP_MS = 5000

export function hooks(binary: string, { client, directory }: Host): object {
  const link = new Link(binary)
  const person = new Person(client)
  const sessions: Session[] = []
  const loops = new Map<string, Promise<Loop>>()
  /** The parents of the sessions that this process made. */
  const parents = new Map<string, string | undefined>()

  let beats = 0
  const clock = setInterval(() => {
    link.beat()
    if (++beats % TICK === 0) for (const session of sessions) session.tick()
  }, 1000)
  clock.unref()

  async function parentOf(id: string): Promise<string | undefined> {
    if (parents.has(id)) return parents.get(id)
    const tooLate = new Promise<undefined>(resolve => setTimeout(() => resolve(undefined), LOOKUP_MS).unref())
    const found = await Promise.race([client.session.get({ path: { id } }).catch(() => undefined), tooLate])
    return found?.data?.parentID
  }

  async function newLoop(id: string): Promise<Loop> {
    const parent = await parentOf(id)
    if (parent) return new Loop((await loopOf(parent)).session, id)
    const session = new Session(id, link, person)
    sessions.push(session)
    return new Loop(session, undefined)
  }

  function loopOf(id: string): Promise<Loop> {
    const loop = loops.get(id) ?? newLoop(id)
    loops.set(id, loop)
    return loop
  }

  /** A session that has passed no gate is left alone: a fork announces each part that it copies. */
  async function observe(event: BusEvent): Promise<void> {
    if (event.type === 'session.created') parents.set(event.properties.info.id, event.properties.info.parentID)
    else if (event.type === 'session.idle') (await loops.get(event.properties.sessionID))?.endTurn()
    else if (event.type === 'session.compacted') (await loops.get(event.properties.sessionID))?.compacted()
    else if (event.type === 'message.part.updated') await (await loops.get(event.properties.part.sessionID))?.observe(event.properties.part)
    else if (event.type === 'session.status' && event.properties.status.type === 'retry') {
      const id = event.properties.sessionID
      const loop = await loops.get(id)
      if (!loop?.stop) return loop?.requestFailed()
      // opencode takes an error for a passing one by its words, and a figure such as 500 is enough. An abort shows no reason.
      person.tell([loop.stop.replace(/^agent-guard: /, '')])
      await client.session.abort({ path: { id } })
    }
  }

  /** Any error that left a hook would block its step. */
  function failingOpen<Args extends unknown[]>(hook: (...args: Args) => Promise<void>): (...args: Args) => Promise<void> {
    return (...args) =>
      hook(...args).catch((error: unknown) => {
        if (error instanceof Verdict) throw error
        person.warn(`the plugin failed with ${String(error)}`)
      })
  }

  return {
    event: failingOpen(async ({ event }: { event: BusEvent }) => observe(event)),
    'chat.message': failingOpen(async ({ sessionID }: { sessionID: string }, prompt: Prompt) => (await loopOf(sessionID)).prompt(prompt)),
    'chat.params': failingOpen(async (request: ModelRequest) => (await loopOf(request.sessionID)).request(request)),
    'tool.execute.before': failingOpen(async (call: Call, { args }: { args: Record<string, unknown> }) =>
      (await loopOf(call.sessionID)).call(call, args, directory),
    ),
    'tool.execute.after': failingOpen(async (call: Call, result?: Result) => result && (await loopOf(call.sessionID)).result(call.callID, result)),
    'experimental.chat.messages.transform': failingOpen(async (_: unknown, { messages }: { messages: Message[] }) => {
      const last = messages.at(-1)
      if (last) (await loops.get(last.info.sessionID))?.annotate(last)
    }),
    'shell.env': failingOpen(async ({ sessionID = '' }: { sessionID?: string }, { env }: { env: Record<string, string> }) => {
      const mark = await (await loops.get(sessionID))?.session.mark
      if (mark) env.AGENT_GUARD_PARENT = mark
    }),
    dispose: failingOpen(async () => {
      await Promise.all(sessions.map(session => session.end()))
      clearInterval(clock)
      link.close()
    }),
  }
}
