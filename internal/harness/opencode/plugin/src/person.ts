// Tells the person what the model must not read.

import { isMainThread } from 'node:worker_threads'

import type { Api } from './host'
import type { Person } from './ports'
import { forStderr } from './words'

const TOAST_MS = 15_000

export function personOf(api: Api): Person {
  // Only the terminal UI runs opencode's server, and so its plugins, in a worker.
  if (isMainThread) return { isPresent: false, tell: lines => void process.stderr.write(forStderr(lines)) }
  return { isPresent: true, tell: lines => showToast(api, lines.join('\n')) }
}

function showToast(api: Api, message: string): void {
  api.tui.showToast({ body: { title: 'agent-guard', message, variant: 'warning', duration: TOAST_MS } }).catch(() => {})
}
