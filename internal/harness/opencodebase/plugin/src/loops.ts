// Finds the loop of each of opencode's sessions, and forgets idle ones, since a server may run for months.

import type { Client } from './client'
import type { Api } from './host'
import { Loop } from './loop'
import { Root } from './root'

/** How many of the most recently used loops are kept though they are idle. */
export const LOOPS_KEPT = 100
/** How many announced sessions are remembered until their first gate. */
export const PARENTS_KEPT = 1000
/** How long opencode may take to say whose child a session is. */
const LOOKUP_TIMEOUT_MS = 5000

type Entry = {
  ready: Promise<Loop>
  /** Set once `ready` has resolved. */
  loop?: Loop
  /** Whether a hook has asked for the loop since the last sweep. That hook may not have reached its gate yet. */
  wasUsed: boolean
}

export class Loops {
  /** By opencode's id of the session, the least recently used first. */
  private readonly entries = new Map<string, Entry>()
  /** The parents of the sessions that opencode has announced and that have no loop yet, the oldest first. */
  private readonly parents = new Map<string, string | undefined>()
  private readonly roots = new Set<Root>()

  constructor(
    private readonly client: Client,
    private readonly api: Api,
  ) {}

  /** Notes a new session's parent, which saves asking opencode for it. */
  announce(id: string, parent: string | undefined): void {
    if (this.entries.has(id)) return
    this.parents.set(id, parent)
    const [oldest = id] = this.parents.keys()
    if (this.parents.size > PARENTS_KEPT) this.parents.delete(oldest)
  }

  /** Returns a session's loop, and makes it if need be. One that was forgotten comes back as after a restart. */
  open(id: string): Promise<Loop> {
    const entry = this.entries.get(id) ?? this.newEntry(id)
    entry.wasUsed = true
    this.entries.delete(id)
    this.entries.set(id, entry)
    return entry.ready
  }

  /** Returns a session's loop only if it has one. */
  find(id: string): Promise<Loop> | undefined {
    return this.entries.get(id)?.ready
  }

  /** Call every few seconds. */
  sweep(): void {
    this.forgetIdle()
    for (const entry of this.entries.values()) entry.wasUsed = false
    for (const root of this.roots) root.tickIfActive()
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.roots].map(root => root.session.end()))
  }

  private newEntry(id: string): Entry {
    const entry: Entry = { ready: this.newLoop(id), wasUsed: true }
    void entry.ready.then(loop => {
      entry.loop = loop
    })
    return entry
  }

  private async newLoop(id: string): Promise<Loop> {
    const parent = await this.parentOf(id)
    if (parent) {
      const { root } = await this.open(parent)
      return new Loop(root, id)
    }
    const root = new Root(id, this.client, this.api)
    this.roots.add(root)
    return new Loop(root, undefined)
  }

  /** Never rejects. A session whose parent cannot be learnt is taken to have none. */
  private async parentOf(id: string): Promise<string | undefined> {
    if (this.parents.has(id)) {
      const parent = this.parents.get(id)
      this.parents.delete(id)
      return parent
    }
    const timeout = new Promise<undefined>(resolve => setTimeout(() => resolve(undefined), LOOKUP_TIMEOUT_MS).unref())
    try {
      const found = await Promise.race([this.api.session.get({ path: { id } }), timeout])
      return found?.data?.parentID
    } catch {
      return undefined
    }
  }

  /** A root's loops share its running total, so its main loop stays for as long as any of its agents does. */
  private forgetIdle(): void {
    const oldest = [...this.entries].slice(0, -LOOPS_KEPT)
    const idle = oldest.flatMap(([id, { loop, wasUsed }]) => (loop?.isIdle() && !wasUsed ? [{ id, loop }] : []))
    for (const { id, loop } of idle) {
      if (loop.agent) this.entries.delete(id)
    }
    const agents = [...this.entries.values()].filter(entry => entry.loop?.agent)
    const rootsWithAgents = new Set(agents.map(entry => entry.loop?.root))
    for (const { id, loop } of idle) {
      if (loop.agent || rootsWithAgents.has(loop.root)) continue
      this.entries.delete(id)
      this.roots.delete(loop.root)
      // After an end, the guard takes the next start's total of 0 as the new baseline.
      void loop.root.session.end()
    }
  }
}
