import { hasName } from '../../core/schema.ts';
import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import { fieldOf } from '../../table/apply/events.ts';
import { SPELLINGS } from '../preview/operations.ts';
import { textOf } from '../../sql/syntax/place.ts';
import { sequenceTexts } from '../rules/edit.ts';
import { type Evidence, isSpelled } from './evidence.ts';
import { type Finding, findingOf, type Fix, orderBy } from './finding.ts';
import { withoutPartitions } from './partitions.ts';
import type { Target } from './target.ts';
import { orderingColumns } from './tiebreak.ts';
import { article, brief, counted, keyName, phrase, value, when } from './words.ts';

/* Checks for events that the rule rejects, or takes for something else. */

const REFUSED = 'Applying the rule would fail, and write nothing.';

function blankKey({ key, k }: Evidence): string {
  const tests = key.map(
    ({ type }, i) =>
      `${k[i]} IS NULL${type.kind === 'string' || type.kind === 'binary' ? ` OR ${k[i]} = ''` : ''}`,
  );
  return `(kind <> 'truncate' AND (${tests.join(' OR ')}))`;
}

export function nullKeys(evidence: Evidence, target: Target | undefined): Promise<Finding | undefined> {
  const usable = evidence.key.map(({ name, type }) =>
    type.kind === 'string' || type.kind === 'binary'
      ? `length(${quoteName(name)}) > 0`
      : `${quoteName(name)} IS NOT NULL`,
  );
  const truncates = evidence.experiment.apply.truncateWhen?.condition;
  const condition = truncates
    ? `(${usable.join(' AND ')} OR ${textOf(evidence.experiment.text, truncates)})`
    : usable.join(' AND ');
  return findingOf(evidence, {
    kind: 'null-key',
    from: `FROM ${evidence.events} WHERE ${blankKey(evidence)}`,
    headline: phrase`Event ${value('id')} has no key.`,
    detail: phrase`It is ${article('op')}, but ${value('problem')}, so it belongs to no row. ${REFUSED}`,
    ids: '[id]',
    hasKey: 'false',
    fix: async () => {
      // Deletes often carry the source's key alone. Skipping them would keep their rows for ever.
      const rest = evidence.k.filter(
        (_, i) => !hasName(target?.partitionBy ?? [], evidence.key[i]?.name ?? ''),
      );
      const onlyDeletes = await evidence.duck.value<boolean>(`
        SELECT bool_and(${["kind = 'delete'", ...rest.map((part) => `CAST(${part} AS VARCHAR) <> '' AND ${part} IS NOT NULL`)].join(' AND ')})
        FROM ${evidence.events} WHERE ${blankKey(evidence)}`);
      return target && onlyDeletes && rest.length > 0
        ? withoutPartitions(evidence, target)
        : skipUnless(evidence, condition, 'Skip events with no key');
    },
  });
}

export function nullOrdering(evidence: Evidence): Promise<Finding | undefined> {
  const { k, s, key, experiment } = evidence;
  const parts = sequenceTexts(experiment);
  const rejected = `FROM ${evidence.events} WHERE problem IS NOT NULL AND NOT ${blankKey(evidence)}`;
  const names = s.reduceRight(
    (rest, part, i) => when(`${part} IS NULL`, phrase`${brief(`${parts[i]}`, 'its sequence')}`, rest),
    phrase`part of its sequence`,
  );
  return findingOf(evidence, {
    kind: 'null-ordering',
    from: `SELECT ${k.join(', ')}, list(id) AS ids, min(id) AS id, arg_min(op, id) AS op, arg_min(${names.sql}, id) AS part
        FROM (${rejected}) GROUP BY ALL`,
    headline: phrase`${keyName(key, k, { opening: true })} has ${when('len(ids) = 1', phrase`an event`, counted('len(ids)', 'event'))}
        that cannot be ordered.`,
    detail: phrase`In event ${value('id')}, ${article('op')}, ${value('part')} is null, so nothing says whether it is
        old or new. ${REFUSED}`,
    ids: 'ids',
    fix: async () => {
      const columns = orderingColumns(experiment);
      const { complete, blank } = await evidence.duck.row<{ complete: boolean[]; blank: boolean[] }>(`
        SELECT CAST([${columns.map(({ name }) => `count(${fieldOf('event', name)}) = count(*)`).join(', ')}] AS BOOLEAN[]) AS complete,
          [${s.map((part) => `count(${part}) < count(*)`).join(', ')}] AS blank FROM ${evidence.events}`);
      // Ordering by something else loses no event, which skipping would.
      const other = columns.find(({ name }, i) => complete[i] && !parts.includes(quoteName(name)));
      if (other) return orderBy([quoteName(other.name)]);
      const culprits = parts.filter((_, i) => blank[i]);
      const condition = culprits
        .map((part) => `${/^[\w.`]+$/.test(part) ? part : `(${part})`} IS NOT NULL`)
        .join(' AND ');
      return skipUnless(
        evidence,
        condition || 'true',
        `Skip events with no ${brief(culprits.join(' or '), 'sequence')}`,
      );
    },
  });
}

function skipUnless({ experiment }: Evidence, condition: string, label: string): Fix {
  const { where } = experiment.apply;
  return {
    label,
    clauses: {
      where: `WHERE ${where ? `(${textOf(experiment.text, where.condition)}) AND ` : ''}${condition}`,
    },
  };
}

/** A rule that has no APPLY AS DELETE, or one that catches nothing, over events that say they are deletes. */
export async function unappliedDeletes(evidence: Evidence): Promise<Finding | undefined> {
  const { k, key, operation, contenders } = evidence;
  if (!operation) return undefined;
  const spelling = fieldOf('event', operation.name);
  const missed = `FROM ${contenders} WHERE ${isSpelled(spelling, SPELLINGS.delete)}
    AND NOT EXISTS (FROM ${contenders} WHERE kind = 'delete')`;
  const column = quoteName(operation.name);
  const cause = evidence.experiment.apply.deleteWhen
    ? 'APPLY AS DELETE WHEN matches no event'
    : 'the rule has no APPLY AS DELETE WHEN';
  return findingOf(evidence, {
    kind: 'unapplied-delete',
    from: `SELECT ${k.join(', ')}, list(id) AS ids, min(id) AS id, arg_min(${spelling}, id) AS spelling FROM (${missed}) GROUP BY ALL`,
    headline: phrase`${keyName(key, k, { opening: true })} is never deleted.`,
    detail: phrase`Event ${value('id')} has ${operation.name} = '${value('spelling')}', but ${cause}, so it is stored
        like any other row.`,
    ids: 'ids',
    fix: async () => {
      const found = await evidence.duck.rows<{ spelling: string }>(
        `SELECT DISTINCT ${spelling} AS spelling FROM (${missed}) ORDER BY 1`,
      );
      const values = found.map((row) => quoteString(row.spelling));
      const condition =
        values.length === 1 ? `${column} = ${values.join()}` : `${column} IN (${values.join(', ')})`;
      return {
        label: `Delete when ${condition}`,
        clauses: { deleteWhen: `APPLY AS DELETE WHEN ${condition}` },
      };
    },
  });
}
