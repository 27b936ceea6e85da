import { findField, hasName } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import { shownTuple } from '../../merge/reasons.ts';
import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import { textOf } from '../../sql/syntax/place.ts';
import { fieldOf } from '../../table/apply/events.ts';
import type { Properties, TableFormat } from '../../table/format.ts';
import type { Experiment } from '../preview/experiment.ts';
import { usingClause } from '../rules/edit.ts';
import type { Evidence } from './evidence.ts';
import { type Finding, findingOf, type Fix } from './finding.ts';
import type { Target } from './target.ts';
import { keyName, listed, phrase, tuple, value } from './words.ts';

/* Checks for rows whose partition changes. */

export async function movingPartitions(evidence: Evidence, target: Target): Promise<Finding | undefined> {
  const { k, key, experiment } = evidence;
  const { rule } = experiment.changes;
  const { format, properties } = target;
  const index = missingIndex(format, properties);
  const columns = target.partitionBy.flatMap((name) => findField(rule.columns, name) ?? []);
  if (columns.length === 0 || (format.globalIndex && !index)) return undefined;

  const values = columns.map(({ name }) => fieldOf('content', name));
  const given = rule.ignoreNullUpdates ? values.map((sql) => `AND ${sql} IS NOT NULL`).join(' ') : '';
  const by = tuple(columns.map(({ name }) => name));
  const risk = index
    ? `but the table's index looks in one partition only, so a ${format.title} upsert from Spark would keep a copy in each`
    : `which rewrites files in both, and a MERGE that matches on ${by} would keep a copy in each`;
  return findingOf(evidence, {
    kind: 'moving-partition',
    from: `SELECT ${k.join(', ')}, list(place ORDER BY id) AS places, list(id) AS ids FROM (
          SELECT ${k.join(', ')}, ${shownTuple(values, columns)} AS place, min(id) AS id FROM ${evidence.contenders}
          WHERE kind = 'upsert' ${given} GROUP BY ALL) GROUP BY ALL HAVING count(*) > 1`,
    headline: phrase`${keyName(key, k, { opening: true })} moves between partitions.`,
    detail: phrase`Its ${by} is ${value('places[1]')} in one event and ${value('places[2]')} in another. This rule moves
        the row, ${risk}.`,
    ids: 'ids',
    fix: () => (index ? globalIndex(experiment, target, index) : unpartitioned(experiment, target, by)),
  });
}

/**
 * A partition column in KEYS makes a move look like a new row. The sign of it is a row that is inserted in one
 * partition and only updated in another, in a stream where the rest of the key is never alive in two at once.
 */
export async function partitionsInKey(evidence: Evidence, target: Target): Promise<Finding | undefined> {
  const { k, key, contenders, s } = evidence;
  const moving = key.filter(({ name }) => hasName(target.partitionBy, name));
  const rest = key.filter((column) => !moving.includes(column));
  if (moving.length === 0 || rest.length === 0) return undefined;
  const partsOf = (columns: Schema) => columns.map((column) => `${k[key.indexOf(column)]}`);
  const place = shownTuple(partsOf(moving), moving);
  const steps = `
    SELECT ${k.join(', ')}, id, op, ${place} AS place, lag(${place}) OVER life AS origin, lag(op) OVER life AS last_op,
      lag(id) OVER life AS last_id, row_number() OVER (PARTITION BY ${k.join(', ')} ORDER BY ${s.join(', ')}, id) = 1 AS is_first
    FROM ${contenders} WINDOW life AS (PARTITION BY ${partsOf(rest).join(', ')} ORDER BY ${s.join(', ')}, id)`;
  const by = tuple(moving.map(({ name }) => name));
  const alive = `place <> origin AND last_op <> 'delete'`;
  return findingOf(evidence, {
    kind: 'moving-partition',
    from: `FROM (${steps}) QUALIFY ${alive} AND op = 'update' AND is_first
        AND bool_or(op = 'insert') OVER (PARTITION BY ${partsOf(rest).join(', ')})
        AND NOT bool_or(${alive} AND op = 'insert') OVER ()`,
    headline: phrase`${keyName(rest, partsOf(rest), { opening: true })} ends up as two rows.`,
    detail: phrase`Event ${value('id')} updates its ${by} from ${value('origin')} to ${value('place')}, but ${by} is part
        of the key, so the row in ${value('origin')} stays behind.`,
    ids: '[last_id, id]',
    fix: () => withoutPartitions(evidence, target),
  });
}

/** The fix for a key that holds a partition column. */
export function withoutPartitions({ key }: Evidence, { partitionBy, exists }: Target): Fix {
  const names = key.map(({ name }) => name);
  const kept = names.filter((name) => !hasName(partitionBy, name));
  return {
    label: `Take ${listed(names.filter((name) => !kept.includes(name)))} out of the key`,
    clauses: { keys: `KEYS (${kept.map(quoteName).join(', ')})` },
    rebuilds: exists,
  };
}

type Index = NonNullable<TableFormat['globalIndex']>;

/** The index that would find a key in any partition, if the format needs one and the table lacks it. */
export function missingIndex({ globalIndex: index }: TableFormat, properties: Properties): Index | undefined {
  return index?.accepted.test(properties[index.property] ?? '') ? undefined : index;
}

export function addIndex(table: string, index: Index): string {
  return `ALTER TABLE ${table} SET TBLPROPERTIES (${quoteString(index.property)} = ${quoteString(index.value)})`;
}

function globalIndex(experiment: Experiment, target: Target, index: Index): Fix {
  const { text, apply } = experiment;
  const label = 'Use a global index';
  if (target.exists) return { label, clauses: {}, statement: addIndex(textOf(text, apply.target), index) };
  const properties = { ...apply.using?.properties, [index.property]: index.value };
  return { label, clauses: { using: usingClause(experiment, { format: target.format.name, properties }) } };
}

function unpartitioned(experiment: Experiment, target: Target, by: string): Fix {
  const using = usingClause(experiment, { format: target.format.name, partitionBy: [] });
  return { label: `Do not partition by ${by}`, clauses: { using }, rebuilds: target.exists };
}
