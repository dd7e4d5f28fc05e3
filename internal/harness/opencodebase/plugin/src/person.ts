// The server's side of the person: it tells them what the model must not read, and has the interface ask them.

import { isMainThread } from 'node:worker_threads'

import { type Channel, openChannel, type ToInterface, type ToServer } from './channel'
import type { Api } from './host'
import type { Answer, Person } from './ports'
import type { Question } from './protocol'
import { forStderr } from './words'

const TOAST_MS = 15_000
const UNAVAILABLE = { choice: 'unavailable' }

/** One folder's plugin, as the taker of /agent-guard. */
export type Taker = { knows(session: string): boolean; run(session: string, words: string): Promise<string> }

/** The terminal interface. A server loads its plugins once for each folder, and they all share this. */
export class Terminal {
  readonly takers = new Set<Taker>()

  private readonly channel: Channel<ToInterface> = openChannel((message: ToServer) => void this.receive(message))
  private isLoaded = false
  private lastId = 0
  /** The open questions, by their sessions. */
  private readonly questions = new Map<string, { id: number; resolve(answer: Answer): void }>()
  private readonly bands = new Map<string, string>()

  constructor() {
    this.channel.send({ type: 'server-ready' })
  }

  ask(question: Question, session = ''): Promise<Answer> {
    if (!this.isLoaded) return Promise.resolve(UNAVAILABLE)
    this.lastId += 1
    const id = this.lastId
    this.channel.send({ type: 'ask', session, id, question })
    return new Promise(resolve => this.questions.set(session, { id, resolve }))
  }

  closeDialog(session = ''): void {
    this.questions.delete(session)
    this.channel.send({ type: 'close', session })
  }

  showBand(band: string | undefined, session = ''): void {
    if (band === this.bands.get(session)) return
    if (band) this.bands.set(session, band)
    else this.bands.delete(session)
    this.channel.send({ type: 'band', session, band })
  }

  private async receive(message: ToServer): Promise<void> {
    switch (message.type) {
      case 'interface':
        return this.interfaceChanged(message.isLoaded)
      case 'answer':
        return this.settle(({ id }) => id === message.id, { choice: message.choice })
      case 'command':
        return this.run(message.session, message.words)
    }
  }

  /** Either half may load first, so each greets the other until both know. */
  private interfaceChanged(isLoaded: boolean): void {
    if (isLoaded && !this.isLoaded) this.channel.send({ type: 'server-ready' })
    this.isLoaded = isLoaded
    if (!isLoaded) this.settle(() => true, UNAVAILABLE)
  }

  private settle(isMeant: (question: { id: number }) => boolean, answer: Answer): void {
    for (const [session, question] of this.questions) {
      if (!isMeant(question)) continue
      this.questions.delete(session)
      question.resolve(answer)
    }
  }

  private async run(session: string, words: string): Promise<void> {
    const takers = [...this.takers]
    const taker = takers.find(one => one.knows(session)) ?? takers.at(-1)
    const text = await taker?.run(session, words).catch(String)
    if (text) this.channel.send({ type: 'output', text })
  }
}

/** Only the terminal interface runs opencode's server, and so its plugins, in a worker. */
export const terminal = isMainThread ? undefined : new Terminal()

export function personOf(api: Api): Person {
  if (!terminal) return { isPresent: false, tell: lines => void process.stderr.write(forStderr(lines)) }
  return {
    isPresent: true,
    tell: lines => showToast(api, lines.join('\n')),
    ask: terminal.ask.bind(terminal),
    closeDialog: terminal.closeDialog.bind(terminal),
    showBand: terminal.showBand.bind(terminal),
  }
}

let lastToast = { message: '', until: 0 }

/** Shows the latest toast again, if its time is not over. */
export function repeatToast(api: Api): void {
  if (Date.now() < lastToast.until) showToast(api, lastToast.message)
}

function showToast(api: Api, message: string): void {
  lastToast = { message, until: Date.now() + TOAST_MS }
  api.tui.showToast({ body: { title: 'agent-guard', message, variant: 'warning', duration: TOAST_MS } }).catch(() => {})
}
