import { type Cell, sameName } from '../../../engine/browser.ts';
import { openTab, select, useSelection } from '../../app/index.ts';
import { useNotebook } from '../notebook/index.ts';
import { tableName } from './cells.ts';
import { useOutline } from './live.ts';

/** The key that is selected among a rule's rows, and how to select another. */
export function useChosenKey(rule: Cell | undefined) {
  const { database } = useNotebook();
  const selection = useSelection();
  const { key: names, table } = useOutline(rule);
  const chosen = selection.cellId === rule?.id ? keyIn(selection.key, names) : undefined;

  const choose = (key: readonly string[]) => {
    if (!rule || !table) return;
    const row = Object.fromEntries(names.map((name, i) => [name, key[i] ?? null]));
    select({ table: tableName(table, database), key: row, cellId: rule.id });
  };
  return {
    isChosen: (key: readonly string[] | undefined) =>
      chosen !== undefined && JSON.stringify(key) === JSON.stringify(chosen),
    choose,
    explain: (key: readonly string[]) => {
      choose(key);
      openTab('why');
    },
  };
}

/** A row's values for these columns. Undefined if it lacks one. */
export function keyIn(row: Readonly<Record<string, string | null>> | undefined, names: readonly string[]) {
  const entries = Object.entries(row ?? {});
  const values = names.map((name) => entries.find(([column]) => sameName(column, name))?.[1]);
  return values.length > 0 && values.every((value) => typeof value === 'string') ? values : undefined;
}
