import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const FOLDER = path.join(import.meta.dirname, 'corpus');

/** What Spark said. Numbers are text, so that no digit is lost, and structs and maps are lists of pairs. */
export type Answer = { names: string[]; types: string[]; rows: unknown[][] } | { error: string };

export interface Question {
  sql: string;
  timeZone: string;
  /** The query ends in `-- about`: its doubles come from a maths library, or from sums in no set order. */
  isApproximate: boolean;
}

const lines = (file: string) =>
  existsSync(file) ? readFileSync(file, 'utf8').split(/\r?\n/).filter(Boolean) : [];

export const TOPICS = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.sql'))
  .map((file) => path.basename(file, '.sql'));

/** The tables that queries may read, as pairs of a name and a query. */
export const TABLES = readFileSync(path.join(import.meta.dirname, 'tables.sql'), 'utf8')
  .split(/;\s*$/m)
  .flatMap((statement) => {
    const [, name, query] = /VIEW (\w+) AS\s+([^]*)/.exec(statement) ?? [];
    return name ? [[name, query]] : [];
  });

/** A topic's file has one query a line. `SET TIME ZONE` holds for the lines after it. */
export function questionsOf(topic: string): Question[] {
  let timeZone = 'UTC';
  return lines(path.join(FOLDER, `${topic}.sql`)).flatMap((line) => {
    const zone = /^SET TIME ZONE '(.*)'/.exec(line)?.[1];
    timeZone = zone ?? timeZone;
    const sql = line.replace(/ -- about$/, '');
    return zone || line.startsWith('--') ? [] : [{ sql, timeZone, isApproximate: sql !== line }];
  });
}

export const keyOf = ({ sql, timeZone }: Pick<Question, 'sql' | 'timeZone'>) => `${timeZone} ${sql}`;

export const answersFile = (topic: string) => path.join(FOLDER, `${topic}.jsonl`);

export function answersOf(topic: string): Map<string, Answer> {
  return new Map(
    lines(answersFile(topic)).map((line) => {
      const { sql, timeZone = 'UTC', ...answer } = JSON.parse(line);
      return [keyOf({ sql, timeZone }), answer];
    }),
  );
}
