import { groupBy } from '../core/collections.ts';
import { findField } from '../core/schema.ts';
import { BOOLEAN, type DataType, decimalOf, DOUBLE, isNumeric, LONG, type Schema } from '../core/types.ts';
import { text } from '../duck/quote.ts';
import type { Job } from '../table/job.ts';
import { withinDepth } from './json-documents.ts';
import {
  columnNames,
  elementsAt,
  memberAt,
  type Misfit,
  type Spot,
  TOP,
  withoutMisfits,
} from './json-keys.ts';
import { fractionalType, type Measure, measure } from './numbers.ts';
import type { Typing } from './options.ts';
import {
  arrayReader,
  AS_TEXT,
  MAX_LEVELS,
  type Member,
  memberTexts,
  type Reader,
  structReader,
  whereUnambiguous,
} from './readers.ts';
import { CARRIED, chooseColumns, ID, PROBLEM, type Records, typeRecords } from './records.ts';
import { readerFor } from './scalars.ts';

/** What DuckDB's json_structure gives: a type's name, `[element]`, or an object. */
export type Shape = string | Shape[] | { [key: string]: Shape };

export interface JsonTyping extends Typing {
  /** Another reader for a declared type whose values are JSON strings or numbers. */
  readonly declared?: (type: DataType, written: 'string' | 'number' | 'object') => Reader | undefined;
}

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

/** `documents` has ID, FILE, PROBLEM, `doc`, and `exact`, its `exactDocument`. Every document has a say in the types. */
export async function typeDocuments(job: Job, documents: string, typing: JsonTyping): Promise<Records> {
  const source = withinDepth(documents);
  const { structure, hasLongNumbers } = await job.duck.row<{ structure: string; hasLongNumbers: boolean }>(`
    SELECT json_structure('[' || coalesce(string_agg(doc, ',' ORDER BY first), '') || ']') AS structure,
      bool_or(long) AS hasLongNumbers
    FROM (SELECT any_value(doc) AS doc, min(${ID}) AS first,
        bool_or(regexp_matches(doc, '${LONG_FRACTION}|[0-9]{16}')) AS long
      FROM (${source}) WHERE doc IS NOT NULL GROUP BY json_structure(doc))`);
  const shape = (JSON.parse(structure) as Shape[])[0] ?? {};

  let longKeys: Promise<Set<string | null>> | undefined;
  async function longNumberType(name: string, spot: Spot): Promise<DataType> {
    // Measuring a member reads every document again.
    const keys = await (longKeys ??= keysOfLongNumbers(job, source));
    if (spot.keys?.every((key) => !keys.has(key) && !key.includes(':')))
      return name === 'DOUBLE' ? DOUBLE : LONG;
    const { found, isLong } = await job.duck.row<{ found: Measure; isLong: boolean }>(`
      SELECT ${measure('n')} AS found, count(n) = count(TRY_CAST(n AS BIGINT)) AS isLong
      FROM (SELECT unnest(${spot('exact')}) ->> '$' AS n FROM (${source})) WHERE n IS NOT NULL`);
    if (name === 'DOUBLE') return fractionalType(found);
    return isLong ? LONG : decimalOf(38, 0);
  }

  const { members, misfit } = await membersOfShape(
    job,
    shape,
    typing,
    hasLongNumbers ? longNumberType : undefined,
  );
  if (misfit) return typeDocuments(job, await withoutMisfits(job, source, misfit), typing);
  return readMembers(job, source, members);
}

/** The keys, at any depth, that somewhere have a number of too many digits. One that holds a colon may be missed. */
async function keysOfLongNumbers(job: Job, source: string) {
  const member = String.raw`("(?:[^"\\]|\\.)*")\s*:\s*-?[0-9]*(?:${LONG_FRACTION}|[0-9]{16})`;
  const found = await job.duck.rows<{ key: string | null }>(`SELECT TRY(written ->> '$') AS key
    FROM (SELECT DISTINCT unnest(regexp_extract_all(doc, '${member}', 1)) AS written FROM (${source}))`);
  return new Set(found.map(({ key }) => key));
}

