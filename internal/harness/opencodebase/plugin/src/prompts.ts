// What a prompt says and where it comes from, and what becomes of one that was held back.

import type { Api, Prompt } from './host'

/** A prompt of which nothing was typed is opencode's own. The origin of any other is left to the guard. */
export function describe({ parts }: Prompt): { text: string; origin: string | undefined } {
  const texts = parts.filter(part => part.type === 'text')
  const typed = texts.filter(part => !part.synthetic)
  if (typed.length > 0 || texts.length < parts.length) return { text: joined(typed), origin: undefined }
  return { text: joined(texts), origin: texts.some(part => part.metadata?.wakeup) ? 'schedule' : 'notification' }
}

function joined(parts: { text: string }[]): string {
  return parts.map(part => part.text).join('\n')
}

/** A prompt that was not sent. opencode stores it all the same, so its text is marked as not for the model. */
export class HeldPrompt {
  /** Whether the conversation has been compacted since. */
  wasCompacted = false

  /** The parts as the person gave them. opencode adds the synthetic ones again. */
  private readonly parts: object[]

  constructor(
    private readonly api: Api,
    private readonly sessionID: string,
    private readonly prompt: Prompt,
  ) {
    const given = prompt.parts.filter(part => part.type !== 'text' || !part.synthetic)
    this.parts = given.map(part => ({ ...part, id: undefined, sessionID: undefined, messageID: undefined }))
    for (const part of prompt.parts) {
      if (part.type === 'text') part.ignored = true
    }
  }

  /** Puts the text back into the input box. */
  async putBack(): Promise<void> {
    await this.api.tui.appendPrompt({ body: { text: describe(this.prompt).text } })
  }

  /** Call this between turns. */
  async compactThenSend(): Promise<void> {
    const path = { id: this.sessionID }
    const { agent, model } = this.prompt.message
    await this.api.session.summarize({ path, body: model })
    if (!this.wasCompacted) return this.putBack()
    await this.api.session.promptAsync({ path, body: { agent, model, variant: model.variant, parts: this.parts } })
  }
}
