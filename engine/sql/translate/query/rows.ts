import type { Field } from '../../../core/types.ts';
import { charWidth } from '../../metadata.ts';
import type { Context } from '../context.ts';
import type { Column, Rows } from '../scope.ts';

/** Rows as a FROM item, whose columns have fresh names. */
export function openRows({ sql, schema }: Rows, context: Context, qualifier: readonly string[] = []) {
  const columns = schema.map((column) => storedColumn(column, qualifier, context.freshName()));
  return { from: `(${sql}) ${aliasFor(columns, context)}`, columns };
}

export function storedColumn(column: Field, qualifier: readonly string[], sql: string): Column {
  return { name: column.name, type: column.type, width: charWidth(column), qualifier, sql };
}

export function aliasFor(columns: readonly Column[], context: Context): string {
  const names = columns.map(({ sql }) => sql).join(', ');
  return context.freshName() + (names && `(${names})`);
}

/** Columns that are worked out before the SELECT list, because they are read twice or hold a window. */
export class Steps {
  readonly #context: Context;
  readonly #steps: { name: string; sql: string }[] = [];

  constructor(context: Context) {
    this.#context = context;
  }

  add(sql: string): string {
    const name = this.#context.freshName();
    this.#steps.push({ name, sql });
    return name;
  }

  /** As `add`, but equal SQL is worked out once. */
  once(sql: string): string {
    return this.#steps.find((step) => step.sql === sql)?.name ?? this.add(sql);
  }

  get items(): string[] {
    return this.#steps.map(({ name, sql }) => `${sql} AS ${name}`);
  }

  /** `from`, which may end in a WHERE, with these columns too. A step that reads another goes in a later SELECT. */
  over(from: string): string {
    const layers: { name: string; sql: string }[][] = [];
    for (const step of this.#steps) {
      const reads = new Set(step.sql.match(/_hp\d+/g));
      // Two unnests in one SELECT would run side by side, and not multiply.
      const multiplies = step.sql.startsWith('unnest(');
      const depth =
        layers.findLastIndex((layer) => multiplies || layer.some(({ name }) => reads.has(name))) + 1;
      (layers[depth] ??= []).push(step);
    }
    return layers.reduce(
      (inner, layer) =>
        `(SELECT *, ${layer.map(({ name, sql }) => `${sql} AS ${name}`).join(', ')} FROM ${inner})`,
      from,
    );
  }
}
