import { readdir, readFile } from 'node:fs/promises';
import type { Engine } from '../../sql/context.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import type { QualifiedName } from '../../sql/syntax/tree.ts';
import { labelOf } from '../../sql/tables.ts';
import { DEFAULT_DATABASE } from '../../state/catalog.ts';
import { LESSONS_FOLDER } from '../lessons-folder.ts';
import { exerciseOf } from './expectation.ts';
import { parseNotebook } from './markdown.ts';
import { type Notebook, titleOf } from './notebook.ts';
import { statementsOf } from './statements.ts';

/** A notebook that ships with Headpond, from a file such as `01-railway.md`. */
export interface Lesson {
  /** `railway`. The number only orders the list, and may change. */
  readonly name: string;
  readonly title: string;
  readonly text: string;
  readonly notebook: Notebook;
}

export async function loadLessons(): Promise<Lesson[]> {
  const files = (await readdir(LESSONS_FOLDER)).filter((file) => file.endsWith('.md')).sort();
  return Promise.all(
    files.map(async (file) => {
      const text = await readFile(new URL(file, LESSONS_FOLDER), 'utf8');
      const notebook = parseNotebook(text);
      const name = file.replace(/^\d+-|\.md$/g, '');
      return { name, title: titleOf(notebook) ?? name, text, notebook };
    }),
  );
}

/** The comment by which a database is known to be a lesson's, and not the user's own of the same name. */
export function databaseComment(lesson: string): string {
  return `Made by the lesson ${lesson}`;
}

export interface Leftover {
  /** Such as `table station.schedule`. */
  readonly label: string;
  /** The statement that removes it. */
  readonly drop: string;
  /** The lesson's text creates something of this name. */
  readonly isNamed: boolean;
  /** It is in a database that the lesson made. Unless both hold, it may well be the user's. */
  readonly isInOwn: boolean;
}

/** What running a lesson may have left in the catalog. `versions` are its text as shipped and as edited. */
export function leftovers({ catalog }: Engine, lesson: string, versions: readonly Notebook[]): Leftover[] {
  const created = new Set<string>();
  for (const { database = DEFAULT_DATABASE, cells } of versions) {
    const add = ({ parts }: QualifiedName) =>
      created.add([database, ...parts].slice(-2).join('.').toLowerCase());
    const solutions = cells.map((cell) => ({ kind: 'sql' as const, text: exerciseOf(cell)?.solution ?? '' }));
    for (const statement of [...cells, ...solutions].flatMap(statementsOf)) {
      if (statement.kind === 'create-table' || statement.kind === 'create-view') add(statement.name);
      if (statement.kind === 'apply-changes' && statement.using) add(statement.target);
      if (statement.kind === 'create-rule' && statement.apply.using) add(statement.apply.target);
      if (statement.kind === 'create-pipeline' && statement.body.kind === 'apply-changes')
        add(statement.body.target);
    }
  }
  return catalog.entries().flatMap((entry) => {
    const isInOwn = catalog.database(entry.database)?.comment === databaseComment(lesson);
    const isNamed = created.has(labelOf(entry));
    if (!isInOwn && !isNamed) return [];
    const drop = `DROP ${entry.kind} IF EXISTS ${quoteName(entry.database)}.${quoteName(entry.name)}`;
    return { label: `${entry.kind} ${labelOf(entry)}`, drop, isNamed, isInOwn };
  });
}

export async function dropAll(engine: Engine, doomed: readonly Leftover[]): Promise<void> {
  for await (const result of engine.session().run(doomed.map(({ drop }) => drop).join(';')))
    await result.release();
}
