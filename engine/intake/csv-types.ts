import { slicesOf } from '../core/collections.ts';
import { HeadpondError } from '../core/errors.ts';
import { type DataType, DATE, decimalOf, DOUBLE, isNumeric, LONG, TIMESTAMP } from '../core/types.ts';
import { text } from '../duck/quote.ts';
import type { Job } from '../table/job.ts';
import { type Cells, COLUMNS_AT_ONCE, FIRST_ROWS } from './csv-cells.ts';
import { NULLS } from './csv-layout.ts';
import { lossy, type Role } from './losses.ts';
import { fractional, fractionalType, INTEGER, type Measure, measure, numberReader } from './numbers.ts';
import type { Conventions, Typing } from './options.ts';
import { AS_TEXT, asItIs, type Reader } from './readers.ts';
import { ID, type TextColumn } from './records.ts';
import { booleanReader, readerFor, type Strictness } from './scalars.ts';
import { DATE_PATTERN, timeReader, timestampPattern } from './times.ts';

export interface CsvColumn {
  readonly name: string;
  /** SQL for its cell. */
  readonly cell: string;
  readonly type: DataType | undefined;
  readonly strict: boolean;
  /** The type that its cells have already, if they are plain. */
  readonly plain: DataType | undefined;
}

/** A type that a column might have. One sample value can rule it out, but only all of them can prove it. */
interface Guess {
  readonly pattern: string;
  readonly reader: Reader;
  readonly assumes?: Conventions;
}

/** A SELECT of ID and some columns' `valueText`s, as `v0, v1…` by their places. */
type Values = (...places: number[]) => string;

const STRICT = { strict: true };

/** The cell, as a number or a date would be read from it. */
function valueText(cell: string): string {
  const trimmed = `CASE WHEN ${cell} LIKE ' %' OR ${cell} LIKE '% ' THEN trim(${cell}) ELSE ${cell} END`;
  // DuckDB would make each column's IN list a join.
  return `CASE WHEN NOT list_contains([${NULLS.map(text).join()}], ${trimmed}) THEN ${trimmed} END`;
}

/** Types every column by all of its values. */
export async function typeCells(
  job: Job,
  cells: Cells,
  columns: readonly CsvColumn[],
  typing: Typing,
  commasSeparate: boolean,
) {
  const values: Values = (...places) =>
    `SELECT ${places.map((i) => `${valueText(columns[i]?.cell ?? 'NULL')} AS v${i}`).join(', ')}, ${ID} FROM (${cells.sql})`;
  const proofs = await prove(
    job,
    values,
    columns.map((column) => (column.plain ? [] : guessesFor(column, typing))),
  );
  const fitting = proofs.map((own, i) => (columns[i]?.plain === DOUBLE ? [numberGuess('.', STRICT)] : own));
  const conventions = await settle(job, cells, values, columns, fitting, typing, commasSeparate);
  const settled = { ...typing, ...conventions };

  const typed: TextColumn[] = [];
  for (const [i, { name, cell, type, strict, plain }] of columns.entries()) {
    const guess = fitting[i]?.find((g) => agrees(g, conventions)) ?? fitting[i]?.[0];
    const own = { ...settled, ...guess?.assumes };
    const mark = guess?.assumes?.decimal;
    const exact = plain ?? type ?? (mark && (await exactType(job, values(i), `v${i}`, mark)));
    // What was proved over every value need not be checked again.
    const proved = guess ? { ...guess.reader, fails: undefined } : AS_TEXT;
    const ofText = exact ? readerFor(exact, own, { strict }) : proved;
    const respelled = async (role: Role) => {
      const written = `SELECT ${valueText(cell)} AS v, ${ID} FROM (${cells.written})`;
      return role === 'key' ? findRespelled(job, cells, written, 'v', name, ofText) : undefined;
    };
    const reader = plain ? asItIs(plain) : ofText;
    const isInferredFraction = strict && isFractional(reader.type);
    typed.push({
      name,
      reader: isInferredFraction ? { ...reader, type: lossy(reader.type, respelled) } : reader,
      text: plain || reader === AS_TEXT ? cell : valueText(cell),
    });
  }
  return { columns: typed, conventions };
}

