import { createRequire } from 'node:module';
import type Sqlite from 'better-sqlite3';
import { HeadpondError } from '../core/errors.ts';

/** better-sqlite3 13 crashes on Node 20, which gets version 12 under another name. */
export function loadSqlite(): typeof Sqlite {
  const name = Number.parseInt(process.versions.node) < 22 ? 'better-sqlite3-node20' : 'better-sqlite3';
  try {
    return createRequire(import.meta.url)(name) as typeof Sqlite;
  } catch (cause) {
    throw new HeadpondError('internal', `The SQLite driver ${name} could not be loaded.`, {
      hint: 'Run npm ci with this version of Node. On Node 20 that needs a C++ compiler; Node 22 needs none.',
      cause,
    });
  }
}
