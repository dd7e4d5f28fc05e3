// What the mod's other files need from Claude Code. Its oldest version lets `$` go no further than the file whose
// hook received it, so register.ts hands these functions on instead.

import type { EngineInterface as Engine } from 'claude-code'

import type { Child, Run } from './ports'

export const NAME = 'agent-guard'

/** Made anew for each hook, since only the time inside a hook's own calls is free of its time-out. */
export type Host = {
  run: Run
  open(argv: string[]): Promise<Child>
  /** Runs work later and outside the hook, where an interrupt does not end it. */
  after(ms: number, work: () => unknown): void
  every(ms: number, work: () => void): void
  sleep(ms: number): Promise<void>

  /** How long a headless client lets background work run after the last turn, if that has been set. */
  backgroundTimeout(): Promise<string | undefined>
  setBackgroundTimeout(ms: string): Promise<unknown>
  /** Names this session as the parent of the processes that its commands start. */
  setParentMark(mark: string): Promise<unknown>
  /** How many agents a workflow runs at once, if that has been set. Undefined unsets it. */
  workflowCap(): Promise<string | undefined>
  setWorkflowCap(cap: string | undefined): Promise<unknown>
  /** The context at which the client compacts by itself, if that has been set. */
  compactWindow(): Promise<string | undefined>
  setCompactWindow(tokens: string | undefined): Promise<unknown>

  pluginRoot(): string
  version(): Promise<string>
  sessionId(): Promise<string>
  usage(): ReturnType<Engine['session']['usage']>
  /** Whether a desktop app or an editor shows the session. */
  hasSurface(): Promise<boolean>
  cwd(): Promise<string>
  agents(): ReturnType<Engine['agent']['list']>
  lastMessage(): Promise<string | undefined>
  /** Adds a message for the model to a loop's conversation. */
  append(loop: string | undefined, text: string): Promise<unknown>
  /** Resolves to whether the conversation was compacted. */
  compact(): Promise<boolean>
  abortTurn(turnId: string): Promise<unknown>
  /** Ends an agent at once, and resolves to whether the client could. */
  stopTask(agent: string): Promise<boolean>

  readPromptBox(): Promise<string>
  clearPromptBox(): Promise<unknown>
  insertIntoPromptBox(text: string): Promise<unknown>
  /** Sends a prompt as the person, and resolves to whether it was taken. */
  submitPrompt(text: string): Promise<boolean>
  /** Sends a prompt as the mod, once the present turn has ended. */
  queuePrompt(text: string): void

  /** Resolves to the chosen label, or to what the person typed. */
  ask(text: string, labels: string[]): Promise<string>
  /** Raises a notification on the person's own channel. The oldest clients reject it. */
  notify(title: string, text: string): ReturnType<Engine['ui']['notify']>
  /** That channel as they have set it, which is `auto` by default. */
  notificationChannel(): Promise<unknown>
  /** What the terminal calls itself. */
  terminalNames(): Promise<string>
  log(line: string): void
  pinWarning(line: string | undefined): void
  redraw(): void
  /** Resolves to whether the pane is shown. */
  openPane(): Promise<boolean>
  closePane(): Promise<unknown>
}

/** Resolves to whether the client is of that version or a later one. */
export async function isAtLeast(host: Host, version: string): Promise<boolean> {
  return (await host.version()).localeCompare(version, 'en', { numeric: true }) >= 0
}
