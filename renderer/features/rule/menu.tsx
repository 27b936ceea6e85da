import { Save, ShieldCheck } from 'lucide-react';
import { type Cell, isCellName } from '../../../engine/lab/notebook/notebook.ts';
import { expectedOrder, type RuleText } from '../../../engine/lab/rules/edit.ts';
import { textOf } from '../../../engine/sql/syntax/place.ts';
import { askText, MenuItem } from '../../ui/index.ts';
import { insertCell, runCell } from '../notebook/index.ts';

/** Each item adds a cell with the statement that does it, so that a script can do the same. */
export function RuleMenu({ cell, rule }: { cell: Cell; rule: RuleText }) {
  const statement = textOf(rule.text, rule.apply);
  const order = expectedOrder(rule.text);
  const runBelow = (text: string) => void runCell(insertCell({ kind: 'sql', text }, { after: cell.id }));
  const save = () =>
    askText({
      title: 'Save the rule',
      label: 'Name',
      description: 'It becomes a file in the workspace, which RUN RULE and CHECK RULE find by this name.',
      value: rule.apply.target.parts.at(-1)?.replace(/\W+/g, '_'),
      action: 'Save',
      submit(name) {
        if (!isCellName(name)) throw new Error('Use letters, digits and _, and do not start with a digit.');
        runBelow(`CREATE RULE ${name} AS\n${statement}`);
      },
    });
  return (
    <>
      <MenuItem
        icon={ShieldCheck}
        onAction={() => runBelow(`CHECK ${statement}${order ? `\nEXPECT ORDER BY ${order}` : ''}`)}
      >
        List every finding
      </MenuItem>
      <MenuItem icon={Save} onAction={() => void save()}>
        Save as a named rule…
      </MenuItem>
    </>
  );
}
