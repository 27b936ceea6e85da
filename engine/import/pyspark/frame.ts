import { sameName } from '../../core/schema.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { refuse, sized } from '../python/values.ts';
import { bracketed } from '../sql-text.ts';
import { BINDS, type Column, type KnownColumn, ORIGIN } from './column.ts';
import type { Pins, Script } from './script.ts';

interface Select {
  /** Its FROM clause. It is a function, since a view is defined only if something comes to read it. */
  readonly from: () => string;
  /** The frames that `from` names as common tables. */
  readonly uses: readonly Frame[];
  /** The frame that `from` names, if it names just one. */
  readonly unaliased?: Frame;
  /** In a join, what qualifies the columns of each side. */
  readonly sides?: readonly { readonly frame: Frame; readonly alias: string }[];
  readonly where?: readonly Column[];
  readonly items?: readonly string[];
  readonly isDistinct?: boolean;
  readonly groupBy?: readonly string[];
  readonly orderBy?: readonly Column[];
  readonly limit?: number;
  /** A whole query, in place of all the clauses. */
  readonly query?: () => string;
}

export interface Facts {
  /** Undefined unless the job says what they all are. */
  readonly columns?: readonly KnownColumn[];
  /** Names that the job has used, so they are columns even if `columns` is not known. */
  readonly mentioned?: readonly string[];
  /** Set once a column has had to move to the end, which matters wherever columns go by position. */
  readonly isReordered?: boolean;
  /** The order that Spark happens to keep from an earlier `orderBy`. */
  readonly order?: readonly Column[];
  /** Columns that were replaced, each with the frames that still had the old one. */
  readonly replaced?: readonly { readonly name: string; readonly before: ReadonlySet<number> }[];
  readonly alias?: string;
  readonly reads: ReadonlySet<string>;
  readonly pins: Pins;
  /** For a stream, the relation whose batches it holds. */
  readonly stream?: string;
  /** Set for Kafka's messages, until they are parsed into columns. */
  readonly isRaw?: boolean;
}

const MAX_STEPS = 300;
let frames = 0;

/** A DataFrame's query. Calls fill in one SELECT for as long as that keeps their meaning, and then start another. */
export class Frame {
  readonly id = frames++;
  readonly script: Script;
  readonly select: Select;
  readonly facts: Facts;
  readonly lineage: ReadonlySet<number>;
  /** The variable that holds it, which names it in the SQL. */
  variable: string | undefined;
  private commonName: string | undefined;

  constructor(script: Script, select: Select, facts: Facts, parents: readonly Frame[] = []) {
    this.script = script;
    this.select = select;
    this.facts = facts;
    this.lineage = new Set([this.id, ...parents.flatMap(({ lineage }) => [...lineage])]);
    if (this.lineage.size > MAX_STEPS) refuse(`A DataFrame of more than ${MAX_STEPS} steps`);
  }

  static of(script: Script, relation: string | (() => string), facts: Partial<Facts>): Frame {
    const from = typeof relation === 'string' ? () => relation : relation;
    return new Frame(script, { from, uses: [] }, { reads: new Set(), pins: new Map(), ...facts });
  }

  /** A whole query over other frames, which it names by their `reference`. */
  static over(inputs: readonly [Frame, ...Frame[]], query: () => string, facts: Partial<Facts>): Frame {
    const [{ script }] = inputs;
    return new Frame(
      script,
      { from: query, query, uses: inputs.flatMap((input) => input.needs) },
      { ...combined(inputs), ...facts },
      inputs,
    );
  }

  private get isFiltered(): boolean {
    return this.select.where !== undefined || this.isShaped;
  }

  /** Whether its columns or rows are no longer those of its FROM clause. */
  private get isShaped(): boolean {
    const { items, isDistinct, groupBy, orderBy, limit, query } = this.select;
    return [items, isDistinct, groupBy, orderBy, limit, query].some((clause) => clause !== undefined);
  }

  private get isRelation(): boolean {
    return !this.isFiltered && !this.select.sides && this.facts.alias === undefined;
  }

  /** The common tables that `reference` relies on. */
  get needs(): readonly Frame[] {
    return this.isRelation ? this.select.uses : [this];
  }

  /** How a FROM clause names it. */
  reference(): string {
    return this.isRelation
      ? this.select.from()
      : (this.commonName ??= this.script.newName(this.variable ?? 'step'));
  }

  /** A SELECT that has room for a filter and a list of columns. */
  get open(): Frame {
    return this.isShaped ? this.nested(this.facts.alias) : this;
  }

  nested(alias?: string): Frame {
    const inner = this.withoutAlias();
    const from = () => `${inner.reference()}${alias === undefined ? '' : ` ${quoteName(alias)}`}`;
    return new Frame(this.script, { from, uses: inner.needs, unaliased: inner }, { ...this.facts, alias }, [
      this,
    ]);
  }

  /** The same rows, without a step that only gave them an alias. */
  withoutAlias(): Frame {
    return !this.isFiltered && this.select.unaliased ? this.select.unaliased : this;
  }

  with(select: Partial<Select>, facts: Partial<Facts> = {}): Frame {
    return new Frame(this.script, { ...this.select, ...select }, { ...this.facts, ...facts }, [this]);
  }

  /** Its pins if it were read now. */
  pinned(): Pins {
    return new Map([...this.script.pin(this.facts.reads), ...this.facts.pins]);
  }

  /** Gives `df.id` the alias of its side of a join. */
  resolve(sql: string): string {
    return qualified(sql, this.select.sides);
  }

