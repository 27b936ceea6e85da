import { createRequire } from 'node:module';
import { isNumeric, type Schema } from '../core/types.ts';
import type { TextRow } from './text.ts';
import { printable } from './printable.ts';

type Measure = (text: string) => number;
let measure: Measure | undefined;

/** string-width is slow to load, for its Unicode tables, and most results are ASCII. */
function stringWidth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  measure ??= (createRequire(import.meta.url)('string-width') as { default: Measure }).default;
  return measure(text);
}

/** Draws rows as a table. `sample` sets the widths: a longer value later on sticks out, and is never cut. */
export function gridFor(schema: Schema, sample: readonly TextRow[]) {
  const shown = (value: string | null | undefined) => (value == null ? 'NULL' : printable(value));
  const names = schema.map(({ name }) => name);
  const widths = names.map((name, i) =>
    sample.reduce((widest, row) => Math.max(widest, stringWidth(shown(row[i]))), stringWidth(shown(name))),
  );
  const line = (row: TextRow) => {
    const cells = schema.map(({ type }, i) => {
      const cell = shown(row[i]);
      const padding = ' '.repeat(Math.max(0, (widths[i] ?? 0) - stringWidth(cell)));
      return isNumeric(type) ? padding + cell : cell + padding;
    });
    return `| ${cells.join(' | ')} |\n`;
  };
  const rule = `+${widths.map((width) => '-'.repeat(width + 2)).join('+')}+\n`;
  return { head: rule + line(names) + rule, line, rule };
}
