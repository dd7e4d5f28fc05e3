// opencode's plugin interface, as far as this plugin uses it.

type Toast = { title: string; message: string; variant: 'warning'; duration: number }

type Model = { providerID: string; modelID: string; variant?: string }

type NewPrompt = { agent: string; model: Model; variant?: string; parts: object[] }

/** The client of opencode's own server. */
export type Api = {
  session: {
    get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }>
    abort(request: { path: { id: string } }): Promise<unknown>
    /** Resolves when the compaction has ended, in whatever way. */
    summarize(request: { path: { id: string }; body: Model }): Promise<unknown>
    promptAsync(request: { path: { id: string }; body: NewPrompt }): Promise<unknown>
  }
  tui: {
    showToast(request: { body: Toast }): Promise<unknown>
    appendPrompt(request: { body: { text: string } }): Promise<unknown>
  }
}

export type Host = { client: Api; directory: string }

export type Tokens = { input: number; output: number; reasoning: number; cache: { read: number; write: number } }

export type ToolState = { status: string; output?: string; error?: string; metadata?: { sessionId?: string } }

export type Part = { id: string; sessionID: string; messageID: string } & (
  | { type: 'text'; text: string; synthetic?: boolean; ignored?: boolean; metadata?: { wakeup?: boolean } }
  | { type: 'tool'; callID: string; state: ToolState }
  | { type: 'step-finish'; tokens: Tokens; cost: number }
  | { type: 'compaction'; auto: boolean }
)

export type Prompt = { message: { id: string; agent: string; model: Model }; parts: Part[] }

export type Message = { info: { sessionID: string }; parts: Part[] }

export type ModelRequest = { sessionID: string; agent: string; model: { id: string } }

export type Call = { tool: string; sessionID: string; callID: string }

export type Result = {
  output?: string
  /** An MCP tool's result has this in place of `output`. */
  content?: unknown
  attachments?: { url: string }[]
  metadata?: { exit?: number | null }
}

export type BusEvent =
  | { type: 'session.created'; properties: { info: { id: string; parentID?: string } } }
  | { type: 'session.idle' | 'session.compacted'; properties: { sessionID: string } }
  | { type: 'session.error'; properties: { sessionID?: string } }
  | { type: 'session.status'; properties: { sessionID: string; status: { type: string } } }
  | { type: 'message.part.updated'; properties: { part: Part } }
