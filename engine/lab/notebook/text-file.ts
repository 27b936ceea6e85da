import { HeadpondError } from '../../core/errors.ts';
import type { Storage } from '../../storage/storage.ts';

/** Bytes that are not UTF-8 are refused, since saving would replace them. */
export async function readText(storage: Storage, file: string): Promise<string | undefined> {
  const bytes = await storage.read(file);
  try {
    return bytes && new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (cause) {
    throw new HeadpondError('bad-data', `${file} is not UTF-8 text.`, {
      hint: 'Save it as UTF-8 in a text editor.',
      cause,
    });
  }
}
