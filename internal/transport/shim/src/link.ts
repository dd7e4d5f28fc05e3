// Carries events to `agent-guard bridge` and replies back, and notices when it crashes or hangs.

import type { Child, Runtime } from './ports'
import type { Reply, Silence } from './protocol'

/** The bridge has hung after more seconds than this without a reply. It is well inside any hook's own time-out. */
const REPLY_TIMEOUT_SECONDS = 4
/** Each time this many characters are unanswered, the bridge gets one more second. */
const CHARACTERS_PER_SECOND = 16 << 20
/** Claude Code takes 4 MiB in one write, and a character is at most 3 bytes. */
const CHARACTERS_PER_WRITE = 1 << 20

type Request = { line: string; resolve(reply: Reply): void; wasResent: boolean }

/** A line that has not been written yet. One without an id wants no reply. */
type Unsent = { line: string; id?: number }

export class Link {
  private readonly requests = new Map<number, Request>()
  private outbox: Unsent[] = []
  private lastId = 0
  private child: Child | undefined
  /** Rises each time a child is given up, so that the reads and writes of that child end quietly. */
  private generation = 0
  private isWriting = false
  private isClosed = false
  private resumeReading = (): void => {}
  private silentSeconds = 0
  private unansweredCharacters = 0

  /** `onError` hears what the bridge found wrong with an event that wanted no reply. */
  constructor(
    private readonly runtime: Runtime,
    private readonly argv: string[],
    private readonly onError: (error: string) => void,
  ) {}

  /** Sends an event that wants no reply. Where pipes are costly, it waits for the next flush. */
  tell(event: object): void {
    if (this.isClosed) return
    this.enqueue({ line: JSON.stringify(event) })
    if (!this.runtime.hasCostlyPipes) this.flush()
  }

  /** Resolves to the reply, or to one that allows and says why there is none. It never rejects. */
  ask(event: object): Promise<Reply> {
    if (this.isClosed) return Promise.resolve({ action: 'allow' })
    this.lastId += 1
    const id = this.lastId
    const line = JSON.stringify({ id, ...event })
    return new Promise(resolve => {
      this.requests.set(id, { line, resolve, wasResent: false })
      this.enqueue({ line, id })
      this.flush()
      this.resumeReading()
    })
  }

  /** Call once a second. Beats are counted instead of time, so a laptop that slept sees no hang. */
  beat(): void {
    this.silentSeconds = this.requests.size > 0 ? this.silentSeconds + 1 : 0
    const timeoutSeconds = REPLY_TIMEOUT_SECONDS + this.unansweredCharacters / CHARACTERS_PER_SECOND
    if (this.silentSeconds > timeoutSeconds) this.giveUp('hung')
    this.flush()
  }

  flush(): void {
    if (this.isWriting || this.outbox.length === 0) return
    this.isWriting = true
    const generation = this.generation
    if (this.child) {
      void this.writeOutbox(generation)
    } else {
      // A child that a hook started would end with that hook's interrupt.
      this.runtime.detach(() => this.writeOutbox(generation))
    }
  }

  /** Ends the bridge for good. From now on everything is allowed. */
  close(): void {
    this.isClosed = true
    this.dropChild()
    for (const request of this.requests.values()) request.resolve({ action: 'allow' })
    this.requests.clear()
  }

  private enqueue(unsent: Unsent): void {
    this.outbox.push(unsent)
    this.unansweredCharacters += unsent.line.length
  }

  private async writeOutbox(generation: number): Promise<void> {
    const { open } = this.runtime
    try {
      while (generation === this.generation && this.outbox.length > 0) {
        const text = this.outbox.map(unsent => unsent.line + '\n').join('')
        this.outbox = []
        if (open) await this.writeToChild(open, text, generation)
        else await this.runOnce(text)
      }
      if (generation === this.generation) this.isWriting = false
    } catch (error) {
      if (generation === this.generation) this.recover(error)
    }
  }

