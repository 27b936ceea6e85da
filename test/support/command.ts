import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, onTestFinished } from 'vitest';
import { buildNode } from '../../build/node.ts';
import { ROOT } from '../../build/paths.ts';
import { tempFolder } from './job.ts';

let building: Promise<string> | undefined;

/** The folder of a fresh build of the command, made once for each test file. */
export function builtFolder() {
  return (building ??= (async () => {
    const folder = await mkdtemp(path.join(tmpdir(), 'headpond-build-'));
    await symlink(path.join(ROOT, 'node_modules'), path.join(folder, 'node_modules'), 'junction');
    await writeFile(path.join(folder, 'package.json'), '{ "type": "module" }');
    await buildNode(path.join(folder, 'dist'));
    return path.join(folder, 'dist');
  })());
}

afterAll(async () => {
  if (building) await rm(path.dirname(await building), { recursive: true, force: true });
});

interface Options {
  readonly input?: string | Uint8Array;
  readonly env?: NodeJS.ProcessEnv;
}

/** `headpond` as a process, on a workspace and in a working folder that last as long as the running test. */
export async function testCommand() {
  const bin = path.join(await builtFolder(), 'headpond.cjs');
  const folder = await tempFolder();
  const workspace = `${folder}/workspace`;

  function start(args: readonly string[], { input = '', env }: Options = {}) {
    const child = spawn(process.execPath, [bin, ...args], {
      cwd: folder,
      env: { ...process.env, HEADPOND_WORKSPACE: workspace, ...env },
    });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (chunk) => (output.stdout += chunk));
    child.stderr.setEncoding('utf8').on('data', (chunk) => (output.stderr += chunk));
    child.stdin.on('error', () => undefined).end(input);
    const ended = once(child, 'close').then(([code]) => ({ code: code as number | null, ...output }));
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await ended;
    });
    return { child, output, ended };
  }

  const run = (args: readonly string[], options?: Options) => start(args, options).ended;
  return { bin, folder, workspace, start, run };
}
