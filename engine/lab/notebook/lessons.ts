import { readdir, readFile } from 'node:fs/promises';
import { loadDefinition, pipelineNames } from '../../pipeline/definitions.ts';
import { nameCreatedBy } from '../../sql/syntax/rule-body.ts';
import type { Engine } from '../../workspace/context.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import type { QualifiedName } from '../../sql/syntax/tree.ts';
import { labelOf } from '../../sql/tables.ts';
import { DEFAULT_DATABASE } from '../../state/catalog.ts';
import { LESSONS_FOLDER } from '../lessons-folder.ts';
import { loadRule, savedRules } from '../rules/store.ts';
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

/** What running a lesson may have left behind. `versions` are its text as shipped and as edited. */
export async function leftovers(
  engine: Engine,
  lesson: string,
  versions: readonly Notebook[],
): Promise<Leftover[]> {
  const { catalog } = engine;
  const created = new Set(versions.flatMap(createdBy));
  const isOwn = (database = DEFAULT_DATABASE) =>
    catalog.database(database)?.comment === databaseComment(lesson);
  const saved = async (
    kind: string,
    names: string[],
    load: (name: string) => Promise<{ database?: string }>,
  ) => {
    const named = names.filter((name) => created.has(`${kind} ${name}`));
    return Promise.all(
      named.map(async (name) => ({
        label: `${kind} ${name}`,
        drop: `DROP ${kind} IF EXISTS ${quoteName(name)}`,
        isNamed: true,
        isInOwn: isOwn((await load(name)).database),
      })),
    );
  };
  const entries = catalog.entries().map((entry) => ({
    label: `${entry.kind} ${labelOf(entry)}`,
    drop: `DROP ${entry.kind} IF EXISTS ${quoteName(entry.database)}.${quoteName(entry.name)}`,
    isNamed: created.has(labelOf(entry)),
    isInOwn: isOwn(entry.database),
  }));
  return [
    ...(await saved(
      'pipeline',
      await pipelineNames(engine),
      async (name) => (await loadDefinition(engine, name)).session,
    )),
    ...(await saved('rule', await savedRules.names(engine), (name) => loadRule(engine, name))),
    ...entries.filter(({ isNamed, isInOwn }) => isNamed || isInOwn),
  ];
}

/** `database.table`, `pipeline name` or `rule name`, for all that the cells and their solutions create. */
function createdBy({ database = DEFAULT_DATABASE, cells }: Notebook): string[] {
  const full = ({ parts }: QualifiedName) => [database, ...parts].slice(-2).join('.');
  const solutions = cells.map((cell) => ({ kind: 'sql' as const, text: exerciseOf(cell)?.solution ?? '' }));
  const names = [...cells, ...solutions].flatMap(statementsOf).flatMap((made) => {
    const created = nameCreatedBy(made);
    const tables = created ? [full(created)] : [];
    if (made.kind === 'create-rule') return [`rule ${made.name.name}`, ...tables];
    return made.kind === 'create-pipeline' ? [`pipeline ${made.name.name}`, ...tables] : tables;
  });
  return names.map((name) => name.toLowerCase());
}

export async function dropAll(engine: Engine, doomed: readonly Leftover[]): Promise<void> {
  await engine.session().runAll(doomed.map(({ drop }) => drop).join(';'));
}
