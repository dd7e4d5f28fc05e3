// Carries events to `agent-guard bridge` and replies back, and notices when it crashes or hangs.

import { BINARY } from './binary'
import type { Child, Host } from './host'
import type { Reply } from './protocol'

const BRIDGE = [BINARY, 'bridge', 'claude-code']

/** Seconds without a reply after which the bridge has hung: well inside a hook's own budget. */
const PATIENCE = 4
/** Characters in one write. The client takes 4 MiB, and a character is at most 3 bytes. */
const PIECE = 1 << 20
/** Characters that earn the bridge one more second. */
const PER_SECOND = 16 << 20

type Pending = { line: string; settle(reply: Reply): void; resent: boolean }

export class Link {
  private readonly pending = new Map<number, Pending>()
  private outbox: string[] = []
  private lastId = 0
  private child: Child | undefined
  private expectReply = (): void => {}
  private isWriting = false
  /** Counts restarts, so that the work of a child that was given up ends quietly. */
  private life = 0
  private silentSeconds = 0
  private unanswered = 0

  constructor(private readonly host: Host) {}

  /** Takes an event that wants no reply. It travels with the next that does, or at the next beat. */
  tell(event: object): void {
    this.post(JSON.stringify(event))
  }

  /** Resolves to the reply, or to one that says why there is none. It never rejects. */
  ask(event: object): Promise<Reply> {
    const id = ++this.lastId
    const line = JSON.stringify({ id, ...event })
    return new Promise(settle => {
      this.pending.set(id, { line, settle, resent: false })
      this.post(line)
      this.flush()
      this.expectReply()
    })
  }

  /** Call once a second. Beats are counted instead of time, so a laptop that slept sees no hang. */
  beat(): void {
    this.silentSeconds = this.pending.size > 0 ? this.silentSeconds + 1 : 0
    if (this.silentSeconds > PATIENCE + this.unanswered / PER_SECOND) this.giveUp('hung')
    this.flush()
  }

  private post(line: string): void {
    this.outbox.push(line + '\n')
    this.unanswered += line.length
  }

  flush(): void {
    if (this.isWriting || this.outbox.length === 0) return
    this.isWriting = true
    if (this.child) void this.write(this.life)
    else this.host.detach(() => this.write(this.life))
  }

  private async write(life: number): Promise<void> {
    try {
      while (life === this.life && this.outbox.length > 0) {
        const lines = this.outbox.splice(0).join('')
        await (this.host.open ? this.writeToChild(this.host.open, lines, life) : this.runOnce(lines))
      }
      if (life === this.life) this.isWriting = false
    } catch {
      if (life === this.life) this.giveUp('gone')
    }
  }

  private async writeToChild(open: NonNullable<Host['open']>, lines: string, life: number): Promise<void> {
    let child = this.child
    if (!child) {
      child = await open(BRIDGE)
      if (life !== this.life) return child.kill()
      this.child = child
      void this.readFrom(child, life)
    }
    for (let from = 0; from < lines.length; ) {
      let to = from + PIECE
      // A cut between the halves of a surrogate pair would change the character.
      if ((lines.codePointAt(to - 1) ?? 0) > 0xffff) to += 1
      await child.send(lines.slice(from, to))
      from = to
    }
  }

  private async readFrom(child: Child, life: number): Promise<void> {
    let partial = ''
    try {
      for (;;) {
        // A read that is begun just after a reply would compete with the hook that the reply lets go on.
        if (this.pending.size === 0) await new Promise<void>(resolve => (this.expectReply = resolve))
        const piece = await child.read()
        if (piece === undefined || life !== this.life) break
        const lines = (partial + piece).split('\n')
        partial = lines.pop() ?? ''
        this.receive(lines)
      }
    } catch {
      // A read that fails, or a line that is not JSON, ends the child like its exit.
    }
    if (life === this.life) this.giveUp('gone')
  }

  private async runOnce(lines: string): Promise<void> {
    const timeoutMs = Math.ceil((PATIENCE + 2 + lines.length / PER_SECOND) * 1000)
    const { exitCode, stdout } = await this.host.run(BRIDGE, { stdin: lines, timeoutMs })
    this.receive(stdout.split('\n'))
    if (exitCode !== 0) throw new Error(`exit code ${exitCode}`)
  }

  private receive(lines: string[]): void {
    for (const line of lines.filter(Boolean)) {
      const reply = JSON.parse(line) as Reply
      this.silentSeconds = 0
      if (reply.id === undefined) {
        if (reply.error) this.host.log(reply.error)
        continue
      }
      this.pending.get(reply.id)?.settle(reply)
      this.pending.delete(reply.id)
    }
    if (this.pending.size === 0) this.unanswered = 0
  }

  /** Ends the child. What a crash left unanswered is sent once more, to a new one. */
  private giveUp(silence: 'hung' | 'gone'): void {
    const child = this.child
    if (child) this.host.detach(() => child.kill().catch(() => {}))
    this.life += 1
    this.child = undefined
    this.outbox = []
    this.isWriting = false
    this.silentSeconds = this.unanswered = 0
    for (const [id, waiting] of this.pending) {
      if (silence === 'gone' && !waiting.resent) {
        waiting.resent = true
        this.post(waiting.line)
      } else {
        this.pending.delete(id)
        waiting.settle({ action: 'allow', silence })
      }
    }
    this.flush()
  }
}
