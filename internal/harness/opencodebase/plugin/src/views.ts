// Draws the band, and the output of /agent-guard.

import { createElement, insert, setProp } from '@opentui/solid'

import type { Tui } from './tuihost'

/** The columns of the widest dialog, less its padding. */
const OUTPUT_COLUMNS = 112
/** The part of the screen's height that a dialog can fill with text. */
const OUTPUT_SHARE = 0.6

/** Takes no row while there is no band. */
export function bandView({ theme }: Tui, band: () => string | undefined): object {
  return element('box', { paddingLeft: 2 }, () => band() && element('text', { fg: theme.current.warning }, band()))
}

export function showOutput({ renderer, theme, ui }: Tui, output: string): void {
  const columns = Math.min(OUTPUT_COLUMNS, renderer.width - 8)
  const rows = output.split('\n').reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / columns)), 0)
  const height = Math.min(rows + 1, Math.floor(renderer.height * OUTPUT_SHARE))
  ui.dialog.replace(() => {
    const text = element('text', { fg: theme.current.text }, output)
    return element('box', { paddingLeft: 2, paddingRight: 2, paddingBottom: 1, gap: 1 }, [
      element('text', { fg: theme.current.textMuted }, 'agent-guard (arrows scroll, Esc closes)'),
      element('scrollbox', { height, focused: true }, text),
    ])
  })
  ui.dialog.setSize('xlarge')
}

function element(tag: string, props: Record<string, unknown>, children: unknown): object {
  const made = createElement(tag)
  for (const [name, value] of Object.entries(props)) setProp(made, name, value)
  insert(made, children)
  return made
}
