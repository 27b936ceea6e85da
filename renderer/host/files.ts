import { api, bridge } from './index.ts';
import { upload, type UploadOptions } from './upload.ts';

/** A path by which the engine can read a dropped file. The desktop app reads it where it is. */
export async function uploadFile(file: File, options?: UploadOptions): Promise<string> {
  return bridge?.pathOf(file) || upload(api.files, file, options);
}
