import { sameName } from '../../core/schema.ts';
import { parseScript } from '../../sql/syntax/parse.ts';
import { tokenize, valueOf } from '../../sql/syntax/tokens.ts';
import type { Statement } from '../../sql/syntax/tree.ts';
import type { CellContent } from './notebook.ts';

/** None for a cell that is not SQL, or does not parse. */
export function statementsOf({ kind, text }: CellContent): Statement[] {
  try {
    return kind === 'sql' ? parseScript(text) : [];
  } catch {
    return [];
  }
}

/** One APPLY CHANGES statement. It goes by the first words, so that a rule stays one while it is being typed. */
export function isRuleCell({ kind, text }: CellContent): boolean {
  if (kind !== 'sql') return false;
  const words = tokenize(text).flatMap((token) => (token.kind === 'comment' ? [] : token.text.toUpperCase()));
  while (words.at(-1) === ';') words.pop();
  return ['APPLY CHANGES', 'AUTO CDC'].includes(words.slice(0, 2).join(' ')) && !words.includes(';');
}

/**
 * How to run a cell again for an exercise. Earlier attempts must not count, so a rule that makes its own
 * table, which no cell above names, starts from nothing.
 */
export function retryOf(cells: readonly CellContent[], cell: CellContent): { rebuild: true | 'if-refused' } {
  const [rule, other] = statementsOf(cell);
  if (other || rule?.kind !== 'apply-changes' || !rule.using || rule.using.location !== undefined)
    return { rebuild: 'if-refused' };
  const table = rule.target.parts.at(-1) ?? '';
  const names = ({ kind, text }: CellContent) =>
    kind === 'sql' && tokenize(text).some((token) => sameName(valueOf(token), table));
  const isAtPath = /[/\\]/.test(table);
  return { rebuild: isAtPath || cells.slice(0, cells.indexOf(cell)).some(names) ? 'if-refused' : true };
}