export function isFractional(type: DataType): boolean {
  return type.kind === 'double' || (type.kind === 'decimal' && type.scale > 0);
}

/** A code such as `1.10` or `12E3`, whose number has a shorter spelling that may be another code. */
async function findRespelled(
  job: Job,
  cells: Cells,
  values: string,
  value: string,
  name: string,
  reader: Reader,
) {
  const isShortest = `regexp_full_match(${value}, '-?(0|[1-9][0-9]*)([.,]0|[.,][0-9]*[1-9])?')`;
  const [found] = await job.duck.rows<{ id: bigint; written: string }>(`
    SELECT arg_max(${ID}, strlen(${value})) AS id, arg_max(${value}, strlen(${value})) AS written FROM (${values})
    GROUP BY ${reader.value(value)} HAVING min(${value}) <> max(${value}) OR NOT bool_and(${isShortest})
    ORDER BY id LIMIT 1`);
  return (
    found && {
      problem: `was read as a number, which cannot tell '${found.written}' from its other spellings`,
      place: await cells.placeOf(Number(found.id)),
      hint: `Say what it is: schemaHints => '${name} STRING' for a code, or '${name} DOUBLE' for a number.`,
    }
  );
}

/** The type for a column of numbers, where a double is the wrong one. */
async function exactType(job: Job, values: string, value: string, mark: '.' | ',') {
  const plain = `SELECT ${fractional(mark, STRICT).plain(value)} AS n FROM (${values}) WHERE ${value} IS NOT NULL`;
  const { long, whole } = await job.duck.row<{ long: boolean; whole: boolean }>(`
    SELECT bool_or(strlen(${value}) > 15 OR contains(lower(${value}), 'e')) AS long,
      bool_and(NOT contains(${value}, '${mark}')) AND NOT bool_or(regexp_matches(${value}, '[A-Za-z]')) AS whole FROM (${values})`);
  // Whole numbers come this way when their thousands are marked.
  if (!long) return whole ? LONG : undefined;
  const { found } = await job.duck.row<{ found: Measure }>(`SELECT ${measure('n')} AS found FROM (${plain})`);
  return found.survives ? undefined : fractionalType(found);
}

function numberGuess(decimal: '.' | ',', strictness: Strictness): Guess {
  const notation = fractional(decimal, strictness);
  return {
    pattern: notation.pattern,
    reader: numberReader(DOUBLE, notation, { strict: false }),
    assumes: { decimal },
  };
}

function guessesFor({ type, strict }: CsvColumn, typing: Typing): Guess[] {
  const marks = typing.decimal ? [typing.decimal] : (['.', ','] as const);
  const numbers = marks.map((decimal) => numberGuess(decimal, { strict }));
  const times = (own: DataType): Guess[] => {
    if (own.kind === 'date' ? typing.dateFormat : typing.timestampFormat) {
      // A count since 1970 looks like any number, so it is read only into a declared column.
      const isEpoch = `${typing.dateFormat} ${typing.timestampFormat}`.includes('epoch_');
      return isEpoch ? [] : [{ pattern: '.*', reader: readerFor(own, typing, { strict }) }];
    }
    const pattern = own.kind === 'date' ? DATE_PATTERN : timestampPattern({ strict });
    const orders = typing.dateOrder ? [typing.dateOrder] : ([undefined, 'dmy', 'mdy'] as const);
    return orders.map((dateOrder) => ({
      pattern,
      reader: timeReader(own, dateOrder, { strict }),
      assumes: dateOrder && { dateOrder },
    }));
  };
  if (type) return isNumeric(type) ? numbers : /^(date|timestamp)/.test(type.kind) ? times(type) : [];
  if (typing.infer === false) return [];
  return [
    ...times(DATE),
    ...times(TIMESTAMP),
    ...[LONG, decimalOf(38, 0)].map((own) => ({
      pattern: INTEGER.pattern,
      reader: numberReader(own, INTEGER, STRICT),
    })),
    ...numbers,
    { pattern: 'true|false', reader: booleanReader(STRICT) },
  ];
}

