import { HeadpondError } from '../../core/errors.ts';
import type { Context } from '../../sql/context.ts';
import { dispatch } from '../../sql/dispatch.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { parseStatement } from '../../sql/syntax/parse.ts';
import type { ApplyChanges } from '../../sql/syntax/tree.ts';
import { entryName, findTable, labelOf } from '../../sql/tables.ts';
import type { CellContent } from './notebook.ts';
import { statementsOf } from './statements.ts';

/** Drops a rule's table, and leaves it ready for the rule: as the notebook's CREATE TABLE makes it, or absent. */
export async function clearTarget(
  context: Context,
  rule: ApplyChanges,
  cells: readonly CellContent[],
): Promise<void> {
  const table = await findTable(context, rule.target);
  if (!table) return;
  const { entry, label } = table;
  const { span } = rule.target;
  if (!entry?.managed) {
    throw new HeadpondError(
      'invalid',
      `${label} has its own LOCATION, so its files are not deleted to rebuild it.`,
      {
        hint: 'Apply the rule to a new table, or drop this one and empty its folder yourself.',
        span,
      },
    );
  }
  const creation = cells
    .flatMap((cell) => statementsOf(cell).map((statement) => ({ text: cell.text, statement })))
    .findLast(
      ({ statement }) =>
        statement.kind === 'create-table' && labelOf(entryName(context, statement.name)) === label,
    );
  if (!creation && !rule.using) {
    throw new HeadpondError('invalid', `Nothing in this notebook says how to create ${label} again.`, {
      hint: `Add USING ${entry.format} after the table's name in the rule.`,
      span,
    });
  }
  const drop = `DROP TABLE ${quoteName(entry.database)}.${quoteName(entry.name)}`;
  await dispatch({ ...context, text: drop }, parseStatement(drop));
  if (creation) await dispatch({ ...context, text: creation.text }, creation.statement);
}
