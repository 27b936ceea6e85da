import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { installPython, installSparkJars } from '../../interop/support/install.ts';
import { type Format, options, type Side } from './options.ts';
import { BUILD, newPath, SCRATCH } from './scratch.ts';

export interface Timing {
  readonly ms: number;
  readonly cpuMs: number;
}

export interface Sample extends Timing {
  /** The most that the process has held since it started. */
  readonly peakMb?: number;
  readonly rows?: Record<string, unknown>[];
  readonly busy?: Timing[];
  readonly queries?: (Timing & { sql: string })[];
}

export type Worker = Awaited<ReturnType<typeof startWorker>>;

/** One side in a process of its own, which times the requests that it is sent. */
export async function startWorker(side: Side, format: Format, memoryLimit?: string) {
  const [command, ...args] = await commandLine(side, format, memoryLimit);
  const child = spawn(command, args, { cwd: SCRATCH });
  const closed = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => (log = `${log}${text}`.slice(-2000)));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  async function answer() {
    const { value } = await lines.next();
    const { error, ...sample } = value ? JSON.parse(value) : { error: `it stopped.\n${log}` };
    if (error) throw new Error(`${side} failed: ${error}`);
    return sample;
  }

  await answer();
  return {
    async ask(request: object): Promise<Sample> {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const sample = await answer();
      // A JVM takes as much as it is given.
      if (side === 'spark') return sample;
      const [, peakKib] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))!;
      return { ...sample, peakMb: (Number(peakKib) * 1024) / 1e6 };
    },
    async stop() {
      child.stdin.end();
      await closed;
    },
  };
}

async function commandLine(side: Side, format: Format, memoryLimit?: string) {
  const here = import.meta.dirname;
  if (side === 'delta-rs') return [await installPython(), `${here}/worker.py`, side];
  if (side === 'spark')
    return [await installPython(), `${here}/worker.py`, format, ...(await installSparkJars())];
  const settings = {
    library: `${BUILD}/index.js`,
    folder: newPath('workspace'),
    memoryLimit,
    profile: options.profile,
  };
  return [process.execPath, `${here}/node-worker.mjs`, JSON.stringify(side === 'headpond' ? settings : {})];
}
