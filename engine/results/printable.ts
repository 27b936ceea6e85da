const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Text that cannot move a terminal's cursor or break a line. */
export function printable(value: string): string {
  return value.replace(
    /\p{Cc}/gu,
    (c) => ESCAPES[c] ?? `\\x${c.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}
