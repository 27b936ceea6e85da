import { required } from '../../../core/errors.ts';
import { ROW_NUMBER } from '../../../duck/parquet.ts';
import { ACTION } from '../../../table/change-set.ts';
import { WORTH_PATCHING } from '../../../table/files/in-place.ts';
import { FILES_AT_ONCE, PIECE } from '../../../table/files/rounds.ts';
import { maySplice } from '../../../codecs/parquet/splice.ts';
import { logChanges } from '../changes/write-log.ts';
import { mapConcurrently } from '../../../core/concurrently.ts';
import { fieldValue, FORCED, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import { type Deletion, encodeDeletes, type OrderingValue, wrappingOf } from '../log/deletes.ts';
import { mergedRecords } from '../read/merge.ts';
import { measureBase, type NumberedSlice, plainBase } from '../read/records.ts';
import { pendingServices, refuseClustering } from '../timeline/pending.ts';
import { outdatesFiles } from '../widening.ts';
import type { Writing } from './batch.ts';
import { type BaseFile, type DataFiles, newFileGroup, NO_CHANGES, type Tally } from './data-files.ts';
import { requireUsableFolders } from './folders.ts';
import { numberedTable, rowId } from './numbered-rows.ts';
import type { Placement } from './placement.ts';
import { NUMBER } from './revise.ts';
import { type Run, runOf, spanOf } from './runs.ts';
import { type InsertTarget, sizeInserts } from './sizing.ts';

/** The records for one slice, or one partition's inserts. */
interface Share extends Run, Tally {
  readonly slice: number | null;
  readonly partition: string;
  readonly last: number;
}

/** A file group's next file, and the records for it. */
interface Version extends BaseFile {
  /** Absent in a new file group. */
  readonly slice?: NumberedSlice;
  readonly share?: Share;
  readonly fill?: InsertTarget;
}

/** Writes placed records: a log or a new base file for each touched slice, and new file groups for the rest. */
export async function writeRecords(writing: Writing, placement: Placement, files: DataFiles): Promise<void> {
  const { job, state, slices } = writing;
  const { table, shares } = await shareOut(writing, placement);

  const pending = await pendingServices(job, state);
  const touched = new Map(
    shares.flatMap((share) => (share.slice === null ? [] : [[share.slice, share] as const])),
  );
  const outdated = outdatesFiles(state.schema, writing.schema) ? slices.map(({ number }) => number) : [];
  const usesLogs = state.config.mergeOnRead && outdated.length === 0;
  const logged = new Set(
    [...touched.keys()].filter((number) => usesLogs && !placement.rewrites?.has(number)),
  );
  const inserts = shares.filter(({ slice }) => slice === null);
  await requireUsableFolders(
    job,
    state,
    inserts.map(({ partition }) => partition),
  );
  const candidates = placement.operation === 'BULK_INSERT' ? [] : slices.filter(({ id }) => !pending.has(id));
  const targets = await sizeInserts(writing, table, inserts, { candidates, logged });
  const filled = new Map(
    targets.flatMap((target) => (target.slice ? [[target.slice.number, target] as const] : [])),
  );

  const rowsIn = ({ first, count }: Run) =>
    `FROM ${table} WHERE ${rowId(writing.schema)} BETWEEN ${first} AND ${first + count - 1}`;
  const inserted = (run: Run) => `SELECT ${files.stamped(rowId(writing.schema))} ${rowsIn(run)}`;
  const upserted = (share: Share) => `${inserted(share)} AND ${ACTION} <> 'delete'`;

  const numbered = new Map(slices.map((slice) => [slice.number, slice]));
  const versions = await mapConcurrently(
    [...new Set([...touched.keys(), ...filled.keys(), ...outdated])],
    async (number): Promise<Version> => {
      const slice = required(numbered.get(number), 'the slice of an address');
      const [share, fill] = [touched.get(number), filled.get(number)];
      refuseClustering(slice.id, pending.get(slice.id));
      const tally = {
        numInserts: (share?.numInserts ?? 0) + (fill?.count ?? 0),
        numUpdateWrites: share?.numUpdateWrites ?? 0,
        numDeletes: share?.numDeletes ?? 0,
      };
      const stored = logged.has(number) && !fill ? { rows: 0 } : await measureBase(job, state, slice);
      return {
        target: { ...slice, slice },
        slice,
        share,
        fill,
        tally,
        ...stored,
        rows: stored.rows + tally.numInserts,
      };
    },
  );
  const groups = targets
    .filter(({ slice }) => !slice)
    .map((fill): Version => {
      const tally = { ...NO_CHANGES, numInserts: fill.count };
      return { target: newFileGroup(fill.partition), fill, tally, rows: fill.count };
    });

  async function writeLog({ slice, share, tally }: Version): Promise<void> {
    if (!slice || !share) return;
    const deletes =
      share.numDeletes > 0 ? await deleteBlock(writing, slice, rowsIn(share), share.numDeletes) : undefined;
    // A version 6 log is named after its slice, which a pending compaction begins unless a rewrite has followed it.
    const service = pending.get(slice.id);
    const sliceTime = service && service.time > slice.time ? service.time : slice.time;
    const logTime = state.config.version === 6 ? sliceTime : writing.time;
    const rows = share.numDeletes < share.count ? upserted(share) : undefined;
    await files.writeLog(slice, rows, deletes, tally, logTime);
  }

  async function alone({
    target,
    slice,
    share,
    fill,
    tally,
    rows: count,
    bytes = 0,
  }: Version): Promise<void> {
    const added = [...(share ? [upserted(share)] : []), ...(fill ? [inserted(fill)] : [])];
    if (!slice) return files.writeBase(target, added.join(), tally);
    const stored = await mergedRecords(job, { ...writing, slices: [slice] });
    const gone = share && `SELECT ${ROW} ${rowsIn(share)} AND ${ROW} IS NOT NULL`;
    const rows = (test: string) =>
      [
        `SELECT ${files.columns} FROM (${stored}) ${gone ? `ANTI JOIN (${gone}) USING (${ROW})` : ''} WHERE ${test}`,
        ...added,
      ].join(' UNION ALL ');
    const changed = { placed: share && rowsIn(share), fresh: rowsIn(fill ?? { first: 0, count: 0 }) };
    const changeLog = await logChanges(writing, files, slice, stored, changed);
    const assigned = bytes >= WORTH_PATCHING ? placement.assigned : undefined;
    const inPlace = assigned &&
      share && {
        schema: writing.schema,
        assigned,
        stored,
        changes: `SELECT *, ${rowId(writing.schema)} AS ${NUMBER}, ${ROW} AS ${ROW_NUMBER} ${rowsIn(share)}`,
        stamps: files.stamps(NUMBER),
      };
    const storedPath =
      (inPlace ?? maySplice(count - tally.numInserts)) && (await plainBase(job, state, slice));
    const content = storedPath ? { storedPath, rowNumber: ROW, changed: gone, rows, inPlace } : rows('true');
    await files.writeBase(target, content, tally, changeLog);
  }

  async function together(round: Version[]): Promise<string> {
    const id = rowId(writing.schema);
    const [shares, fills] = [round.map(({ share }) => share), round.map(({ fill }) => fill)];
    const inRound = (runs: readonly (Run | undefined)[], piece: string) =>
      `FROM (SELECT *, ${id} AS ${NUMBER}, ${piece} AS ${PIECE} ${rowsIn(spanOf(runs))}) WHERE ${PIECE} IS NOT NULL`;
    const numbers = `from_json('${JSON.stringify(shares.map((share) => share?.slice))}', '["INTEGER"]')`;
    const placed =
      shares.some(Boolean) && inRound(shares, `list_position(${numbers}, coalesce(${SLICE}, -1)) - 1`);
    const parts = [`SELECT ${files.stamped(NUMBER)}, ${PIECE} ${inRound(fills, runOf(id, fills))}`];
    if (placed)
      parts.unshift(`SELECT ${files.stamped(NUMBER)}, ${PIECE} ${placed} AND ${ACTION} <> 'delete'`);
    // Each stored slice is read under its place in the round.
    const hosts = round.flatMap(({ slice }, piece) => (slice ? { ...slice, number: piece } : []));
    if (hosts.length > 0) {
      const gone = placed
        ? `ANTI JOIN (SELECT ${PIECE} AS ${SLICE}, ${ROW} ${placed}) USING (${SLICE}, ${ROW})`
        : '';
      parts.unshift(`SELECT ${files.columns}, ${SLICE} AS ${PIECE}
        FROM (${await mergedRecords(job, { ...writing, slices: hosts })}) ${gone}`);
    }
    return parts.join(' UNION ALL ');
  }

  const isLogged = ({ slice, share, fill }: Version) => slice && share && !fill && logged.has(slice.number);
  await mapConcurrently(versions.filter(isLogged), writeLog, FILES_AT_ONCE);
  await files.writeBases([...versions.filter((version) => !isLogged(version)), ...groups], together, alone);
}

/** Sorts the records by their file, if they are not yet, so that each file's query reads only its own run of them. */
async function shareOut({ job: { duck }, schema }: Writing, { records, freshTable, numbered }: Placement) {
  const count = (action: string) => `CAST(count(*) FILTER (${ACTION} = '${action}') AS DOUBLE)`;
  const sharesOf = (table: string, slice: string) =>
    duck.rows<Share>(`SELECT ${slice} AS slice, ${PARTITION} AS partition, CAST(min(${rowId(schema)}) AS DOUBLE) AS first,
        CAST(max(${rowId(schema)}) AS DOUBLE) AS last, CAST(count(*) AS DOUBLE) AS count, ${count('insert')} AS numInserts,
        ${count('update')} AS numUpdateWrites, ${count('delete')} AS numDeletes FROM ${table} GROUP BY 1, 2 ORDER BY 3`);
  const unsorted = numbered ?? freshTable;
  if (unsorted) {
    const shares = await sharesOf(unsorted, numbered ? SLICE : 'NULL::INTEGER');
    if (shares.every((share) => share.first + share.count === share.last + 1))
      return { table: unsorted, shares };
  }
  const order = freshTable
    ? `${PARTITION}, i.${rowId(schema)}`
    : `${SLICE}, ${PARTITION}, ${ROW}, length(${KEY}), ${KEY}`;
  const { name } = await numberedTable(
    duck,
    schema,
    `${freshTable ? records : `FROM (${records})`} ORDER BY ${order}`,
  );
  return { table: name, shares: await sharesOf(name, SLICE) };
}

async function deleteBlock(
  { job, state, schema }: Writing,
  slice: NumberedSlice,
  rows: string,
  count: number,
): Promise<Buffer> {
  const deleted = `${rows} AND ${ACTION} = 'delete'`;
  const forced = await job.duck.rows<Deletion>(
    `SELECT ${KEY} AS key, NULL AS ordering ${deleted} AND ${FORCED}`,
  );
  if (forced.length === count) return encodeDeletes(slice.partition, forced, []);

  const wrappings = state.config.merge.ordering.map((name) =>
    wrappingOf({ ...fieldValue(schema, name), name }),
  );
  const ordered = await job.duck.rows<{ key: string } & Record<string, OrderingValue>>(
    `SELECT ${KEY} AS key, ${wrappings.map(({ sql }, i) => `${sql} AS o${i}`).join(', ')} ${deleted} AND NOT ${FORCED}`,
  );
  const deletes = ordered.map((row) => ({
    key: row.key,
    ordering: wrappings.map((_, i) => row[`o${i}`] ?? ''),
  }));
  return encodeDeletes(slice.partition, [...forced, ...deletes], wrappings);
}
