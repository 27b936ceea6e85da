import { onTestFinished } from 'vitest';
import { type EngineOptions, openEngine } from '../../engine/engine.ts';
import { rowBatches } from '../../engine/results/rows.ts';
import type { Warning } from '../../engine/table/job.ts';
import { tempFolder } from './job.ts';

export const TABLE_KINDS = ['hudi-cow', 'hudi-mor', 'delta'] as const;

/** The USING and TBLPROPERTIES clauses for a kind of table. `hudi` is for Hudi alone: `primaryKey = 'id'`. */
export function using(kind: (typeof TABLE_KINDS)[number], hudi = '') {
  if (kind === 'delta') return 'USING delta';
  return `USING hudi TBLPROPERTIES (type = '${kind.slice(-3)}'${hudi && `, ${hudi}`})`;
}

/** A workspace that lasts as long as the running test. Relative paths start from its folder. */
export async function testWorkspace(options: EngineOptions = {}) {
  const folder = options.folder ?? (await tempFolder());
  const engine = await openEngine({ ...options, folder });
  onTestFinished(() => engine.close());
  const session = engine.session({ directory: folder });
  const warnings: Warning[] = [];

  /** Runs a script, and gives its last statement's rows. */
  async function sql(script: string) {
    let rows: Record<string, any>[] = [];
    for await (const result of session.run(script, { onWarning: (warning) => warnings.push(warning) })) {
      rows = [];
      try {
        if (result.relation)
          for await (const batch of rowBatches(result.job.duck, result.relation)) rows.push(...batch);
      } finally {
        await result.release();
      }
    }
    return rows;
  }

  /** The same, with each row as an array. */
  const tuples = async (script: string) => (await sql(script)).map((row) => Object.values(row));
  return { engine, session, folder, warnings, sql, tuples };
}
