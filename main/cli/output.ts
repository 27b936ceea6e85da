import { type Command, InvalidArgumentError, Option } from 'commander';
import { asHeadpondError, HeadpondError } from '../../engine/core/errors.ts';
import type { Relation } from '../../engine/duck/relation.ts';
import { slotted } from '../../engine/results/columns.ts';
import { exportFormatOf } from '../../engine/results/file-formats.ts';
import { print, type TextFormat } from '../../engine/results/print.ts';
import { store } from '../../engine/results/store.ts';
import type { Engine } from '../../engine/sql/context.ts';
import type { Job } from '../../engine/table/job.ts';
import { say, writeResult } from './terminal.ts';

export interface OutputOptions {
  readonly format?: TextFormat;
  readonly output?: string;
}

export function withOutputOptions(command: Command): Command {
  const format = new Option('--format <format>', 'how to print; all but table print the last result only');
  return command
    .addOption(format.choices(['table', 'csv', 'json', 'jsonl']))
    .option('--output <file>', 'write the last result as .parquet, .csv or .jsonl', exportable);
}

function exportable(file: string): string {
  try {
    exportFormatOf(file);
    return file;
  } catch (error) {
    const { message, hint = '' } = asHeadpondError(error);
    throw new InvalidArgumentError(`${message} ${hint}`);
  }
}

/** Where a command's results go, by `--format` and `--output`. */
export interface Output {
  /** Runs the relation, so call it before its job ends and before the next statement. */
  add(job: Job, relation: Relation): Promise<void>;
  /** After the last statement has succeeded. */
  finish(): Promise<void>;
}

export function openOutput(engine: Engine, options: OutputOptions, signal: AbortSignal): Output {
  const { output: file, format = file ? undefined : 'table' } = options;
  let last: { relation: Relation; table: string; timeZone: string } | undefined;

  return {
    async add({ duck, timeZone }, relation) {
      if (format === 'table' && !file) return writeResult(print(duck, relation, format));
      // Which result is the last is known only at the end, when its table may have been dropped.
      if (last) await duck.run(`DROP TABLE ${last.table}`);
      const { name: table } = await store(duck, `SELECT * FROM ${slotted(relation)}`);
      last = { table, timeZone, relation: { sql: `FROM ${table}`, schema: relation.schema } };
      if (format === 'table') await writeResult(print(duck, last.relation, format));
    },

    async finish() {
      if (!last) {
        if (file) throw new HeadpondError('invalid', `No statement gave a result to write to ${file}.`);
        return writeResult(format === 'json' ? ['[]\n'] : []);
      }
      const duck = await engine.duckdb.connect({ timeZone: last.timeZone, signal });
      try {
        if (file) {
          const { exportRelation } = await import('../../engine/results/export.ts');
          const rows = await exportRelation(duck, last.relation, file);
          say(`Wrote ${rows.toLocaleString('en-US')} ${rows === 1 ? 'row' : 'rows'} to ${file}.`);
        }
        if (format && format !== 'table') await writeResult(print(duck, last.relation, format));
        await duck.run(`DROP TABLE ${last.table}`);
      } finally {
        await duck.close();
      }
    },
  };
}
