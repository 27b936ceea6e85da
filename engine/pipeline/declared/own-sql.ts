/** Databricks' SQL as Headpond's own, which is what a pipeline saves. */
import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import { dispatch } from '../../sql/dispatch.ts';
import { type Edit, edited } from '../../sql/syntax/edits.ts';
import { quoteName, quotePath } from '../../sql/syntax/names.ts';
import { parseStatement } from '../../sql/syntax/parse.ts';
import { textOf } from '../../sql/syntax/place.ts';
import type { ApplyChanges, FunctionSource, QualifiedName, Query } from '../../sql/syntax/tree.ts';
import { type Part, partsOf } from '../../sql/syntax/walk.ts';
import type { Context } from '../../workspace/context.ts';

const RESCUED = '_rescued_data';

/** Options that say how Databricks finds files and where it keeps their schema. Files' columns are always merged. */
const PLUMBING = /^(schemaLocation|useNotifications|backfillInterval|mergeSchema)$/i;

/** `LIVE.orders` is `orders`, unless there is a database of that name. */
export function withoutLive({ engine }: Context, name: QualifiedName): QualifiedName {
  const [first = '', ...rest] = name.parts;
  const isLive = rest.length === 1 && sameName(first, 'live') && !engine.catalog.database('live');
  return isLive ? { ...name, parts: rest } : name;
}

export const nameSql = ({ parts }: QualifiedName): string => quotePath(parts);

/** `options` pairs each name with SQL for its value. */
export function streamOfFiles(path: string, options: readonly (readonly [string, string])[]): string {
  const named = options
    .map(([key, value]) => [key.replace(/^cloudFiles\./i, ''), value] as const)
    .filter(([key]) => !PLUMBING.test(key))
    .filter(([key, value]) => !sameName(key, 'rescuedDataColumn') || value.slice(1, -1) !== RESCUED)
    .map(([key, value]) => `${quoteName(key)} => ${value}`);
  const isCsv = options.some(([key, value]) => key === 'format' && /^.csv.$/i.test(value));
  // Databricks reads CSV as text unless it is told otherwise, so 1.10 keeps its last digit.
  if (isCsv && !options.some(([key]) => /infer(Schema|ColumnTypes)$/i.test(key)))
    named.push('inferSchema => false');
  return `STREAM read_files(${[path, ...named].join(', ')})`;
}

/** With `rescues`, a `*` over files also gives `_rescued_data`, which later statements expect to find. */
export function ownSql(context: Context, node: Query | ApplyChanges, { rescues = false } = {}): string {
  const renamed = (name: QualifiedName): Edit[] => {
    const own = withoutLive(context, name);
    return own === name ? [] : [{ ...name.span, text: nameSql(own) }];
  };
  const edits = partsOf(node).flatMap((part): Edit[] => {
    if (part.kind === 'table') return renamed(part.name);
    if (part.kind === 'function' && part.name === 'cloud_files')
      return [{ ...part.span, text: cloudFiles(context, part) }];
    return rescues ? rescuedData(part) : [];
  });
  if (node.kind === 'apply-changes') edits.push(...renamed(node.target));
  return edited(context.text, edits, node.span);
}

function cloudFiles({ text }: Context, { args, named, alias, span }: FunctionSource): string {
  const misused = () =>
    new HeadpondError('invalid', 'cloud_files takes a path, a format and a map of options.', {
      hint: "Write cloud_files('/path', 'csv', map('header', 'true')).",
      span,
    });
  const [path, format, map, extra] = args;
  if (!path || !format || extra || named.length > 0) throw misused();
  if (map && (map.kind !== 'call' || map.name !== 'map')) throw misused();
  const pairs = map?.args ?? [];
  const options = pairs.flatMap((key, i) => {
    if (i % 2 === 1) return [];
    const value = pairs[i + 1];
    if (key.kind !== 'literal' || !value) throw misused();
    return [[key.text, textOf(text, value)] as const];
  });
  const stream = streamOfFiles(textOf(text, path), [['format', textOf(text, format)], ...options]);
  return alias ? `${stream} AS ${text.slice(alias.name.span.start, span.end)}` : stream;
}

/** The column is always null, because a value that does not fit stops the run. */
function rescuedData(part: Part): Edit[] {
  if (part.kind !== 'select' || part.from?.kind !== 'function') return [];
  if (!['cloud_files', 'read_files'].includes(part.from.name)) return [];
  const star = part.items.find(({ expression }) => expression.kind === 'star')?.expression;
  if (star?.kind !== 'star') return [];
  const except = star.except.filter(({ parts }) => !sameName(parts.join('.'), RESCUED));
  if (except.length < star.except.length) {
    const all = [...star.qualifier.map(quoteName), '*'].join('.');
    const sql = except.length > 0 ? `${all} EXCEPT (${except.map(nameSql).join(', ')})` : all;
    return [{ ...star.span, text: sql }];
  }
  const { end } = star.span;
  return [{ start: end, end, text: `, CAST(NULL AS STRING) AS ${RESCUED}` }];
}

/** Spans in the errors of `work` point into SQL that the user never typed, so they are left off. */
export async function withoutSpans<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (caught) {
    const error = asHeadpondError(caught);
    if (!error.span || error.place?.file) throw error;
    throw error.reworded(error.message);
  }
}

export function runOwnSql(context: Context, text: string) {
  return withoutSpans(() => dispatch({ ...context, text, reading: undefined }, parseStatement(text)));
}
