import type { Field } from '../core/types.ts';
import type { Duck } from '../duck/duck.ts';
import type { Relation } from '../duck/relation.ts';
import { chunksOf } from './chunks.ts';
import { distinctNames, selectEach, slot, slotted } from './columns.ts';
import type { TextRow } from './text.ts';
import { asJson, asText, jsonObject, orNull } from './as-text.ts';
import { text } from '../duck/quote.ts';

export type TextFormat = 'table' | 'csv' | 'json' | 'jsonl';

/** A relation as pieces of text. Nothing is given if its query fails, and memory does not grow with its rows. */
export async function* print(duck: Duck, relation: Relation, format: TextFormat): AsyncGenerator<string> {
  if (format === 'table') return yield* printTable(duck, relation);
  const query = format === 'csv' ? csvLines(relation, { defuse: false }) : jsonLines(relation);
  const [first, between, last, none] =
    format === 'json' ? ['[\n', ',\n', '\n]\n', '[]\n'] : ['', '\n', '\n', ''];
  let started = false;
  for await (const chunk of chunksOf(duck, query)) {
    yield (started ? between : first) + (chunk.getColumnValues(0) as string[]).join(between);
    started = true;
  }
  yield started ? last : none;
}

async function* printTable(duck: Duck, relation: Relation): AsyncGenerator<string> {
  const { gridFor } = await import('./grid.ts');
  const query = selectEach(relation, (sql, { type }) => asText(sql, type, 'shown'));
  let grid: ReturnType<typeof gridFor> | undefined;
  let count = 0;
  for await (const chunk of chunksOf(duck, query)) {
    const rows = chunk.getRows() as TextRow[];
    if (!grid) yield (grid = gridFor(relation.schema, rows)).head;
    yield rows.map(grid.line).join('');
    count += rows.length;
  }
  yield grid ? grid.rule : gridFor(relation.schema, []).head;
  yield `${rowCount(count)}\n`;
}

export function rowCount(count: number): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? 'row' : 'rows'}`;
}

/** A query of one JSON object for each row. */
export function jsonLines(relation: Relation): string {
  const members = distinctNames(relation.schema).map(
    ({ name, type }, i) => [name, orNull(asJson(slot(i), type, 'exchanged'))] as const,
  );
  return `SELECT ${jsonObject(members)} AS line FROM ${slotted(relation)}`;
}

/**
 * A query of a header and one line for each row. Null is an empty field, and empty text is `""`. `defuse` puts
 * an apostrophe before text that a spreadsheet would run as a formula.
 */
export function csvLines(relation: Relation, { defuse }: { defuse: boolean }): string {
  const encode = (value: string, isText: boolean) => {
    const safe = defuse && isText ? defused(value) : value;
    // Some spreadsheets split on semicolons and tabs too.
    const needsQuotes = `regexp_matches(${value}, '^$|[",;\\t\\r\\n]')`;
    return `CASE WHEN ${needsQuotes} THEN '"' || replace(${safe}, '"', '""') || '"' ELSE ${safe} END`;
  };
  const line = (each: (field: Field, i: number) => string) =>
    `concat(${relation.schema.map(each).join(", ',', ") || "''"})`;
  const header = line(({ name }) => encode(text(name), true));
  const row = line(({ type }, i) =>
    encode(asText(slot(i), type, 'exchanged'), type.kind === 'string' || type.kind === 'binary'),
  );
  return `SELECT ${header} AS line UNION ALL SELECT ${row} FROM ${slotted(relation)}`;
}

function defused(value: string): string {
  const formula = `regexp_matches(${value}, '^(\\s*[=+\\-@＝＋－＠]|[\\t\\r\\n])')`;
  const number = `regexp_full_match(${value}, '[+-]\\d+(\\.\\d+)?')`;
  return `CASE WHEN ${formula} AND NOT ${number} THEN '''' || ${value} ELSE ${value} END`;
}
