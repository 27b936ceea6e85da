import { findField } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import { ident, text } from '../../duck/quote.ts';
import { duckType } from '../../duck/types.ts';
import { type JsonTyping, readMembers, typeDocuments } from '../../intake/json.ts';
import { lambda, pointerTo } from '../../intake/readers.ts';
import { CARRIED, chooseColumns, ID, PROBLEM, type Records } from '../../intake/records.ts';
import { mergeSchemas } from '../../intake/widen.ts';
import type { Job } from '../../table/job.ts';
import { connectMembers, type ConnectSchema, DECIMAL, isConnectSchema } from './connect.ts';

/**
 * Types documents by the Connect schema that each one carries in `spec`, and infers those that carry none. A
 * batch may span a change of schema, so each version is read by its own rules.
 */
export async function typeBySchemas(
  job: Job,
  source: string,
  typing: JsonTyping,
  rowSchema: (spec: ConnectSchema) => ConnectSchema | undefined,
): Promise<Records> {
  const specs = await job.duck.rows<{ spec: string | null }>(
    `SELECT spec FROM (${source}) WHERE doc IS NOT NULL GROUP BY 1 ORDER BY min(${ID})`,
  );
  if (specs.length === 0) return typeDocuments(job, source, typing);
  const malformed = specs.flatMap(({ spec }) => (spec === null || isUsable(spec) ? [] : [text(spec)]));
  if (malformed.length > 0) {
    const isBad = `doc IS NOT NULL AND spec IN (${malformed.join(', ')})`;
    const marked = `
      SELECT * REPLACE (
        CASE WHEN ${isBad} THEN 'its schema is not a Kafka Connect schema, or nests too deeply' ELSE ${PROBLEM} END AS ${PROBLEM},
        CASE WHEN ${isBad} THEN NULL ELSE doc END AS doc, CASE WHEN ${isBad} THEN NULL ELSE exact END AS exact)
      FROM (${source})`;
    return typeBySchemas(job, marked, typing, rowSchema);
  }

  const parts: Records[] = [];
  for (const [i, { spec }] of specs.entries()) {
    const isOwn = spec === null ? 'spec IS NULL' : `spec = ${text(spec)}`;
    // Records with no row, such as truncates, go with the first schema.
    const own = `FROM (${source}) WHERE CASE WHEN doc IS NULL THEN ${i === 0} ELSE ${isOwn} END`;
    const schema = spec === null ? undefined : rowSchema(JSON.parse(spec) as ConnectSchema);
    parts.push(schema ? await typeBySchema(job, own, schema, typing) : await typeDocuments(job, own, typing));
  }
  if (parts.length === 1 && parts[0]) return parts[0];

  const schema = parts.reduce<Schema>(
    (all, part) => mergeSchemas(all, part.schema, 'in a later message'),
    [],
  );
  const selects = parts.map((part) => {
    const columns = schema.map(({ name, type }) => {
      const value = findField(part.schema, name) ? ident(name) : 'NULL';
      return `CAST(${value} AS ${duckType(type)}) AS ${ident(name)}, `;
    });
    return `SELECT ${columns.join('')} ${CARRIED}, ${PROBLEM} FROM (${part.sql})`;
  });
  return { schema, sql: `FROM (${selects.join(' UNION ALL ')}) ORDER BY ${ID}` };
}

function isUsable(spec: string): boolean {
  try {
    return isConnectSchema(JSON.parse(spec));
  } catch {
    return false;
  }
}

/** SQL for whether `json` holds a decimal as a number, and not as base64. Undefined if it holds no decimal. */
function hasNumericDecimal(
  { name, fields = [], items, values }: ConnectSchema,
  json: string,
): string | undefined {
  if (name === DECIMAL) return `json_type(${json}) NOT IN ('VARCHAR', 'NULL')`;
  const inner = items ?? values;
  if (inner) {
    if (!JSON.stringify(inner).includes(DECIMAL)) return undefined;
    const test = lambda((one) => hasNumericDecimal(inner, one) ?? 'false');
    return `list_bool_or(list_transform(json_extract(${json}, '${items ? '$[*]' : '$.*'}'), ${test}))`;
  }
  const tests = fields.flatMap(
    (own) => hasNumericDecimal(own, `json_extract(${json}, ${pointerTo(own.field ?? '')})`) ?? [],
  );
  return tests.join(' OR ') || undefined;
}

async function typeBySchema(
  job: Job,
  source: string,
  schema: ConnectSchema,
  typing: JsonTyping,
): Promise<Records> {
  const isNumber = hasNumericDecimal(schema, 'doc');
  const numeric = await job.duck.rows(`SELECT 1 FROM (${source}) WHERE ${isNumber ?? false} LIMIT 1`);
  const declared = [...(typing.schema ?? []), ...(typing.hints ?? [])];
  const members = connectMembers(schema, numeric.length > 0, (name) => findField(declared, name)?.type);
  const wanted = chooseColumns(
    job,
    members.map(({ name }) => name),
    typing,
  );
  return readMembers(
    job,
    source,
    members.filter(({ name }) => wanted.some((w) => w.name.toLowerCase() === name.toLowerCase())),
  );
}
