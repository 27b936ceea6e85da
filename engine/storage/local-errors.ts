import { HeadpondError } from '../core/errors.ts';

const CAUSES: Record<string, [cause: string, hint: string]> = {
  ENOSPC: ['the disk is full', 'Free some space and run it again.'],
  EDQUOT: ['the disk quota is used up', 'Free some space and run it again.'],
  EACCES: ['permission was denied', 'Check who may read and write that folder.'],
  EPERM: ['permission was denied', 'Check who may read and write that folder.'],
  EBUSY: ['another program has it open', 'Close that program and run it again.'],
  EROFS: ['the file system is read-only', 'Use a folder that can be written.'],
  ENAMETOOLONG: ['the name is too long', 'File and folder names hold about 255 bytes.'],
  EISDIR: ['it is a folder', 'Name a file.'],
  ENOTDIR: ['a part of the path is a file', 'Choose another path.'],
};

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** A rejection handler that rethrows the operating system's errors in plain words. */
export function explainFailure(location: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Error && 'syscall' in error && 'code' in error)) throw error;
    const [cause, hint] = CAUSES[String(error.code)] ?? [error.message, undefined];
    throw new HeadpondError('storage', `Cannot use ${location}: ${cause}.`, { hint, cause: error });
  };
}

export async function ifPresent<T>(location: string, call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    return hasCode(error, 'ENOENT', 'ENOTDIR') ? undefined : explainFailure(location)(error);
  }
}
