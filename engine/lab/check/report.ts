import { visibleColumns } from '../../core/schema.ts';
import { typeName } from '../../core/types.ts';
import { columnList } from '../../duck/quote.ts';
import { textRows } from '../../results/text.ts';
import type { EventTable } from '../notebook/events.ts';
import { type Experiment, ROW } from '../preview/experiment.ts';
import { statedOrder } from '../preview/truth.ts';
import { usingClause, withClauses } from '../rules/edit.ts';
import { check } from './check.ts';
import { smallestExample } from './example.ts';
import type { FindingKind } from './finding.ts';
import { targetOf } from './target.ts';

/* A rule cell's findings, as the app shows them. */

export interface FindingCase {
  readonly key: readonly string[] | null;
  readonly headline: string;
  readonly detail: string;
}

export interface ReportedFinding {
  readonly kind: FindingKind;
  readonly count: number;
  /** The first few. */
  readonly cases: readonly FindingCase[];
  readonly fix: {
    readonly label: string;
    /** The cell's new text. */
    readonly rule: string;
    readonly statement?: string;
    readonly rebuilds?: boolean;
  };
}

export interface Report {
  readonly events: number;
  readonly knowsTruth: boolean;
  readonly findings: readonly ReportedFinding[];
}

const MOST_CASES = 20;

export async function reportOn(experiment: Experiment): Promise<Report> {
  const truth = await statedOrder(experiment);
  const { evidence, findings } = await check(experiment, truth);
  const reported: ReportedFinding[] = [];
  for (const { kind, count, cases, fix } of findings) {
    const first = await evidence.duck.rows<FindingCase>(
      `SELECT parts AS key, headline, detail FROM ${cases} ORDER BY rowid LIMIT ${MOST_CASES}`,
    );
    const { label, statement, rebuilds } = fix;
    const rule = withClauses(experiment, fix.clauses);
    reported.push({ kind, count, cases: first, fix: { label, rule, statement, rebuilds } });
  }
  return { events: experiment.count, knowsTruth: truth !== undefined, findings: reported };
}

/** What it takes to show a case in cells of its own, with a table of its own. */
export interface Example {
  readonly table: EventTable;
  readonly using: string;
  /** The true order, which may have come from a simulation that the example leaves behind. */
  readonly expected: string | undefined;
}

/** The fewest events that show one case. Undefined if the case has gone. */
export async function exampleOf(
  experiment: Experiment,
  kind: FindingKind,
  index: number,
): Promise<Example | undefined> {
  const truth = await statedOrder(experiment);
  const { evidence, findings } = await check(experiment, truth);
  const finding = findings.find((found) => found.kind === kind);
  if (!finding || index >= finding.count) return undefined;
  const ids = await smallestExample(evidence, finding, index);
  const schema = visibleColumns(experiment.source);
  const rows = await textRows(evidence.duck, {
    sql: `SELECT ${columnList(schema)} FROM (${experiment.source.sql}) WHERE ${ROW} IN (${ids.join(', ')}) ORDER BY ${ROW}`,
    schema,
  });
  const table = {
    columns: schema.map(({ name, type }) => ({
      name,
      type: typeName(type).replace(/^\w+/, (word) => word.toUpperCase()),
    })),
    batches: rows.map((row) => [row]),
  };
  const target = await targetOf(experiment);
  const using = usingClause(experiment, {
    format: target?.format.name ?? 'hudi',
    partitionBy: target?.partitionBy,
    location: null,
  });
  return { table, using, expected: truth?.parts.join(', ') };
}
