// The half of the plugin that runs in the terminal interface: the questions, the band and /agent-guard.

import { createSignal } from 'solid-js'

import { type Channel, commandWords, openChannel, type ToInterface, type ToServer } from './channel'
import { Dialogs } from './dialogs'
import { shownSession, type Tui } from './tuihost'
// opencode supplies its modules only to a file that is imported by its whole name.
import { bandView, showOutput } from './views.ts'

/** Above the input box's own keys. */
const PRIORITY = 1000
const ELSEWHERE = 'This terminal runs no guarded server of its own. Use `agent-guard` in a shell.'

export default { id: 'agent-guard', tui: async (tui: Tui) => start(tui) }

function start(tui: Tui): void {
  const dialogs = new Dialogs(tui)
  const [bands, setBands] = createSignal<Record<string, string | undefined>>({})
  let hasServer = false

  const channel: Channel<ToServer> = openChannel((message: ToInterface) => {
    switch (message.type) {
      case 'server-ready':
        hasServer = true
        return channel.send({ type: 'interface', isLoaded: true })
      case 'ask':
        return dialogs.ask({ ...message, answer: choice => channel.send({ type: 'answer', id: message.id, choice }) })
      case 'close':
        return dialogs.close(message.session)
      case 'band':
        return setBands({ ...bands(), [message.session]: message.band })
      case 'output':
        return showOutput(tui, message.text)
    }
  })
  channel.send({ type: 'interface', isLoaded: true })
  tui.lifecycle.onDispose(() => {
    channel.send({ type: 'interface', isLoaded: false })
    channel.close()
  })

  tui.slots.register({ slots: { app_bottom: () => bandView(tui, () => bands()[shownSession(tui) ?? '']) } })
  registerCommand(tui, async words => {
    const session = hasServer && (shownSession(tui) ?? (await newSession(tui)))
    if (session) channel.send({ type: 'command', session, words })
    else showOutput(tui, ELSEWHERE)
  })
}

/** A plugin's slash command takes no arguments, so this one takes the key that would send them as a prompt. */
function registerCommand(tui: Tui, run: (words: string) => Promise<void>): void {
  const onSubmit = (): boolean => {
    const editor = tui.renderer.currentFocusedEditor
    const words = commandWords(editor?.plainText ?? '')
    if (words === undefined || tui.ui.dialog.open) return false
    editor?.clear()
    void run(words)
    return true
  }
  const title = 'Spend and limits; add "help" for more'
  tui.keymap.registerLayer({
    priority: PRIORITY,
    // A server's API can run a command that has a name, so that one only shows the status.
    commands: [{ name: 'agent-guard', title, namespace: 'palette', slashName: 'agent-guard', run: () => void run('') }],
    bindings: tui.tuiConfig.keybinds.get('input.submit').map(binding => ({ ...binding, cmd: onSubmit })),
  })
}

/** An order on the home screen is meant for the prompt that follows it. */
async function newSession({ client, route }: Tui): Promise<string | undefined> {
  const { data } = await client.session.create()
  if (data) route.navigate('session', { sessionID: data.id })
  return data?.id
}
