import { attempt } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import { isBatchJob } from '../../sql/syntax/grammar/job.ts';
import { targetNameOf } from '../../sql/syntax/rule-body.ts';
import { parseScript } from '../../sql/syntax/parse.ts';
import { separators, tokenize, valueOf } from '../../sql/syntax/tokens.ts';
import type { Statement } from '../../sql/syntax/tree.ts';
import { BATCH, type CellContent, definesView } from './notebook.ts';

/** A longer cell runs as plain SQL, since reading all its words at each keystroke would hold up typing. */
const LONGEST_RULE = 50_000;

/** None for a cell that is not SQL, or does not parse. */
export function statementsOf({ kind, text }: CellContent): Statement[] {
  return kind === 'sql' ? (attempt(() => parseScript(text)) ?? []) : [];
}

/** One APPLY CHANGES statement. It goes by the first words, so that a rule stays one while it is being typed. */
export function isRuleCell(cell: CellContent): boolean {
  return ['apply changes', 'auto cdc'].includes(wordsOfOnlyStatement(cell).slice(0, 2).join(' '));
}

/**
 * One MERGE or block that reads some relation, or one INSERT that reads the events of a cell. A statement that names
 * `_batch` picks its own batches, and is no job.
 */
export function isJobCell(cell: CellContent, cells: readonly CellContent[]): boolean {
  const words = wordsOfOnlyStatement(cell);
  if (words.includes(BATCH)) return false;
  // Batch by batch, an overwrite that does not read its table back would keep only the last.
  const overwritten = words[1] === 'overwrite' ? words[words[2] === 'table' ? 3 : 2] : undefined;
  if (overwritten !== undefined && !namesRead(words).includes(overwritten)) return false;
  if (words[0] === 'insert') return cellReadBy(cell, cells) !== undefined;
  const writes =
    words[0] === 'merge' || (words[0] === 'begin' && words.some((word) => /^(merge|insert)$/.test(word)));
  return writes && namesRead(words).length > 0;
}

/** The first events or simulation cell that a cell's statement names as a source. */
export function cellReadBy<T extends CellContent>(
  cell: CellContent,
  cells: readonly T[],
): (T & { name: string }) | undefined {
  const sources = cells.filter((other): other is T & { name: string } => definesView(other));
  return namesRead(wordsOfOnlyStatement(cell))
    .map((read) => sources.findLast(({ name }) => sameName(name, read)))
    .find((source) => source !== undefined);
}

function namesRead(words: readonly string[]): string[] {
  return words.filter(
    (word, i) => /^(from|using|join)$/.test(words[i - 1] ?? '') && !/^(values|\()$/.test(word),
  );
}

/** In lower case and without quotes. None unless the cell is SQL with one statement. */
function wordsOfOnlyStatement({ kind, text }: CellContent): string[] {
  const tokens =
    kind === 'sql' && text.length <= LONGEST_RULE
      ? tokenize(text).filter((token) => token.kind !== 'comment')
      : [];
  while (tokens.at(-1)?.text === ';') tokens.pop();
  if (separators(tokens).length > 0) return [];
  return tokens.map((token) => (token.text.startsWith('`') ? valueOf(token) : token.text).toLowerCase());
}

/**
 * How to run a cell again for an exercise. Earlier attempts must not count, so a rule that makes its own
 * table, which no cell above names, starts from nothing. So does a job whose table the cells above only create.
 */
export function retryOf(cells: readonly CellContent[], cell: CellContent): { rebuild: true | 'if-refused' } {
  const [rule, other] = statementsOf(cell);
  const job =
    rule && isBatchJob(rule) && isJobCell(cell, cells) && cellReadBy(cell, cells) ? rule : undefined;
  const makesTable =
    !other && rule?.kind === 'apply-changes' && rule.using && rule.using.location === undefined;
  const table = (makesTable ? rule.target : job && targetNameOf(job))?.parts.at(-1);
  if (table === undefined || /[/\\]/.test(table)) return { rebuild: 'if-refused' };
  const naming = cells
    .slice(0, cells.indexOf(cell))
    .filter(
      ({ kind, text }) => kind === 'sql' && tokenize(text).some((token) => sameName(valueOf(token), table)),
    );
  const isOwn = job ? naming.length > 0 && naming.every(onlyMakesTables) : naming.length === 0;
  return { rebuild: isOwn || 'if-refused' };
}

function onlyMakesTables(cell: CellContent): boolean {
  const statements = statementsOf(cell);
  return (
    statements.some(({ kind }) => kind === 'create-table') &&
    statements.every(
      (own) =>
        own.kind === 'drop-table' ||
        (own.kind === 'create-table' && !own.query && own.mode !== 'if-not-exists'),
    )
  );
}
