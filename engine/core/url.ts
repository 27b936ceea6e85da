/**
 * Whether a password may have an unencoded / ? or #. A parser would read `app:123/x@host` as the host `app`, look that
 * name up, and send it the rest of the password as a path. An @ in a query's value is none.
 */
export function hasUnclearHost(url: string): boolean {
  return /^[a-z]+:[/\\]*[^/\\?#]*:[^/\\?#]*[/\\?#].*@/is.test(url.trim().replace(/\?\w+=.*/s, ''));
}

/** Undefined for text that is no URL, or whose host is unclear. */
export function parseUrl(typed: string): URL | undefined {
  return URL.canParse(typed) && !hasUnclearHost(typed) ? new URL(typed) : undefined;
}
