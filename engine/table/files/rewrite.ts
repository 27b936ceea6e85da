import { maySplice } from '../../codecs/parquet/splice.ts';
import { mapConcurrently } from '../../core/concurrently.ts';
import type { Schema } from '../../core/types.ts';
import { FILE_INDEX, ROW_GROUP, ROW_NUMBER } from '../../duck/parquet.ts';
import { columnList, text } from '../../duck/quote.ts';
import type { Edits } from './edits.ts';
import { type FileWriter, PARTITION } from './file-writer.ts';
import { WORTH_PATCHING } from './in-place.ts';
import { FILES_AT_ONCE, inRounds, PIECE, type Piece } from './rounds.ts';

/** A stored file that edits replace. */
export interface Rewritten {
  /** Its place in the snapshot. */
  readonly index: number;
  /** Its `partitionKey`. Undefined if it was written under other partitioning, so that its rows may part. */
  readonly partition: string | undefined;
  readonly size: number;
  /** Deleted rows included. */
  readonly storedRows: number | undefined;
  readonly hasDeletes: boolean;
  /** Set where none of its row groups or columns may be copied as they are. */
  readonly mustBeEncoded?: boolean;
  readonly keepsNothing: boolean;
  localPath(): Promise<string>;
}

/** The rows of one new file, or of a partition's new rows if they are many. */
interface Output<Stored> extends Piece {
  readonly partition: string;
  /** The file that it replaces. */
  readonly host: Stored | undefined;
  /** The files whose edits give it new rows, with null for inserts. */
  readonly origins: readonly (number | null)[];
}

/**
 * Writes the edits' new rows, and the rows that they leave in the `touched` files. `read` gives a SELECT of some of
 * those files' live rows, with FILE_INDEX and ROW_NUMBER.
 */
export async function rewrite<File, Stored extends Rewritten>(
  writer: FileWriter<File>,
  schema: Schema,
  edits: Edits,
  touched: readonly Stored[],
  read: (files: readonly Stored[]) => Promise<string>,
): Promise<File[]> {
  const columns = columnList(schema);
  const changedIn = (files: readonly Stored[]) =>
    `SELECT ${FILE_INDEX}, ${ROW_NUMBER} FROM (${edits.sql}) WHERE ${FILE_INDEX} IN (${files.map(({ index }) => index).join()})`;
  const keptIn = async (files: readonly Stored[]) =>
    `FROM (${await read(files)}) ANTI JOIN (${changedIn(files)})
     USING (${files.length > 1 ? `${FILE_INDEX}, ` : ''}${ROW_NUMBER})`;

  const partitionOf = new Map(touched.map(({ index, partition }) => [index, partition]));
  const leaving = new Set(
    edits.groups.flatMap(({ file, partition }) =>
      file !== null && partitionOf.get(file) !== partition ? file : [],
    ),
  );

  async function alone({ host, partition, origins, rows: count }: Output<Stored>): Promise<File[]> {
    const added = `SELECT ${columns} FROM (${edits.sql}) WHERE ${PARTITION} = ${text(partition)} AND ${isFrom(origins)}`;
    if (!host) return writer.files(added, partition, count);
    if (host.keepsNothing) return writer.file(added, partition);
    const kept = `SELECT ${columns} ${await keptIn([host])}`;
    const rows = (test: string) => `${kept} WHERE ${test}${origins.length > 0 ? ` UNION ALL ${added}` : ''}`;
    const { assigned } = edits;
    const isInPlace =
      assigned &&
      host.size >= WORTH_PATCHING &&
      origins.length === 1 &&
      !leaving.has(host.index) &&
      origins[0] === host.index;
    if (host.hasDeletes || host.mustBeEncoded || !(isInPlace || maySplice(host.storedRows)))
      return writer.file(rows('true'), partition);
    const revision = {
      storedPath: await host.localPath(),
      rowNumber: ROW_NUMBER,
      changed: changedIn([host]),
      rows,
    };
    if (!isInPlace) return writer.revise(revision, partition);

    const changes = `FROM (${edits.sql}) WHERE ${FILE_INDEX} = ${host.index}`;
    return writer.revise(revision, partition, { schema, assigned, stored: await read([host]), changes });
  }

  async function together(round: readonly Output<Stored>[]): Promise<string> {
    const hosts = round.flatMap(({ host }) => (host && !host.keepsNothing ? host : []));
    const routes = round.flatMap(({ origins, partition }, piece) =>
      origins.map((origin) => ({ [FILE_INDEX]: origin, [PARTITION]: partition, [PIECE]: piece })),
    );
    const route = `{"${FILE_INDEX}": "BIGINT", "${PARTITION}": "VARCHAR", "${PIECE}": "INTEGER"}`;
    const added = `SELECT ${columns}, ${PIECE} FROM (${edits.sql}) e
      JOIN (SELECT unnest(from_json(${text(JSON.stringify(routes))}, '[${route}]'), recursive := true)) r
      ON e.${FILE_INDEX} IS NOT DISTINCT FROM r.${FILE_INDEX} AND e.${PARTITION} = r.${PARTITION}`;
    if (hosts.length === 0) return added;
    const indexes = `from_json('${JSON.stringify(round.map(({ host }) => host?.index))}', '["BIGINT"]')`;
    return `SELECT ${columns}, ${PIECE} ${await keptIn(hosts)}
      JOIN (SELECT unnest(${indexes}) AS ${FILE_INDEX}, unnest(range(${round.length})) AS ${PIECE}) USING (${FILE_INDEX})
      UNION ALL ${added}`;
  }

  const parting = touched.filter(({ partition }) => partition === undefined);
  const parted = await mapConcurrently(
    parting,
    async (file) => writer.partitions(`SELECT ${columns} ${await keptIn([file])}`),
    FILES_AT_ONCE,
  );
  const outputs = outputsOf(edits, touched, writer.fileSize);
  return [...parted.flat(), ...(await writer.rounds(inRounds(outputs), together, alone))];
}

