// The pane of `/agent-guard top`. The binary lays out each frame and carries out each key, so this only draws.

import type { EngineInterface } from 'claude-code'

import type { Host } from './host'
import type { Frame, Reply } from './protocol'
import type { Session } from './session'
import { NOT_ANSWERING } from './words'

type Elements = ReturnType<EngineInterface['ui']['resolve']>
type Seat = { bodyColumns: number; scroll: { bodyRows: number } }

const STYLES = { heading: { bold: true }, warning: { color: 'warning' }, selected: { inverse: true } } as const

/** A pane above the prompt may take a third of the screen, with its border. */
const SHARES_OF_SCREEN = 3
const BORDER_ROWS = 2

export class Pane {
  private frame: Frame | undefined
  private size = { columns: 0, rows: 0 }
  /** Requests go one at a time, since each takes the cursor that the last has left. */
  private queue = Promise.resolve()
  private isRefreshing = false

  /** The origin is that of the command which opened it. */
  constructor(
    private readonly session: Session,
    private readonly host: Host,
    private readonly origin: string,
  ) {}

  async refresh(): Promise<void> {
    if (this.isRefreshing || !this.frame) return
    this.isRefreshing = true
    await this.press(undefined)
    this.isRefreshing = false
  }

  async draw({ Box, Text, Button }: Elements, { bodyColumns: columns, scroll }: Seat, screenRows = 0) {
    // The oldest client reports the rows that the pane has taken, and not those that it could take.
    const rows = Math.max(scroll.bodyRows, Math.floor(screenRows / SHARES_OF_SCREEN) - BORDER_ROWS)
    if (columns !== this.size.columns || rows !== this.size.rows) {
      this.size = { columns, rows }
      await this.press(undefined)
    }
    const lines = (this.frame?.lines ?? []).map(({ text, style }) => {
      return Text({ ...(style && STYLES[style]), wrap: 'truncate-end', children: text || ' ' })
    })
    const keys = (this.frame?.keys ?? []).map(({ key, label }) => {
      return Button({ key, hotkey: key, label, plain: true, onPress: () => this.press(key) })
    })
    return Box({ flexDirection: 'column', children: [...lines, Box({ columnGap: 2, children: keys })] })
  }

  private press(key: string | undefined): Promise<void> {
    this.queue = this.queue.then(() => this.fetch(key)).catch(() => {})
    return this.queue
  }

  private async fetch(key: string | undefined): Promise<void> {
    const input = { ...this.size, cursor: this.frame?.cursor, key }
    const reply = await this.session.askQuietly({
      kind: 'command',
      text: 'top',
      origin: this.origin,
      can: { private: true },
      input,
    })
    const frame = reply.frame ?? frameOfTrouble(reply)
    const hasChanged = JSON.stringify(frame) !== JSON.stringify(this.frame)
    this.frame = frame
    if (frame.closed) await this.host.closePane()
    else if (hasChanged) this.host.redraw()
  }
}

function frameOfTrouble(reply: Reply): Frame {
  return { lines: [{ text: reply.text ?? reply.error ?? `${NOT_ANSWERING}.`, style: 'warning' }], keys: [] }
}
