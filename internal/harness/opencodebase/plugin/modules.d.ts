// The modules that opencode's terminal interface gives its plugins, as far as this one uses them.

declare module '@opentui/solid' {
  export function createElement(tag: string): object
  export function setProp(element: object, name: string, value: unknown): void
  /** A child that is a function is drawn again whenever a signal that it reads changes. */
  export function insert(parent: object, child: unknown): void
}

declare module 'solid-js' {
  export function createSignal<T>(value: T): [() => T, (value: T) => void]
}
