import { inside, toLocation } from '../../../storage/location.ts';

/** The log holds URIs. A stray `%` from a careless writer is left as it is. */
export function decodePath(uri: string): string {
  try {
    return uri.includes('%') ? decodeURIComponent(uri) : uri;
  } catch {
    return uri;
  }
}

export function encodePath(relativePath: string): string {
  return encodeURIComponent(relativePath).replaceAll('%2F', '/').replaceAll('%3D', '=');
}

/** Where a path from the log leads. Shallow clones hold absolute ones, which are only ever read. */
export function locate(table: string, uri: string): string {
  if (/^file:/i.test(uri)) return toLocation(uri);
  return /^(\/|[a-z][a-z0-9+.-]*:\/\/)/i.test(uri)
    ? toLocation(decodePath(uri))
    : inside(table, decodePath(uri));
}
