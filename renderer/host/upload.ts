import type { Contract } from '../../main/api/contract.ts';
import type { Api } from './client.ts';

const PIECE_BYTES = 4 * 2 ** 20;

export interface UploadOptions {
  readonly signal?: AbortSignal;
  /** From 0 to 1. */
  readonly onProgress?: (share: number) => void;
}

/** Copies a file into the workspace a piece at a time, so that its size does not matter, and gives its path. */
export async function upload(files: Api<Contract>['files'], file: File, options: UploadOptions = {}) {
  const { signal, onProgress } = options;
  const id = await files.beginUpload();
  try {
    for (let start = 0; start < file.size; start += PIECE_BYTES) {
      const bytes = new Uint8Array(await file.slice(start, start + PIECE_BYTES).arrayBuffer());
      await files.append({ id, bytes }, { signal });
      onProgress?.((start + bytes.length) / file.size);
    }
    return await files.finishUpload({ id, name: file.name }, { signal });
  } catch (error) {
    await files.abandonUpload({ id }).catch(() => undefined);
    throw error;
  }
}
