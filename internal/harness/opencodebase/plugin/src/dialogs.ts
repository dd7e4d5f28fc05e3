// Shows the guard's questions in the terminal interface, one at a time.

import type { Question } from './protocol'
import { shownSession, type Tui } from './tuihost'

/** How often a question looks whether the dialog in its way has closed. */
export const RETRY_MS = 250
const HINT = 'Arrows choose, Enter answers, Esc says no'

type Asked = { session: string; question: Question; answer(choice: string): void }

export class Dialogs {
  /** The oldest first. */
  private waiting: Asked[] = []
  private shown: Asked | undefined
  private retry: NodeJS.Timeout | undefined

  constructor(private readonly tui: Tui) {}

  /** A session has one question, so this replaces any that it had. */
  ask(asked: Asked): void {
    this.close(asked.session)
    this.waiting.push(asked)
    this.showNext()
  }

  /** Takes a session's question away without an answer. */
  close(session: string): void {
    this.waiting = this.waiting.filter(asked => asked.session !== session)
    if (this.shown?.session !== session) return
    this.shown = undefined
    this.tui.ui.dialog.clear()
  }

  /** A question waits for any other dialog, which would be lost, and whose Enter would answer it. */
  private showNext(): void {
    clearTimeout(this.retry)
    const asked = this.tui.ui.dialog.open ? undefined : this.waiting.shift()
    if (asked) this.show(asked)
    if (this.waiting.length > 0) this.retry = setTimeout(() => this.showNext(), RETRY_MS)
  }

  private show(asked: Asked): void {
    const { client, ui } = this.tui
    let choice = 'dismissed'
    let typed = ''
    const select = {
      title: this.titleOf(asked),
      placeholder: HINT,
      // The person may be in the middle of a prompt, whose letters must not pick an option.
      skipFilter: true,
      options: asked.question.options.map(option => ({ title: option.label, value: option.choice })),
      onFilter: (text: string) => {
        typed = text
      },
      onSelect: ({ value }: { value: string }) => {
        choice = value
        ui.dialog.clear()
      },
    }
    const onClose = (): void => {
      if (typed) client.tui.appendPrompt({ text: typed }).catch(() => {})
      if (this.shown !== asked) return
      this.shown = undefined
      asked.answer(choice)
    }
    ui.dialog.replace(() => ui.DialogSelect(select), onClose)
    ui.dialog.setSize('large')
    this.shown = asked
  }

  /** The first line is short, since opencode writes "esc" at its end, over any text that is there. */
  private titleOf({ session, question }: Asked): string {
    const title = session === shownSession(this.tui) ? undefined : this.tui.state.session.get(session)?.title
    return `agent-guard${title ? `, in "${title}"` : ''}\n${question.text}`
  }
}
