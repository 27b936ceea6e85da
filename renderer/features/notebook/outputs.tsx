import { CircleCheck } from 'lucide-react';
import { type Cell, formatExpectation, type StatementKind, VERDICTS } from '../../../engine/browser.ts';
import type { Output } from '../../../main/api/notebooks.ts';
import { select } from '../../app/index.ts';
import { type Cell as Value, fetchPage, type ResultInfo } from '../../host/results.ts';
import { Badge, Banner, count, FrameHead, MenuItem } from '../../ui/index.ts';
import { SqlText } from '../editor/index.ts';
import { ResultView, useFirstRows } from '../grid/index.ts';
import { insertCell } from './cells.ts';

export interface ResultProps {
  readonly cell: Cell;
  readonly output: Output;
  readonly result: ResultInfo;
}

const MOST_EXPECTED_ROWS = 100;
/** More findings than this are easier to sort and filter than to read. */
const MOST_FINDINGS = 20;
const ACTIONS: readonly StatementKind[] = [
  'insert',
  'update',
  'delete',
  'merge',
  'apply-changes',
  'run-rule',
  'call-procedure',
];

/** A statement that does something, and says in one row what it did. */
export function isReceipt({ kind, result }: Output): boolean {
  return ACTIONS.includes(kind) && (result?.rowCount ?? 0) <= 1;
}

/** What one statement gave, in the form that suits it. */
export function StatementResult(props: ResultProps) {
  const { output, result } = props;
  if (isReceipt(output)) return <Receipt {...props} />;
  if (output.kind === 'check-table' && result.rowCount === 0)
    return <Banner tone="success" title="No row differs." />;
  const isCheck = ['check-changes', 'check-job', 'check-rule'].includes(output.kind);
  return isCheck && result.rowCount <= MOST_FINDINGS ? <Findings {...props} /> : <Rows {...props} />;
}

/** A script's results are told apart by their statements' first words. */
function titleOf({ kind, sql }: Output): string {
  const words = kind === 'query' ? undefined : /^\w+(\s+\w+)?/.exec(sql)?.[0];
  return words?.replace(/\s+(into|from)$/i, '') ?? 'Result';
}

function Receipt({ output, result: { id, schema } }: ResultProps) {
  const rows = useFirstRows(id);
  const [row] = rows ?? [];
  const facts = schema.flatMap(({ name }, i) => factOf(name, row?.[i] ?? null, schema.length === 1) ?? []);
  return (
    <p className="receipt small">
      <strong>{titleOf(output)}</strong>{' '}
      <span className="muted">
        {rows && (facts.join(' · ') || (row ? 'no row changed' : 'nothing to report'))}
        {rows && ['insert', 'delete', 'merge'].includes(output.kind) && output.table && ` · ${output.table}`}
      </span>
    </p>
  );
}

/** `2 inserted`, or `state COMPLETED`. Undefined for what need not be said. */
function factOf(name: string, value: Value, isAlone: boolean): string | undefined {
  const tallied = /^num_(\w+)_rows$/.exec(name)?.[1] ?? VERDICTS.find((verdict) => verdict === name);
  if (value === null) return undefined;
  if (!tallied) return `${name} ${value}`;
  if (Number(value) === 0 || (tallied === 'affected' && !isAlone)) return undefined;
  return `${count(Number(value), 'row')} ${tallied}`;
}

function Findings({ result: { id, rowCount } }: ResultProps) {
  const rows = useFirstRows(id);
  if (rowCount === 0) return <Banner tone="success" title="No problems found." />;
  return (
    <>
      <FrameHead title={count(rowCount, 'finding')} subtitle={rowCount > 1 && 'the worst first'} />
      <ol className="finding-list" aria-label="Findings">
        {rows?.map(([kind, , detail, fix], i) => (
          <li key={i}>
            <Badge tone="warning">{String(kind)}</Badge>
            <div>
              {String(detail)}
              <div className="row">
                <span className="muted small">Fix</span>
                <SqlText>{String(fix)}</SqlText>
              </div>
            </div>
          </li>
        ))}
      </ol>
    </>
  );
}

function Rows({ cell, output, result }: ResultProps) {
  const { kind, table, sql } = output;
  const isOfTable = kind === 'query' && table !== undefined;

  async function expectRows() {
    const { rows } = await fetchPage({ id: result.id, offset: 0, limit: MOST_EXPECTED_ROWS });
    const expected = {
      columns: result.schema.map(({ name }) => name),
      rows: rows.map((row) => row.map((value) => (value === null ? null : String(value)))),
    };
    insertCell({ kind: 'expectation', text: formatExpectation(sql, expected) }, { after: cell.id });
  }

  const canExpect = kind === 'query' && result.rowCount <= MOST_EXPECTED_ROWS;
  return (
    <ResultView
      result={result}
      title={isOfTable ? table : titleOf(output)}
      onSelectRow={isOfTable ? (key) => select({ table, key, cellId: cell.id }) : undefined}
      menu={
        canExpect && (
          <MenuItem icon={CircleCheck} onAction={expectRows}>
            Keep as an expectation
          </MenuItem>
        )
      }
    />
  );
}
