import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import type { ReadOptions, Remark, Step } from '../draft.ts';
import { keyOf, objectionTo, parseOpen, tablesRead, tablesWritten } from '../parsing.ts';
import type { Node } from '../python/syntax.ts';
import { NotUnderstood, own, sized, type Unknown, type Value } from '../python/values.ts';
import type { KnownColumn } from './column.ts';

/** Tables that were read at one moment, each with the number of writes that it had had by then. */
export type Pins = ReadonlyMap<string, number>;

export interface KnownTable {
  readonly columns?: readonly KnownColumn[];
  /** The options that defined it. */
  readonly properties?: ReadonlyMap<string, string>;
}

export interface View {
  /** In the SQL. A name that the job uses again gets a number, since earlier DataFrames still read the old view. */
  readonly name: string;
  readonly reads: ReadonlySet<string>;
  readonly pins: Pins;
  readonly columns?: readonly KnownColumn[];
}

/** A statement that can run ahead of its place: it makes something if that is missing, and reads nothing. */
export const isDefinition = ({ sql }: Step) =>
  /^CREATE (TABLE|DATABASE) IF NOT EXISTS\b/i.test(sql) && !/\bSELECT\b/i.test(sql);

export const AFTER_ERROR = 'A write that is made only after an error is not understood.';

/** The SQL that a PySpark job amounts to so far, and what it has made. */
export class Script {
  steps: Step[] = [];
  /** The views of `createDataFrame`. They read nothing, so they can all come first. */
  readonly literals: Step[] = [];
  readonly widgets = new Map<string, Value>();
  readonly problems = new Map<string, Remark>();
  readonly notes = new Map<string, Remark>();
  readonly variables = new Set<string>();
  readonly inputs = new Set<string>();
  readonly schemas: Record<string, string> = {};
  /** By `key`. */
  readonly tables = new Map<string, KnownTable>();
  readonly views = new Map<string, View>();
  readonly source: string;
  readonly options: ReadOptions;
  session: Value = null;
  statement: () => Node | undefined = () => undefined;
  /** Set while following code that the job may or may not reach. */
  doubt: Unknown | undefined;
  /** Set while following the code that makes a missing table, of which only the table's definition is kept. */
  isFirstLoad = false;
  /** Set while following the code that runs when the table is missing, in a job that brings all its own rows. */
  expectsNoTable = false;
  hasInputs = false;
  hasOwnRows = false;
  /** Counts `DeltaTable.forPath` and the like on tables that the job has not made, which fail if there is none. */
  tablesAssumed = 0;
  private readonly writes = new Map<string, number>();
  private readonly results: { readonly sql: string; readonly pins: Pins }[] = [];
  private readonly taken: Set<string>;

