// The little of the runtime that the plugin uses, so that checking it needs no package.

type Timer = { unref(): void }
declare function setTimeout(work: () => void, ms: number): Timer
declare function setInterval(work: () => void, ms: number): Timer
declare function clearInterval(timer: Timer): void
declare const process: { stderr: { write(text: string): void } }

declare module 'node:worker_threads' {
  export const isMainThread: boolean
}

declare module 'node:child_process' {
  export type ChildProcess = {
    stdin: { write(text: string): void; end(): void; on(event: 'error', listener: () => void): void }
    stdout: { setEncoding(encoding: 'utf8'): void; on(event: 'data', listener: (text: string) => void): void }
    on(event: 'error' | 'close', listener: () => void): void
    kill(signal: 'SIGKILL'): void
  }
  export function spawn(program: string, args: string[], options: { stdio: string[]; windowsHide: boolean }): ChildProcess
  export function execFile(program: string, args: string[], options: { timeout: number; windowsHide: boolean }, done: (error: unknown) => void): void
}
