import { BOOLEAN, type DataType, field, type Schema } from '../../core/types.ts';
import { typeText } from '../../sql/metadata.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import {
  type Args,
  asBoolean,
  asInteger,
  asText,
  Builtin,
  byName,
  each,
  type Methods,
  mismatch,
  own,
  PyObject,
  refuse,
  sized,
  type Value,
} from '../python/values.ts';
import { literal, literalType } from './literals.ts';
import { asType } from './types.ts';

export interface KnownColumn {
  readonly name: string;
  readonly type?: DataType;
  /** A struct's fields, where its type is not known. */
  readonly fields?: readonly KnownColumn[];
}

/** Undefined unless every column's type is known. */
export function typedSchema(columns: readonly KnownColumn[] | undefined): Schema | undefined {
  const schema = columns?.flatMap(({ name, type }) => (type ? [field(name, type)] : []));
  return schema?.length === columns?.length ? schema : undefined;
}

/** How tightly an expression binds, which says where it needs brackets. */
export const BINDS = {
  loosest: 0,
  or: 1,
  and: 2,
  not: 3,
  comparison: 4,
  sum: 5,
  product: 6,
  atom: 7,
} as const;

interface Traits {
  readonly binds?: number;
  /** The name that it has by itself, as a plain column does. */
  readonly name?: string;
  readonly alias?: string;
  readonly type?: DataType;
  readonly fields?: readonly KnownColumn[];
  /** `DESC` and the like. */
  readonly direction?: string;
  /** The `WHEN … THEN …` clauses of a `when` that has no `otherwise` yet. */
  readonly cases?: string;
  /** Text of `selectExpr`, which may end in an alias of its own. */
  readonly isVerbatim?: boolean;
}

/** Stands before the name in `df.id`, and says which DataFrame is meant. It matters in a join. */
export const ORIGIN = /\uE002(\d+)\uE003/g;

export class Column extends PyObject {
  readonly label = 'Column';
  readonly sql: string;
  readonly traits: Traits;

  constructor(sql: string, traits: Traits = {}) {
    super();
    this.sql = sized(sql);
    this.traits = traits;
  }

