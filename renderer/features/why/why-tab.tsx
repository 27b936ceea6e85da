import { ScanSearch } from 'lucide-react';
import type { Cell } from '../../../engine/lab/notebook/notebook.ts';
import { isRuleCell } from '../../../engine/lab/notebook/statements.ts';
import { select, useSelection } from '../../app/index.ts';
import { EmptyState } from '../../ui/index.ts';
import { useNotebook } from '../notebook/index.ts';
import { keyNames, ruleIn, targetName } from '../rule/cells.ts';
import { keyIn, useChosenKey } from '../rule/choose.ts';
import { useReport } from '../rule/live.ts';
import { KeyField } from './key-field.tsx';
import { StoredKey, useStored } from './stored.tsx';
import { Alternatives, Story } from './story.tsx';
import './why.css';

export function WhyTab() {
  const { cells, database } = useNotebook();
  const { cellId, table } = useSelection();
  const fills = (cell: Cell) => {
    const rule = ruleIn(cell);
    return rule && (table === undefined || targetName(rule, database).toLowerCase() === table.toLowerCase());
  };
  // A chosen rule stays chosen while its text is half typed.
  const rule = cells.find((cell) => cell.id === cellId && isRuleCell(cell)) ?? cells.find(fills);
  if (rule && !ruleIn(rule)?.apply.from.snapshot) return <ByRule key={rule.id} cell={rule} />;
  if (table !== undefined) return <ByTable table={table} />;
  return (
    <EmptyState icon={ScanSearch} title="Pick an event or a row">
      You will see every event for its key, the values that were compared, and what decided.
    </EmptyState>
  );
}

function ByRule({ cell }: { cell: Cell }) {
  const { database } = useNotebook();
  const selection = useSelection();
  const { choose } = useChosenKey(cell);
  const report = useReport(cell);
  const rule = ruleIn(cell);
  const names = rule ? keyNames(rule) : Object.keys(selection.key ?? {});
  // Until a key is picked, the one that is most wrong.
  const key =
    keyIn(selection.key, names) ??
    report.data?.findings.flatMap(({ cases }) => cases).find((one) => one.key)?.key ??
    undefined;
  const row = key && Object.fromEntries(names.map((name, i) => [name, key[i] ?? null]));
  const stored = useStored(rule && row && targetName(rule, database), row, names);
  return (
    <div className="why stack">
      <KeyField names={names} values={key} onChange={choose} />
      {key ? (
        <>
          <Story cell={cell} keyValues={key} />
          <Alternatives cell={cell} keyValues={key} />
          {rule && <StoredKey table={rule.apply.target.parts.join('.')} query={stored} />}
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
  const stored = useStored(table, row ?? {});
  const names = stored.data?.key ?? [];
  const key = keyIn(row, names);
  if (stored.data && names.length === 0) {
    return (
      <EmptyState icon={ScanSearch} title={`${table} has no key`}>
        A row can be followed once the table has a record key, or a rule has written to it.
      </EmptyState>
    );
  }
  return (
    <div className="why stack">
      <KeyField
        names={names}
        values={key}
        onChange={(values) =>
          select({ table, key: Object.fromEntries(names.map((name, i) => [name, values[i] ?? null])) })
        }
      />
      {(key ?? stored.error) ? (
        <StoredKey table={table} query={stored} />
      ) : (
        <p className="muted">Type a key to see its row, its tombstone and the commits that changed it.</p>
      )}
      {key && (
        <p className="muted small">
          Open a notebook with this table’s rule to see the events that lost, too.
        </p>
      )}
    </div>
  );
}
