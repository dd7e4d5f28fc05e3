// Reads a plan's windows from what a provider sends with a response.

import type { Events } from './host'

export type Window = { kind: string; percent: number; resets_at?: string; model?: string }

type Headers = Events['after_provider_response']['headers']

type Figure = string | number | null | undefined

type CodexLimit = { used_percent?: Figure; window_minutes?: Figure; reset_at?: Figure }

type CodexEvent = { type?: string; metered_limit_name?: string; rate_limits?: Record<string, CodexLimit | null> }

const ANTHROPIC_KINDS = { '5h': 'five_hour', '7d': 'seven_day' }
const CODEX_NAMES = ['primary', 'secondary']
const KINDS_BY_HOURS: Record<number, string> = { 5: 'five_hour', 168: 'seven_day' }
/** No reset is later, and the guard reads no year of five digits. */
const LATEST_RESET_SECONDS = 1e11

export function windowsInHeaders(headers: Headers): Window[] {
  const anthropic = Object.entries(ANTHROPIC_KINDS).flatMap(([name, kind]) => {
    const prefix = `anthropic-ratelimit-unified-${name}`
    const percent = Math.round(numberOf(headers[`${prefix}-utilization`]) * 10_000) / 100
    return windowOf(kind, percent, headers[`${prefix}-reset`])
  })
  const codex = CODEX_NAMES.flatMap(name =>
    codexWindow(name, {
      used_percent: headers[`x-codex-${name}-used-percent`],
      window_minutes: headers[`x-codex-${name}-window-minutes`],
      reset_at: headers[`x-codex-${name}-reset-at`],
    }),
  )
  return [...anthropic, ...codex]
}

/** Over a WebSocket, which is pi's default for a ChatGPT plan, the windows come as an event of the stream. */
export function windowsInEvent({ data, model }: Events['provider_stream_event']): Window[] {
  const event = data as CodexEvent | null | undefined
  if (event?.type !== 'codex.rate_limits') return []
  const windows = CODEX_NAMES.flatMap(name => codexWindow(name, event.rate_limits?.[name] ?? {}))
  const limit = event.metered_limit_name ?? 'codex'
  if (limit === 'codex') return windows
  // A model's own limit must not overwrite the account's.
  return windows.map(window => ({ ...window, kind: `${window.kind}_${limit}`, model }))
}

function codexWindow(name: string, limit: CodexLimit): Window[] {
  const minutes = numberOf(limit.window_minutes)
  const otherKind = minutes > 0 ? `${minutes}_minute` : name
  const kind = KINDS_BY_HOURS[Math.round(minutes / 60)] ?? otherKind
  return windowOf(kind, numberOf(limit.used_percent), limit.reset_at)
}

/** Returns one window, or none if the provider gave no percentage. */
function windowOf(kind: string, percent: number, reset: Figure): Window[] {
  if (!Number.isFinite(percent) || percent < 0) return []
  const seconds = numberOf(reset)
  const isTime = seconds > 0 && seconds < LATEST_RESET_SECONDS
  return [{ kind, percent, resets_at: isTime ? new Date(seconds * 1000).toISOString() : undefined }]
}

function numberOf(figure: Figure): number {
  return Number.parseFloat(String(figure))
}
