// Shows the person what the model must not read, and asks them the guard's questions.

import { type Host, NAME } from './host'
import { notify } from './notify'
import type { Answer, Person } from './ports'
import type { Alert, Question } from './protocol'
import { Stderr } from './stderr'

/** The ways in which a dialog fails differ only in the error's text. */
const DISMISSED = /doesn't want to proceed|wants to clarify|interrupt|cancel/i

const PUT_BACK_MS = 500

export class ClaudePerson implements Person {
  isPresent = false
  /** The two lines above the prompt. */
  band: string | undefined
  meter: string | undefined
  /** What each running agent has cost, for its row. */
  costs = new Map<string, string | undefined>()
  readonly stderr: Stderr
  private warning: string | undefined
  /** Ends the call that shows the open dialog. */
  private endDialog: (() => void) | undefined
  /** The typed answers that await `deliverTyped`. */
  private readonly typed: { text: string; shouldSend: boolean }[] = []

  constructor(private readonly host: Host) {
    this.stderr = new Stderr(host.run)
  }

  tell(lines: string[]): void {
    for (const line of lines) this.host.log(line)
    // A headless client shows a mod's log only in its stream-json format.
    if (!this.isPresent) this.stderr.add(lines)
  }

  flush(): Promise<void> {
    return this.stderr.flush()
  }

  notify(alert: Alert): Promise<void> {
    return notify(this.host, alert)
  }

  pinWarning(warning: string | undefined): void {
    this.warning = warning
    this.host.pinWarning(warning)
  }

  /** An upgrade reloads the mod. The old copy then loses its bridge, and may pin a warning that it never takes down. */
  dropStaleWarning(): void {
    if (this.isPresent) this.host.pinWarning(this.warning)
  }

  showBand(band: string | undefined): void {
    if (band === this.band) return
    this.band = band
    this.host.redraw()
  }

  showMeter(meter: string | undefined): void {
    if (meter === this.meter) return
    this.meter = meter
    this.host.redraw()
  }

  showCosts(costs: Map<string, string | undefined>): void {
    const hasChanged = [...costs].some(([agent, cost]) => cost !== this.costs.get(agent))
    this.costs = costs
    if (hasChanged) this.host.redraw()
  }

  async ask({ text, options }: Question): Promise<Answer> {
    const labels = options.map(option => option.label)
    try {
      const label = await this.host.ask(text, labels)
      const chosen = options.find(option => option.label === label)
      return chosen ? { choice: chosen.choice } : { choice: 'typed', text: label }
    } catch (error) {
      return { choice: DISMISSED.test(String(error)) ? 'dismissed' : 'unavailable' }
    }
  }

  closeDialog(): void {
    this.endDialog?.()
  }

  /** Settles as the call that shows a dialog does. A denial in its place takes the dialog off the screen. */
  untilClosed<T>(dialog: Promise<T>): Promise<T | { deny: string }> {
    const closed = new Promise<{ deny: string }>(resolve => {
      this.endDialog = () => resolve({ deny: NAME })
    })
    return Promise.race([dialog, closed])
  }

  takeTyped(text: string, shouldSend: boolean): void {
    this.typed.push({ text, shouldSend })
  }

  /** Call this outside any hook: the client takes no prompt from one that holds a turn, or from its timers. */
  async deliverTyped(): Promise<void> {
    for (const { text, shouldSend } of this.typed.splice(0)) {
      const isSent = shouldSend && (await this.host.submitPrompt(text).catch(() => false))
      if (!isSent) await this.keepInBox(text)
    }
  }

  private async keepInBox(text: string): Promise<void> {
    // A prompt that was held goes back into the box first.
    await this.host.sleep(PUT_BACK_MS)
    const separator = (await this.host.readPromptBox()) === '' ? '' : '\n'
    await this.host.insertIntoPromptBox(separator + text)
  }
}
