/** SQLite's `user_version` counts the steps that a file has taken. Add steps at the end, and never edit one. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE databases (name TEXT PRIMARY KEY, location TEXT NOT NULL, comment TEXT) STRICT;
   INSERT INTO databases VALUES ('default', 'warehouse', NULL);
   CREATE TABLE entries (
     database TEXT NOT NULL REFERENCES databases,
     name TEXT NOT NULL,
     kind TEXT NOT NULL,
     location TEXT,
     managed INTEGER NOT NULL,
     sql TEXT,
     current_database TEXT,
     comment TEXT,
     PRIMARY KEY (database, name)
   ) STRICT`,
];
