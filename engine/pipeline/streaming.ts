import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import type { Context, Rows } from '../workspace/context.ts';
import { type Loaded, OP } from './input.ts';

/** A context in which STREAM gives these rows. */
export function streaming(context: Context, rows: Rows): Context {
  return { ...context, stream: () => Promise.resolve(rows) };
}

export function requireOpUnhidden({ deletes, schema }: Loaded): void {
  if (deletes === 0 || !findField(schema, OP)) return;
  throw new HeadpondError('invalid', `The source has deletes, but its own column ${OP} hides them.`, {
    hint: 'They would be stored as rows. Rename that column in the source, or leave it out with schema.',
  });
}
