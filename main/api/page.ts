import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** The built renderer, which lies beside the bundles. */
export const RENDERER_FOLDER = path.join(path.dirname(fileURLToPath(import.meta.url)), 'renderer');

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
};

/** The page loads nothing from elsewhere, runs no text as code, and connects to `connectTo` alone. */
export function securityHeaders(connectTo = "'none'"): Record<string, string> {
  return {
    'Content-Security-Policy': [
      "default-src 'none'",
      "script-src 'self'",
      // The editor and the charts add style elements as they run.
      "style-src 'self' 'unsafe-inline'",
      "img-src 'self' data: blob:",
      "font-src 'self'",
      `connect-src ${connectTo}`,
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
    ].join('; '),
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Resource-Policy': 'same-origin',
    'Referrer-Policy': 'no-referrer',
    'X-Content-Type-Options': 'nosniff',
  };
}

export interface Asset {
  readonly type: string;
  readonly bytes: Uint8Array<ArrayBuffer>;
}

/** A file of the renderer, by its path in a URL with no leading slash. Nothing outside `folder` is found. */
export async function readAsset(folder: string, urlPath: string): Promise<Asset | undefined> {
  const name = urlPath || 'index.html';
  const type = CONTENT_TYPES[path.extname(name)];
  if (!type || !name.split('/').every((part) => /^[\w-][\w.-]*$/.test(part))) return undefined;
  const bytes = await readFile(path.join(folder, name)).catch(() => undefined);
  return bytes && { type, bytes };
}
