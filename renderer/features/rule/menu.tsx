import { Save, ShieldCheck } from 'lucide-react';
import {
  type Cell,
  expectedOrder,
  quoteName,
  type BodyText,
  statedClauses,
  targetNameOf,
  textOf,
} from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { askText, confirm, MenuItem, toast } from '../../ui/index.ts';
import { insertCell, requireCellName, runCell, useNotebook } from '../notebook/index.ts';
import { sourceCell } from './cells.ts';

/** Each item adds a cell with the statement that does it, so that a script can do the same. */
export function RuleMenu({ cell, rule }: { cell: Cell; rule: BodyText }) {
  const source = sourceCell(useNotebook().cells, cell);
  const statement = textOf(rule.text, rule.body);
  const order = expectedOrder(rule.text) ?? (source && source.kind !== 'events' ? 'lsn' : undefined);
  const stated = statedClauses(rule.text);
  const clauses =
    rule.body.kind === 'apply-changes'
      ? [order && `EXPECT ORDER BY ${order}`]
      : [stated.batch ?? (source && `FOR EACH BATCH OF ${source.name}`), stated.expect];
  const runBelow = (text: string) => runCell(insertCell({ kind: 'sql', text }, { after: cell.id }));

  async function saveAs(name: string) {
    requireCellName(name);
    const isTaken = (await api.lab.savedRules()).includes(name.toLowerCase());
    const question = {
      title: `Replace the rule ${name}?`,
      body: `A saved rule has this name already. Its file, rules/${name.toLowerCase()}.sql, will be overwritten.`,
      action: 'Replace',
    };
    if (isTaken && !(await confirm(question))) throw new Error('Choose another name.');
    // With OR REPLACE, the notebook can be run again.
    void runBelow(`CREATE OR REPLACE RULE ${quoteName(name)} AS\n${statement}`).then(
      (run) =>
        run?.status === 'done' && toast(`Saved as rules/${name.toLowerCase()}.sql.`, { tone: 'success' }),
    );
  }

  const caveat = source ? ` Outside this notebook, ${source.name} must be a table or a view.` : '';
  const save = () =>
    askText({
      title: 'Save the rule',
      label: 'Name',
      description: `It becomes a file in the workspace, which RUN RULE and CHECK RULE find by this name.${caveat}`,
      value: targetNameOf(rule.body)?.parts.at(-1)?.replace(/\W+/g, '_'),
      action: 'Save',
      submit: saveAs,
    });
  return (
    <>
      <MenuItem
        icon={ShieldCheck}
        isDisabled={rule.body.kind === 'apply-changes' && rule.body.from.snapshot}
        onAction={() => void runBelow([`CHECK ${statement}`, ...clauses].filter(Boolean).join('\n'))}
      >
        List every finding
      </MenuItem>
      <MenuItem icon={Save} onAction={() => void save()}>
        Save as a named rule…
      </MenuItem>
    </>
  );
}
