import { type Command, InvalidArgumentError } from 'commander';
import { HeadpondError } from '../../engine/core/errors.ts';
import type { Engine, EngineOptions } from '../../engine/engine.ts';
import { say, showProgress, showWarning } from './terminal.ts';

/*
 * A command's file exports a function that adds it to the program, and is listed in main.ts. It loads on every
 * start, so it leaves its engine imports to `import()`.
 */

/** npm passes on a signal that the terminal has already sent. */
const ECHO_MS = 500;

/** Fits `session.run` and its kind. */
export interface Reporting {
  /** Aborts on Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
  readonly onWarning: typeof showWarning;
  readonly onProgress: typeof showProgress;
}

/** Opens the workspace that the command line names, for as long as `work` takes. */
export async function withEngine(
  command: Command,
  work: (engine: Engine, reporting: Reporting) => Promise<void>,
  options: EngineOptions = {},
): Promise<void> {
  const { workspace, memoryLimit } = command.optsWithGlobals<{ workspace?: string; memoryLimit?: string }>();
  const signal = interruption();
  const { openEngine } = await import('../../engine/engine.ts');
  const engine = await openEngine({ folder: workspace, memoryLimit, ...options });
  try {
    await work(engine, { signal, onWarning: showWarning, onProgress: showProgress });
  } finally {
    showProgress('');
    await engine.close();
  }
}

/** The first signal asks the work to stop. A second ends the process, which commits survive. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const stop = () => {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > ECHO_MS) process.kill(process.pid, 'SIGKILL');
    controller.abort(new HeadpondError('cancelled', 'Cancelled.'));
    setTimeout(() => say('Stopping. Press Ctrl-C again to stop at once.'), 4 * ECHO_MS).unref();
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
  return controller.signal;
}

/** Parses an option's value. A bad one is wrong usage. */
export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (typed: string) => number {
  return (typed) => {
    if (/^\d+$/.test(typed) && Number(typed) >= least && Number(typed) <= most) return Number(typed);
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}
