// Reports what a session spends: its responses, and the requests that pi and its extensions make beside them.

import type { Context, Entry, Events, Response, Usage } from './host'
import { type Window, windowsInEvent, windowsInHeaders } from './plan'
import type { Session } from './session'

const TOO_MANY_REQUESTS = 429
const HOUR_SECONDS = 3600

export class Meter {
  /** Whether a full plan window refused the last request. */
  isLockedOut = false
  /** What pi has charged since this object was made. */
  private usd = 0
  /** The windows that have come with the response under way, by their kinds. */
  private readonly windows = new Map<string, Window>()
  private entriesRead: number

  constructor(
    private readonly session: Session,
    context: Context,
  ) {
    this.entriesRead = context.sessionManager.getEntries().length
  }

  beginRequest(): void {
    this.windows.clear()
    this.isLockedOut = false
  }

  takeHeaders({ status, headers }: Events['after_provider_response']): void {
    const windows = windowsInHeaders(headers)
    this.isLockedOut = status === TOO_MANY_REQUESTS && windows.some(window => window.percent >= 100)
    this.keep(windows)
  }

  takeStreamEvent(event: Events['provider_stream_event']): void {
    this.keep(windowsInEvent(event))
  }

  reportResponse({ model, usage }: Response): void {
    // A request that failed has a usage of all zeros.
    if (!hasTokens(usage)) return this.session.tell({ kind: 'response', model })
    const cacheSeconds = usage.cacheWrite1h ? HOUR_SECONDS : undefined
    this.report(model, usage, { windows: [...this.windows.values()], cache_seconds: cacheSeconds })
  }

  /** Reports summaries, refreshes of the cache and tools' own requests, of which only the session's entries tell. */
  reportOthers({ sessionManager, model }: Context): void {
    const entries = sessionManager.getEntries()
    for (const entry of entries.slice(this.entriesRead)) {
      const usage = otherUsage(entry)
      if (usage) this.report(entry.model ?? model?.id, usage, { continues: true })
    }
    this.entriesRead = entries.length
  }

  private keep(windows: Window[]): void {
    for (const window of windows) this.windows.set(window.kind, window)
  }

  private report(model: string | undefined, usage: Usage, more: object): void {
    this.usd += usage.cost.total
    this.session.tell({
      kind: 'response',
      model,
      usage: {
        input: usage.input,
        output: usage.output,
        cache_read: usage.cacheRead,
        cache_write: usage.cacheWrite,
        cache_write_1h: usage.cacheWrite1h,
      },
      // pi charges nothing for a model whose price it does not know.
      total_usd: usage.cost.total > 0 ? this.usd : undefined,
      ...more,
    })
  }
}

function otherUsage({ usage, message }: Entry): Usage | undefined {
  return message?.role === 'toolResult' ? message.usage : usage
}

function hasTokens({ input, output, cacheRead, cacheWrite }: Usage): boolean {
  return input + output + cacheRead + cacheWrite > 0
}
