// Forwards pi's events to the agent-guard binary and carries out its verdicts. It holds no rule.

import { Guard } from './guard'
import type { Context, Events, Pi } from './host'
import { runtime as nodeRuntime } from './node'
import { NAME } from './person'

export function attach(pi: Pi, binary: string, runtime = nodeRuntime): void {
  let guard: Guard | undefined

  /** An error that left a handler could block its step, so it is told instead. */
  function on<Name extends keyof Events>(
    name: Name,
    handle: (guard: Guard, event: Events[Name], context: Context) => unknown,
  ): void {
    pi.on(name, async (event, context) => {
      try {
        return guard && (await handle(guard, event, context))
      } catch (error) {
        return guard?.client.tellFault(error)
      }
    })
  }

  // pi also loads extensions where it starts no session, as for `pi --list-models`.
  pi.on('session_start', (_, context) => {
    guard ??= new Guard(binary, runtime, context)
    return guard.start(context)
  })
  on('session_shutdown', (ending, _, context) => ending.end(context))

  on('input', ({ loop }, event, context) => loop.prompt(event, context))
  // Unlike before_provider_request, this comes for every provider, and never for a refresh of the cache.
  on('context', ({ loop }, event, context) => loop.request(event, context))
  on('tool_call', ({ loop }, event, context) => loop.call(event, context))
  on('session_before_compact', ({ loop }, event, context) => loop.compaction(event, context))
  on('cache_warming_decision', ({ loop }, _, context) => loop.cacheRefresh(context))

  on('after_provider_response', ({ loop }, event) => loop.meter.takeHeaders(event))
  on('provider_stream_event', ({ loop }, event) => loop.meter.takeStreamEvent(event))
  on('message_end', ({ loop }, { message }) => loop.messageEnded(message))
  on('tool_execution_end', ({ loop }, event) => loop.result(event))
  on('session_compact', ({ loop }, event, context) => loop.compacted(event, context))
  on('agent_settled', ({ loop }, _, context) => loop.endTurn(context))

  pi.registerCommand(NAME, {
    description: "Show the guard's status, or give it an order (try help)",
    handler: async words => guard?.command(words),
  })
}
