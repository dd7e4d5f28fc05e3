// `agent-guard install` replaces this file with one that names the installed binary.
export const BINARY: string = 'agent-guard'
