/** Everything that puts a name or a value into DuckDB's SQL goes through here. */

export function ident(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function text(value: string): string {
  const quoted = `'${value.replaceAll("'", "''")}'`;
  // A NUL would end the statement early.
  return value.includes('\0') ? `(${quoted.replaceAll('\0', "' || chr(0) || '")})` : quoted;
}

export function blob(bytes: Uint8Array): string {
  return `from_hex('${Buffer.from(bytes).toString('hex')}')`;
}

/** A list of files. DuckDB reads each as a glob, so `g[1]` would otherwise open `g1`. */
export function fileList(localPaths: readonly string[]): string {
  return `[${localPaths.map((path) => text(path.replace(/[[*?]/g, '[$&]'))).join(', ')}]`;
}

/** `"a", "b"`, or `t."a", t."b"` with an alias. */
export function columnList(fields: readonly { readonly name: string }[], alias?: string): string {
  return fields.map(({ name }) => (alias ? `${alias}.${ident(name)}` : ident(name))).join(', ');
}