  private async writeToChild(open: NonNullable<Runtime['open']>, text: string, generation: number): Promise<void> {
    let child = this.child
    if (!child) {
      child = await open(this.argv)
      if (generation !== this.generation) return child.kill()
      this.child = child
      void this.readReplies(child, generation)
    }
    let from = 0
    while (from < text.length) {
      let to = from + CHARACTERS_PER_WRITE
      // A cut between the halves of a surrogate pair would change the character.
      if ((text.codePointAt(to - 1) ?? 0) > 0xffff) to += 1
      await child.send(text.slice(from, to))
      from = to
    }
  }

  private async readReplies(child: Child, generation: number): Promise<void> {
    let partialLine = ''
    let failure: unknown
    try {
      for (;;) {
        // A costly read that starts just after a reply would compete with the hook that the reply lets go on.
        if (this.runtime.hasCostlyPipes && this.requests.size === 0) await this.nextRequest()
        const piece = await child.read()
        if (piece === undefined || generation !== this.generation) break
        const lines = (partialLine + piece).split('\n')
        partialLine = lines.pop() ?? ''
        this.receive(lines)
      }
    } catch (error) {
      // A read that fails, or a line that is not JSON, counts as the child's exit.
      failure = error
    }
    if (generation === this.generation) this.recover(failure)
  }

  /** Replaces a child that is gone. An interrupted hook can start none, so then the next hook or beat does. */
  private recover(failure: unknown): void {
    const isInterrupt = this.runtime.isInterrupt?.(failure) ?? false
    this.giveUp('gone', isInterrupt)
    if (!isInterrupt) this.flush()
  }

  private nextRequest(): Promise<void> {
    return new Promise(resolve => {
      this.resumeReading = resolve
    })
  }

  private async runOnce(text: string): Promise<void> {
    // This only ends the process: `beat` has found the hang before.
    const seconds = REPLY_TIMEOUT_SECONDS + 2 + text.length / CHARACTERS_PER_SECOND
    const ran = await this.runtime.run(this.argv, { stdin: text, timeoutMs: Math.ceil(seconds * 1000) })
    this.receive(ran.stdout.split('\n'))
    if (ran.exitCode !== 0) throw new Error(`exit code ${ran.exitCode}`)
  }

  private receive(lines: string[]): void {
    for (const line of lines.filter(Boolean)) {
      const reply = JSON.parse(line) as Reply
      this.silentSeconds = 0
      if (reply.id !== undefined) {
        this.requests.get(reply.id)?.resolve(reply)
        this.requests.delete(reply.id)
      } else if (reply.error) {
        this.onError(reply.error)
      }
    }
    if (this.requests.size === 0) this.unansweredCharacters = 0
  }

  /**
   * Ends the child. After a crash the next flush sends what was never written and, once, what was not answered.
   * A report that was written is not sent again, since it may have been counted. An interrupt uses up no try.
   */
  private giveUp(silence: Silence, isInterrupt = false): void {
    const neverWritten = silence === 'gone' ? this.outbox : []
    const neverWrittenIds = new Set(neverWritten.map(unsent => unsent.id))
    this.dropChild()
    for (const [id, request] of this.requests) {
      if (neverWrittenIds.has(id)) continue
      if (isInterrupt || (silence === 'gone' && !request.wasResent)) {
        request.wasResent ||= !isInterrupt
        this.enqueue({ line: request.line, id })
      } else {
        this.requests.delete(id)
        request.resolve({ action: 'allow', silence })
      }
    }
    for (const unsent of neverWritten) this.enqueue(unsent)
  }

  private dropChild(): void {
    const child = this.child
    if (child) this.runtime.detach(() => child.kill().catch(() => {}))
    this.child = undefined
    this.generation += 1
    this.outbox = []
    this.isWriting = false
    this.silentSeconds = 0
    this.unansweredCharacters = 0
  }
}
