// The bridge protocol, as far as this mod uses it. docs/bridge.md is the reference.

export type Event = { kind: string; loop?: string; ticket?: string } & Record<string, unknown>

export type Question = { text: string; options: { label: string; choice: string }[] }

export type Reply = {
  id?: number
  action: 'allow' | 'wait' | 'ask' | 'refuse' | 'drop' | 'compact' | 'stop'
  text?: string
  note?: string
  notices?: string[]
  question?: Question
  sleep?: string[]
  band?: string
  reasons?: { rule: string }[]
  mark?: string
  error?: string
  unguarded?: string
  /** Set by the link, never by the bridge: why there was no answer. */
  silence?: 'hung' | 'gone'
}
