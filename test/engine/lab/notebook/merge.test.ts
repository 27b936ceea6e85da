import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeNotebooks } from '../../../../engine/lab/notebook/merge.ts';
import { newCell } from '../../../../engine/lab/notebook/notebook.ts';

const of = (texts: string[], rest = {}) => ({
  settings: {},
  cells: texts.map((text) => newCell({ kind: 'sql', text })),
  ...rest,
});
const texts = ({ notebook }) => notebook.cells.map(({ text }) => text);
const merge = (...sides: [string, string, string]) =>
  mergeNotebooks(...(sides.map((side) => of(side.split(' '))) as [any, any, any]));

test.each([
  ['edits to different cells', 'aa bb', 'aa1 bb', 'aa bb2', 'aa1 bb2', 0],
  ['edits to one cell', 'aa bb', 'aa1 bb', 'aa2 bb', 'aa1 aa2 bb', 1],
  ['the same edit', 'aa', 'aa1 cc', 'aa1 cc', 'aa1 cc', 0],
  ['an edit against a deletion', 'aa bb', 'aa bb1', 'aa', 'aa bb1', 0],
  ['a deletion', 'aa bb cc', 'aa1 bb cc', 'aa cc', 'aa1 cc', 0],
  ['additions', 'aa', 'xx aa', 'aa yy', 'xx aa yy', 0],
  ['a move', 'aa bb cc', 'cc aa bb', 'aa1 bb cc', 'cc aa1 bb', 0],
])('%s', (_, base, ours, theirs, merged, conflicts) => {
  const result = merge(base, ours, theirs);
  expect([texts(result).join(' '), result.conflicts]).toEqual([merged, conflicts]);
});

test('cells keep our ids, and so their results', () => {
  const ours = of(['aa', 'bb']);
  const { notebook } = mergeNotebooks(of(['aa', 'bb']), ours, of(['zz', 'aa', 'bb1']));
  expect(notebook.cells.slice(1).map(({ id }) => id)).toEqual(ours.cells.map(({ id }) => id));
});

test('settings merge by key', () => {
  const [base, ours, theirs] = [
    { a: '1', b: '1' },
    { a: '2', b: '1' },
    { a: '1', c: '3' },
  ].map((settings) => of([], { settings }));
  expect(mergeNotebooks(base, ours, { ...theirs, database: 'x' }).notebook).toMatchObject({
    database: 'x',
    settings: { a: '2', c: '3' },
  });
});

test('nothing that either side wrote is lost, and one side alone wins outright', () => {
  const side = fc.array(fc.constantFrom('a', 'b', 'c', 'ab', 'ac', 'x', 'y'), { maxLength: 6 });
  fc.assert(
    fc.property(side, side, side, (base, ours, theirs) => {
      const written = [...ours, ...theirs].filter((text) => !base.includes(text));
      const merged = mergeNotebooks(of(base), of(ours), of(theirs));
      expect(texts(merged)).toEqual(expect.arrayContaining(written));
      expect(new Set(merged.notebook.cells.map(({ id }) => id)).size).toBe(merged.notebook.cells.length);
      expect(texts(mergeNotebooks(of(base), of(base), of(theirs)))).toEqual(theirs);
      expect(texts(mergeNotebooks(of(base), of(ours), of(base)))).toEqual(ours);
    }),
    { seed: 3, numRuns: 300 },
  );
});
