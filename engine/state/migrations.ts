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
  `CREATE TABLE checkpoints (
     pipeline TEXT PRIMARY KEY,
     source TEXT NOT NULL,
     target TEXT,
     checkpoint TEXT,
     batch INTEGER NOT NULL,
     error TEXT
   ) STRICT;
   CREATE TABLE batches (
     pipeline TEXT NOT NULL,
     batch INTEGER NOT NULL,
     record TEXT NOT NULL,
     PRIMARY KEY (pipeline, batch)
   ) STRICT`,
  `CREATE TABLE dropped_tables (location TEXT PRIMARY KEY) STRICT;
   -- A table in a database's own LOCATION may only have been attached, and earlier releases did not record that.
   UPDATE entries SET managed = 0 WHERE location NOT GLOB 'warehouse/*'`,
  `CREATE TABLE former_names (database TEXT, name TEXT, location TEXT, PRIMARY KEY (database, name)) STRICT`,
];
