import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import type { Format } from '../../workspace/format.ts';
import { mirrorName } from './capture-statement.ts';
import { describeTables, listTables, noSuchSourceTable } from './catalog.ts';
import { factsOf, type Problem, serverProblems, tableProblem } from './checks.ts';
import { mirrorProblem } from './mirror.ts';
import { serverAt, withConnection } from './server.ts';

export interface SurveyedTable {
  /** With its schema, and quoted where SQL needs that. */
  readonly name: string;
  readonly mirror: string;
  readonly key: readonly string[];
  /** PostgreSQL's estimate, if it has one. */
  readonly rows: number | null;
  readonly problem: Problem | undefined;
}

export interface Survey {
  readonly server: string;
  readonly database: string;
  /** What stands in the way of a new capture, whatever its tables. */
  readonly problems: readonly Problem[];
  readonly tables: readonly SurveyedTable[];
}

/** What could be captured from a database: of the tables that are named, or of all. It changes nothing there. */
export function survey(
  url: string,
  given: { tables?: readonly string[]; publication?: string; format?: Format; signal: AbortSignal },
): Promise<Survey> {
  const { publication, signal } = given;
  const server = serverAt(url);
  return withConnection(server, async (connection) => {
    const facts = await factsOf(connection, signal);
    const names = given.tables ?? (await listTables(connection, signal));
    const described = await describeTables(connection, names, { publication, signal });
    const tables = names.map((typed) => {
      const table = described.get(typed);
      if (!table) throw noSuchSourceTable(connection, typed);
      const { name, key, rows } = table;
      const problem = mirrorProblem(table, given.format) ?? tableProblem(table, facts, publication);
      return { name, mirror: mirrorName(name), key, rows, problem };
    });
    const { label, database } = server;
    return {
      server: label,
      database,
      problems: serverProblems(facts, database, publication === undefined),
      tables,
    };
  });
}

export interface CaptureRequest {
  readonly url: string;
  readonly into: string;
  readonly tables: readonly string[];
  /** What follows USING. */
  readonly using: string;
  /** Those of read_postgres. */
  readonly options?: Readonly<Record<string, string | undefined>>;
}

/** The statement that saves a capture, as a pipeline named after its database. */
export function captureSql({ url, into, tables, using, options }: CaptureRequest): string {
  const named = Object.entries({ ...options, tables: tables.join(', ') }).flatMap(([name, value]) =>
    value ? `,\n  ${name} => ${quoteString(value)}` : [],
  );
  const name = quoteName(into);
  return `CREATE PIPELINE ${name} AS\nCAPTURE INTO ${name} USING ${using}\nFROM read_postgres(${quoteString(url)}${named.join('')})`;
}
