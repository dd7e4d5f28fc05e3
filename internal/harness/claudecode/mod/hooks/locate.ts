// Finds the binary: the one that `agent-guard install` named, or the one that a plugin from a marketplace carries.

import { BINARY } from './binary'
import type { Host } from './host'
import type { Runtime } from './ports'
import { unguarded } from './words'

const LAUNCHER_TIMEOUT_MS = 5000

/** Even a disabled plugin keeps out the mod that `agent-guard install` writes. */
const WAY_OUT = 'Run `claude plugin uninstall agent-guard@agent-guard`, and install the guard again or in another way.'

/** `warning` tells the person why the binary will not answer. */
export type Located = { binary: string; warning?: string }

/** Asks the plugin's launcher once, since the oldest client starts the binary for each event. */
export async function locateBinary(host: Host, runtime: Runtime): Promise<Located> {
  if (BINARY) return { binary: BINARY }
  const launcher = `${host.pluginRoot()}/bin/agent-guard`
  const failed = (fault: string): Located => ({ binary: launcher, warning: unguarded(`${fault}. ${WAY_OUT}`) })
  try {
    const ran = await host.run([launcher, '--which'], { timeoutMs: LAUNCHER_TIMEOUT_MS })
    const answer = ran.stdout.trim()
    return ran.exitCode === 0 ? { binary: answer } : failed(answer)
  } catch (error) {
    if (runtime.isInterrupt?.(error)) return { binary: launcher }
    return failed(`the plugin is for Linux and macOS, and its launcher does not run here (${String(error)})`)
  }
}
