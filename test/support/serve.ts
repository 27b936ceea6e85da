import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** Starts `headpond serve` from a built command, and waits for its URL. */
export async function startServe(bin: string, workspace: string) {
  const child = spawn(process.execPath, [bin, 'serve', '--workspace', workspace]);
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const exited = once(child, 'close');
  const [url] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    exited.then(() => Promise.reject(new Error(`headpond serve ended early:\n${log}`))),
  ]);
  return {
    url: url as string,
    /** What it has written to stderr. */
    log: () => log,
    /** Gives the exit code. */
    stop: async (signal: NodeJS.Signals = 'SIGTERM') => {
      child.kill(signal);
      return (await exited)[0] as number | null;
    },
  };
}