function isFrom(origins: readonly (number | null)[]): string {
  const files = origins.filter((origin) => origin !== null);
  const tests = [
    ...(files.length > 0 ? [`${FILE_INDEX} IN (${files.join()})`] : []),
    ...(origins.includes(null) ? [`${FILE_INDEX} IS NULL`] : []),
  ];
  return `(${tests.join(' OR ')})`;
}

/**
 * An updated row stays with its file's other rows, which keeps key ranges narrow. Inserted and moved rows join
 * a small rewritten file of their partition if there is one, so that a stream of upserts does not leave a file
 * each.
 */
function outputsOf<Stored extends Rewritten>(edits: Edits, touched: readonly Stored[], fileSize: number) {
  const partitionOf = new Map(touched.map(({ index, partition }) => [index, partition]));
  const staying = new Set<number>();
  const loose = new Map<string, { origins: Set<number | null>; rows: number }>();
  for (const { file, partition, count } of edits.groups) {
    if (partition === null) continue;
    if (file !== null && partitionOf.get(file) === partition) {
      staying.add(file);
      continue;
    }
    const guests = loose.get(partition) ?? { origins: new Set(), rows: 0 };
    guests.origins.add(file);
    guests.rows += count;
    loose.set(partition, guests);
  }

  const outputs: Output<Stored>[] = [];
  for (const host of touched.toSorted((a, b) => b.index - a.index)) {
    const { index, partition, size, storedRows = Infinity } = host;
    if (partition === undefined) continue;
    const guests = loose.get(partition);
    const isHost = guests && storedRows + guests.rows <= ROW_GROUP && size < fileSize / 2;
    if (isHost) loose.delete(partition);
    const origins = [...(staying.has(index) ? [index] : []), ...(isHost ? guests.origins : [])];
    if (origins.length === 0 && host.keepsNothing) continue;
    outputs.push({ host, partition, origins, rows: storedRows + (isHost ? guests.rows : 0), bytes: size });
  }
  const rest = Array.from(loose, ([partition, { origins, rows }]) => ({
    host: undefined,
    partition,
    origins: [...origins],
    rows,
  }));
  return [...outputs.reverse(), ...rest];
}
