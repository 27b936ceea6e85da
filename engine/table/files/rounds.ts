import { sum } from '../../core/collections.ts';
import { mapConcurrently } from '../../core/concurrently.ts';
import type { Duck } from '../../duck/duck.ts';
import { ROW_GROUP, type WriteOptions, writeParquetBy } from '../../duck/parquet.ts';
import { isOutOfMemory } from '../../duck/slices.ts';

// Planning a query costs more than writing a small file, so small files are written in rounds, one query each.

/** A row's file, as its place in the round. */
export const PIECE = '_hp_piece';
/** Two are written at a time, while others sync or upload. */
export const FILES_AT_ONCE = 4;
/** So few files are written one by one, which keeps the order of their rows. */
export const FEW_FILES = 12;
/** DuckDB keeps so many files open, and starts a second file for a value that comes again after that. */
const FILES_PER_ROUND = 100;
/** A round's rows are all in memory until it ends. */
const ROWS_PER_ROUND = 4 * ROW_GROUP;
const BYTES_PER_ROUND = 32 * 2 ** 20;

/** The rows of one new file. */
export interface Piece {
  readonly rows: number;
  /** As Parquet, where that is known. */
  readonly bytes?: number;
}

/** Neighbours that are small share a round. */
export function inRounds<T extends Piece>(pieces: readonly T[]): T[][] {
  const rounds: T[][] = [];
  const isSmall = ({ rows }: Piece) => pieces.length > FEW_FILES && rows <= ROW_GROUP;
  const fit = (round: readonly Piece[]) =>
    round.length <= FILES_PER_ROUND &&
    round.every(isSmall) &&
    sum(round, ({ rows }) => rows) <= ROWS_PER_ROUND &&
    sum(round, ({ bytes }) => bytes) <= BYTES_PER_ROUND;
  for (const piece of pieces) {
    const last = rounds.at(-1);
    if (last && fit([...last, piece])) last.push(piece);
    else rounds.push([piece]);
  }
  return rounds;
}

export interface RoundWriter<T, File> {
  readonly options: WriteOptions;
  /** A SELECT of a round's rows as they are stored, and PIECE. */
  together(this: void, round: T[]): string | Promise<string>;
  /** Takes a piece's finished local file. */
  place(this: void, piece: T, draft: string): Promise<File>;
  /** Writes a piece by itself: one that is large or empty, or whose rows are too wide to hold with others. */
  alone(this: void, piece: T): Promise<File>;
}

/** What `place` or `alone` gave for each piece, in order. */
export async function writeRounds<T, File>(
  duck: Duck,
  rounds: readonly T[][],
  { options, together, place, alone }: RoundWriter<T, File>,
): Promise<File[]> {
  // DuckDB makes a folder for each file, which costs as much as the file, so later rounds use the same ones.
  const emptied: string[] = [];
  async function draftsOf(round: T[], folder: string) {
    const rows = await together(round);
    try {
      return await duck.overlapping((own) => writeParquetBy(own, rows, folder, PIECE, options));
    } catch (error) {
      if (isOutOfMemory(error)) return undefined;
      throw error;
    }
  }
  async function write(round: T[]) {
    if (round.length === 1) return mapConcurrently(round, alone);
    const folder = emptied.pop() ?? duck.scratchPath();
    const drafts = await draftsOf(round, folder);
    if (!drafts) return mapConcurrently(round, alone, 1);
    const files = await mapConcurrently([...round.entries()], ([i, piece]) => {
      const draft = drafts.get(i);
      return draft ? place(piece, draft) : alone(piece);
    });
    emptied.push(folder);
    return files;
  }
  return (await mapConcurrently(rounds, write, FILES_AT_ONCE)).flat(1) as File[];
}
