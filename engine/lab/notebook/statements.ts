import { parseScript } from '../../sql/syntax/parse.ts';
import { tokenize } from '../../sql/syntax/tokens.ts';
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
