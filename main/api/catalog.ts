import * as z from 'zod';
import { HeadpondError, required } from '../../engine/core/errors.ts';
import { visibleColumns } from '../../engine/core/schema.ts';
import { oneOf } from '../../engine/core/words.ts';
import { columnList } from '../../engine/duck/quote.ts';
import { FORMATS } from '../../engine/formats/descriptions.ts';
import { withStorableNames } from '../../engine/lab/storable-names.ts';
import { readFilesOnce } from '../../engine/pipeline/functions.ts';
import { queryRows } from '../../engine/sql/resolve.ts';
import { quoteName, quotePath } from '../../engine/sql/syntax/names.ts';
import { parseQuery } from '../../engine/sql/syntax/parse.ts';
import { formatAt, locationOf, tableFromText } from '../../engine/sql/tables.ts';
import { listFunctions } from '../../engine/sql/translate/index.ts';
import { type Call, handler, inContext } from './handler.ts';
import { inNotebook, notebookInput } from './notebook-session.ts';
import { heldResult, keepResult } from './results.ts';

/** What the sidebar, the editor and the import dialog need to know of tables and files. */
export const catalog = {
  /** Opens no table, so that one which is slow or broken holds up nothing. */
  list: handler(z.void(), (_, { engine }) =>
    engine.catalog.databases().map(({ name: database }) => ({
      name: database,
      tables: engine.catalog.entries(database).map((entry) => ({
        database,
        name: entry.name,
        /** As SQL spells it. */
        table: `${quoteName(database)}.${quoteName(entry.name)}`,
        format: entry.kind === 'table' ? entry.format : ('view' as const),
        managed: entry.kind === 'table' && entry.managed,
      })),
    })),
  ),

  kind: handler(z.object({ table: z.string() }), ({ table }, call: Call) =>
    inContext(call, async (context) => {
      const { format, location } = await tableFromText(context, table);
      return (await format.open(context.job, location)).kind;
    }),
  ),

  /** The columns of a table or view, as a notebook sees it. */
  columns: handler(z.object({ notebook: notebookInput, name: z.array(z.string()) }), (input, call) => {
    const sql = `SELECT * FROM ${quotePath(input.name)}`;
    return inNotebook(
      call,
      input.notebook,
      sql,
      async (context) => (await queryRows(context, parseQuery(sql))).schema,
    );
  }),

  functions: handler(z.void(), () => listFunctions()),

  /** Runs statements outside any notebook, and holds the last one's rows. */
  run: handler(z.object({ sql: z.string() }), async ({ sql }, call) => {
    const options = { signal: call.signal, onWarning: call.warn, onProgress: call.progress };
    let last;
    for await (const result of call.engine.session().run(sql, options)) {
      try {
        last = result.relation && (await keepResult(call, result, result.relation));
      } finally {
        await result.release();
      }
    }
    return last;
  }),

  /** A file as `read_files` reads it with these options, and what it had to detect. */
  previewFile: handler(
    z.object({ path: z.string(), options: z.record(z.string(), z.string()) }),
    (input, call: Call) =>
      inContext(call, async (context) => {
        const rows = await readFilesOnce(context, { positional: [input.path], named: input.options });
        const schema = visibleColumns(rows);
        const sql = `SELECT ${columnList(schema)} FROM (${rows.sql})`;
        return { detected: rows.detected, result: await keepResult(call, context, { schema, sql }) };
      }),
  ),

  /** The columns of a previewed file, as a table of this format can name them. */
  storableColumns: handler(z.object({ id: z.string(), format: z.string() }), ({ id, format }, call: Call) =>
    inContext(call, ({ job, engine }) => {
      const wanted = Object.values(engine.formats).find(({ name }) => name === format);
      return withStorableNames(
        job,
        required(wanted, `the format ${format}`),
        heldResult(call, id).info.schema,
      );
    }),
  ),

  /** The table in a folder. */
  previewTable: handler(z.object({ path: z.string() }), ({ path }, { engine, signal }) =>
    engine.session({ directory: engine.folder }).withContext(
      '',
      async (context) => {
        const location = locationOf(context, path);
        const format = await formatAt(context, location);
        if (!format) {
          const logs = Object.values(FORMATS).map(({ logFolder, title }) => `${logFolder} (${title})`);
          throw new HeadpondError('not-found', 'This folder is not a table.', {
            hint: `A table has a folder in it called ${oneOf(logs)}.`,
          });
        }
        const { kind, schema } = await format.open(context.job, location);
        return { location, format: format.name, kind, schema };
      },
      { signal },
    ),
  ),
};
