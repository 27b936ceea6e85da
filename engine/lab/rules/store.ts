import { HeadpondError } from '../../core/errors.ts';
import type { Engine } from '../../workspace/context.ts';
import { locating } from '../../sql/syntax/place.ts';
import { savedSql } from '../../storage/saved-sql.ts';
import { type BodyText, parseBody } from './edit.ts';

/** The files in the workspace's `rules` folder. */
export const savedRules = savedSql('rule', 1);

export interface SavedRule extends BodyText {
  readonly file: string;
  /** The database that was current when it was saved. */
  readonly database: string | undefined;
}

export async function loadRule(engine: Engine, name: string): Promise<SavedRule> {
  const { file, text, header } = await savedRules.load(engine, name);
  const rule = locating(text, file, () => parseBody(text));
  if (rule) return { ...rule, file, database: header('database') };
  throw new HeadpondError(
    'invalid',
    `${file} does not hold exactly one APPLY CHANGES, MERGE, INSERT or block.`,
  );
}
