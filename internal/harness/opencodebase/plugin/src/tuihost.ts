// What opencode's terminal interface gives a plugin, as far as this one uses it.

export type Editor = { plainText: string; clear(): void }

type Select = {
  title: string
  placeholder: string
  skipFilter: boolean
  options: { title: string; value: string }[]
  onFilter(text: string): void
  onSelect(option: { value: string }): void
}

type Command = { name: string; title: string; namespace: 'palette'; slashName: string; run(): void }

/** A binding whose command returns false leaves its key to the next one. */
type Binding = { key: unknown; cmd: () => boolean }

export type Tui = {
  client: {
    session: { create(): Promise<{ data?: { id: string } }> }
    tui: { appendPrompt(request: { text: string }): Promise<unknown> }
  }
  keymap: { registerLayer(layer: { priority?: number; commands?: Command[]; bindings?: Binding[] }): () => void }
  lifecycle: { onDispose(work: () => void): void }
  renderer: { width: number; height: number; currentFocusedEditor: Editor | null }
  route: { current: { params?: { sessionID?: string } }; navigate(name: string, params: object): void }
  slots: { register(plugin: { slots: { app_bottom(): object } }): void }
  state: { session: { get(id: string): { parentID?: string; title: string } | undefined } }
  theme: { current: { text: unknown; textMuted: unknown; warning: unknown } }
  tuiConfig: { keybinds: { get(command: string): readonly { key: unknown }[] } }
  ui: {
    DialogSelect(props: Select): object
    dialog: {
      readonly open: boolean
      /** `onClose` is called however the dialog ends. */
      replace(render: () => object, onClose?: () => void): void
      clear(): void
      setSize(size: 'large' | 'xlarge'): void
    }
  }
}

/** Returns the id of the session on the screen, or of its root if that is an agent. */
export function shownSession({ route, state }: Tui): string | undefined {
  const rootOf = (id: string): string => {
    const parent = state.session.get(id)?.parentID
    return parent ? rootOf(parent) : id
  }
  const id = route.current.params?.sessionID
  return id && rootOf(id)
}
