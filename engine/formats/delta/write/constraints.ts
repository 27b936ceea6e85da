import { BOOLEAN, type DataType, type Field, isNested, type Schema } from '../../../core/types.ts';
import { raise } from '../../../duck/errors.ts';
import { ident, text } from '../../../duck/quote.ts';
import { member } from '../../../duck/reshape.ts';
import type { Job } from '../../../table/job.ts';
import type { Metadata } from '../log/actions.ts';
import { allFields, GENERATION, INVARIANT, textMetadata } from '../metadata/fields.ts';
import { layoutOf } from '../metadata/layout.ts';
import { constraintsOf } from '../metadata/properties.ts';

/** Turns a Spark SQL expression over `schema` into DuckDB SQL of `type`, whose column names are unqualified. */
export type CompileExpression = (
  job: Job,
  expression: string,
  schema: Schema,
  type: DataType,
) => string | Promise<string>;

/** What every row of a table must satisfy, and the columns that are worked out from the others. */
export interface Constraints {
  readonly schema: Schema;
  readonly generated: readonly { readonly column: Field; readonly sql: string }[];
  readonly checks: readonly Check[];
}

export interface Check {
  readonly name: string;
  /** SQL that is true for a row that breaks it. */
  readonly broken: string;
}

const SHOWN_COLUMNS = 8;

export async function compileConstraints(
  job: Job,
  metadata: Metadata,
  compile: CompileExpression,
): Promise<Constraints> {
  const { schema, partitionColumns } = layoutOf(metadata);
  const checks = schema.flatMap((column) => {
    // Delta stores an empty partition value as null.
    const isEmptiable = partitionColumns.includes(column) && column.type.kind === 'string';
    return fieldChecks(
      column,
      isEmptiable ? `nullif(${ident(column.name)}, '')` : ident(column.name),
      column.name,
    );
  });

  const conditions = [
    ...constraintsOf(metadata.configuration).map(
      ([name, sql]) => [`CHECK constraint ${name} (${sql})`, sql] as const,
    ),
    ...allFields(schema)
      .flatMap(invariantOf)
      .map((sql) => [`invariant (${sql})`, sql] as const),
  ];
  for (const [name, expression] of conditions) {
    checks.push({ name, broken: `(${await compile(job, expression, schema, BOOLEAN)}) IS NOT TRUE` });
  }

  const generated = [];
  const plain = schema.filter((column) => textMetadata(column, GENERATION) === undefined);
  for (const column of schema) {
    const expression = textMetadata(column, GENERATION);
    if (expression === undefined) continue;
    const sql = await compile(job, expression, plain, column.type);
    generated.push({ column, sql });
    const name = `rule of the generated column ${column.name} (${expression})`;
    checks.push({ name, broken: `${ident(column.name)} IS DISTINCT FROM (${sql})` });
  }
  return { schema, generated, checks };
}

function invariantOf(field: Field): string[] {
  const json = textMetadata(field, INVARIANT);
  return json === undefined
    ? []
    : [(JSON.parse(json) as { expression: { expression: string } }).expression.expression];
}

function fieldChecks(field: Field, value: string, path: string, depth = 0): Check[] {
  const checks = valueChecks(field.type, field.nullable, value, path, depth);
  const [declared, length] =
    /^(?:var)?char\((\d+)\)$/.exec(textMetadata(field, '__CHAR_VARCHAR_TYPE_STRING') ?? '') ?? [];
  if (declared)
    checks.push({
      name: `length limit of ${path}, a ${declared}`,
      broken: `length(rtrim(${value}, ' ')) > ${length}`,
    });
  return checks;
}

function valueChecks(type: DataType, nullable: boolean, value: string, path: string, depth: number): Check[] {
  const item = `_hp_item${depth}`;
  const inEach = (list: string, itemType: DataType, itemNullable: boolean, step: string) =>
    valueChecks(itemType, itemNullable, item, `${path}.${step}`, depth + 1).map(({ name, broken }) => ({
      name,
      broken: `len(list_filter(${list}, lambda ${item}: ${broken})) > 0`,
    }));
  const own = nullable
    ? []
    : [{ name: `NOT NULL constraint of the column ${path}`, broken: `${value} IS NULL` }];
  switch (type.kind) {
    case 'struct': {
      const members = type.fields.flatMap((f) =>
        fieldChecks(f, member(value, f.name), `${path}.${f.name}`, depth),
      );
      return [
        ...own,
        ...members.map(({ name, broken }) => ({ name, broken: `(${value} IS NOT NULL AND ${broken})` })),
      ];
    }
    case 'array':
      return [...own, ...inEach(value, type.element, type.containsNull, 'element')];
    case 'map':
      return [...own, ...inEach(`map_values(${value})`, type.value, type.valueContainsNull, 'value')];
    default:
      return own;
  }
}

/** The query with generated columns filled in where they are null. */
export function withGenerated({ generated }: Constraints, query: string, when = 'true'): string {
  if (generated.length === 0) return query;
  const columns = generated.map(({ column, sql }) => {
    const name = ident(column.name);
    return `CASE WHEN ${name} IS NULL AND ${when} THEN ${sql} ELSE ${name} END AS ${name}`;
  });
  return `SELECT * REPLACE (${columns.join(', ')}) FROM (${query})`;
}

/** The same rows, as a query that fails at the first one to break a check. `row` is how the error calls it. */
export function checked({ schema, checks }: Constraints, query: string, row = 'A row'): string {
  if (checks.length === 0) return query;
  const shown = schema
    .filter(({ type }) => !isNested(type))
    .slice(0, SHOWN_COLUMNS)
    .map(
      ({ name }) => `${text(`${name} = `)} || coalesce(left(CAST(${ident(name)} AS VARCHAR), 40), 'NULL')`,
    );
  const values = `concat_ws(', ', ${shown.join(', ') || `'…'`})`;
  const cases = checks.map(
    ({ name, broken }) => `WHEN ${broken} THEN ${text(`${row} violates the ${name}: `)}`,
  );
  const problem = `CASE ${cases.join(' ')} END`;
  return `FROM (${query}) WHERE CASE WHEN ${problem} IS NULL THEN true
    ELSE ${raise('bad-data', `${problem} || ${values} || '.'`)} END`;
}

export async function requireChecks(
  job: Job,
  constraints: Constraints,
  query: string,
  row?: string,
): Promise<void> {
  if (constraints.checks.length > 0)
    await job.duck.run(`SELECT count(*) FROM (${checked(constraints, query, row)})`);
}
