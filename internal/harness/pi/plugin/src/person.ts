// Shows the person what the model must not read, and asks them the guard's questions.

import type { Context } from './host'
import type { Answer, Person } from './ports'
import type { Question } from './protocol'
import { forStderr } from './words'

export const NAME = 'agent-guard'

export class PiPerson implements Person {
  /** In RPC mode pi would pass a question on to a program, which need not have anybody to show it to. */
  readonly isPresent: boolean
  band: string | undefined
  private meter: string | undefined
  /** pi throws at any use of a context whose session has ended. */
  private ui: Context['ui'] | undefined
  private readonly mode: Context['mode']
  private dialog = new AbortController()

  constructor({ mode, ui }: Context) {
    this.isPresent = mode === 'tui'
    this.mode = mode
    this.ui = ui
  }

  tell(lines: string[]): void {
    this.show(forStderr(lines).trimEnd(), 'warning')
  }

  /** Shows text as it is. pi keeps standard output for the model's answer. */
  show(text: string, type: 'info' | 'warning'): void {
    this.ui?.notify(text, type)
    if (!this.isPresent) process.stderr.write(`${text}\n`)
  }

  /** Says why work was held back, and makes a run of `pi -p` or `pi --mode json` fail. */
  showFailure(text: string): void {
    this.show(text, 'warning')
    if (this.mode === 'print' || this.mode === 'json') process.exitCode = 1
  }

  pinWarning(warning: string | undefined): void {
    this.ui?.setStatus(`${NAME}-warning`, warning && `${NAME}: ${warning}`)
  }

  showBand(band: string | undefined): void {
    if (band === this.band) return
    this.band = band
    this.ui?.setStatus(NAME, band)
  }

  showMeter(meter: string | undefined): void {
    if (meter === this.meter) return
    this.meter = meter
    this.ui?.setStatus(`${NAME}-meter`, meter)
  }

  async ask({ text, options }: Question): Promise<Answer> {
    if (!this.ui) return { choice: 'unavailable' }
    this.dialog = new AbortController()
    const labels = options.map(option => option.label)
    try {
      const label = await this.ui.select(`${NAME}: ${text}`, labels, { signal: this.dialog.signal })
      return { choice: options.find(option => option.label === label)?.choice ?? 'dismissed' }
    } catch {
      return { choice: 'unavailable' }
    }
  }

  closeDialog(): void {
    this.dialog.abort()
  }

  /** Puts a prompt that was not sent back into the editor, before whatever was typed since. */
  putBack(prompt: string): void {
    if (!this.isPresent || !this.ui) return
    this.ui.setEditorText([prompt, this.ui.getEditorText()].filter(Boolean).join('\n'))
  }

  leave(): void {
    this.closeDialog()
    this.showBand(undefined)
    this.showMeter(undefined)
    this.ui = undefined
  }
}
