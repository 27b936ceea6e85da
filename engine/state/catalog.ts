import type { FormatName } from '../formats/descriptions.ts';
import { inside, relativeTo } from '../storage/location.ts';
import { restoreSecrets, storeSecrets } from '../storage/secret-store.ts';
import type { State } from './state.ts';

export const DEFAULT_DATABASE = 'default';

export interface DatabaseEntry {
  readonly name: string;
  /** The folder of its managed tables. */
  readonly location: string;
  readonly comment?: string;
}

/** Both parts are in lower case. */
export interface EntryName {
  readonly database: string;
  readonly name: string;
}

export interface TableEntry extends EntryName {
  readonly kind: 'table';
  readonly format: FormatName;
  readonly location: string;
  /** This workspace made the table, in a folder that it chose. Only then does dropping it delete its files. */
  readonly managed: boolean;
  readonly comment?: string;
}

export interface ViewEntry extends EntryName {
  readonly kind: 'view';
  /** Its CREATE VIEW statement, and the database and folder that were current when it ran. */
  readonly sql: string;
  readonly currentDatabase: string;
  readonly directory: string;
  readonly comment?: string;
}

export type Entry = TableEntry | ViewEntry;

interface StoredDatabase {
  readonly name: string;
  readonly location: string;
  readonly comment: string | null;
}

interface StoredEntry extends EntryName {
  readonly kind: FormatName | 'view';
  readonly location: string | null;
  readonly managed: number;
  readonly sql: string | null;
  readonly current_database: string | null;
  readonly comment: string | null;
}

/** Names for tables and views. Locations in the workspace are stored relative to it, so that it can move. */
export class Catalog {
  readonly #state: State;
  readonly #folder: string;

  constructor(state: State, folder: string) {
    this.#state = state;
    this.#folder = folder;
  }

  databases(): DatabaseEntry[] {
    return this.#state
      .all<StoredDatabase>('SELECT * FROM databases ORDER BY name')
      .map(({ name, location, comment }) => ({
        name,
        location: this.#absolute(location),
        comment: comment ?? undefined,
      }));
  }

  database(name: string): DatabaseEntry | undefined {
    return this.databases().find((database) => database.name === name);
  }

  /** False when the name is taken. */
  addDatabase({ name, location, comment }: Omit<DatabaseEntry, 'location'> & { location?: string }): boolean {
    const stored = location === undefined ? `warehouse/${name}.db` : this.#relative(location);
    return (
      this.#state.run('INSERT OR IGNORE INTO databases VALUES (?, ?, ?)', name, stored, comment ?? null) > 0
    );
  }

  removeDatabase(name: string): void {
    this.#state.run('DELETE FROM databases WHERE name = ?', name);
  }

  /** The tables and views of one database, or of all. */
  entries(database?: string): Entry[] {
    return this.#select('coalesce(?, database) = database', database ?? null);
  }

  entry({ database, name }: EntryName): Entry | undefined {
    return this.#select('database = ? AND name = ?', database, name)[0];
  }

  /** One of the names of the table at a location. */
  tableAt(location: string): Entry | undefined {
    return this.entries().find((entry) => entry.kind === 'table' && entry.location === location);
  }

  /** False when the name is taken. */
  add(entry: Entry, { replace = false } = {}): boolean {
    const details =
      entry.kind === 'table'
        ? [entry.format, this.#relative(entry.location), Number(entry.managed), null, null]
        : ['view', this.#relative(entry.directory), 0, storeSecrets(entry.sql), entry.currentDatabase];
    this.#state.run('DELETE FROM dropped_tables WHERE location = ?', details[1] ?? null);
    const sql = `INSERT OR ${replace ? 'REPLACE' : 'IGNORE'} INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)`;
    return this.#state.run(sql, entry.database, entry.name, ...details, entry.comment ?? null) > 0;
  }

  /** False when the new name is taken. */
  rename(from: EntryName, to: EntryName): boolean {
    const sql = 'UPDATE OR IGNORE entries SET database = ?, name = ? WHERE database = ? AND name = ?';
    const note =
      'INSERT OR REPLACE INTO former_names SELECT ?, ?, location FROM entries WHERE database = ? AND name = ?';
    return this.#state.transaction(() => {
      if (this.#state.run(sql, to.database, to.name, from.database, from.name) === 0) return false;
      this.#state.run(note, from.database, from.name, to.database, to.name);
      return true;
    });
  }

  /** The table at this location, if it was renamed from a name that nothing has taken since. */
  renamedFrom(former: EntryName, location: string): Entry | undefined {
    const where = `kind <> 'view' AND location = ?
      AND location IN (SELECT location FROM former_names WHERE database = ? AND name = ?)`;
    if (this.entry(former)) return undefined;
    return this.#select(where, this.#relative(location), former.database, former.name)[0];
  }

  remove({ database, name }: EntryName): void {
    this.#state.run('DELETE FROM entries WHERE database = ? AND name = ?', database, name);
  }

  /** Notes a table whose name was dropped while its files stayed. */
  noteDropped(location: string): void {
    this.#state.run('INSERT OR IGNORE INTO dropped_tables VALUES (?)', this.#relative(location));
  }

  wasDropped(location: string): boolean {
    return (
      this.#state.all('SELECT 1 FROM dropped_tables WHERE location = ?', this.#relative(location)).length > 0
    );
  }

  #select(where: string, ...values: (string | null)[]): Entry[] {
    const sql = `SELECT * FROM entries WHERE ${where} ORDER BY database, name`;
    return this.#state.all<StoredEntry>(sql, ...values).map((stored): Entry => {
      const common = { database: stored.database, name: stored.name, comment: stored.comment ?? undefined };
      const location = this.#absolute(stored.location ?? '');
      if (stored.kind === 'view') {
        const currentDatabase = stored.current_database ?? stored.database;
        return {
          ...common,
          kind: 'view',
          sql: restoreSecrets(stored.sql ?? ''),
          currentDatabase,
          directory: location,
        };
      }
      return { ...common, kind: 'table', format: stored.kind, location, managed: stored.managed === 1 };
    });
  }

  #relative(location: string): string {
    return `${location}/`.startsWith(`${this.#folder}/`) ? relativeTo(this.#folder, location) : location;
  }

  #absolute(stored: string): string {
    return /^(\/|\w+:\/)/.test(stored) ? stored : inside(this.#folder, stored);
  }
}
