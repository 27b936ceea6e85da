import { chmod, copyFile } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { rebaseOf } from '../codecs/parquet/calendar.ts';
import {
  editFooter,
  ELEMENT,
  FILE,
  type Leaf,
  leavesOf,
  LOGICAL,
  mapFooters,
  TYPE,
} from '../codecs/parquet/footer.ts';
import { Struct, writeStruct } from '../codecs/parquet/thrift.ts';
import { mapConcurrently } from '../core/concurrently.ts';
import { HeadpondError } from '../core/errors.ts';
import { type DataType, type Schema, TIMESTAMP } from '../core/types.ts';
import type { Duck } from '../duck/duck.ts';
import { notParquet } from '../duck/errors.ts';
import type { Rebase } from '../duck/legacy-calendar.ts';
import { fileList } from '../duck/quote.ts';

/** The columns that some files share. */
interface Layout {
  /** One of the files. */
  readonly path: string;
  readonly schema: Schema;
  /** The names of the timestamps in nanoseconds. */
  readonly nanos: readonly string[];
  readonly lacksNames: boolean;
}

/** By a footer's schema as it is stored. Batch after batch has the same one. */
const described = new LRUCache<string, Schema>({ maxSize: 2 ** 22, sizeCalculation: (_, key) => key.length });

/** What the files' footers say: their layouts, all their rows, and which are in Spark's legacy calendar. */
export async function layoutsOf(duck: Duck, paths: readonly string[]) {
  const firsts = new Map<string, { path: string; footer: Struct; leaves: Leaf[] }>();
  const rebases = new Map<string, Rebase>();
  let count = 0;
  await mapFooters(paths, (footer, path) => {
    const [key, rebase] = [schemaText(footer), rebaseOf(footer)];
    if (!firsts.has(key)) firsts.set(key, { path, footer, leaves: leavesOf(footer) });
    if (rebase) rebases.set(path, rebase);
    count += footer.number(FILE.rows) ?? 0;
  });

  const layouts: Layout[] = [];
  for (const [key, { path, footer, leaves }] of firsts) {
    const elements = leaves.map(({ element }) => element);
    const schema = described.get(key) ?? (await describe(duck, path));
    described.set(key, schema);
    const int96 = elements.map((element) => element.number(ELEMENT.type) === TYPE.int96);
    const nanos = elements.filter(isInNanoseconds).map((element) => String(element.bytes(ELEMENT.name)));
    layouts.push({
      path,
      schema: withInstants(schema, int96),
      nanos,
      lacksNames: membersOf(footer).some(isUnnamed),
    });
  }
  return { layouts, count, rebases };
}

function describe(duck: Duck, path: string): Promise<Schema> {
  return duck
    .describe(`FROM read_parquet(${fileList([path])}, hive_partitioning = false)`)
    .catch((error: unknown) => {
      throw error instanceof HeadpondError && error.code === 'corrupt' ? notParquet(path, error) : error;
    });
}

/** Columns are read by name, so in these copies one without a name is named by its place, as in CSV. */
export function namedCopies(duck: Duck, paths: readonly string[]): Promise<string[]> {
  return mapConcurrently(paths, async (path) => {
    const copy = duck.scratchPath('.parquet');
    await copyFile(path, copy);
    await chmod(copy, 0o600);
    await editFooter(copy, (footer) => {
      for (const [place, element] of membersOf(footer).entries())
        if (isUnnamed(element)) element.setBytes(ELEMENT.name, Buffer.from(`_c${place}`));
    });
    return copy;
  });
}

/** Every element of the schema but its root. */
const membersOf = (footer: Struct) => footer.structs(FILE.schema).slice(1);
const isUnnamed = (element: Struct) => element.bytes(ELEMENT.name)?.length === 0;

function schemaText(footer: Struct): string {
  const alone = new Struct();
  alone.setStructs(FILE.schema, footer.structs(FILE.schema));
  return writeStruct(alone).toString('latin1');
}

function isInNanoseconds(element: Struct): boolean {
  const logical = element.struct(ELEMENT.logicalType);
  const time = logical?.struct(LOGICAL.timestamp) ?? logical?.struct(LOGICAL.time);
  return time?.struct(LOGICAL.unit)?.struct(LOGICAL.nanoseconds) !== undefined;
}

/** Spark's INT96 holds an instant, though it says nothing of zones. `int96` has an entry for each leaf, in order. */
function withInstants(schema: Schema, int96: readonly boolean[]): Schema {
  let leaf = 0;
  const fields = (members: Schema): Schema => members.map((f) => ({ ...f, type: visit(f.type) }));
  const visit = (type: DataType): DataType => {
    if (type.kind === 'struct') return { ...type, fields: fields(type.fields) };
    if (type.kind === 'array') return { ...type, element: visit(type.element) };
    if (type.kind === 'map') return { ...type, key: visit(type.key), value: visit(type.value) };
    return int96[leaf++] && type.kind === 'timestamp_ntz' ? TIMESTAMP : type;
  };
  return fields(schema);
}
