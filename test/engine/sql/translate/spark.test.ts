import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listFunctions } from '../../../../engine/sql/translate/index.ts';
import { answersOf, keyOf, questionsOf, TOPICS } from './corpus.ts';
import { openCorpus, type Outcome, replay } from './replay.ts';

const PAGE = readFileSync(new URL('../../../../docs/spark-differences.md', import.meta.url), 'utf8');

/** The example queries under one of the page's headings. */
function listedUnder(heading: string) {
  const section = PAGE.split(/^## /m).find((part) => part.startsWith(heading)) ?? '';
  return [...section.matchAll(/`((?:SELECT|FROM|WITH) [^`]*)`/g)]
    .map(([, sql]) => sql.replaceAll('\\|', '|'))
    .sort();
}

describe('the answers recorded from Spark', () => {
  const outcomes: (Outcome & { sql: string; sparkFails: boolean })[] = [];
  const queries = (keep: (outcome: (typeof outcomes)[number]) => boolean) =>
    outcomes
      .filter(keep)
      .map(({ sql }) => sql)
      .sort();
  let corpus: Awaited<ReturnType<typeof openCorpus>>;

  beforeAll(async () => {
    corpus = await openCorpus();
    for (const topic of TOPICS) {
      const answers = answersOf(topic);
      for (const question of questionsOf(topic)) {
        const answer = answers.get(keyOf(question));
        if (!answer) throw new Error(`Run record.ts to ask Spark: ${question.sql}`);
        const outcome = await replay(corpus.environment(question.timeZone), question, answer);
        outcomes.push({ ...outcome, sql: question.sql, sparkFails: 'error' in answer });
      }
    }
  }, 600_000);
  afterAll(() => corpus.close());

  test('are ours too, unless the docs list the query', () => {
    const listed = ['Refused', 'Different answers', 'Accepted here'].flatMap(listedUnder);
    expect(
      outcomes.filter(
        ({ verdict, sql }) => (verdict === 'different' || verdict === 'refused') && !listed.includes(sql),
      ),
    ).toEqual([]);
  });

  test('leave nothing listed in the docs that is no longer so', () => {
    expect(listedUnder('Refused')).toEqual(queries(({ verdict }) => verdict === 'refused'));
    expect(listedUnder('Different answers')).toEqual(
      queries(({ verdict, sparkFails }) => verdict === 'different' && !sparkFails),
    );
    expect(listedUnder('Accepted here')).toEqual(
      queries(({ verdict, sparkFails }) => verdict === 'different' && sparkFails),
    );
  });

  test('are counted rightly in the docs', () => {
    const agrees = ({ verdict }: Outcome) => verdict === 'same' || verdict === 'other names';
    const rows = {
      'Same values and types': queries((outcome) => agrees(outcome) && !outcome.sparkFails),
      'An error in both': queries((outcome) => agrees(outcome) && outcome.sparkFails),
      'Listed below': queries((outcome) => !agrees(outcome)),
    };
    for (const [label, found] of Object.entries(rows))
      expect(PAGE).toContain(`| ${label} | ${found.length.toLocaleString('en')} |`);
  });

  test('have the column names that we give, but for those on file', async () => {
    const lines = queries(({ verdict }) => verdict === 'other names');
    await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('other-names.txt');
  });

  test('call every function, in a query that Spark answers as we do', () => {
    const called = queries(
      ({ verdict, sparkFails }) => !sparkFails && (verdict === 'same' || verdict === 'other names'),
    ).join('\n');
    expect(
      listFunctions()
        .map(({ name }) => name)
        .filter((name) => !new RegExp(`\\b${name}\\b ?\\(`, 'i').test(called)),
    ).toEqual([]);
  });
});
