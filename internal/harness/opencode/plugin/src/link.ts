// Carries events to `agent-guard bridge` and replies back, and notices when it crashes or hangs. docs/bridge.md is the protocol.

import { type ChildProcess, execFile, spawn } from 'node:child_process'

export type Event = { kind: string; loop?: string } & Record<string, unknown>

export type Reply = {
  id?: number
  action: 'allow' | 'wait' | 'refuse' | 'drop' | 'stop'
  text?: string
  note?: string
  notices?: string[]
  sleep?: string[]
  mark?: string
  error?: string
  unguarded?: string
}

const SILENCE: Reply = { action: 'allow', unguarded: 'the guard is not answering. `agent-guard doctor` says why.' }

/** Seconds without a reply after which the bridge has hung. opencode itself would wait for ever. */
const PATIENCE = 5
/** Seconds for which a bridge that hung is not started again, so that not every step pays for it. */
const REST = 30

type Pending = { line: string; settle(reply: Reply): void; resent: boolean }

export class Link {
  private readonly pending = new Map<number, Pending>()
  private child: ChildProcess | undefined
  private lastId = 0
  private silentSeconds = 0
  private restSeconds = 0

  constructor(private readonly binary: string) {}

  /** Sends an event that wants no reply. */
  tell(event: object): void {
    if (this.restSeconds === 0) this.write(JSON.stringify(event))
  }

  /** Resolves to the reply, or to one that allows and says that there was none. */
  ask(event: object): Promise<Reply> {
    if (this.restSeconds > 0) return Promise.resolve(SILENCE)
    const id = ++this.lastId
    const line = JSON.stringify({ id, ...event })
    return new Promise(settle => {
      this.pending.set(id, { line, settle, resent: false })
      this.write(line)
    })
  }

  /** Sleeps as a reply said. If the binary cannot do that, a second passes instead. */
  sleep(args: string[]): Promise<void> {
    return new Promise(wake => {
      execFile(this.binary, args, { timeout: Number(args[1]) + PATIENCE * 1000, windowsHide: true }, error => setTimeout(wake, error ? 1000 : 0))
    })
  }

  /** Call once a second. Beats are counted instead of time, so a laptop that slept sees no hang. */
  beat(): void {
    this.restSeconds = Math.max(0, this.restSeconds - 1)
    this.silentSeconds = this.pending.size > 0 ? this.silentSeconds + 1 : 0
    if (this.silentSeconds <= PATIENCE) return
    this.restSeconds = REST
    this.giveUp()
  }

  close(): void {
    this.restSeconds = Infinity
    this.child?.stdin.end()
  }

  private write(line: string): void {
    try {
      this.child ??= this.start()
      this.child.stdin.write(line + '\n')
    } catch {
      this.giveUp()
    }
  }

  private start(): ChildProcess {
    const child = spawn(this.binary, ['bridge', 'opencode'], { stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true })
    const lost = (): void => {
      if (this.child === child) this.giveUp()
    }
    child.on('error', lost)
    child.on('close', lost)
    child.stdin.on('error', lost)
    let partial = ''
    child.stdout.setEncoding('utf8')
    child.stdout.on('data', text => {
      const lines = (partial + text).split('\n')
      partial = lines.pop() ?? ''
      try {
        for (const line of lines) this.receive(JSON.parse(line) as Reply)
      } catch {
        lost()
      }
    })
    return child
  }

  private receive(reply: Reply): void {
    this.silentSeconds = 0
    if (reply.id === undefined) return
    this.pending.get(reply.id)?.settle(reply)
    this.pending.delete(reply.id)
  }

  /** Ends the child. What a crash left unanswered is sent once more, to a new one. */
  private giveUp(): void {
    this.child?.kill('SIGKILL')
    this.child = undefined
    const again: string[] = []
    for (const [id, waiting] of this.pending) {
      if (waiting.resent || this.restSeconds > 0) {
        this.pending.delete(id)
        waiting.settle(SILENCE)
      } else {
        waiting.resent = true
        again.push(waiting.line)
      }
    }
    if (again.length > 0) this.write(again.join('\n'))
  }
}
