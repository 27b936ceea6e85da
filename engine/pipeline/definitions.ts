import { asHeadpondError, HeadpondError } from '../core/errors.ts';
import { edited, replacing } from '../sql/syntax/edits.ts';
import type { Engine } from '../workspace/context.ts';
import type { Session } from '../workspace/session.ts';
import { quoteName } from '../sql/syntax/names.ts';
import { parseScript } from '../sql/syntax/parse.ts';
import { located } from '../sql/syntax/place.ts';
import type { CreateCapture, CreatePipeline } from '../sql/syntax/tree.ts';
import { relativeTo, toLocation } from '../storage/location.ts';
import { savedSql } from '../storage/saved-sql.ts';
import { storeSecretValues } from '../storage/secret-store.ts';

const saved = savedSql('pipeline', 1);

export const pipelineNames = (engine: Engine) => saved.names(engine);
export const removeDefinition = (engine: Engine, name: string) => saved.remove(engine, name);
export const noSuchPipeline = saved.missing;

/** A file in the workspace's `pipelines` folder: comments that say how to read it, and then the statement. */
export interface Definition<Statement = CreatePipeline> {
  readonly name: string;
  readonly file: string;
  readonly text: string;
  readonly statement: Statement;
  /** The names that it had before, newest first. */
  readonly formerly: readonly string[];
  /** With the database, the folder and the settings of the session that made it. */
  readonly session: Session;
}

/** False, with nothing written, when the name is taken and `replace` is not set. */
export async function saveDefinition(
  session: Session,
  name: string,
  statement: string,
  replace: boolean,
  renamedFrom?: readonly string[],
): Promise<boolean> {
  const { engine, database, directory, settings } = session;
  const replaced =
    replace && (await pipelineNames(engine)).includes(name.toLowerCase())
      ? await saved.load(engine, name)
      : undefined;
  const formerly = renamedFrom?.join() ?? replaced?.header('formerly');
  const isInside = `${directory}/`.startsWith(`${engine.folder}/`);
  // A name without a dot is only a variable. The statement has its value already, which may be a secret.
  const lasting = [...settings.values].filter(([key]) => key.includes('.') && !settings.isSecret(key));
  const header = {
    database,
    // Relative where it can be, so that a workspace may be moved.
    directory: JSON.stringify(isInside ? relativeTo(engine.folder, directory) || '.' : directory),
    settings: JSON.stringify(storeSecretValues(Object.fromEntries(lasting))),
    ...(formerly && { formerly }),
  };
  return saved.save(engine, name, { header, statement, replace });
}

/** Saves the same statement under another name. False when that is taken. */
export function copyDefinition(
  { session, text, statement }: Definition,
  name: string,
  formerly: readonly string[],
): Promise<boolean> {
  const renamed = edited(text, [replacing(statement.name, quoteName(name))], statement.span);
  return saveDefinition(session, name, renamed, false, formerly);
}

/** For what only a pipeline with one target can do. */
export async function loadDefinition(engine: Engine, name: string): Promise<Definition> {
  const { statement, ...rest } = await loadAnyDefinition(engine, name);
  if (statement.kind === 'create-pipeline') return { ...rest, statement };
  throw new HeadpondError(
    'unsupported',
    `${name} is a capture, which has no dead letters, and cannot be renamed or run on Spark.`,
    {
      hint: 'It can be run, reset and dropped.',
    },
  );
}

export async function loadAnyDefinition(
  engine: Engine,
  name: string,
): Promise<Definition<CreatePipeline | CreateCapture>> {
  const { file, text, header } = await saved.load(engine, name);
  try {
    const [statement, ...rest] = parseScript(text);
    if ((statement?.kind !== 'create-pipeline' && statement?.kind !== 'create-capture') || rest.length > 0) {
      throw new HeadpondError('invalid', `${file} does not hold exactly one CREATE PIPELINE statement.`);
    }
    const directory = toLocation(JSON.parse(header('directory') ?? '"."') as string, engine.folder);
    const session = engine.session({ database: header('database'), directory });
    const settings = JSON.parse(header('settings') ?? '{}') as Record<string, string>;
    for (const [key, value] of Object.entries(settings)) session.settings.set(key, value);
    return {
      name: name.toLowerCase(),
      file,
      text,
      statement,
      session,
      formerly: header('formerly')?.split(',') ?? [],
    };
  } catch (cause) {
    if (cause instanceof SyntaxError)
      throw new HeadpondError('corrupt', `A comment at the top of ${file} is not valid JSON.`, { cause });
    throw located(asHeadpondError(cause), text, file);
  }
}
