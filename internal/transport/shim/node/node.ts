// How a plugin that has the modules of Node runs and holds a child process, and waits.

import { spawn } from 'node:child_process'
import { setTimeout } from 'node:timers/promises'

import type { Child, Run, Runtime, Waiter } from './ports'

const PAUSE_MS = 1000

export const runtime: Runtime = { run, open, detach: work => void work() }

/** The means of waiting of a hook that the signal interrupts. */
export function waiterFor(signal: AbortSignal): Waiter {
  return { run, pause: () => setTimeout(PAUSE_MS), signal }
}

function start([program = '', ...args]: string[], timeout?: number) {
  return spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'], timeout, killSignal: 'SIGKILL', windowsHide: true })
}

function run(argv: string[], { stdin, timeoutMs }: Parameters<Run>[1]): ReturnType<Run> {
  return new Promise((resolve, reject) => {
    const child = start(argv, timeoutMs)
    let stdout = ''
    child.on('error', reject)
    child.on('close', (exitCode, signal) => {
      if (exitCode === null) reject(new Error(`ended by ${signal}`))
      else resolve({ exitCode, stdout })
    })
    child.stdout.setEncoding('utf8')
    child.stdout.on('data', (text: string) => {
      stdout += text
    })
    // A child need not read its input.
    child.stdin.on('error', () => {})
    child.stdin.end(stdin)
  })
}

async function open(argv: string[]): Promise<Child> {
  const child = start(argv)
  let unread = ''
  let hasEnded = false
  let wakeReader = (): void => {}
  const onEnd = (): void => {
    hasEnded = true
    wakeReader()
  }
  child.on('error', onEnd)
  child.on('close', onEnd)
  child.stdin.on('error', onEnd)
  child.stdout.setEncoding('utf8')
  child.stdout.on('data', (text: string) => {
    unread += text
    wakeReader()
  })
  return {
    send: async text => void child.stdin.write(text),
    kill: async () => void child.kill('SIGKILL'),
    read: async () => {
      if (unread === '' && !hasEnded) {
        await new Promise<void>(resolve => {
          wakeReader = resolve
        })
      }
      const piece = unread
      unread = ''
      return piece === '' && hasEnded ? undefined : piece
    },
  }
}
