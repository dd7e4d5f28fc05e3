// The guard as one Claude Code process holds it, and the start and end of that process's session.

import type { Args, EventResult, Next } from 'claude-code'

import { BEAT_MS, Client } from './client'
import type { Host } from './host'
import { locateBinary } from './locate'
import type { Pane } from './pane'
import { ClaudePerson } from './person'
import type { Runtime, Waiter } from './ports'
import { Session } from './session'

const BAND_REFRESH_MS = 3000
/** Each step brings the meter, so this only matters while other sessions fill the window, or it resets. */
const METER_REFRESH_MS = 60_000
/** How long a headless client lets background work run after the last turn, unless that is set. */
const DEFAULT_BACKGROUND_TIMEOUT_MS = 600_000
/** How long the client takes to give the session its new id after `/clear`. */
const NEW_SESSION_DELAY_MS = 500

let guard: Guard | undefined
let isInteractive = false

export class Guard {
  readonly client: Client
  readonly session: Session
  readonly person: ClaudePerson
  /** Whether the main loop is in a turn. */
  isInTurn = false
  /** The session has ended, and the process goes on under an id that is not known yet. */
  isReplaced = false
  /** The pane, while it is open. */
  pane: Pane | undefined

  /** Its host is that of the first hook, which outlasts an interrupt. */
  constructor(
    readonly host: Host,
    runtime: Runtime,
    binary: string,
  ) {
    this.person = new ClaudePerson(host)
    this.client = new Client(binary, 'claude-code', runtime, this.person)
    this.session = new Session(this.client)
    host.every(BEAT_MS, () => {
      this.client.beat()
      void this.person.deliverTyped()
      void this.pane?.refresh()
    })
    host.every(BAND_REFRESH_MS, () => {
      if (this.person.band) void this.session.tick()
    })
    host.every(METER_REFRESH_MS, () => {
      if (this.person.meter) void this.session.tick()
    })
  }

  async lookForPerson(host: Host): Promise<void> {
    this.person.isPresent = isInteractive || (await host.hasSurface())
  }

  /** Compacts the main conversation, and resolves to whether that was done. */
  async compact(host: Host): Promise<boolean> {
    const isCompacted = await host.compact()
    if (isCompacted) this.session.tell({ kind: 'compacted' })
    return isCompacted
  }

  async startSession(host: Host): Promise<void> {
    const [id, usage] = await Promise.all([host.sessionId(), host.usage(), this.lookForPerson(host)])
    if (id === this.session.id) return
    this.isReplaced = false
    const { mark } = await this.session.start(id, usage.cost?.usd)
    if (mark) await host.setParentMark(mark)
  }
}

/** Returns the guard if any hook has needed it yet. */
export function currentGuard(): Guard | undefined {
  return guard
}

/**
 * Returns the guard with its session started. Every gate calls this, since `/clear` and `/resume` end a session and
 * announce no other. Only `session.start` knows whether the client is interactive.
 */
export async function startedGuard(host: Host, startsInteractive?: boolean): Promise<Guard> {
  isInteractive = startsInteractive ?? isInteractive
  guard ??= await firstGuard(host)
  if (!guard.session.id || guard.isReplaced) await guard.startSession(host)
  return guard
}

async function firstGuard(host: Host): Promise<Guard> {
  const runtime = await runtimeOf(host)
  const { binary, warning } = await locateBinary(host, runtime)
  // Another hook may have got here meanwhile.
  if (guard) return guard
  guard = new Guard(host, runtime, binary)
  if (warning) {
    await guard.lookForPerson(host)
    guard.person.tell([warning])
  }
  return guard
}

export async function onSessionEnd(
  host: Host,
  e: Args<'session.end'>,
  next: Next<'session.end'>,
): Promise<EventResult<'session.end'>> {
  if (!guard) return next(e)
  if (e.reason === 'clear' || e.reason === 'resume') {
    // Background agents go on running, so the next session takes them over.
    guard.isReplaced = true
    host.after(NEW_SESSION_DELAY_MS, () => startedGuard(host))
    return next(e)
  }
  await Promise.all([guard.person.stderr.flushAtExit(), guard.session.end()])
  return next(e)
}

export function waiterOf(host: Host, signal: AbortSignal): Waiter {
  // The client's own sleep would count against the hook's time-out.
  return { run: host.run, pause: () => host.run(['sleep', '1'], { timeoutMs: 5000 }), signal }
}

async function runtimeOf(host: Host): Promise<Runtime> {
  const backgroundTimeoutMs = Number((await host.backgroundTimeout()) ?? DEFAULT_BACKGROUND_TIMEOUT_MS)
  return {
    run: host.run,
    open: (await canHoldChild(host)) ? host.open : undefined,
    detach: work => host.after(0, work),
    hasCostlyPipes: true,
    isInterrupt: error => String(error).endsWith(' aborted'),
    extendTimeouts: async totalWaitMs => {
      // 0 means no time-out.
      const hasTimeout = backgroundTimeoutMs > 0 && !isInteractive
      if (hasTimeout) await host.setBackgroundTimeout(String(backgroundTimeoutMs + totalWaitMs))
    },
  }
}

/** A client without `$.process.open` throws a TypeError, and one with it refuses the empty command. */
function canHoldChild(host: Host): Promise<boolean> {
  return host.open([]).then(
    () => true,
    (error: unknown) => !/not a function/.test(String(error)),
  )
}