  /** Spark reads `df.a` as that DataFrame's own column even after a later step has replaced it, which SQL cannot. */
  private requireCurrent(sql: string): void {
    for (const [, id, typed = ''] of sql.matchAll(/\uE002(\d+)\uE003(\w+|`[^`]*`)/g)) {
      const isOld = this.facts.replaced?.some(
        ({ name, before }) => before.has(Number(id)) && sameName(quoteName(name), typed),
      );
      if (isOld) refuse(`An earlier DataFrame's ${typed}, which has since been replaced,`);
    }
  }

  filter(condition: Column): Frame {
    this.requireCurrent(condition.sql);
    const { open } = this;
    return open.with(
      { where: [...(open.select.where ?? []), condition] },
      { mentioned: this.mentioning(condition.sql) },
    );
  }

  project(items: readonly string[], columns: Facts['columns'], facts: Partial<Facts> = {}): Frame {
    this.requireCurrent(items.join());
    return this.open.with(
      { items },
      { columns, mentioned: columns?.map(({ name }) => name) ?? this.mentioning(items.join()), ...facts },
    );
  }

  /** Whether it has a column. Where its columns are not known, it has those that the job has named. */
  has(name: string, sql = ''): boolean {
    return (this.facts.columns?.map((column) => column.name) ?? this.mentioning(sql)).some((other) =>
      sameName(other, name),
    );
  }

  mentioning(sql: string): string[] {
    const words = sql.replace(/'(?:[^'\\]|\\.)*'|\bAS \w+\)|\w+\s*\(/g, ' ').match(/\w+/g) ?? [];
    return [...new Set([...(this.facts.mentioned ?? []), ...words])];
  }

  join(
    right: Frame,
    type: string,
    condition: (resolve: (sql: string) => string) => string,
    columns: Facts['columns'],
  ): Frame {
    const sideOf = (frame: Frame) => ({
      frame,
      alias: frame.facts.alias ?? this.script.newName(frame.variable?.charAt(0) ?? 't'),
    });
    const isChain = this.select.sides && !this.isFiltered;
    const [first, second] = [isChain ? undefined : sideOf(this), sideOf(right)];
    const sides = [...(first ? [first] : (this.select.sides ?? [])), second];
    const text = ({ frame, alias }: typeof second) =>
      `${frame.withoutAlias().reference()} ${quoteName(alias)}`;
    const on = condition((sql) => qualified(sql, sides));
    const from = () => `${first ? text(first) : this.select.from()}\n${type} ${text(second)}${on}`;
    const uses = [...(first ? this.withoutAlias().needs : this.select.uses), ...right.withoutAlias().needs];
    const mentioned = [this, right].flatMap((frame) => frame.mentioning(''));
    return new Frame(this.script, { from, uses, sides }, { ...combined([this, right]), columns, mentioned }, [
      this,
      right,
    ]);
  }

  /** Its whole query, with the common tables that it needs. */
  sql(): string {
    const needed = new Set<Frame>();
    const visit = (frame: Frame) => {
      if (needed.has(frame)) return;
      frame.select.uses.forEach(visit);
      needed.add(frame);
    };
    this.select.uses.forEach(visit);
    const common = [...needed].map((frame) => `${frame.reference()} AS ${bracketed(frame.ownSql())}`);
    const own = this.ownSql();
    if (common.length === 0) return own;
    return sized(`WITH ${common.join(',\n')}\n${/^WITH\b/i.test(own) ? bracketed(own) : own}`);
  }

  /** As the source of a MERGE. */
  source(): string {
    const rows = this.withoutAlias();
    return rows.isRelation && rows.select.uses.length === 0 ? rows.reference() : bracketed(rows.sql());
  }

  private ownSql(): string {
    const {
      from,
      items = ['*'],
      isDistinct,
      where = [],
      groupBy = [],
      orderBy = [],
      limit,
      query,
    } = this.select;
    if (query) return query();
    const list = items.join(', ').length > 90 ? `\n  ${items.join(',\n  ')}` : ` ${items.join(', ')}`;
    const clauses = [
      `SELECT${isDistinct ? ' DISTINCT' : ''}${list}`,
      `FROM ${from()}`,
      where.length > 0 &&
        `WHERE ${where.map((part) => part.within(where.length > 1 ? BINDS.and : BINDS.loosest)).join(' AND ')}`,
      groupBy.length > 0 && `GROUP BY ${groupBy.join(', ')}`,
      orderBy.length > 0 && `ORDER BY ${orderBy.map(({ sorted }) => sorted).join(', ')}`,
      limit !== undefined && `LIMIT ${limit}`,
    ]
      .filter((clause) => typeof clause === 'string')
      .map((clause) => this.resolve(clause));
    return clauses.join(clauses.join(' ').length > 70 || clauses.join().includes('\n') ? '\n' : ' ');
  }
}

function combined(inputs: readonly Frame[]): Facts {
  return {
    reads: new Set(inputs.flatMap(({ facts }) => [...facts.reads])),
    // Of two readings of one table, the older decides.
    pins: new Map(inputs.flatMap(({ facts }) => [...facts.pins]).sort(([, a], [, b]) => b - a)),
    stream: inputs.find(({ facts }) => facts.stream)?.facts.stream,
    isReordered: inputs.some(({ facts }) => facts.isReordered),
  };
}

export function qualified(sql: string, sides: Select['sides']): string {
  return sql.replace(ORIGIN, (_, id: string) => {
    if (!sides) return '';
    const exact = sides.filter(({ frame }) => frame.id === Number(id));
    const [side, other] =
      exact.length > 0 ? exact : sides.filter(({ frame }) => frame.lineage.has(Number(id)));
    if (other) refuse('A column that both sides of a join could mean');
    return side ? `${quoteName(side.alias)}.` : '';
  });
}
