// The bridge protocol, as far as plugins use it. docs/bridge.md is the reference.

export type Event = { kind: string; loop?: string; ticket?: string } & Record<string, unknown>

/** An event that comes before spend. Its ticket names it for as long as it waits. */
export type Gate = Event & { ticket: string; can?: Abilities }

export type Abilities = { switch?: boolean; compact?: boolean; close?: boolean; show?: boolean }

export type Question = { text: string; options: { label: string; choice: string }[] }

export type Alert = { kind: 'question' | 'park' | 'stop' | 'resume'; title: string; text: string }

/** A picture of the live view. Its cursor goes back with the next request. */
export type Frame = {
  lines: { text: string; style?: 'heading' | 'warning' | 'selected' }[]
  keys: { key: string; label: string }[]
  cursor?: unknown
  closed?: boolean
}

/** Why the bridge gave no reply: it is frozen, or it cannot be started or keeps crashing. */
export type Silence = 'hung' | 'gone'

export type Reply = {
  id?: number
  action: 'allow' | 'wait' | 'ask' | 'refuse' | 'drop' | 'compact' | 'stop'
  text?: string
  note?: string
  notices?: string[]
  alert?: Alert
  question?: Question
  /** The arguments with which the binary sleeps: a command, the milliseconds, and more. */
  sleep?: string[]
  /** Goes back with the gate after its sleep, and lets the bridge keep it that long to decide it with others. */
  slack_ms?: number
  /** The gate has not been decided. Send it again with the `cwd` that it offered. */
  wants_cwd?: boolean
  model?: string
  compact_first?: boolean
  gather?: boolean
  failed?: boolean
  moot?: boolean
  typed?: 'send' | 'keep'
  band?: string
  meter?: string
  /** After a tick, what each of its `open` has cost. */
  costs?: string[]
  frame?: Frame
  reasons?: { rule: string }[]
  mark?: string
  error?: string
  /** What is wrong with the guard. The action holds all the same, and need not be `allow`. */
  unguarded?: string
  /** Set by the link, never by the bridge. */
  silence?: Silence
}
