import { readFile } from 'node:fs/promises';
import type { Schema } from '../../../../engine/core/types.ts';
import { columnList, ident } from '../../../../engine/duck/quote.ts';
import { duckType } from '../../../../engine/duck/types.ts';
import { deltaFormat } from '../../../../engine/formats/delta/index.ts';
import { logFile } from '../../../../engine/formats/delta/log/listing.ts';
import type { ChangeSet } from '../../../../engine/table/change-set.ts';
import type { AsOf, ScanOptions } from '../../../../engine/table/format.ts';
import type { Job } from '../../../../engine/table/job.ts';
import { write } from '../../../../engine/table/write.ts';
import { tempFolder, testJob } from '../../../support/job.ts';

/** Below the SQL layer, expressions are written so that both dialects read them alike. */
export const newFormat = () => deltaFormat({ compileExpression: (_job, expression) => expression });

/** Drives a table through the format's own interface. Rows and expressions are DuckDB's SQL. */
export function drive(job: Job, location: string, format = newFormat()) {
  const open = (asOf?: AsOf) => format.open(job, location, asOf);
  const typed = (schema: Schema, query: string) => ({
    schema,
    sql: `SELECT ${schema.map((f) => `CAST(${ident(f.name)} AS ${duckType(f.type)}) AS ${ident(f.name)}`)}
      FROM (${query}) v(${columnList(schema)})`,
  });
  const edit = (action: 'update' | 'delete', where: string, replace = '') =>
    write(job, { format, location }, async (snapshot) => {
      const { sql } = await snapshot.scan(job, { addresses: true });
      const edits = await job.duck.table(
        `SELECT * ${replace && `REPLACE (${replace})`}, '${action}' AS _hp_action FROM (FROM (${sql}) WHERE ${where})`,
      );
      return { changes: { operation: action, semantics: 'exact', schema: snapshot.schema, edits } };
    });
  return {
    job,
    format,
    location,
    open,
    typed,
    insert: (query: string, changes: Partial<ChangeSet> = {}) =>
      write(job, { format, location }, async (snapshot) => {
        const { schema = snapshot.schema } = changes;
        return {
          changes: {
            operation: 'insert',
            semantics: 'native',
            schema,
            appends: typed(schema, query),
            ...changes,
          },
        };
      }),
    update: (replace: string, where: string) => edit('update', where, replace),
    delete: (where: string) => edit('delete', where),
    rows: async (asOf?: AsOf, options?: ScanOptions) => {
      const { sql } = await (await open(asOf)).scan(job, options);
      return (await job.duck.rows(`FROM (${sql}) ORDER BY ALL`)).map((row) => Object.values(row));
    },
    actions: async (version: number) => {
      const lines = (await readFile(logFile(location, version), 'utf8')).trim().split('\n');
      return lines.map((line) => JSON.parse(line));
    },
  };
}

export async function newTable(
  schema: Schema,
  { partitionBy = [] as string[], properties = {}, job = {} } = {},
) {
  const table = drive(await testJob(job), `${await tempFolder()}/t`);
  await table.format.create(table.job, table.location, { name: 't', schema, partitionBy, properties });
  return table;
}
