// `agent-guard install` replaces this file with one that names the installed binary. A plugin from a marketplace
// keeps it, and carries its own.
export const BINARY: string = ''
