import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('scripts/', import.meta.url));

/** Each script changes a table `t`. Its `.txt` file is what Spark did, as recorded by the interop suite. */
export const SCRIPTS = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.sql'))
  .map((file) => ({
    name: file.slice(0, -4),
    format: file.startsWith('hudi') ? ('hudi' as const) : ('delta' as const),
    statements: readFileSync(FOLDER + file, 'utf8')
      .split(';\n')
      .filter((statement) => statement.trim()),
    recording: FOLDER + file.replace(/sql$/, 'txt'),
  }));

/** Each statement, whether it failed, and the table's rows after it. */
export async function transcript(statements: string[], sql: (statement: string) => Promise<object[]>) {
  const lines: string[] = [];
  for (const statement of statements) {
    const failed = await sql(statement).then(
      () => false,
      () => true,
    );
    const rows = /^(DROP|SET)/.test(statement) ? [] : await sql('SELECT * FROM t');
    const shown = rows.map((row) =>
      JSON.stringify(row, (key, value) => (key.startsWith('_hoodie_') ? undefined : value)),
    );
    lines.push(statement, ...(failed ? ['  => fails'] : []), ...shown.sort().map((row) => `  => ${row}`));
  }
  return `${lines.join('\n')}\n`;
}
