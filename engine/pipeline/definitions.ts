import { asHeadpondError, HeadpondError, unsupported } from '../core/errors.ts';
import type { Engine } from '../sql/context.ts';
import type { Session } from '../sql/session.ts';
import { parseScript } from '../sql/syntax/parse.ts';
import { located } from '../sql/syntax/place.ts';
import type { CreatePipeline } from '../sql/syntax/tree.ts';
import { inside, relativeTo, toLocation } from '../storage/location.ts';

const VERSION = 1;

/** A file in the workspace's `pipelines` folder: comments that say how to read it, and then the statement. */
export interface Definition {
  readonly name: string;
  readonly file?: string;
  readonly text: string;
  readonly statement: CreatePipeline;
  /** With the database, the folder and the settings of the session that made it. */
  readonly session: Session;
}

function fileOf({ folder }: Engine, name: string): string {
  if (/^\w{1,128}$/.test(name)) return inside(folder, 'pipelines', `${name.toLowerCase()}.sql`);
  throw new HeadpondError('invalid', `${name} cannot be the name of a pipeline.`, {
    hint: 'Use letters, digits and underscores.',
  });
}

/** False, with nothing written, when the name is taken and `replace` is not set. */
export async function saveDefinition(
  session: Session,
  name: string,
  statement: string,
  replace: boolean,
): Promise<boolean> {
  const { engine, database, directory, settings } = session;
  const isInside = `${directory}/`.startsWith(`${engine.folder}/`);
  const header = {
    'headpond pipeline': VERSION,
    database,
    // Relative where it can be, so that a workspace may be moved.
    directory: JSON.stringify(isInside ? relativeTo(engine.folder, directory) || '.' : directory),
    settings: JSON.stringify(Object.fromEntries(settings.values)),
  };
  const content = `${Object.entries(header)
    .map(([key, value]) => `-- ${key}: ${value}\n`)
    .join('')}${statement};\n`;
  if (!replace) return engine.storage.create(fileOf(engine, name), content);
  await engine.storage.write(fileOf(engine, name), content);
  return true;
}

export async function loadDefinition(engine: Engine, name: string): Promise<Definition> {
  const file = fileOf(engine, name);
  const text = (await engine.storage.read(file))?.toString();
  if (text === undefined) throw noSuchPipeline(name);
  const header = (key: string) => new RegExp(`^-- ${key}: *(.*?)\\s*$`, 'm').exec(text)?.[1];
  const version = header('headpond pipeline') ?? String(VERSION);
  if (version !== String(VERSION))
    throw unsupported(`Version ${version} of ${file}`, { hint: 'Upgrade Headpond.' });
  try {
    const [statement, ...rest] = parseScript(text);
    if (statement?.kind !== 'create-pipeline' || rest.length > 0) {
      throw new HeadpondError('invalid', `${file} does not hold exactly one CREATE PIPELINE statement.`);
    }
    const directory = toLocation(JSON.parse(header('directory') ?? '"."') as string, engine.folder);
    const session = engine.session({ database: header('database'), directory });
    const settings = JSON.parse(header('settings') ?? '{}') as Record<string, string>;
    for (const [key, value] of Object.entries(settings)) session.settings.set(key, value);
    return { name: name.toLowerCase(), file, text, statement, session };
  } catch (cause) {
    if (cause instanceof SyntaxError)
      throw new HeadpondError('corrupt', `A comment at the top of ${file} is not valid JSON.`, { cause });
    throw located(asHeadpondError(cause), text, file);
  }
}

/** False when there is no such pipeline. */
export async function removeDefinition(engine: Engine, name: string): Promise<boolean> {
  const file = fileOf(engine, name);
  if (!(await engine.storage.stat(file))) return false;
  await engine.storage.remove([file]);
  return true;
}

export async function pipelineNames({ storage, folder }: Engine): Promise<string[]> {
  const { files } = await storage.list(inside(folder, 'pipelines'));
  return files.flatMap((file) => /^([a-z0-9_]{1,128})\.sql$/.exec(file)?.[1] ?? []);
}

export function noSuchPipeline(name: string): HeadpondError {
  return new HeadpondError('not-found', `There is no pipeline named ${name}.`, {
    hint: 'SHOW PIPELINES lists them.',
  });
}
