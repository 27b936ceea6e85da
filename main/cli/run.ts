import { type Command, InvalidArgumentError } from 'commander';
import { asHeadpondError, HeadpondError } from '../../engine/core/errors.ts';
import { withEngine } from './command.ts';
import { openOutput, type OutputOptions, withOutputOptions } from './output.ts';
import { say, showError } from './terminal.ts';

export function addRun(program: Command): void {
  withOutputOptions(program.command('run'))
    .description('run a notebook from top to bottom, and fail if an expectation does')
    .argument('<notebook>', "a Markdown file, or a lesson's name such as railway-station", notSql)
    .action((notebook: string, options: OutputOptions, command: Command) =>
      withEngine(command, async (engine, reporting) => {
        const { runNotebookFile } = await import('../../engine/lab/notebook/run-file.ts');
        const output = openOutput(engine, options, reporting.signal);
        const checks: boolean[] = [];
        let hasRun = false;
        for await (const step of runNotebookFile(engine, notebook, reporting)) {
          hasRun = true;
          if (step.kind === 'check') {
            checks.push(step.passed);
            if (step.passed) say(`passed: ${step.message}`);
            else showError(new HeadpondError('invalid', step.message, { place: step.place }));
          } else if (step.result.relation) {
            await output.add(step.result.job, step.result.relation).catch((error: unknown) => {
              throw asHeadpondError(error).with({ place: step.place });
            });
          }
        }
        if (!hasRun)
          reporting.onWarning({
            message: `${notebook} ran no statement.`,
            hint: 'A cell is a fenced block marked sql.',
          });
        const failed = checks.filter((passed) => !passed).length;
        if (failed > 0)
          throw new HeadpondError('invalid', `${failed} of ${checks.length} expectations failed.`);
        await output.finish();
      }),
    );
}

/** A script would pass for a notebook of prose, and succeed with nothing run. */
function notSql(file: string): string {
  if (/\.sql$/i.test(file)) throw new InvalidArgumentError('Run a script with: headpond sql -f FILE');
  return file;
}
