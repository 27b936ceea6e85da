import path from 'node:path';
import { type Command, Option } from 'commander';
import type { Kind } from '../../engine/export/export.ts';
import { withEngine } from './command.ts';
import { say } from './terminal.ts';

interface ExportFlags {
  readonly kind?: Kind;
  readonly overwrite?: boolean;
}

export function addExport(program: Command): void {
  program
    .command('export <name> <dir>')
    .description('write a saved rule or a pipeline as a Spark job')
    .addOption(new Option('--to <engine>', 'what will run it').choices(['spark']).makeOptionMandatory())
    .addOption(new Option('--kind <kind>', 'which, if both have the name').choices(['rule', 'pipeline']))
    .option('--overwrite', 'replace a job that is already in the folder')
    .action((name: string, folder: string, { kind, overwrite }: ExportFlags, command: Command) =>
      withEngine(command, async (engine, reporting) => {
        const { exportSaved } = await import('../../engine/export/export.ts');
        const { saveJob } = await import('../../engine/export/save.ts');
        const job = await exportSaved(engine, name, { ...reporting, kind });
        await saveJob(job, folder, { overwrite });
        say(`Wrote ${path.join(folder, 'job.py')}. README.md beside it says how to run it.`);
        for (const note of job.notes) say(note);
      }),
    );
}
