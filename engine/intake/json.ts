import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import { BOOLEAN, type DataType, decimalOf, DOUBLE, LONG } from '../core/types.ts';
import { text } from '../duck/quote.ts';
import type { Job } from '../table/job.ts';
import { fractionalType, type Measure, measure } from './numbers.ts';
import type { Typing } from './options.ts';
import { arrayReader, AS_TEXT, type Member, memberTexts, type Reader, structReader } from './readers.ts';
import { CARRIED, chooseColumns, ID, PROBLEM, type Records, typeRecords } from './records.ts';
import { readerFor } from './scalars.ts';

/** What DuckDB's json_structure gives: a type's name, `[element]`, or an object. */
type Shape = string | Shape[] | { [key: string]: Shape };

export interface JsonTyping extends Typing {
  /** Another reader for a declared type whose values are JSON strings or numbers. */
  readonly declared?: (type: DataType, written: 'string' | 'number' | 'object') => Reader | undefined;
}

const MAX_KEYS = 2000;

/** Only a number with eight digits on one side of its point can have more than a double holds. */
const LONG_FRACTION = String.raw`[0-9]{8}\.[0-9]|\.[0-9]{8}`;

/**
 * DuckDB parses fractions as doubles. This gives the document with its numbers in quotes where that would lose
 * digits. The 0 at the end gives the last stretch a number to end on, so no match starts inside a string.
 */
export function exactDocument(doc: string): string {
  const upToNumber = String.raw`((?:[^"0-9-]|-I|"(?:[^"\\]|\\.)*")*)(-?[0-9][0-9.eE+-]*)`;
  return `CASE WHEN regexp_matches(${doc}, '${LONG_FRACTION}')
    THEN left(regexp_replace(${doc} || '0', '${upToNumber}', '\\1"\\2"', 'g'), -3) ELSE ${doc} END`;
}

/** `source` has ID, FILE, PROBLEM, `doc`, and `exact`, its `exactDocument`. Every document has a say in the types. */
export async function typeDocuments(job: Job, source: string, typing: JsonTyping): Promise<Records> {
  const { structure, hasLongNumbers } = await job.duck.row<{ structure: string; hasLongNumbers: boolean }>(`
    SELECT json_structure('[' || coalesce(string_agg(doc, ',' ORDER BY first), '') || ']') AS structure,
      bool_or(long) AS hasLongNumbers
    FROM (SELECT any_value(doc) AS doc, min(${ID}) AS first,
        bool_or(regexp_matches(doc, '${LONG_FRACTION}|[0-9]{16}')) AS long
      FROM (${source}) WHERE doc IS NOT NULL GROUP BY json_structure(doc))`);
  const shape = (JSON.parse(structure) as Shape[])[0] ?? {};

  async function numberType(name: string, path: string): Promise<DataType> {
    if (!hasLongNumbers) return name === 'DOUBLE' ? DOUBLE : LONG;
    const texts = `json_extract_string(exact, ${text(path)})`;
    const { found, isLong } = await job.duck.row<{ found: Measure; isLong: boolean }>(`
      SELECT ${measure('n')} AS found, count(n) = count(TRY_CAST(n AS BIGINT)) AS isLong
      FROM (SELECT ${path.includes('[*]') ? `unnest(${texts})` : texts} AS n FROM (${source})) WHERE n IS NOT NULL`);
    if (name === 'DOUBLE') return fractionalType(found);
    return isLong ? LONG : decimalOf(38, 0);
  }

  async function readerOf(
    own: Shape | undefined,
    path: string,
    type: DataType | undefined,
    strict: boolean,
  ): Promise<Reader> {
    if (Array.isArray(own) && (!type || type.kind === 'array')) {
      return arrayReader(await readerOf(own[0], `${path}[*]`, type?.element, strict));
    }
    if (isObject(own) && (!type || type.kind === 'struct')) {
      const given = type?.fields ?? [];
      const added = type && !strict ? [] : namesOf(own).filter((name) => !findField(given, name));
      const fields = [...given, ...added.map((name) => ({ name, type: undefined }))];
      return structReader(
        await membersOf(
          own,
          path,
          fields.map((f) => ({ ...f, strict })),
        ),
      );
    }
    const isNumber = typeof own === 'string' && /INT$|DOUBLE/.test(own);
    // A decimal comma can only be inside a string.
    const conventions = isNumber || strict ? { ...typing, decimal: undefined } : typing;
    if (type) {
      const special = strict
        ? undefined
        : typing.declared?.(type, isNumber ? 'number' : isObject(own) ? 'object' : 'string');
      return special ?? readerFor(type, conventions, { strict });
    }
    if (!isNumber && own !== 'BOOLEAN') return AS_TEXT;
    return readerFor(isNumber ? await numberType(own, path) : BOOLEAN, conventions, { strict: true });
  }

  async function membersOf(
    own: Record<string, Shape>,
    path: string,
    fields: ReturnType<typeof chooseColumns>,
  ) {
    const members: Member[] = [];
    for (const { name, type, strict } of fields) {
      const keys = Object.keys(own).filter((key) => key.toLowerCase() === name.toLowerCase());
      const shapes = keys.map((key) => own[key]).filter((one) => one !== 'NULL');
      const [key = name] = keys;
      const merged = shapes.reduce<Shape | undefined>((a, b) => (a && b ? mergeShapes(a, b) : b), undefined);
      const reader = await readerOf(merged, `${path}.${JSON.stringify(key)}`, type, strict);
      members.push({ name, keys: keys.length > 0 ? keys : [name], reader });
    }
    return members;
  }

  const top = isObject(shape) ? shape : {};
  const members = await membersOf(top, '$', chooseColumns(job, namesOf(top), typing));
  return readMembers(job, source, members);
}

