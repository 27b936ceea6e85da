import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Saved } from '../api/handler.ts';

const KEPT_MS = 10 * 60_000;

/** Files that wait for the browser to fetch them, once each. */
export class Downloads {
  readonly #waiting = new Map<string, { name: string; file: string }>();

  async offer(name: string, write: (file: string) => Promise<void>): Promise<Saved> {
    const url = `downloads/${randomUUID()}`;
    const folder = await mkdtemp(path.join(tmpdir(), 'headpond-download-'));
    const file = path.join(folder, `file${path.extname(name)}`);
    this.#waiting.set(url, { name, file });
    try {
      await write(file);
    } catch (error) {
      await this.#forget(url);
      throw error;
    }
    setTimeout(() => void this.#forget(url), KEPT_MS).unref();
    return { kind: 'download', url };
  }

  /** False when nothing waits at `url`. */
  async send(url: string, response: ServerResponse): Promise<boolean> {
    const download = this.#waiting.get(url);
    if (!download) return false;
    this.#waiting.delete(url);
    try {
      const name = encodeURIComponent(download.name).replace(/['()*]/g, '_');
      response.writeHead(200, {
        'Content-Type': 'application/octet-stream',
        'Content-Length': (await stat(download.file)).size,
        'Content-Disposition': `attachment; filename*=UTF-8''${name}`,
      });
      await pipeline(createReadStream(download.file), response);
    } finally {
      await remove(download.file);
    }
    return true;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#waiting.keys()].map((url) => this.#forget(url)));
  }

  async #forget(url: string): Promise<void> {
    const download = this.#waiting.get(url);
    this.#waiting.delete(url);
    if (download) await remove(download.file);
  }
}

function remove(file: string): Promise<void> {
  return rm(path.dirname(file), { recursive: true, force: true });
}
