import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { HeadpondError } from '../../engine/core/errors.ts';

/** A file's text, or standard input's. */
export async function readText(file: string | undefined): Promise<string> {
  const bytes =
    file === undefined ? await buffer(process.stdin) : await readFile(file).catch(unreadable(file));
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    const hint = 'Save it as UTF-8.';
    throw new HeadpondError('bad-data', `${file ?? 'Standard input'} is not UTF-8 text.`, { hint, cause });
  }
}

function unreadable(file: string): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    if (cause.code === 'ENOENT')
      throw new HeadpondError('not-found', `There is no file at ${file}.`, { cause });
    const why = cause.code === 'EISDIR' ? 'it is a folder' : cause.code;
    throw new HeadpondError('storage', `Cannot read ${file}: ${why}.`, { cause });
  };
}
