import {
  attempt,
  type BodyText,
  type Cell,
  cellReadBy,
  isJobCell,
  parseBody,
  quotePath,
  targetNameOf,
  definesView,
  isRuleCell,
  parseRule,
  type RuleText,
} from '../../../engine/browser.ts';

/* How a notebook's rules and events find each other. */

/** Undefined while the text does not parse. */
export function ruleIn(cell: Pick<Cell, 'kind' | 'text'>): RuleText | undefined {
  return isRuleCell(cell) ? attempt(() => parseRule(cell.text)) : undefined;
}

/** The same for a cell that may also hold a job. */
export function bodyIn({ kind, text }: Pick<Cell, 'kind' | 'text'>): BodyText | undefined {
  return kind === 'sql' ? attempt(() => parseBody(text)) : undefined;
}

export function isRuleOrJob(cell: Cell, cells: readonly Cell[]): boolean {
  return isRuleCell(cell) || isJobCell(cell, cells);
}

/** The events or simulation cell that a rule reads directly. It is found even while the rule is half typed. */
export function sourceCell(cells: readonly Cell[], rule: Cell): Cell | undefined {
  if (isJobCell(rule, cells)) return cellReadBy(rule, cells);
  const code = isRuleCell(rule) ? rule.text.replace(/--.*|\/\*[^]*?\*\//g, '') : '';
  const name = /\bFROM\s+`?(\w*)/i.exec(code)?.[1]?.toLowerCase();
  return cells.findLast((cell) => definesView(cell) && cell.name.toLowerCase() === name);
}

/** The rules over a cell's events: those below it first. */
export function rulesOver(cells: readonly Cell[], source: Cell): Cell[] {
  const at = cells.findIndex(({ id }) => id === source.id);
  return [...cells.slice(at), ...cells.slice(0, at)].filter(
    (cell) => sourceCell(cells, cell)?.id === source.id,
  );
}

export function keyNames({ apply }: RuleText): string[] {
  return apply.keys.columns.map(({ name }) => name);
}

/** The columns that a sequence is made of. Undefined if it works anything out. */
export function sequenceColumns({ apply }: RuleText): string[] | undefined {
  const names = apply.sequenceBy?.expressions.map((part) =>
    part.kind === 'column' ? part.parts.join('.').toLowerCase() : undefined,
  );
  return names?.every((name) => name !== undefined) ? names : undefined;
}

/** A target as the rest of the app names tables. */
export function tableName(parts: readonly string[], database = 'default'): string {
  return quotePath(parts.length === 1 ? [database, ...parts] : parts);
}

/** The parts of the name of the table that a rule fills, or the first that a job writes. */
export function targetParts(cell: Cell): readonly string[] | undefined {
  const body = bodyIn(cell)?.body;
  return body && targetNameOf(body)?.parts;
}
