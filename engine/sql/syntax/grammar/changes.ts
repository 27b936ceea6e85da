import { USING_ANY_FORMAT } from '../../../formats/descriptions.ts';
import { withTableFilter } from '../table-filter.ts';
import type {
  ApplyChanges,
  Clause,
  ColumnChoice,
  CreateCapture,
  CreatePipeline,
  CreateRule,
  Expression,
  KeyColumn,
  RuleBody,
  Statement,
} from '../tree.ts';
import { checkClauses } from './check-clauses.ts';
import { type Cursor, identifier, qualifiedName, syntaxError, type Unplaced } from './cursor.ts';
import { expression } from './expression.ts';
import { batchJob } from './job.ts';
import { singleSource } from './source.ts';
import { properties, tableClauses } from './table-parts.ts';

type Flags = Pick<CreateRule, 'orReplace' | 'ifNotExists'>;
type LaterClauses = Omit<ApplyChanges, 'kind' | 'span' | 'target' | 'using' | 'from'>;

const condition = (c: Cursor) => ({ condition: expression(c) });

const CLAUSES: {
  readonly [Name in keyof LaterClauses]-?: readonly [
    phrase: string,
    rule: (c: Cursor) => Omit<NonNullable<LaterClauses[Name]>, 'span'>,
  ];
} = {
  keys: ['KEYS', (c) => ({ columns: c.bracketedList(keyColumn) })],
  where: ['WHERE', condition],
  ignoreNullUpdates: ['IGNORE NULL UPDATES', () => ({})],
  deleteWhen: ['APPLY AS DELETE WHEN', condition],
  truncateWhen: ['APPLY AS TRUNCATE WHEN', condition],
  sequenceBy: ['SEQUENCE BY', (c) => ({ expressions: c.list(expression).flatMap(sequenceParts) })],
  columns: ['COLUMNS', columnChoice],
  storedAs: ['STORED AS SCD TYPE', scdType],
  trackHistory: ['TRACK HISTORY ON', columnChoice],
};

export const atApplyChanges = (c: Cursor) => c.at('APPLY') || c.at('AUTO');

export function applyChanges(c: Cursor): ApplyChanges {
  const { start } = c;
  c.expect('APPLY CHANGES', 'AUTO CDC');
  c.expect('INTO');
  const head = { target: qualifiedName(c), using: usingClause(c), from: fromClause(c) };
  const { keys, ...later } = laterClauses(c);
  const isEnd = c.atStatementEnd || c.at('EXPECT') || c.at('FOR EACH');
  if (!keys) c.fail('KEYS (column, …)');
  if (!later.sequenceBy && !head.from.snapshot && isEnd) {
    c.fail('SEQUENCE BY', 'It names what orders the events of one key, such as SEQUENCE BY changed_at.');
  }
  if (!isEnd)
    c.fail(
      `${Object.values(CLAUSES)
        .map(([phrase]) => phrase)
        .join(', ')} or the end of the statement`,
    );
  const from = { ...head.from, source: withTableFilter(head.from.source, later.where?.condition) };
  return { kind: 'apply-changes', ...head, from, keys, ...later, span: c.since(start) };
}

function usingClause(c: Cursor): ApplyChanges['using'] {
  const { start } = c;
  if (!c.at('USING')) return undefined;
  const { format, ...clauses } = tableClauses(c);
  return format && { format, ...clauses, span: c.since(start) };
}

function fromClause(c: Cursor): ApplyChanges['from'] {
  const { start } = c;
  if (!c.take('FROM'))
    c.fail('FROM', c.at('LOCATION') || c.at('TBLPROPERTIES') ? `Put ${USING_ANY_FORMAT} first.` : undefined);
  const snapshot = (c.atAlias(1) || c.at('(', 1)) && c.take('SNAPSHOT');
  return { snapshot, source: singleSource(c), span: c.since(start) };
}

function laterClauses(c: Cursor): Partial<LaterClauses> {
  const found: Record<string, Clause> = {};
  for (;;) {
    const { start } = c;
    const next = Object.entries(CLAUSES).find(([, [phrase]]) => c.take(phrase));
    if (!next) return found;
    const [name, [phrase, rule]] = next;
    if (found[name]) throw syntaxError(`${phrase} is given twice.`, c.since(start));
    found[name] = { ...rule(c), span: c.since(start) };
  }
}

function keyColumn(c: Cursor): KeyColumn {
  const { parts, span } = qualifiedName(c);
  return { name: parts.join('_'), span, ...(parts.length > 1 && { path: parts }) };
}

function sequenceParts(part: Expression): Expression[] {
  return part.kind === 'row' && part.items.length > 0
    ? part.items.flatMap((item) => sequenceParts(item.expression))
    : [part];
}

function columnChoice(c: Cursor): ColumnChoice {
  if (!c.take('*')) return { except: false, names: c.looseList(identifier) };
  return { except: true, names: c.take('EXCEPT') ? c.bracketedList(identifier) : [] };
}

function scdType(c: Cursor): { scdType: 1 | 2 } {
  if (!/^[12]$/.test(c.peek()?.text ?? '')) c.fail('1 or 2');
  return { scdType: c.next().text === '1' ? 1 : 2 };
}

export function check(c: Cursor): Unplaced<Statement> {
  if (c.take('TABLE')) {
    const table = qualifiedName(c);
    c.expect('AGAINST');
    const against = singleSource(c);
    return { kind: 'check-table', table, against, keys: c.after('KEYS', () => c.bracketedList(identifier)) };
  }
  if (c.take('RULE')) return { kind: 'check-rule', name: identifier(c), ...checkClauses(c) };
  const body = ruleBody(c);
  return body.kind === 'apply-changes'
    ? { kind: 'check-changes', apply: body, ...checkClauses(c) }
    : { kind: 'check-job', job: body, ...checkClauses(c) };
}

function ruleBody(c: Cursor): RuleBody {
  return atApplyChanges(c) ? applyChanges(c) : batchJob(c);
}

export function createRule(c: Cursor, flags: Flags): Unplaced<CreateRule> {
  const name = identifier(c);
  c.expect('AS');
  return { kind: 'create-rule', name, ...flags, body: ruleBody(c) };
}

export function createPipeline(c: Cursor, flags: Flags): Unplaced<CreatePipeline | CreateCapture> {
  const name = identifier(c);
  const options = c.after('OPTIONS', properties) ?? {};
  c.expect('AS');
  if (c.take('CAPTURE INTO')) {
    const into = { database: identifier(c), using: usingClause(c) };
    c.expect('FROM');
    return { kind: 'create-capture', name, ...flags, options, ...into, source: singleSource(c) };
  }
  return { kind: 'create-pipeline', name, ...flags, options, body: ruleBody(c) };
}