  /** `a`, `t.a`, `` `a b` `` or `t.*`. */
  static named(typed: string, origin?: number): Column {
    const parts = (typed.match(/`(?:[^`]|``)*`|[^.]+/g) ?? []).map((part) =>
      part.startsWith('`') ? part.slice(1, -1).replaceAll('``', '`') : part,
    );
    const sql = parts
      .map((part) => (part === '*' || /^\$\{\w+\}$/.test(part) ? part : quoteName(part)))
      .join('.');
    return new Column(origin === undefined ? sql : `\uE002${origin}\uE003${sql}`, { name: parts.at(-1) });
  }

  get outputName(): string | undefined {
    return this.traits.alias ?? this.traits.name;
  }

  /** As an item of a SELECT list. */
  get selected(): string {
    const { alias } = this.traits;
    return alias === undefined ? this.sql : `${this.sql} AS ${quoteName(alias)}`;
  }

  get sorted(): string {
    return [this.sql, this.traits.direction].filter(Boolean).join(' ');
  }

  within(binds: number): string {
    return (this.traits.binds ?? BINDS.atom) < binds ? `(${this.sql})` : this.sql;
  }

  with(traits: Traits): Column {
    return new Column(this.sql, { ...this.traits, ...traits });
  }

  override attribute(name: string): Value {
    return own(METHODS, name) ? this.method(METHODS, name) : this.item(name);
  }

  override item(key: Value): Column {
    if (typeof key === 'string' && /^\w+$/.test(key))
      return new Column(`${this.within(BINDS.atom)}.${quoteName(key)}`, {
        name: this.traits.name && `${this.traits.name}.${key}`,
        alias: this.traits.name && `${this.traits.name}.${key}`,
      });
    return new Column(`${this.within(BINDS.atom)}[${constant(key).sql}]`);
  }

  override call(): Value {
    return this.refuse(`The method ${this.sql.split('.').at(-1)?.replace(ORIGIN, '')}`);
  }

  override truth(): never {
    return refuse('A Column as a condition of Python');
  }

  override operate(operator: string, other?: Value, isRight = false): Value {
    if (other === undefined) {
      if (operator === '~')
        return new Column(`NOT ${this.within(BINDS.atom)}`, { binds: BINDS.not, type: BOOLEAN });
      return operator === '-'
        ? new Column(`-${this.within(BINDS.atom).replace(/^-.*/, '($&)')}`, { binds: BINDS.product })
        : super.operate(operator);
    }
    if (operator.startsWith('is') && other === null) return operator !== 'is';
    const [left, right] = isRight ? [constant(other), this] : [this, constant(other)];
    if (operator === '**') return new Column(`power(${left.sql}, ${right.sql})`);
    const [spelling, binds] = own(OPERATORS, operator) ?? refuse(`${operator} on a Column`);
    return infix(left, spelling, right, binds);
  }
}

const OPERATORS: Readonly<Record<string, readonly [string, number]>> = {
  '|': ['OR', BINDS.or],
  '&': ['AND', BINDS.and],
  '==': ['=', BINDS.comparison],
  ...Object.fromEntries(['!=', '<', '<=', '>', '>='].map((sign) => [sign, [sign, BINDS.comparison]])),
  ...Object.fromEntries(['+', '-'].map((sign) => [sign, [sign, BINDS.sum]])),
  ...Object.fromEntries(['*', '/', '%'].map((sign) => [sign, [sign, BINDS.product]])),
};

function infix(left: Column, operator: string, right: Column, binds: number): Column {
  const sql = `${left.within(binds === BINDS.comparison ? binds + 1 : binds)} ${operator} ${right.within(binds + 1)}`;
  return new Column(sql, { binds, type: binds <= BINDS.comparison ? BOOLEAN : undefined });
}

/** Where PySpark takes text for a value. */
export function constant(value: Value): Column {
  return value instanceof Column ? value : new Column(literal(value), { type: literalType(value) });
}

/** Where PySpark takes text for a column's name. */
export function column(value: Value): Column {
  return typeof value === 'string' ? Column.named(value) : constant(value);
}

/** Where PySpark takes text for SQL. */
export function expression(value: Value): Column {
  if (value instanceof Column) return value;
  // A comment at its end must not swallow what follows.
  const sql = asText(value).trim().replace(/--.*$/, '$&\n');
  const isName = /^[a-z_][\w.]*$/i.test(sql) && !/^(true|false|null|current_\w+)$/i.test(sql);
  return new Column(
    sql,
    isName ? { name: sql.split('.').at(-1) } : { binds: BINDS.loosest, isVerbatim: true },
  );
}

export function when(earlier: string, args: Args): Column {
  const cases = `${earlier} WHEN ${constant(args.get(0, 'condition')).sql} THEN ${constant(args.get(1, 'value')).sql}`;
  return new Column(`CASE${cases} END`, {
    cases,
    type: constant(args.get(1, 'value')).traits.type === BOOLEAN ? BOOLEAN : undefined,
  });
}

/** The keys of `orderBy`. */
export function sortKeys(args: Args): Column[] {
  const ascending = args.only('ascending').named.get('ascending') ?? true;
  return args.flat
    .map(column)
    .map((key, i) =>
      asBoolean(Array.isArray(ascending) ? (ascending[i] ?? true) : ascending)
        ? key
        : key.with({ direction: 'DESC' }),
    );
}

const predicate = (self: Column, rest: string) =>
  new Column(`${self.within(BINDS.sum)} ${rest}`, { binds: BINDS.comparison, type: BOOLEAN });
const operand = (args: Args, index = 0) => constant(args.get(index, 'other')).within(BINDS.sum);
const calling =
  (name: string) =>
  (self: Column, { positional }: Args) =>
    new Column(`${name}(${[self, ...positional.map(constant)].map(({ sql }) => sql).join(', ')})`);

function casting(keyword: string) {
  return (self: Column, args: Args) => {
    const type = asType(args.get(0, 'dataType'));
    // Spark names the cast of a column after that column.
    return new Column(`${keyword}(${self.sql} AS ${typeText(type)})`, { type, alias: self.outputName });
  };
}

export const DIRECTIONS = [
  'asc',
  'desc',
  'asc_nulls_first',
  'asc_nulls_last',
  'desc_nulls_first',
  'desc_nulls_last',
];
export const directed = (key: Column, direction: string) =>
  key.with({ direction: direction.toUpperCase().replaceAll('_', ' ') });

const METHODS: Methods<Column> = {
  ...each('alias name', (self: Column, args: Args) =>
    args.positional.length > 1 ? refuse('An alias of several names') : self.with({ alias: args.text(0) }),
  ),
  ...each('cast astype', casting('CAST')),
  try_cast: casting('TRY_CAST'),
  ...byName(DIRECTIONS, (direction) => (self: Column) => directed(self, direction)),
  isNull: (self) => predicate(self, 'IS NULL'),
  isNotNull: (self) => predicate(self, 'IS NOT NULL'),
  isin: (self, { flat }) =>
    flat.length === 0
      ? constant(false)
      : predicate(self, `IN (${flat.map((value) => constant(value).sql).join(', ')})`),
  between: (self, args) => predicate(self, `BETWEEN ${operand(args)} AND ${operand(args, 1)}`),
  eqNullSafe: (self, args) => predicate(self, `<=> ${operand(args)}`),
  ...byName(
    ['like', 'ilike', 'rlike'],
    (name) => (self: Column, args: Args) => predicate(self, `${name.toUpperCase()} ${operand(args)}`),
  ),
  ...byName(['contains', 'startswith', 'endswith', 'substr'], calling),
  ...each('getItem getField', (self: Column, args: Args) => self.item(args.get(0))),
  when: (self, args) => when(self.traits.cases ?? refuse('when on this Column'), args),
  otherwise: ({ traits }, args) =>
    new Column(
      `CASE${traits.cases ?? refuse('otherwise on this Column')} ELSE ${constant(args.get(0, 'value')).sql} END`,
      { type: traits.type },
    ),
  over(self, args) {
    const window = args.get(0, 'window');
    return new Column(
      `${self.sql} OVER (${window instanceof WindowSpec ? window.sql : mismatch(window, 'a window')})`,
    );
  },
};

const UNBOUNDED = 2n ** 63n - 1n;

/** `Window` itself is the one with no clauses. */
export class WindowSpec extends PyObject {
  readonly label = 'Window';
  private readonly clauses: { readonly partition?: string; readonly order?: string; readonly frame?: string };

  constructor(clauses: WindowSpec['clauses'] = {}) {
    super();
    this.clauses = clauses;
  }

  get sql(): string {
    const { partition, order, frame } = this.clauses;
    return [partition && `PARTITION BY ${partition}`, order && `ORDER BY ${order}`, frame]
      .filter(Boolean)
      .join(' ');
  }

  override call(): Value {
    return this;
  }

  override attribute(name: string): Value {
    const edge = own({ unboundedPreceding: -UNBOUNDED, unboundedFollowing: UNBOUNDED, currentRow: 0n }, name);
    if (edge !== undefined) return edge;
    const frame = (unit: string) => (args: Args) => ({
      frame: `${unit} BETWEEN ${bound(args.get(0, 'start'))} AND ${bound(args.get(1, 'end'))}`,
    });
    const clause = own<(args: Args) => WindowSpec['clauses']>(
      {
        partitionBy: ({ flat }) => ({ partition: flat.map((key) => column(key).sql).join(', ') }),
        orderBy: (args) => ({
          order: sortKeys(args)
            .map(({ sorted }) => sorted)
            .join(', '),
        }),
        rowsBetween: frame('ROWS'),
        rangeBetween: frame('RANGE'),
      },
      name,
    );
    return clause
      ? new Builtin(`Window.${name}`, (args) => new WindowSpec({ ...this.clauses, ...clause(args) }))
      : super.attribute(name);
  }
}

function bound(value: Value): string {
  const offset = asInteger(value);
  if (offset === 0) return 'CURRENT ROW';
  return `${Math.abs(offset) >= Number(UNBOUNDED) ? 'UNBOUNDED' : Math.abs(offset)} ${offset < 0 ? 'PRECEDING' : 'FOLLOWING'}`;
}
