import { sameName } from '../../../core/schema.ts';
import { tableId } from '../../../sql/jobs/stand-ins.ts';
import { edited, replacing } from '../../../sql/syntax/edits.ts';
import { writesOf } from '../../../sql/syntax/jobs.ts';
import type { Column, Expression, Merge, WriteStatement } from '../../../sql/syntax/tree.ts';
import { lastName, type Part, partsOf } from '../../../sql/syntax/walk.ts';
import { hasAggregate } from '../../../sql/translate/expression/aggregate.ts';
import { type Leaf, leavesOf } from './leaves.ts';
import type { Subject } from './subject.ts';

/** Whether a column of a MERGE is one of its target's. A bare name is taken to be the source's. */
export function isTargets({ alias, table }: Merge, part: Part): boolean {
  const qualifier = part.kind === 'column' ? part.parts.slice(0, -1) : [];
  return qualifier.some((name) => sameName(name, alias?.name ?? lastName(table)));
}

export function readsTarget(merge: Merge, expression: Expression): boolean {
  return partsOf(expression).some((part) => isTargets(merge, part));
}

/** The statements that write the judged table. */
export function judgedWrites({ context, body, judged }: Subject): WriteStatement[] {
  if (body.kind === 'apply-changes') return [];
  return writesOf(body).filter(({ table }) => tableId(context, table) === tableId(context, judged.name));
}

export function judgedMerges(subject: Subject): Merge[] {
  return judgedWrites(subject).filter((write) => write.kind === 'merge');
}

/**
 * Follows the job's names back to the events' columns. It goes by name and not by scope, so it may find more
 * origins than there are. That only guides which events are made up: every finding comes from running the job.
 */
export class Lineage {
  readonly leaves: readonly Leaf[];
  readonly #text: string;
  /** What the job's select lists call their expressions, and what it stores in the judged table's columns. */
  readonly #aliases: (readonly [name: string, value: Expression])[];
  readonly #stored: (readonly [name: string, value: Expression])[];
  /** The structs that a select list spreads, as in `after.*`. */
  readonly #spread: string[];

  constructor(subject: Subject) {
    this.leaves = leavesOf(subject.rows.schema);
    this.#text = subject.text;
    this.#aliases = partsOf(subject.body, 'select', 'row')
      .flatMap(({ items }) => items)
      .flatMap(({ alias, expression }) => {
        if (alias) return [[alias.name, expression] as const];
        const isField = expression.kind === 'column' && (this.leafOf(expression)?.path.length ?? 0) > 1;
        return isField ? [[lastName(expression), expression] as const] : [];
      });
    this.#stored = judgedWrites(subject).flatMap((write) => storedBy(write, subject));
    this.#spread = partsOf(subject.body, 'star').flatMap(({ qualifier }) => qualifier.slice(-1));
  }

  /** The leaf that a column names directly, whatever alias comes before it. */
  leafOf({ parts }: Pick<Column, 'parts'>): Leaf | undefined {
    for (const skipped of parts.keys()) {
      const path = parts.slice(skipped).join('.');
      const found = this.leaves.find((leaf) => sameName(leaf.path.join('.'), path));
      if (found) return found;
    }
    return undefined;
  }

  /** The leaves whose values an expression can take on. Those that only choose among values are left out. */
  origins(tree: unknown): Leaf[] {
    return this.#follow(tree, valueColumns, new Set());
  }

  /** Every leaf that an expression depends on, outside windows. */
  reads(tree: unknown): Leaf[] {
    return this.#follow(tree, allColumns, new Set());
  }

  /** The same as `origins`, for a column of the judged table. */
  originsOfStored(name: string): Leaf[] {
    const values = this.storedIn(name);
    return this.origins(values.length > 0 ? values : { kind: 'column', parts: [name] });
  }

  storedIn(name: string): Expression[] {
    return this.#stored.filter(([column]) => sameName(column, name)).map(([, value]) => value);
  }