  constructor(source: string, options: ReadOptions) {
    this.source = source;
    this.options = options;
    const relations = source.matchAll(
      /(?:(?:table|view|forName|insertInto|writeTo)\([\w, ]{0,40}f?["']|\b(?:from|join|using|into|table|view)\s+)(\w+)/gi,
    );
    this.taken = new Set(Array.from(relations, ([, name = '']) => name.toLowerCase()));
  }

  get line(): number {
    return this.statement()?.line ?? 1;
  }

  /** Adds a statement, or refuses one that Headpond could not run. */
  emit(text: string, { pins, batch }: { readonly pins?: Pins; readonly batch?: string } = {}): void {
    if (this.doubt) throw new NotUnderstood(this.doubt);
    this.requireFresh(pins);
    const sql = this.expand(text);
    const objection = objectionTo(sql);
    if (objection) throw new NotUnderstood(objection);
    const { line = 1, lastLine = line } = this.statement() ?? {};
    this.steps.push({ sql, line, lastLine, ...(batch && { batch }) });
    for (const key of tablesWritten(parseOpen(sql)).map(keyOf))
      this.writes.set(key, (this.writes.get(key) ?? 0) + 1);
  }

  /** The job fails at the current statement. */
  raise(): void {
    const text = this.statement()?.text.replace(/\s+/g, ' ') ?? '';
    if (this.isFirstLoad || this.doubt?.reason === AFTER_ERROR) return;
    if (this.doubt) this.note('The job may stop with an error here, and the SQL goes on.');
    else this.emit(`SELECT raise_error(${quoteString(text)})`);
  }

  /** The statements that `work` would add. */
  capture(work: () => void): Step[] {
    const outer = this.steps;
    this.steps = [];
    try {
      work();
      return this.steps;
    } catch (error) {
      // What was written before the job stopped still counts.
      outer.push(...this.steps);
      throw error;
    } finally {
      this.steps = outer;
    }
  }

  /** Runs `work` with some of this script's modes changed. */
  with(modes: Partial<Pick<Script, 'doubt' | 'isFirstLoad' | 'expectsNoTable'>>, work: () => void): void {
    const { doubt, isFirstLoad, expectsNoTable } = this;
    Object.assign(this, modes);
    try {
      work();
    } finally {
      Object.assign(this, { doubt, isFirstLoad, expectsNoTable });
    }
  }

  report({ reason, line }: Pick<Unknown, 'reason' | 'line'>): void {
    const { line: first = line, lastLine = line } = this.statement() ?? {};
    const isElsewhere = line < first || line > lastLine;
    const key = `${line} ${reason}`;
    if (!this.problems.has(key))
      this.problems.set(key, {
        line,
        message: isElsewhere ? `${reason} Line ${first} depends on it.` : reason,
      });
  }

  note(message: string, line = this.line): void {
    this.notes.set(`${line} ${message}`, { line, message });
  }

  /** A parameter's value: the one given, or else the job's default, or else `${name}`. */
  variable(typed: string, fallback?: Value): Value {
    const name = typed.replace(/\W/g, '_');
    const given = own(this.options.variables ?? {}, name);
    if (given !== undefined) return given;
    if (fallback !== undefined) {
      this.note(`${name} is not given, so it has its default.`);
      return fallback;
    }
    this.variables.add(name);
    return `\${${name}}`;
  }

  /** The columns that the user gave for an input, under its name in the job or in the SQL. */
  givenColumns(typed: string, relation: string): KnownColumn[] | undefined {
    const { columns = {} } = this.options;
    return (own(columns, typed) ?? own(columns, relation))?.map((name) => ({ name }));
  }

  /** A name for a view or a common table that hides nothing. */
  newName(wanted: string): string {
    const stem = wanted.replace(/\W/g, '_');
    const isFree = (name: string) =>
      !this.taken.has(name.toLowerCase()) && !this.views.has(name.toLowerCase()) && quoteName(name) === name;
    let name = stem;
    for (let n = 2; !isFree(name); n++) name = `${stem}_${n}`;
    this.reserve(name);
    return name;
  }

  reserve(name: string): void {
    this.taken.add(name.toLowerCase());
  }

  /** How `tables`, `reads` and `pins` spell a table's SQL name. */
  key(table: string): string {
    const [source] = tablesRead(parseOpen(`SELECT * FROM ${table}`));
    return source ? keyOf(source.name) : table;
  }

  pin(tables: Iterable<string>): Pins {
    return new Map(Array.from(tables, (table) => [table, this.writes.get(table) ?? 0]));
  }

  /** Text that stands for a value which the job has fetched. It becomes a subquery, if that would still give the same. */
  result(sql: string, pins: Pins): string {
    return `\uE000${this.results.push({ sql, pins }) - 1}\uE001`;
  }

  /** What the fetched values in some text were read from. */
  pinsIn(text: string): Pins {
    const results = Array.from(
      text.matchAll(/\uE000(\d+)\uE001/g),
      ([, index]) => this.results[Number(index)],
    );
    return new Map(results.flatMap((result) => (result ? [...this.pinsIn(result.sql), ...result.pins] : [])));
  }

  expand(text: string): string {
    // In Python's text the value sits between quotes. As a subquery it needs none.
    return sized(
      text.replace(/(["']?)\uE000(\d+)\uE001\1/g, (_, _quote, index: string, at: number) => {
        const { sql = '', pins } = this.results[Number(index)] ?? {};
        if ((text.slice(0, at).match(/(?<!\\)'/g)?.length ?? 0) % 2 === 1)
          throw new NotUnderstood('A fetched value is put inside other text, which is not understood.');
        this.requireFresh(pins);
        return this.expand(sql);
      }),
    );
  }

  private requireFresh(pins: Pins | undefined): void {
    for (const [table, writes] of pins ?? []) {
      if (writes !== (this.writes.get(table) ?? 0))
        throw new NotUnderstood(
          `This uses what was read from ${table} before it was written, and SQL would read it again.`,
        );
    }
  }
}