/** Reads each member of `exact` into a column. */
export function readMembers(job: Job, source: string, members: readonly Member[]): Promise<Records> {
  const { list, texts } = memberTexts(members);
  const picked = texts('texts');
  const twice = members
    .filter(({ keys }) => keys.length > 1)
    .map(({ name, keys }) => {
      const values = memberTexts([{ name, keys, reader: AS_TEXT }]).list('exact');
      return `WHEN list_unique(${values}) > 1 THEN ${text(`it has different values for ${keys.join(' and ')}`)}`;
    });
  const problem = twice.length > 0 ? `coalesce(${PROBLEM}, CASE ${twice.join(' ')} END)` : PROBLEM;
  return typeRecords(
    job,
    `SELECT ${CARRIED}, ${problem} AS ${PROBLEM}, ${list('exact')} AS texts FROM (${source})`,
    members.map(({ name, reader }, i) => ({ name, reader, text: `${picked[i]}` })),
  );
}

function isObject(shape: Shape | undefined): shape is Record<string, Shape> {
  return typeof shape === 'object' && !Array.isArray(shape);
}

/** `QTY` and `qty` are one column, under the first spelling. */
function namesOf(shape: Record<string, Shape>): string[] {
  const keys = Object.keys(shape);
  if (keys.length > MAX_KEYS || keys.includes('')) {
    const what = keys.includes('')
      ? 'an empty key, which cannot name a column'
      : `over ${MAX_KEYS} different keys`;
    throw new HeadpondError('bad-data', `A JSON object has ${what}.`, {
      hint: "Read a nested object as a map, with schemaHints => 'name MAP<STRING,STRING>'.",
    });
  }
  const lower = keys.map((key) => key.toLowerCase());
  return keys.filter((key, i) => lower.indexOf(key.toLowerCase()) === i);
}

function mergeShapes(a: Shape, b: Shape): Shape {
  if (JSON.stringify(a) === JSON.stringify(b)) return a;
  if (isObject(a) && isObject(b)) return { ...a, ...b };
  const names = [a, b].map((shape) => (typeof shape === 'string' ? shape : 'JSON'));
  if (!names.every((name) => /INT$|DOUBLE/.test(name))) return 'JSON';
  return names.includes('DOUBLE') ? 'DOUBLE' : 'HUGEINT';
}
