import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HeadpondError } from '../../../../engine/core/errors.ts';
import { parseScript } from '../../../../engine/sql/syntax/parse.ts';
import { tokenize } from '../../../../engine/sql/syntax/tokens.ts';
import { SAMPLES } from './samples.ts';

const tokensOf = (text: string) => tokenize(text).map((token) => token.text);
const ODD = [
  'constructor',
  '__proto__',
  "'",
  '`',
  '/*',
  '\\',
  '1e999',
  '1e-999BD',
  '9'.repeat(60),
  '``',
  '\0',
  '😀',
  "'\\U00110000'",
];
const piece = fc.oneof(fc.constantFrom(...new Set(SAMPLES.flatMap(tokensOf))), fc.constantFrom(...ODD));

/** A sample with a few of its tokens removed, replaced or added to. */
const mutant = fc
  .tuple(
    fc.constantFrom(...SAMPLES),
    fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.array(piece, { maxLength: 2 })), {
      minLength: 1,
      maxLength: 3,
    }),
  )
  .map(([sample, edits]) => {
    const tokens = tokensOf(sample);
    for (const [at, removed, added] of edits) tokens.splice(at % (tokens.length + 1), removed, ...added);
    return tokens.join(' ');
  });

test('any text gives a tree, or a clear error with a place in it', () => {
  const outcomes = { parsed: 0, refused: 0 };
  const check = (text: string) => {
    try {
      parseScript(text);
      outcomes.parsed++;
    } catch (error) {
      if (!(error instanceof HeadpondError) || !['syntax', 'unsupported', 'limit'].includes(error.code))
        throw error;
      const { span, place, message } = error;
      if (
        !place?.line ||
        !span ||
        span.start > span.end ||
        span.end > text.length ||
        /undefined|\[object/.test(message)
      )
        throw error;
      outcomes.refused++;
    }
  };
  const text = fc.oneof(
    { arbitrary: mutant, weight: 8 },
    fc.array(piece).map((pieces) => pieces.join(' ')),
    fc.string({ unit: 'binary' }),
  );
  fc.assert(fc.property(text, check), { seed: 20_240_101, numRuns: Number(process.env.FUZZ_RUNS ?? 5000) });
  expect(Math.min(outcomes.parsed, outcomes.refused)).toBeGreaterThan(250);
});

test.for([
  ['SELECT ', '(', '1', ')'],
  ['SELECT ', '(', '', ''],
  ['', '(', 'SELECT 1', ')'],
  ['SELECT * FROM ', '(', 't', ')'],
  ['SELECT * FROM ', '(SELECT * FROM ', 't', ')'],
  ['SELECT ', 'NOT ', 'a', ''],
  ['SELECT ', '- ', 'a', ''],
  ['SELECT ', 'trim(', 'a', ')'],
  ['SELECT ', 'x -> ', 'a', ''],
  ['SELECT ', 'CASE WHEN a THEN ', '1', ' END'],
  ['SELECT a::', 'ARRAY<', 'INT', '>'],
  ['SELECT 1 GROUP BY ', 'GROUPING SETS (', 'a', ')'],
  ['SELECT ', '', 'a', ' + a'],
  ['SELECT ', '', 'a', '[0]'],
  ['', '', 'SELECT 1', ' UNION SELECT 1'],
  ['SELECT * FROM ', '', 't', ', t'],
])('%s%s…%s…%s nested 10,000 deep is refused', ([start, open, middle, close]) => {
  const text = start + open.repeat(10_000) + middle + close.repeat(10_000);
  expect(() => parseScript(text)).toThrow(expect.objectContaining({ code: 'limit' }));
});

test('long lists are not deep', () => {
  const terms = Array.from({ length: 5000 }, (_, i) => `(a = ${i})`);
  expect(parseScript(`SELECT ${terms.join(' OR ')}; VALUES ${terms.join(', ')}`)).toHaveLength(2);
});