  /** An expression as Spark SQL over the events' own columns. Undefined if it needs more than one event. */
  overBatch(expression: Expression, within: readonly Expression[] = []): string | undefined {
    const parts = partsOf(expression, 'query', 'call');
    if (parts.some((part) => part.kind === 'query' || part.over || hasAggregate(part))) return undefined;
    const edits = [];
    for (const column of allColumns(expression)) {
      const name = this.nameOverBatch(column, [...within, expression]);
      if (name === undefined) return undefined;
      edits.push(replacing(column, name));
    }
    return edited(this.#text, edits, expression.span);
  }

  nameOverBatch(column: Pick<Column, 'parts'>, within: readonly Expression[] = []): string | undefined {
    const leaf = this.leafOf(column);
    const alias = this.#aliases.find(
      ([name, value]) => sameName(name, lastName(column)) && !within.includes(value),
    );
    if (!alias || (leaf && leaf.path.length > 1))
      return (leaf ?? this.#spreadLeaves(lastName(column))[0])?.text;
    const text = this.overBatch(alias[1], within);
    if (text === undefined) return leaf?.text;
    return ['column', 'call', 'cast', 'case', 'literal'].includes(alias[1].kind) ? text : `(${text})`;
  }

  #follow(tree: unknown, columnsOf: (tree: unknown) => Column[], seen: Set<string>): Leaf[] {
    const found = columnsOf(tree).flatMap((column) => {
      const leaf = this.leafOf(column);
      const name = lastName(column).toLowerCase();
      if (seen.has(name) || (leaf && leaf.path.length > 1)) return leaf ?? [];
      seen.add(name);
      const values = this.#aliases.filter(([alias]) => sameName(alias, name)).map(([, value]) => value);
      return [...(leaf ? [leaf] : []), ...this.#spreadLeaves(name), ...this.#follow(values, columnsOf, seen)];
    });
    return [...new Set(found)];
  }

  #spreadLeaves(name: string): Leaf[] {
    return this.leaves.filter(
      (leaf) =>
        sameName(leaf.name, name) && this.#spread.some((parent) => sameName(parent, leaf.path.at(-2) ?? '')),
    );
  }
}

function storedBy(write: WriteStatement, subject: Subject): (readonly [string, Expression])[] {
  if (write.kind === 'merge') {
    return write.clauses
      .toSorted((a, b) => Number(b.action === 'insert') - Number(a.action === 'insert'))
      .flatMap(({ assignments }) => (assignments === '*' ? [] : assignments))
      .filter(({ value }) => !readsTarget(write, value))
      .map(({ column, value }) => [lastName(column), value]);
  }
  if (write.kind !== 'insert' || write.byName || write.query.body.kind !== 'select') return [];
  const { items } = write.query.body;
  const columns = write.columns.length > 0 ? write.columns : subject.judged.definition.schema;
  if (items.some(({ expression }) => expression.kind === 'star')) return [];
  return items.flatMap(({ expression }, i) => (columns[i] ? [[columns[i].name, expression] as const] : []));
}

function columnsBy(children: (part: Part) => unknown): (tree: unknown) => Column[] {
  return function walk(tree): Column[] {
    if (typeof tree !== 'object' || tree === null) return [];
    const part = tree as Part;
    if (part.kind === 'column') return [part];
    return Object.values(children(part) ?? part).flatMap(walk);
  };
}

const allColumns = columnsBy((part) => (part.kind === 'call' ? [part.args, part.filter] : undefined));

const valueColumns = columnsBy((part) => {
  if (part.kind === 'case') return [part.branches.map(({ result }) => result), part.otherwise];
  if (part.kind === 'select') return part.items;
  if (part.kind !== 'call') return undefined;
  if (part.name === 'if') return part.args.slice(1);
  return /^(max|min)_by$/.test(part.name) ? part.args.slice(0, 1) : part.args;
});
