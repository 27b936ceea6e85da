import { HeadpondError } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import { field, type Schema, STRING } from '../../core/types.ts';
import { detectLayout, namesColumns, splitRows, tidyName } from '../../intake/csv-layout.ts';
import { type Arranged, readCsv } from '../../intake/csv.ts';
import { formatOfFiles, type FoundFiles } from '../../intake/find-files.ts';
import { withinDepth } from '../../intake/json-documents.ts';
import { exactDocument, typeDocuments } from '../../intake/json.ts';
import type { FileOptions } from '../../intake/options.ts';
import { loadFiles } from '../../intake/read-files.ts';
import { CARRIED, FILE, type FileRecords, PROBLEM } from '../../intake/records.ts';
import { openTexts, type TextFile } from '../../intake/text-file.ts';
import { baseName } from '../../storage/location.ts';
import type { Job } from '../../table/job.ts';
import { COUNT, type Decoded, hidden, LOG_POSITION, OP, POSITION } from '../input.ts';

const OP_COLUMN = field('Op', STRING);
/** Above any time written as yyyyMMddHHmmssSSS. */
const UNTIMED = '100000000000000000';

export function isLoadFile(location: string): boolean {
  return /^LOAD[0-9A-F]+\./i.test(baseName(location));
}

/** A change ranks by its time, and then by its order of arrival. A row of the full load has time 0. */
function positionOf(time: string): string {
  return `CAST(CAST(${time} AS HUGEINT) * 1000000000000 + ${COUNT} AS DECIMAL(38,0))`;
}

function opOf(sql: string): string {
  const ops = { i: ['', 'i', 'insert', 'load'], u: ['u', 'update'], d: ['d', 'delete'] };
  const cases = Object.entries(ops).flatMap(([op, names]) =>
    names.map((name) => `WHEN '${name}' THEN '${op}'`),
  );
  return `CASE lower(coalesce(${sql}, '')) ${cases.join(' ')} END`;
}

const badOp = (sql: string) => `CASE WHEN ${opOf(sql)} IS NULL THEN concat('its operation is ', ${sql}) END`;

/** DMS's CSV or Parquet files. Change files lead with `Op`, and full-load files usually do not. */
export async function readDmsFiles(
  job: Job,
  found: FoundFiles,
  options: FileOptions,
): Promise<FileRecords & Decoded> {
  const locations = found.files.map(({ location }) => location);
  const withOp = {
    ...options,
    hints: [...(options.hints ?? []), OP_COLUMN],
    schema: options.schema && [OP_COLUMN, ...options.schema],
  };
  let records: FileRecords;
  if (formatOfFiles(found.files) === 'csv') {
    const texts = await openTexts(job, locations, options.encoding);
    records = await readCsv(job, texts, { ...withOp, header: false }, arranger(texts, options));
  } else {
    records = await loadFiles(job, found, withOp);
  }
  const times = locations.map((location) => {
    const time = /^(\d{8})-?(\d{9})\./.exec(baseName(location))?.slice(1).join('');
    return isLoadFile(location) ? 0 : (time ?? UNTIMED);
  });
  return {
    ...records,
    schema: records.schema.filter(({ name }) => !sameName(name, OP_COLUMN.name)),
    sql: `SELECT * REPLACE (coalesce(${PROBLEM}, ${badOp('Op')}) AS ${PROBLEM}) FROM (${records.sql})`,
    hidden: [
      hidden(POSITION, LOG_POSITION, positionOf(`[${times.join()}][${FILE} + 1]`)),
      hidden(OP, STRING, opOf('Op')),
    ],
  };
}

/** DMS writes no header unless it is told to, and never a title. */
function arranger(
  files: readonly TextFile[],
  options: FileOptions,
): (file: TextFile) => Arranged | undefined {
  const layoutOf = (file: TextFile, header: boolean) =>
    detectLayout(file, { ...options, separator: options.separator ?? ',', skipRows: 0, header });
  const tops = new Map(files.map((file) => [file, layoutOf(file, true)]));
  const named: Schema = options.schema ?? options.known ?? [];
  const isHeader = (cells: readonly string[] = []) =>
    !/^[IUD]$/.test(cells[0] ?? '') && (cells[0] === 'Op' || namesColumns(cells, named));
  const header = options.header ?? [...tops.values()].some((top) => isHeader(top?.header));
  const changeWidth = [...tops].find(([file, top]) => top && !isLoadFile(file.location))?.[1]?.width;
  const width = named.length || (changeWidth && changeWidth - 1);

  return (file) => {
    const layout = layoutOf(file, header);
    if (!layout) return undefined;
    if (layout.header) return { layout, names: layout.header.map(tidyName) };
    const rows = splitRows(file.head, layout.separator, layout.quote, layout.escape);
    const leadsWithOp = width ? layout.width > width : rows.every(({ cells }) => cells[0] === 'I');
    const hasOp = !isLoadFile(file.location) || leadsWithOp;
    const count = layout.width - (hasOp ? 1 : 0);
    if (options.schema && count > options.schema.length) {
      throw new HeadpondError(
        'bad-data',
        `The file has ${count} columns, but the schema has ${options.schema.length}.`,
        {
          place: { file: file.location },
        },
      );
    }
    const names = Array.from({ length: count }, (_, i) => named[i]?.name ?? `_c${i}`);
    return { layout, names: hasOp ? [OP_COLUMN.name, ...names] : names };
  };
}

/** DMS's messages, `{data, metadata}`. A dead letter from one of its files is a flat row with `Op`. */
export async function unwrapDms(job: Job, documents: string, options: FileOptions): Promise<Decoded> {
  const paths = ['operation', 'record-type', 'timestamp'].map((name) => `'/metadata/${name}'`);
  const row = (doc: string) =>
    `CASE WHEN parts[1] IS NULL THEN json_merge_patch(${doc}, '{"Op":null}')::VARCHAR ELSE json_extract(${doc}, '/data')::VARCHAR END`;
  const { name } = await job.duck.table(`
    SELECT ${CARRIED}, ${PROBLEM} AS earlier, coalesce(parts[1], parts[4]) AS operation, parts[2] = 'control' AS is_control,
      CASE WHEN is_control THEN 't' ELSE ${opOf('operation')} END AS _hp_x_op,
      CASE WHEN operation = 'load' THEN 0 ELSE coalesce(epoch_us(TRY_CAST(parts[3] AS TIMESTAMPTZ)), ${UNTIMED}) END AS _hp_x_time,
      ${row('doc')} AS image, ${row(exactDocument('doc'))} AS exact_image
    FROM (SELECT *, json_extract_string(doc, [${paths.join()}, '/Op']) AS parts FROM (${withinDepth(documents)}))
    WHERE bytes IS NOT NULL AND (is_control IS NOT true OR operation = 'truncate-table')`);
  const source = `
    SELECT ${CARRIED}, coalesce(earlier, CASE WHEN is_control THEN NULL WHEN image IS NULL THEN 'it has no data' ELSE ${badOp('operation')} END) AS ${PROBLEM},
      CASE WHEN ${PROBLEM} IS NULL AND starts_with(image, '{') THEN image END AS doc, CASE WHEN doc IS NOT NULL THEN exact_image END AS exact
    FROM ${name}`;
  return {
    ...(await typeDocuments(job, source, options)),
    hidden: [hidden(POSITION, LOG_POSITION, positionOf('_hp_x_time')), hidden(OP, STRING, '_hp_x_op')],
  };
}
