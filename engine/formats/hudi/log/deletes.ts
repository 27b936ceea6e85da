import { decimalValue } from '@duckdb/node-api';
import { signedInteger } from '../../../core/bytes.ts';
import { unsupported } from '../../../core/errors.ts';
import type { DataType } from '../../../core/types.ts';
import { duckType } from '../../../duck/types.ts';
import { avroCodec } from '../avro/codec.ts';
import { list, optional, record } from '../avro/models.ts';
import { CONTENT_VERSION, damagedLog, int32, sized } from './blocks.ts';

export interface DeleteRecord {
  readonly key: string;
  /** Each ordering field's value as text. Null for a delete that wins whatever it meets. */
  readonly ordering: readonly (string | null)[] | null;
}

const WRAPPED = {
  Boolean: 'boolean',
  Int: 'int',
  Long: 'long',
  Float: 'float',
  Double: 'double',
  Bytes: 'bytes',
  String: 'string',
  Date: 'int',
  Decimal: 'bytes',
  TimeMicros: 'long',
  TimestampMicros: 'long',
};

const DELETE_LIST = list(
  record('HoodieDeleteRecord', {
    recordKey: optional('string'),
    partitionPath: optional('string'),
    orderingVal: [
      'null',
      ...Object.entries(WRAPPED).map(([name, value]) => record(name, { value })),
      record('Array', {
        values: optional(list(['null', ...Object.keys(WRAPPED), record('LocalDate', { value: 'int' })])),
      }),
    ],
  }),
);

/** avsc gives a union's value under its branch's full name. */
type Wrapper = Record<
  string,
  { value?: string | number | bigint | boolean | Buffer; values?: Wrapper[] | null }
> | null;
const branch = (name: string) => `org.apache.hudi.avro.model.${name}`;

/** SQL `DELETE` writes the integer 0, which every reader takes to win. */
const ALWAYS_WINS = { [branch('Int')]: { value: 0 } };

export async function decodeDeletes(location: string, content: Buffer): Promise<DeleteRecord[]> {
  if (content.length < 8) throw damagedLog(location);
  if (content.readInt32BE() < CONTENT_VERSION) {
    throw unsupported(`The delete block in ${location}, from before Hudi 0.14,`, {
      hint: 'Compact the table with Hudi.',
    });
  }
  const codec = await avroCodec(DELETE_LIST, true);
  try {
    const records = codec.fromBuffer(content.subarray(8)) as { recordKey: string; orderingVal: Wrapper }[];
    return records.map(({ recordKey, orderingVal }) => ({
      key: recordKey,
      ordering:
        orderingVal === null || orderingVal[branch('Int')]?.value === 0
          ? null
          : (orderingVal[branch('Array')]?.values ?? [orderingVal]).map(wrappedText),
    }));
  } catch (cause) {
    throw damagedLog(location, cause);
  }
}

function wrappedText(wrapper: Wrapper): string | null {
  const [name, { value }] = Object.entries(wrapper ?? {})[0] ?? ['', {}];
  if (value === undefined) return null;
  return name === branch('Decimal')
    ? decimalValue(signedInteger(value as Buffer), 38, 15).toString()
    : value.toString();
}

/** SQL for an ordering field's value, from the text that a delete record has for it. */
export function orderingFromText(sql: string, type: DataType): string {
  const number = `TRY_CAST(${sql} AS BIGINT)`;
  if (type.kind === 'timestamp') return `make_timestamptz(${number})`;
  if (type.kind === 'timestamp_ntz') return `make_timestamp(${number})`;
  if (type.kind === 'date') return `DATE '1970-01-01' + CAST(${number} AS INTEGER)`;
  return `TRY_CAST(${sql} AS ${duckType(type)})`;
}

/** Whether a delete can carry a value of this type. Readers disagree on how to compare the others. */
export function carriesOrdering({ kind }: DataType): boolean {
  return kind === 'integer' || kind === 'long' || kind === 'string';
}

export async function encodeDeletes(
  partitionPath: string,
  deletes: readonly { readonly key: string; readonly ordering: number | bigint | string | null }[],
): Promise<Buffer> {
  const records = deletes.map(({ key, ordering: value }) => {
    const name = typeof value === 'number' ? 'Int' : typeof value === 'bigint' ? 'Long' : 'String';
    return {
      recordKey: key,
      partitionPath,
      orderingVal: value === null ? ALWAYS_WINS : { [branch(name)]: { value } },
    };
  });
  return Buffer.concat([
    int32(CONTENT_VERSION),
    sized((await avroCodec(DELETE_LIST, true)).toBuffer(records)),
  ]);
}
