import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { findField, visibleColumns } from '../../core/schema.ts';
import { field, type Field, STRING } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { member } from '../../duck/reshape.ts';
import type { Context, Rows } from '../../workspace/context.ts';
import { dispatch } from '../../sql/dispatch.ts';
import { parseScript } from '../../sql/syntax/parse.ts';
import { located } from '../../sql/syntax/place.ts';
import { toLocation } from '../../storage/location.ts';
import type { Storage } from '../../storage/storage.ts';
import { type Hidden, withHidden } from '../input.ts';
import { hudiClass, readConfigFile, type StreamerConfig } from './config.ts';

export type Transformer = (context: Context, rows: Rows) => Rows | Promise<Rows>;

/** As long as `<SRC>`, so that an error's column is still right. */
const SOURCE_VIEW = '_src_';

/** Runs each statement, and gives the last one's rows. `origin` names the script in errors. */
export async function runScript(
  outer: Context,
  script: string,
  origin: string,
  source?: Rows,
): Promise<Relation> {
  const session = outer.session.fork();
  if (source) session.bindView(SOURCE_VIEW, source);
  const text = script.replaceAll('<SRC>', SOURCE_VIEW);
  let rows: Relation | undefined;
  try {
    for (const statement of parseScript(text)) rows = await dispatch({ ...outer, session, text }, statement);
  } catch (error) {
    throw located(asHeadpondError(error), text, origin);
  }
  if (rows) return rows;
  throw new HeadpondError('invalid', 'The last statement must be a query.', { place: { file: origin } });
}

export function selectedColumns(rows: Rows): Hidden[] {
  return visibleColumns(rows).map((column) => ({ ...column, sql: ident(column.name) }));
}

function flattened(column: Hidden): Hidden[] {
  const child = ({ name, type }: Field) =>
    flattened({ ...field(`${column.name}_${name}`, type), sql: member(column.sql, name) });
  return column.type.kind === 'struct' ? column.type.fields.flatMap(child) : [column];
}

/** `property` reads one of the transformer's own. */
type Maker = (
  property: (suffix: string) => string,
  read: (path: string) => Promise<string>,
) => Transformer | Promise<Transformer>;

const TRANSFORMERS: Record<string, Maker> = {
  SqlQueryBasedTransformer(property) {
    const sql = property('transformer.sql');
    return (context, rows) => runScript(context, sql, 'hoodie.streamer.transformer.sql', rows);
  },
  async SqlFileBasedTransformer(property, read) {
    const file = property('transformer.sql.file');
    const sql = await read(file);
    return (context, rows) => runScript(context, sql, file, rows);
  },
  FlatteningTransformer: () => (_, rows) =>
    withHidden(rows.sql, selectedColumns(rows).flatMap(flattened), []),
  AWSDmsTransformer: () => (_, rows) =>
    findField(rows.schema, 'Op')
      ? rows
      : withHidden(rows.sql, [...selectedColumns(rows), { ...field('Op', STRING), sql: "''" }], []),
};

/** In `id:class`, the transformer's properties may end in `.transformer.id`, so that a class can be used twice. */
export function transformersOf(config: StreamerConfig, storage: Storage): Promise<Transformer[]> {
  const listed = (config.flags.transformerClass ?? []).flatMap((names) => names.split(','));
  return Promise.all(
    listed.map(async (entry) => {
      const [name = '', id] = entry.trim().split(':').reverse();
      const property = (suffix: string) =>
        config.get(`${suffix}.transformer.${id}`) ??
        config.get(`${suffix}.${id}`) ??
        config.require(suffix, name);
      return hudiClass(
        'transformer',
        name,
        TRANSFORMERS,
      )(property, (path) => readConfigFile(storage, toLocation(path, config.directory)));
    }),
  );
}
