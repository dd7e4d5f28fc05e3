// Raises the guard's alerts as the client's own notifications.

import type { Host } from './host'
import type { Alert } from './protocol'

/** The terminals in which the client notifies while its channel is `auto`, by `TERM_PROGRAM` or `TERM`. */
const KNOWN_TERMINALS = /iTerm|ghostty|kitty/i
const TURNED_OFF = 'notifications_disabled'

/** Rejects where the client has no way to notify. Notifications that the person has turned off stay off. */
export async function notify(host: Host, { kind, title, text }: Alert): Promise<void> {
  // The client tells of every dialog that is left waiting, and no hook can keep it from that.
  if (kind === 'question' && (await hasChannel(host))) return
  try {
    const result = await host.notify(title, text)
    if (!result.isSent && result.reason === 'no-channel') throw new Error(result.reason)
  } catch (failure) {
    // The oldest clients reject whatever the person has chosen.
    if ((await host.notificationChannel()) !== TURNED_OFF) throw failure
  }
}

async function hasChannel(host: Host): Promise<boolean> {
  const channel = await host.notificationChannel()
  if (channel !== undefined && channel !== 'auto') return true
  return KNOWN_TERMINALS.test(await host.terminalNames())
}
