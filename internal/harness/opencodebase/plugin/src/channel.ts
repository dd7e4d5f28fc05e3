// How the plugin's two halves talk. The terminal interface runs its server in a worker of the same process, so the
// channel has no file, port or variable through which a model's command could answer for the person.

import { BroadcastChannel } from 'node:worker_threads'

import type { Question } from './protocol'

export type ToInterface =
  | { type: 'server-ready' }
  | { type: 'ask'; session: string; id: number; question: Question }
  | { type: 'close'; session: string }
  | { type: 'band'; session: string; band: string | undefined }
  | { type: 'output'; text: string }

export type ToServer =
  | { type: 'interface'; isLoaded: boolean }
  | { type: 'answer'; id: number; choice: string }
  | { type: 'command'; session: string; words: string }

export type Channel<Out> = { send(message: Out): void; close(): void }

/** A message reaches only the halves that are listening already. */
export function openChannel<In, Out>(receive: (message: In) => void): Channel<Out> {
  const channel = new BroadcastChannel('agent-guard')
  channel.onmessage = event => receive((event as { data: In }).data)
  channel.unref()
  return { send: message => channel.postMessage(message), close: () => channel.close() }
}

/** Returns what follows /agent-guard, or undefined if the text is not that command. `opencode run` adds quotes. */
export function commandWords(text: string): string | undefined {
  const match = /^("?)\/agent-guard(\s.*)?\1$/is.exec(text.trim())
  return match ? (match[2] ?? '').trim() : undefined
}
