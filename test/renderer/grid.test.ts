import { expect, test } from 'vitest';
import { ROW_HEIGHT, scrollScale } from '../../renderer/features/grid/scroll.ts';
import { indentJson, toClipboardText } from '../../renderer/features/grid/values.ts';

test.each([5, 1000, 1_000_000, 200_000_000])('the scroll bar reaches both ends of %i rows', (rows) => {
  const scale = scrollScale(rows, 100);
  expect(scale.height).toBeLessThan(17_000_000);
  expect(scale.offsetAt(0)).toBe(0);
  expect(scale.offsetAt(scale.height - 100)).toBeCloseTo(rows * ROW_HEIGHT - 100, 2);
  expect(scale.revealing(rows - 1, 0)).toBe(rows * ROW_HEIGHT - 100);
});

test('nested values are laid out with every digit', () => {
  expect(indentJson('{"a,[":[9007199254740993,{}],"b":"\\":"}')).toBe(
    '{\n  "a,[": [\n    9007199254740993,\n    {}\n  ],\n  "b": "\\":"\n}',
  );
});

test('copied values stay text in a spreadsheet', () => {
  expect(
    toClipboardText([
      ['=1+1', '-2.50', null],
      ['a\tb', '@x', 7n],
    ]),
  ).toBe('\'=1+1\t-2.50\t\n"a\tb"\t\'@x\t7');
  expect(toClipboardText([['=1+1']])).toBe("'=1+1");
  expect(toClipboardText([['"=1+1"']])).toBe('"""=1+1"""');
  expect(toClipboardText([['two\nlines']])).toBe('two\nlines');
});
