import { quoteString } from '../../../sql/syntax/names.ts';
import { listed } from '../words.ts';
import { literalsFor } from './meaning.ts';
import type { Plan } from './plan.ts';
import { testsOfStoredRow, updatedLeaves } from './roles.ts';
import type { Search } from './search.ts';
import type { Subject } from './subject.ts';

/** Names that say that a column keeps its first value. */
const SET_ONCE = /^_*(creat|insert|first)/i;

/** Made-up events hold these columns still, as the job assumes. Only its author knows whether the source does. */
export function remarksOn(subject: Subject, { meaning, roles, most }: Plan, { baseline }: Search): string[] {
  if (most === 1 || baseline?.keepsHistory) return [];
  const updated = updatedLeaves(subject, meaning);
  const forgotten = roles.held.filter(
    (leaf) => updated && !updated.includes(leaf) && !SET_ONCE.test(leaf.name),
  );
  const finals = roles.held.flatMap((leaf) => {
    const values = [...new Set(literalsFor(testsOfStoredRow(subject), meaning.lineage, leaf))];
    const shown = listed(values.map((value) => (leaf.type.kind === 'string' ? quoteString(value) : value)));
    return values.length === 0
      ? []
      : `The job tests the stored ${leaf.text} for ${shown}, and no change of ${leaf.text} was made up. If a row can change after a final state, the result depends on the delivery. Add such events to the sample to try them.`;
  });
  if (forgotten.length === 0) return finals;
  return [
    `The job never updates ${listed(forgotten.map(({ text }) => text))}, so a change in the source would be lost. If there can be one, complete its UPDATE SET.`,
    ...finals,
  ];
}
