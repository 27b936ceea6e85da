import { asHeadpondError, HeadpondError, unsupported } from '../../core/errors.ts';
import type { Engine } from '../../sql/context.ts';
import { located } from '../../sql/syntax/place.ts';
import type { Identifier } from '../../sql/syntax/tree.ts';
import { inside } from '../../storage/location.ts';
import { parseRule, type RuleText } from './edit.ts';

const VERSION = 1;
const NAME = /^\w{1,128}$/;

/** A file in the workspace's `rules` folder: two lines of comment, and then the statement as it was typed. */
export interface SavedRule extends RuleText {
  readonly name: string;
  readonly file: string;
  /** The database that was current when it was saved. */
  readonly database: string | undefined;
}

function fileOf({ folder }: Engine, { name, span }: Identifier): string {
  if (NAME.test(name)) return inside(folder, 'rules', `${name.toLowerCase()}.sql`);
  throw new HeadpondError('invalid', `${name} cannot be the name of a rule.`, {
    hint: 'Use letters, digits and underscores.',
    span,
  });
}

/** False, with nothing written, when the name is taken and `replace` is not set. */
export async function saveRule(
  engine: Engine,
  name: Identifier,
  { statement, database, replace }: { statement: string; database: string; replace: boolean },
): Promise<boolean> {
  const content = `-- headpond rule: ${VERSION}\n-- database: ${database}\n${statement};\n`;
  if (!replace) return engine.storage.create(fileOf(engine, name), content);
  await engine.storage.write(fileOf(engine, name), content);
  return true;
}

export async function loadRule(engine: Engine, name: Identifier): Promise<SavedRule> {
  const file = fileOf(engine, name);
  const text = (await engine.storage.read(file))?.toString();
  if (text === undefined) throw noSuchRule(name);
  const version = /^-- headpond rule: *(\S+)/m.exec(text)?.[1] ?? String(VERSION);
  if (version !== String(VERSION))
    throw unsupported(`Version ${version} of ${file}`, { hint: 'Upgrade Headpond.' });
  let rule: RuleText | undefined;
  try {
    rule = parseRule(text);
  } catch (error) {
    throw located(asHeadpondError(error), text, file);
  }
  if (!rule) throw new HeadpondError('invalid', `${file} does not hold exactly one APPLY CHANGES statement.`);
  return { ...rule, name: name.name.toLowerCase(), file, database: /^-- database: *(\S+)/m.exec(text)?.[1] };
}

/** False when there is no such rule. */
export async function removeRule(engine: Engine, name: Identifier): Promise<boolean> {
  const file = fileOf(engine, name);
  if (!(await engine.storage.stat(file))) return false;
  await engine.storage.remove([file]);
  return true;
}

export async function ruleNames({ storage, folder }: Engine): Promise<string[]> {
  const { files } = await storage.list(inside(folder, 'rules'));
  return files.flatMap((file) => /^([a-z0-9_]{1,128})\.sql$/.exec(file)?.[1] ?? []);
}

export function noSuchRule({ name, span }: Identifier): HeadpondError {
  return new HeadpondError('not-found', `There is no rule named ${name}.`, {
    hint: 'SHOW RULES lists them.',
    span,
  });
}
