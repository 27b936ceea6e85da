import { ScanSearch } from 'lucide-react';
import { useState } from 'react';
import { type Cell, isRuleCell, sameName } from '../../../engine/browser.ts';
import { selectRow, useSelection } from '../../app/index.ts';
import { showsNotebook, useRoute } from '../../app/route.ts';
import { EmptyState, Pending, Select, useLastKnown } from '../../ui/index.ts';
import { useNotebook } from '../notebook/index.ts';
import { isRuleOrJob, ruleIn, sourceCell, tableName, targetParts } from '../rule/cells.ts';
import { keyIn, useChosenKey } from '../rule/choose.ts';
import { useOutline, useReport } from '../rule/live.ts';
import { KeyField } from './key-field.tsx';
import { StoredKey, useStored } from './stored.tsx';
import { Alternatives, Story } from './story.tsx';
import { withDay } from './typed-key.ts';
import './why.css';

export function WhyTab() {
  const { cells, database } = useNotebook();
  const { cellId, table } = useSelection();
  const isOnNotebook = showsNotebook(useRoute());
  const fills = (cell: Cell) => {
    const parts = isRuleOrJob(cell, cells) ? targetParts(cell) : undefined;
    return parts && (table === undefined ? isOnNotebook : sameName(tableName(parts, database), table));
  };
  // A chosen rule stays chosen while its text is half typed.
  const rule = cells.find((cell) => cell.id === cellId && isRuleOrJob(cell, cells)) ?? cells.find(fills);
  if (rule && !ruleIn(rule)?.apply.from.snapshot) return <ByRule key={rule.id} cell={rule} />;
  if (table !== undefined) return <ByTable key={table} table={table} />;
  return (
    <EmptyState icon={ScanSearch} title="Pick an event or a row">
      You will see every event for its key, the values that were compared, and what decided.
    </EmptyState>
  );
}

function ByRule({ cell }: { cell: Cell }) {
  const { cells, database } = useNotebook();
  const selection = useSelection();
  const { choose } = useChosenKey(cell);
  const report = useReport(cell);
  const outline = useOutline(cell);
  const names = outline.key.length > 0 ? outline.key : Object.keys(selection.key ?? {});
  const table = outline.table && tableName(outline.table, database);
  // Until a key is picked, the one that is most wrong. It stays once the rule has been mended.
  const worst = report.data?.findings.flatMap(({ cases }) => cases).find((one) => one.key)?.key;
  const lastWorst = useLastKnown(worst);
  const key = keyIn(selection.key, names) ?? (lastWorst?.length === names.length ? lastWorst : undefined);
  const row = key && Object.fromEntries(names.map((name, i) => [name, key[i] ?? null]));
  const stored = useStored(row && table, row, names);
  return (
    <div className="why stack">
      <KeyField
        names={names}
        values={key}
        onChange={(typed) => choose(withDay(typed, names, sourceCell(cells, cell)))}
      />
      {key ? (
        <>
          <Story cell={cell} keyValues={key} />
          {isRuleCell(cell) && <Alternatives cell={cell} keyValues={key} />}
          {table && <StoredKey table={table} query={stored} />}
        </>
      ) : (
        <EmptyState icon={ScanSearch} title="Pick an event or a row">
          Or type a key above. You will see its events, the values that were compared, and what decided.
        </EmptyState>
      )}
    </div>
  );
}

function ByTable({ table }: { table: string }) {
  const { key: row } = useSelection();
  const [column, setColumn] = useState<string>();
  const { data: known, error } = useStored(table, {});
  const names = column ? [column] : (known?.key ?? []);
  const key = keyIn(row, names);
  const stored = useStored(key && table, row, names);
  if (error || known === undefined) return <Pending error={error} />;
  if (known === null) return <EmptyState icon={ScanSearch} title={`${table} does not exist`} />;
  const lookUp = (values: readonly string[]) =>
    selectRow(table, Object.fromEntries(names.map((name, i) => [name, values[i] ?? null])));
  return (
    <div className="why stack">
      {known.key.length === 0 && (
        <Select
          label="Follow a row by"
          description={column ? undefined : `${table} has no key of its own.`}
          options={known.columns.map(({ name }) => ({ id: name, label: name }))}
          value={column}
          onChange={setColumn}
        />
      )}
      <KeyField names={names} values={key} onChange={lookUp} />
      {key && <StoredKey table={table} query={stored} />}
      {key && known.hasRule && (
        <p className="muted small">
          The table keeps the winners. A rule cell over its events shows the losers too.
        </p>
      )}
      {!key && names.length > 0 && (
        <EmptyState icon={ScanSearch} title={`Pick a row of ${table}`}>
          Or type a key above. You will see the commits that changed it, and how.
        </EmptyState>
      )}
    </div>
  );
}