/** A reader for each member of documents of this shape. They are of no use if there is a misfit. */
export async function membersOfShape(
  job: Job,
  shape: Shape,
  typing: JsonTyping,
  numberType: (name: string, spot: Spot) => Promise<DataType> = (name) =>
    Promise.resolve(name === 'DOUBLE' ? DOUBLE : LONG),
): Promise<{ members: Member[]; misfit: Misfit | undefined }> {
  const misfits: Misfit[] = [];

  function newNames(own: Record<string, Shape>, spot: Spot, given: Schema): string[] {
    const names = columnNames(Object.keys(own).filter((key) => !findField(given, key)));
    if (!names) misfits.push({ spot, known: given.map(({ name }) => name) });
    return names ?? [];
  }

  async function readerOf(
    own: Shape | undefined,
    spot: Spot,
    level: number,
    type: DataType | undefined,
    strict: boolean,
  ): Promise<Reader> {
    if (!type && typeof own === 'object' && level > MAX_LEVELS) return AS_TEXT;
    if (Array.isArray(own) && (!type || type.kind === 'array')) {
      return arrayReader(await readerOf(own[0], elementsAt(spot), level + 1, type?.element, strict));
    }
    if (isObject(own) && (!type || type.kind === 'struct')) {
      const given = type?.fields ?? [];
      const added = type && !strict ? [] : newNames(own, spot, given);
      const fields = [...given, ...added.map((name) => ({ name, type: undefined }))];
      // There is no such thing as a struct with no fields.
      if (fields.length === 0) return AS_TEXT;
      return structReader(
        await membersOf(
          own,
          spot,
          level + 1,
          fields.map((f) => ({ ...f, strict })),
        ),
      );
    }
    const isNumber = typeof own === 'string' && /INT$|DOUBLE/.test(own);
    // A decimal comma can only be inside a string.
    const withPoint = { ...typing, decimal: undefined };
    const conventions = isNumber ? withPoint : typing;
    if (type) {
      const special = strict
        ? undefined
        : typing.declared?.(type, isNumber ? 'number' : isObject(own) ? 'object' : 'string');
      const reader = special ?? readerFor(type, conventions, { strict });
      const isMixed = !special && own === 'JSON' && typing.decimal === ',' && isNumeric(type);
      return isMixed ? whereUnambiguous(reader, readerFor(type, withPoint, { strict })) : reader;
    }
    if (!isNumber && own !== 'BOOLEAN') return AS_TEXT;
    return readerFor(isNumber ? await numberType(own, spot) : BOOLEAN, conventions, { strict: true });
  }

  async function membersOf(
    own: Record<string, Shape>,
    spot: Spot,
    level: number,
    fields: ReturnType<typeof chooseColumns>,
  ) {
    const members: Member[] = [];
    const spellings = groupBy(Object.keys(own), (key) => key.toLowerCase());
    for (const { name, type, strict } of fields) {
      const keys = spellings.get(name.toLowerCase()) ?? [];
      const merged = keys.map((key) => own[key] ?? 'NULL').reduce(mergeShapes, 'NULL');
      const reader = await readerOf(merged, memberAt(spot, keys), level, type, strict);
      members.push({ name, keys: keys.length > 0 ? keys : [name], reader });
    }
    return members;
  }

  const top = isObject(shape) ? shape : {};
  const added = newNames(top, TOP, typing.schema ?? typing.known ?? []);
  const members = await membersOf(top, TOP, 1, chooseColumns(job, added, typing));
  return { members, misfit: misfits[0] };
}

/** Reads each member of `exact` into a column. */
export function readMembers(job: Job, source: string, members: readonly Member[]): Records {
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

function mergeShapes(a: Shape, b: Shape): Shape {
  if (JSON.stringify(a) === JSON.stringify(b)) return a;
  if (a === 'NULL' || b === 'NULL') return a === 'NULL' ? b : a;
  if (Array.isArray(a) && Array.isArray(b)) return [mergeShapes(a[0] ?? 'NULL', b[0] ?? 'NULL')];
  if (isObject(a) && isObject(b)) {
    const merged = new Map(Object.entries(a));
    for (const [key, shape] of Object.entries(b))
      merged.set(key, mergeShapes(merged.get(key) ?? 'NULL', shape));
    return Object.fromEntries(merged);
  }
  const names = [a, b].map((shape) => (typeof shape === 'string' ? shape : 'JSON'));
  if (!names.every((name) => /INT$|DOUBLE/.test(name))) return 'JSON';
  return names.includes('DOUBLE') ? 'DOUBLE' : 'HUGEINT';
}
