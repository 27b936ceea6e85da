import type { Command } from 'commander';
import { asHeadpondError, HeadpondError } from '../../engine/core/errors.ts';
import { withEngine } from './command.ts';
import { openOutput, type OutputOptions, withOutputOptions } from './output.ts';
import { say, showError } from './terminal.ts';

export function addRun(program: Command): void {
  withOutputOptions(program.command('run'))
    .description('run a notebook from top to bottom, and fail if an expectation does')
    .argument('<notebook>', "a Markdown file, or a lesson's name")
    .action((notebook: string, options: OutputOptions, command: Command) =>
      withEngine(command, async (engine, reporting) => {
        const { runNotebookFile } = await import('../../engine/lab/notebook/run-file.ts');
        const output = openOutput(engine, options, reporting.signal);
        const checks: boolean[] = [];
        for await (const step of runNotebookFile(engine, notebook, reporting)) {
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
        const failed = checks.filter((passed) => !passed).length;
        if (failed > 0)
          throw new HeadpondError('invalid', `${failed} of ${checks.length} expectations failed.`);
        await output.finish();
      }),
    );
}
