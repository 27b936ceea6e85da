import { shownTuple } from '../../merge/reasons.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { textOf } from '../../sql/syntax/place.ts';
import type { Experiment } from '../preview/experiment.ts';
import { usingClause } from '../rules/edit.ts';
import type { Evidence } from './evidence.ts';
import { type Finding, findingOf, type Fix } from './finding.ts';
import type { Target } from './target.ts';
import { listed, phrase, value } from './words.ts';

export async function keyCollisions(evidence: Evidence, target: Target): Promise<Finding | undefined> {
  const { k, key, experiment } = evidence;
  const encoded = target.format.encodeKey?.(key.map((field, i) => ({ field, sql: `${k[i]}` })));
  if (encoded === undefined || key.length === 1) return undefined;
  const from = `
    SELECT *, lead(label) OVER w AS other, [id, lead(id) OVER w] AS ids FROM (
      SELECT ${k.join(', ')}, ${encoded} AS encoded, ${shownTuple(k, key)} AS label, min(id) AS id
      FROM ${evidence.contenders} GROUP BY ALL)
    WINDOW w AS (PARTITION BY encoded ORDER BY id) QUALIFY other IS NOT NULL`;
  return findingOf(evidence, {
    kind: 'key-collision',
    from,
    headline: phrase`Two keys would become one.`,
    detail: phrase`Hudi joins ${listed(key.map(({ name }) => name))} into one piece of text, and both ${value('label')} and
        ${value('other')} come out as ${value('encoded')}. Applying the rule would fail, and write nothing.`,
    ids: 'ids',
    fix: () => jsonKey(experiment, target),
  });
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
        format: target.format.name,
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
