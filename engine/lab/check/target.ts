import { findField } from '../../core/schema.ts';
import { shownTuple } from '../../merge/reasons.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { findTable, isFormatName, pathOf } from '../../sql/tables.ts';
import { fieldOf } from '../../table/apply/events.ts';
import type { Properties, TableFormat } from '../../table/format.ts';
import type { Experiment } from '../preview/experiment.ts';
import { textOf } from '../../sql/syntax/place.ts';
import { usingClause } from '../rules/edit.ts';
import type { Evidence } from './evidence.ts';
import { type Finding, findingOf, type Fix } from './finding.ts';
import { keyName, listed, phrase, tuple, value } from './words.ts';

/* Checks of the events against the table that they go into. */

/** The table as it is, or else as the rule would create it. */
export interface Target {
  readonly format: TableFormat;
  readonly exists: boolean;
  readonly partitionBy: readonly string[];
  readonly properties: Properties;
}

const INDEX = 'hoodie.index.type';

export async function targetOf({ context, apply }: Experiment): Promise<Target | undefined> {
  const table = await findTable(context, apply.target);
  if (table) {
    const { partitionBy, properties } = await table.format.open(context.job, table.location);
    return { format: table.format, exists: true, partitionBy, properties };
  }
  const format = apply.using?.format.name ?? pathOf(context, apply.target)?.format;
  if (!isFormatName(format)) return undefined;
  return {
    format: context.engine.formats[format],
    exists: false,
    partitionBy: apply.using?.partitionBy.map(({ name }) => name) ?? [],
    properties: apply.using?.properties ?? {},
  };
}

export async function movingPartitions(evidence: Evidence, target: Target): Promise<Finding | undefined> {
  const { k, key, experiment } = evidence;
  const { rule } = experiment.changes;
  const isHudi = target.format.name === 'hudi';
  const columns = target.partitionBy.flatMap((name) => findField(rule.columns, name) ?? []);
  if (columns.length === 0 || (isHudi && /^(GLOBAL_|RECORD_INDEX)/i.test(target.properties[INDEX] ?? '')))
    return undefined;

  const values = columns.map(({ name }) => fieldOf('content', name));
  const given = rule.ignoreNullUpdates ? values.map((sql) => `AND ${sql} IS NOT NULL`).join(' ') : '';
  const by = tuple(columns.map(({ name }) => name));
  const risk = isHudi
    ? "but the table's index looks in one partition only, so a Hudi upsert from Spark would keep a copy in each"
    : `which rewrites files in both, and a MERGE that matches on ${by} would keep a copy in each`;
  return findingOf(
    evidence,
    'moving-partition',
    {
      from: `SELECT ${k.join(', ')}, list(place ORDER BY id) AS places, list(id) AS ids FROM (
          SELECT ${k.join(', ')}, ${shownTuple(values, columns)} AS place, min(id) AS id FROM ${evidence.contenders}
          WHERE kind = 'upsert' ${given} GROUP BY ALL) GROUP BY ALL HAVING count(*) > 1`,
      headline: phrase`${keyName(key, k, { opening: true })} moves between partitions.`,
      detail: phrase`Its ${by} is ${value('places[1]')} in one event and ${value('places[2]')} in another. This rule moves
        the row, ${risk}.`,
      ids: 'ids',
    },
    () => (isHudi ? globalIndex(experiment, target) : unpartitioned(experiment, target, by)),
  );
}

function globalIndex(experiment: Experiment, target: Target): Fix {
  const label = 'Use a global index';
  const table = textOf(experiment.text, experiment.apply.target);
  const using = usingClause(experiment, {
    format: 'hudi',
    properties: { ...experiment.apply.using?.properties, [INDEX]: 'GLOBAL_SIMPLE' },
  });
  if (!target.exists) return { label, clauses: { using } };
  return {
    label,
    clauses: {},
    statement: `ALTER TABLE ${table} SET TBLPROPERTIES ('${INDEX}' = 'GLOBAL_SIMPLE')`,
  };
}

function unpartitioned(experiment: Experiment, target: Target, by: string): Fix {
  const using = usingClause(experiment, { format: target.format.name, partitionBy: [] });
  return { label: `Do not partition by ${by}`, clauses: { using }, rebuilds: target.exists };
}

export async function keyCollisions(evidence: Evidence, target: Target): Promise<Finding | undefined> {
  const { k, key, experiment } = evidence;
  const encoded = target.format.encodeKey?.(key.map((field, i) => ({ field, sql: `${k[i]}` })));
  if (encoded === undefined || key.length === 1) return undefined;
  const from = `
    SELECT *, lead(label) OVER w AS other, [id, lead(id) OVER w] AS ids FROM (
      SELECT ${k.join(', ')}, ${encoded} AS encoded, ${shownTuple(k, key)} AS label, min(id) AS id
      FROM ${evidence.contenders} GROUP BY ALL)
    WINDOW w AS (PARTITION BY encoded ORDER BY id) QUALIFY other IS NOT NULL`;
  return findingOf(
    evidence,
    'key-collision',
    {
      from,
      headline: phrase`Two keys would become one.`,
      detail: phrase`Hudi joins ${listed(key.map(({ name }) => name))} into one piece of text, and both ${value('label')} and
        ${value('other')} come out as ${value('encoded')}. Applying the rule would fail, and write nothing.`,
      ids: 'ids',
    },
    () => jsonKey(experiment, target),
  );
}

/** JSON quotes each part, so no two keys share a text. */
function jsonKey(experiment: Experiment, target: Target): Fix {
  const { apply, source, changes } = experiment;
  const hidden = source.hidden?.filter((name) => !name.startsWith('_hp')) ?? [];
  const json = `to_json(struct(${changes.rule.key.map(quoteName).join(', ')})) AS row_key`;
  const select = ['*', ...hidden, json].join(', ');
  const stored = [...changes.rule.columns.map(({ name }) => quoteName(name)), 'row_key'];
  const properties = Object.entries(apply.using?.properties ?? {}).filter(
    ([name]) => !/^primaryKey$|recordkey/i.test(name),
  );
  return {
    label: 'Key by one JSON column',
    clauses: {
      using: usingClause(experiment, {
        format: 'hudi',
        partitionBy: target.partitionBy,
        properties: Object.fromEntries(properties),
      }),
      from: `FROM (SELECT ${select} FROM ${textOf(experiment.text, apply.from.source)})`,
      keys: 'KEYS (row_key)',
      columns: `COLUMNS ${stored.join(', ')}`,
    },
    rebuilds: target.exists,
  };
}
