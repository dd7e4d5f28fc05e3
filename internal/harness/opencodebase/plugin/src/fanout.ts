// Finds the end of a response that calls for agents, which the guard awaits so that one question covers them all.
// opencode reports that end only after the calls have run.

/** A response that has begun no further call for this long is taken to have ended. */
export const QUIET_MS = 300

export class FanOut {
  /** One for each agent that has come to the gate. */
  private models: string[] = []
  /** The calls whose arguments the model is still writing. */
  private readonly unfinished = new Set<string>()
  private timer: NodeJS.Timeout | undefined

  constructor(private readonly onWhole: (models: string[]) => void) {}

  callChanged(callID: string, isUnfinished: boolean): void {
    if (isUnfinished) this.unfinished.add(callID)
    else if (this.unfinished.delete(callID) && this.timer) this.awaitQuiet()
  }

  agentArrived(model: string): void {
    this.models.push(model)
    this.awaitQuiet()
  }

  /** Call this before each request, and at the end of a turn. */
  reset(): void {
    clearTimeout(this.timer)
    this.timer = undefined
    this.models = []
    this.unfinished.clear()
  }

  private awaitQuiet(): void {
    clearTimeout(this.timer)
    this.timer = setTimeout(() => {
      if (this.unfinished.size === 0) this.onWhole(this.models)
    }, QUIET_MS)
  }
}
