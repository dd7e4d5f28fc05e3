// One harness process's use of the guard. It shows the person what the replies say, lets work go on while the guard
// is silent, and finds out when it answers again.

import { Link } from './link'
import type { Person, Runtime, Waiter } from './ports'
import type { Alert, Reply, Silence } from './protocol'
import { GUARDED_AGAIN, SILENT, unguarded } from './words'

/** How often a plugin calls `beat`. The client's time-outs count beats as seconds. */
export const BEAT_MS = 1000
/** Seconds between the ticks that look whether a silent guard answers again. */
const PROBE_SECONDS = 3
/** How much longer than it was asked to the binary may sleep before it is ended. */
const SLEEP_MARGIN_MS = 5000
const RING_TIMEOUT_MS = 5000
const RING_TRIES = 3

export class Client {
  /** Why the guard is not answering, while it is not. */
  silence: Silence | undefined
  /** Resolves once the latest alert has been raised, or could not be. */
  alertRaised: Promise<void> | undefined
  /** The sessions that have started and not ended. A Session enters and removes itself. */
  readonly sessions = new Set<{ tick(): Promise<void> }>()

  private readonly link: Link
  private warning: string | undefined
  private fault: string | undefined
  private beats = 0
  private tickets = 0
  private readonly ticketPrefix = Math.random().toString(36).slice(2)
  /** When the latest sleep ends, and how long all sleeps have lasted. Sleeps that overlap count once. */
  private sleepsEndAt = 0
  private totalWaitMs = 0

  constructor(
    private readonly binary: string,
    harness: string,
    readonly runtime: Runtime,
    readonly person: Person,
  ) {
    this.link = new Link(runtime, [binary, 'bridge', harness], error => person.tell([error]))
  }

  /** Call once a second. */
  beat(): void {
    this.link.beat()
    this.beats += 1
    if (this.silence && this.beats % PROBE_SECONDS === 0) this.tickSessions()
  }

  newTicket(): string {
    this.tickets += 1
    return `${this.ticketPrefix}-${this.tickets}`
  }

  /** Sends an event that wants no reply, unless the guard is silent. */
  tell(event: object): void {
    if (this.silence) return
    this.link.tell(event)
    // What waits may be waiting for this very event.
    if (Date.now() < this.sleepsEndAt) this.link.flush()
  }

  /** Resolves to the reply, or at once to `allow` while the guard is silent, so that a hang costs one wait. */
  async ask(event: object, session?: string): Promise<Reply> {
    if (this.silence) return { action: 'allow', silence: this.silence }
    return this.show(await this.link.ask(event), session)
  }

  /** Is `ask`, but also tries a silent guard, and shows nothing. */
  askQuietly(event: object): Promise<Reply> {
    return this.link.ask(event)
  }

  /** Takes in what a reply says of the guard's health, and shows the person what is meant for them. */
  async show(reply: Reply, session?: string): Promise<Reply> {
    const fellSilent = reply.silence !== undefined && this.silence === undefined
    this.silence = reply.silence
    const lines = [...this.updateWarning(reply), ...(reply.notices ?? [])]
    if (reply.error) {
      lines.push(reply.error)
    } else {
      this.person.showBand?.(reply.band, session)
      this.person.showMeter?.(reply.meter, session)
    }
    if (lines.length > 0) this.person.tell(lines)
    if (reply.alert) this.alertRaised = this.raiseDetached(reply.alert)
    if (fellSilent) this.runtime.detach(() => this.tickSessions())
    await this.person.flush?.()
    return reply
  }

  /** Sleeps as a reply says, or for a second if the binary cannot. Resolves to whether either worked. */
  async sleep(args: string[], waiter: Waiter): Promise<boolean> {
    const ms = Number(args[1])
    await this.countSleep(ms)
    const options = { timeoutMs: ms + SLEEP_MARGIN_MS }
    const ran = await waiter.run([this.binary, ...args], options).catch(() => undefined)
    if (ran?.exitCode === 0 || waiter.signal.aborted) return true
    return waiter.pause().then(
      () => true,
      () => false,
    )
  }

  /** Tells of an error in the plugin itself, once for as long as it lasts. */
  tellFault(error: unknown): void {
    const fault = unguarded(`the plugin failed with ${String(error)}`)
    if (fault !== this.fault) this.person.tell([fault])
    this.fault = fault
  }

  /** Ends the bridge. End the sessions first. */
  close(): void {
    this.link.close()
  }

  private raiseDetached(alert: Alert): Promise<void> {
    return new Promise(resolve => this.runtime.detach(() => this.raise(alert).then(resolve)))
  }

  private async raise(alert: Alert): Promise<void> {
    try {
      if (this.person.notify) return await this.person.notify(alert)
    } catch {
      // The harness has no way after all.
    }
    await this.ring(alert, RING_TRIES)
  }

  /** An aborted turn takes any process that began meanwhile with it. A terminal out of reach is no fault. */
  private async ring(alert: Alert, tries: number): Promise<void> {
    try {
      await this.runtime.run([this.binary, 'ring', alert.title, alert.text], { timeoutMs: RING_TIMEOUT_MS })
    } catch (failure) {
      if (tries > 1 && this.runtime.isInterrupt?.(failure)) this.runtime.detach(() => this.ring(alert, tries - 1))
    }
  }

  private tickSessions(): void {
    for (const session of this.sessions) void session.tick()
  }

  /** Returns the line to tell if the warning has changed, so that a fault is told once for as long as it lasts. */
  private updateWarning(reply: Reply): string[] {
    const warning = warningOf(reply)
    if (warning === this.warning) return []
    this.warning = warning
    this.person.pinWarning?.(warning)
    return [warning ?? GUARDED_AGAIN]
  }

  private async countSleep(ms: number): Promise<void> {
    const now = Date.now()
    const addedMs = now + ms - Math.max(now, this.sleepsEndAt)
    if (addedMs <= 0) return
    this.sleepsEndAt = now + ms
    this.totalWaitMs += addedMs
    await this.runtime.extendTimeouts?.(this.totalWaitMs)
  }
}

function warningOf(reply: Reply): string | undefined {
  if (reply.silence) return SILENT
  return reply.unguarded ? unguarded(reply.unguarded) : undefined
}
