import { STRING } from '../../../core/types.ts';
import type { Call, Expression, Frame, FrameBound, Literal, NamedArgument, WindowSpec } from '../tree.ts';
import { type Cursor, identifier, lowerCase, nameOrString } from './cursor.ts';
import { expression, sortKey, valueExpression } from './expression.ts';

type Head = Pick<Call, 'name' | 'args'> & Partial<Pick<Call, 'named' | 'distinct' | 'nulls'>>;

const TIME_UNIT = /^(YEAR|QUARTER|MONTH|WEEK|DAY|DAYOFYEAR|HOUR|MINUTE|(MILLI|MICRO)?SECOND)$/;
const TRIMS = { BOTH: 'trim', LEADING: 'ltrim', TRAILING: 'rtrim' };

/** What follows a function's name. */
export function call(c: Cursor, start: number, name: string): Call {
  const head = keywordForm(c, name) ?? plainForm(c, name);
  const withinGroup = c.after('WITHIN GROUP', () =>
    c.bracketed(() => c.expect('ORDER BY') && c.list(sortKey)),
  );
  const filter = c.after('FILTER ( WHERE', expression);
  if (filter) c.expect(')');
  const nulls = nullTreatment(c) ?? head.nulls;
  const over = c.after('OVER', windowSpec);
  return { kind: 'call', named: [], ...head, withinGroup, filter, nulls, over, span: c.since(start) };
}

function plainForm(c: Cursor, name: string): Head {
  c.expect('(');
  const distinct = !c.at(')', 1) && !c.at(',', 1) && c.choose('DISTINCT', 'ALL') === 'DISTINCT';
  const head = { name, distinct, ...callArguments(c), nulls: nullTreatment(c) };
  if (!c.take(')')) c.fail('a comma or ")"');
  return head;
}

export function callArguments(c: Cursor): Pick<Call, 'args' | 'named'> {
  const args: Expression[] = [];
  const named: NamedArgument[] = [];
  if (c.at(')')) return { args, named };
  do {
    const { start } = c;
    if (c.at('=>', 1)) {
      const { name } = identifier(c);
      c.next();
      named.push({ name, value: expression(c), span: c.since(start) });
    } else if (named.length > 0) {
      c.fail('name => value', 'Arguments without names go first. A name with dots goes in backticks.');
    } else {
      args.push(expression(c));
    }
  } while (c.take(','));
  return { args, named };
}

function nullTreatment(c: Cursor): Call['nulls'] {
  if (c.take('IGNORE NULLS')) return 'ignore';
  return c.take('RESPECT NULLS') ? 'respect' : undefined;
}

function keywordForm(c: Cursor, name: string): Head | undefined {
  const form = (rule: () => Expression[], as = name): Head => ({ name: as, args: c.bracketed(rule) });
  const keyed = (...keywords: string[]) => [
    valueExpression(c),
    ...keywords.flatMap((word) => c.after(word, valueExpression) ?? []),
  ];
  switch (name) {
    case 'extract':
      return has(c, 'FROM') ? form(() => [unit(c), c.expect('FROM') && valueExpression(c)]) : undefined;
    case 'substring':
    case 'substr':
      return has(c, 'FROM') ? form(() => keyed('FROM', 'FOR')) : undefined;
    case 'position':
      return has(c, 'IN') ? form(() => keyed('IN')) : undefined;
    case 'overlay':
      return has(c, 'PLACING') ? form(() => keyed('PLACING', 'FROM', 'FOR')) : undefined;
    case 'trim':
      return has(c, 'FROM') ? c.bracketed(trim) : undefined;
    case 'timestampadd':
    case 'dateadd':
    case 'date_add':
    case 'timestampdiff':
    case 'datediff':
    case 'date_diff':
    case 'timediff': {
      if (!TIME_UNIT.test(c.spelling(1)) || !c.at(',', 2) || !has(c, ',', 3)) return undefined;
      const withUnit = () => [unit(c), ...(c.expect(',') && c.list(expression))];
      return form(withUnit, name.endsWith('add') ? 'timestampadd' : 'timestampdiff');
    }
    default:
      return undefined;
  }
}

/** Whether a word is directly inside the brackets that come next. */
function has(c: Cursor, word: string, from = 1): boolean {
  const end = c.closer() ?? 0;
  for (let ahead = from; ahead < end; ahead = (c.closer(ahead) ?? ahead) + 1) {
    if (c.spelling(ahead) === word && c.spelling(ahead - 1) !== 'DISTINCT') return true;
  }
  return false;
}

function unit(c: Cursor): Literal {
  return c.placed(() => ({ kind: 'literal', type: STRING, text: nameOrString(c) }));
}

function trim(c: Cursor): Head {
  const name = TRIMS[c.choose('BOTH', 'LEADING', 'TRAILING') ?? 'BOTH'];
  const characters = c.at('FROM') ? [] : [valueExpression(c)];
  c.expect('FROM');
  return { name, args: [...characters, valueExpression(c)] };
}

export function windowSpec(c: Cursor): WindowSpec {
  const { start } = c;
  if (!c.take('(')) return { base: identifier(c), partitionBy: [], orderBy: [], span: c.since(start) };
  const base = c.atName() && !c.at('BY', 1) && !c.at('ROWS') && !c.at('RANGE') ? identifier(c) : undefined;
  if (base && !c.at(')'))
    c.fail('")"', 'A named window takes no further clauses. Write the whole window out.');
  const partitionBy = c.take('PARTITION BY', 'DISTRIBUTE BY', 'CLUSTER BY') ? c.list(expression) : [];
  const orderBy = c.take('ORDER BY', 'SORT BY') ? c.list(sortKey) : [];
  const frame = windowFrame(c);
  c.expect(')');
  return { base, partitionBy, orderBy, frame, span: c.since(start) };
}

function windowFrame(c: Cursor): Frame | undefined {
  const word = c.choose('ROWS', 'RANGE');
  if (!word) return undefined;
  if (!c.take('BETWEEN'))
    return { unit: lowerCase(word), start: frameBound(c), end: { kind: 'current-row' } };
  const start = frameBound(c);
  c.expect('AND');
  return { unit: lowerCase(word), start, end: frameBound(c) };
}

function frameBound(c: Cursor): FrameBound {
  if (c.take('CURRENT ROW')) return { kind: 'current-row' };
  const offset = c.take('UNBOUNDED') ? undefined : valueExpression(c);
  const kind = lowerCase(c.expect('PRECEDING', 'FOLLOWING'));
  return offset ? { kind, offset } : { kind: `unbounded-${kind}` };
}