/** For each column, the first guess that fits every value, with its rival if that fits too. */
async function prove(job: Job, values: Values, guesses: readonly Guess[][]): Promise<Guess[][]> {
  /** Any value of each of the expressions, which are by column. */
  const ask = async (expressions: readonly (string | undefined)[], limit = '') => {
    const answers: (string | null | undefined)[] = [];
    const places = expressions.flatMap((sql, i) => (sql ? i : []));
    for (const some of slicesOf(places, COLUMNS_AT_ONCE)) {
      const { found } = await job.duck.row<{ found: (string | null)[] }>(
        `SELECT [${some.map((i) => `any_value(${expressions[i]})`).join()}] AS found FROM (${values(...some)} ${limit})`,
      );
      some.forEach((place, i) => (answers[place] = found[i]));
    }
    return answers;
  };
  const allowing = (open: readonly Guess[], value: string) =>
    open.filter(({ pattern }) => new RegExp(`^(${pattern})$`, 'i').test(value));

  const wanted = guesses.map((own, i) => (own.length > 0 ? `v${i}` : undefined));
  const early = await ask(wanted, `LIMIT ${FIRST_ROWS}`);
  const late = await ask(wanted.map((sql, i) => (early[i] == null ? sql : undefined)));
  const samples = guesses.map((_, i) => early[i] ?? late[i]);
  let open = guesses.map((own, i) => (samples[i] == null ? [] : allowing(own, samples[i])));
  const fitting = guesses.map((): Guess[] => []);
  while (open.some((own) => own.length > 0)) {
    const misfits = await ask(
      open.map(([guess], i) => guess && `CASE WHEN ${guess.reader.fails?.(`v${i}`)} THEN v${i} END`),
    );
    open = open.map(([guess, ...rest], i) => {
      const misfit = misfits[i];
      if (misfit != null || !guess) return allowing(rest, misfit ?? '');
      fitting[i]?.push(guess);
      return guess.assumes
        ? rest.filter((other) => other.assumes && other.reader.type === guess.reader.type)
        : [];
    });
  }
  return fitting;
}

function agrees({ assumes = {} }: Guess, conventions: Conventions): boolean {
  return assumes.decimal
    ? assumes.decimal === conventions.decimal
    : assumes.dateOrder === conventions.dateOrder;
}

const DOUBTS = {
  decimal: {
    means: 'have a decimal point or a decimal comma',
    hint: "Pass decimal => '.' or decimal => ','.",
  },
  dateOrder: {
    means: 'have the day or the month first',
    hint: "Pass dateOrder => 'dmy' or dateOrder => 'mdy'.",
  },
};

/** A column that reads two ways follows the columns that read only one way. Failing that, it stops the read. */
async function settle(
  job: Job,
  cells: Cells,
  values: Values,
  columns: readonly CsvColumn[],
  fitting: readonly Guess[][],
  typing: Typing,
  commasSeparate: boolean,
): Promise<Conventions> {
  const proved = <Key extends keyof Conventions>(key: Key): Conventions[Key] => {
    const seen = new Set(fitting.flatMap((own) => (own.length === 1 && own[0]?.assumes?.[key]) || []));
    return typing[key] ?? (seen.size === 1 ? ([...seen][0] as Conventions[Key]) : undefined);
  };
  const conventions = { decimal: proved('decimal'), dateOrder: proved('dateOrder') };
  for (const [i, [one, other]] of fitting.entries()) {
    const key = one?.assumes?.decimal ? 'decimal' : 'dateOrder';
    if (!one || !other || conventions[key]) continue;
    // In a comma-separated file, a lone point is a decimal point.
    const doubtful = key === 'decimal' && commasSeparate ? `contains(v${i}, ',')` : true;
    const { id, value } = await job.duck.row<{ id: bigint | null; value: string }>(`
      SELECT min(${ID}) AS id, arg_min(v${i}, ${ID}) AS value FROM (${values(i)})
      WHERE ${doubtful} AND ${one.reader.value(`v${i}`)} <> ${other.reader.value(`v${i}`)}`);
    if (id === null) continue;
    throw new HeadpondError(
      'bad-data',
      `'${value}' in the column ${columns[i]?.name} could ${DOUBTS[key].means}.`,
      {
        place: await cells.placeOf(Number(id)),
        hint: DOUBTS[key].hint,
      },
    );
  }
  return conventions;
}
