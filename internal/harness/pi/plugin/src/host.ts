// pi's extension interface, as far as this extension uses it.

export type Usage = {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
  cacheWrite1h?: number
  cost: { total: number }
}

export type Content = { type: 'text'; text: string } | { type: 'image'; data: string }

export type Response = { role: 'assistant'; model: string; usage: Usage }

export type Message = Response | { role: 'toolResult' | 'user'; content: Content[]; timestamp: number; usage?: Usage }

/** A line of the session's file. */
export type Entry = { model?: string; usage?: Usage; message?: Message }

export type Context = {
  mode: 'tui' | 'rpc' | 'json' | 'print'
  cwd: string
  model?: { id: string }
  /** The running turn's, which Esc aborts. */
  signal?: AbortSignal
  sessionManager: { getSessionId(): string; getEntries(): Entry[] }
  ui: {
    select(title: string, options: string[], more: { signal: AbortSignal }): Promise<string | undefined>
    notify(text: string, type: 'info' | 'warning'): void
    setStatus(key: string, text: string | undefined): void
    getEditorText(): string
    setEditorText(text: string): void
  }
  abort(): void
  compact(callbacks: { onComplete(): void; onError(error: Error): void }): void
  getContextUsage(): { tokens: number | null } | undefined
}

export type Events = {
  session_start: object
  session_shutdown: object
  input: { text: string; source: 'interactive' | 'rpc' | 'extension'; streamingBehavior?: string }
  context: { messages: Message[] }
  after_provider_response: { status: number; headers: Record<string, string | undefined> }
  provider_stream_event: { data: unknown; model: string }
  message_end: { message: Message }
  tool_call: { toolCallId: string; toolName: string; input: object }
  tool_execution_end: { toolCallId: string; result: { content?: Content[] }; isError: boolean }
  session_before_compact: { reason: string; signal: AbortSignal }
  session_compact: { reason: string }
  cache_warming_decision: object
  agent_settled: object
}

export type Command = { description: string; handler(words: string, context: Context): Promise<unknown> }

export type Pi = {
  on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], context: Context) => unknown): void
  registerCommand(name: string, command: Command): void
}
