// A scripted bridge and a recording person, for tests of the client and of plugins.

import { Client } from './client'
import type { Child, Person, Runtime } from './ports'
import type { Event, Reply } from './protocol'

export type Heard = Event & { id?: number; session?: string }

/** Resolves once all that needs no timer has happened. */
export function settled(): Promise<void> {
  return new Promise(resolve => setImmediate(resolve))
}

export class FakeChild implements Child {
  readonly writes: string[] = []
  readonly heard: Heard[] = []
  isKilled = false
  private partialLine = ''
  private readonly output: (string | undefined)[] = []
  private wakeReader = (): void => {}

  constructor(private readonly bridge: FakeBridge) {}

  async send(text: string): Promise<void> {
    this.writes.push(text)
    const lines = (this.partialLine + text).split('\n')
    this.partialLine = lines.pop() ?? ''
    for (const line of lines) {
      const event = JSON.parse(line) as Heard
      this.heard.push(event)
      const printed = this.bridge.hear(event)
      if (printed !== '') this.print(printed)
    }
  }

  async read(): Promise<string | undefined> {
    if (this.output.length === 0) {
      await new Promise<void>(resolve => {
        this.wakeReader = resolve
      })
    }
    return this.output.shift()
  }

  async kill(): Promise<void> {
    this.isKilled = true
    this.print(undefined)
  }

  /** Gives the reader a piece of output, or with undefined the child's exit. */
  print(piece: string | undefined): void {
    this.output.push(piece)
    this.wakeReader()
  }
}

export class FakeBridge {
  readonly children: FakeChild[] = []
  /** The events that any child has read. */
  readonly heard: Heard[] = []
  /** Decides an event that wants a reply. The default allows. */
  answer: (event: Heard) => Reply | 'hang' | 'crash' = () => ({ action: 'allow' })
  isMissing = false

  readonly runtime: Runtime = {
    detach: work => void work(),
    open: async () => {
      if (this.isMissing) throw new Error('no such file')
      const child = new FakeChild(this)
      this.children.push(child)
      return child
    },
    run: async (_, { stdin = '' }) => {
      const events = stdin.split('\n').filter(Boolean)
      const printed = events.map(line => this.hear(JSON.parse(line) as Heard))
      return { exitCode: printed.includes(undefined) ? 2 : 0, stdout: printed.join('') }
    },
  }

  /** Returns what the bridge prints for an event, or undefined if it crashes. */
  hear(event: Heard): string | undefined {
    this.heard.push(event)
    if (event.id === undefined) return ''
    const reply = this.answer(event)
    if (reply === 'crash') return undefined
    return reply === 'hang' ? '' : JSON.stringify({ id: event.id, ...reply }) + '\n'
  }

  kinds(): string[] {
    return this.heard.map(event => event.kind)
  }
}

/** Returns a client on a fake bridge, and the lines that it tells the person. */
export function fakeClient(overrides: Partial<Person> = {}): { client: Client; bridge: FakeBridge; told: string[] } {
  const bridge = new FakeBridge()
  const told: string[] = []
  const person: Person = { isPresent: false, tell: lines => told.push(...lines), ...overrides }
  return { client: new Client('agent-guard', 'fake', bridge.runtime, person), bridge, told }
}

/** Lets seconds pass on the only clock that the client has. */
export async function beat(clock: { beat(): void }, seconds: number): Promise<void> {
  for (let second = 0; second < seconds; second++) {
    await settled()
    clock.beat()
  }
  await settled()
}
