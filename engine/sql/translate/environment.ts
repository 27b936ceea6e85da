import type { DataType, Schema } from '../../core/types.ts';
import type { Duck } from '../../duck/duck.ts';
import type { Bound } from '../../table/format.ts';
import type { CreateFunction, FunctionSource, Join, TableSource } from '../syntax/tree.ts';

/** What a query can see. Each method is called once per mention in the query. */
export interface Environment {
  /** Works out constant arguments. */
  readonly duck: Duck;
  readonly timeZone: string;
  /** The statement's start, in epoch milliseconds. */
  readonly now: number;
  readonly database: string;
  /** A table, view or path, with its time travel and STREAM. Common tables never get here. */
  table(source: TableSource): Promise<Readable>;
  /** Undefined for an unknown name. `range` and generators such as `explode` never get here. */
  tableFunction(source: FunctionSource): Promise<Readable | undefined>;
  /** Undefined for an unknown name. Built-in functions never get here. */
  sqlFunction?(name: string, caller: SqlFunction | undefined): Promise<SqlFunction | undefined>;
  /** Is told the columns of a join that goes by their names. */
  onJoin?(join: Join, names: readonly string[]): void;
}

/** A function that a user wrote in SQL. */
export interface SqlFunction {
  readonly id: string;
  /** The database that was current when it was made. */
  readonly database: string;
  readonly definition: CreateFunction;
}

export interface Readable {
  /** What `*` gives, in order. */
  readonly schema: Schema;
  /** Columns that resolve by name only, such as `_position`. */
  readonly hidden?: Schema;
  /** What may come before a column's name when there is no alias. By default, the name as typed. */
  readonly qualifier?: readonly string[];
  /** A SELECT whose first columns are `schema` and then `hidden`. It may ignore `bounds`. */
  read(bounds: readonly Bound[]): Promise<string>;
}

/** DuckDB SQL that gives `duckType(type)`, and is safe as an operand without brackets. */
export interface Typed {
  readonly sql: string;
  readonly type: DataType;
}

/** A relation in the caller's own FROM clause, whose columns have the schema's names. */
export interface InScope {
  /** Its alias in the caller's SQL. Without one, its columns are written bare. */
  readonly alias?: string;
  /** What the user may write before a column's name: `['t']`, or `['shop', 'orders']`, which allows `orders`. */
  readonly qualifier?: readonly string[];
  readonly schema: Schema;
  readonly hidden?: Schema;
}
