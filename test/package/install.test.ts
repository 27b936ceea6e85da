import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../build/paths.ts';
import type { Contract } from '../../main/api/contract.ts';
import { launchDesktop } from '../main/electron/support.ts';
import { connectTo } from '../main/web/support.ts';
import { tempFolder } from '../support/job.ts';
import { startServe } from '../support/serve.ts';

// What npm tells its scripts about this checkout must not reach the other project.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_config_local_prefix|HEADPOND_DIST|NODE_ENV)$/.test(name),
  ),
);

async function shell(cwd: string, program: string, ...args: string[]) {
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

const SOURCES = {
  async tarball(folder: string) {
    return `./${(await shell(ROOT, 'npm', 'pack', '--silent', '--pack-destination', folder)).trim()}`;
  },
  /** The last commit, and not the working files. */
  git: async () => `git+${pathToFileURL(path.resolve(ROOT))}`,
};

const PROGRAM = `
import { openWorkspace, type Row } from 'headpond';
const workspace = await openWorkspace('workspace');
const rows: Row[] = (await workspace.sql('SELECT id FROM t')).rows;
// @ts-expect-error The types are real, and not any.
void workspace.nothing;
console.log(rows);
await workspace.close();
`;

test.each(['tarball', 'git'] as const)(
  'installed from %s, with only its own dependencies',
  async (source) => {
    const folder = await tempFolder();
    await writeFile(`${folder}/package.json`, '{ "type": "module", "private": true }');
    await shell(folder, 'npm', 'install', '--no-audit', '--no-fund', await SOURCES[source](folder));
    const headpond = (...args: string[]) =>
      shell(folder, 'npx', '--no', '--', 'headpond', ...args, '--workspace', 'workspace');

    const script = 'CREATE TABLE t USING delta AS SELECT 1L AS id; SELECT * FROM t';
    expect(await headpond('sql', '--format', 'csv', '-e', script)).toBe('id\n1\n');
    expect(await headpond('run', 'first-hudi-table')).toContain('| id |');

    await writeFile(`${folder}/program.ts`, PROGRAM);
    const tsc = path.join(ROOT, 'node_modules/typescript/bin/tsc');
    await shell(folder, 'node', tsc, '--strict', '--module', 'nodenext', '--target', 'es2023', 'program.ts');
    expect(await shell(folder, 'node', 'program.js')).toContain('1n');

    const dist = `${folder}/node_modules/headpond/dist`;
    const server = await startServe(`${dist}/headpond.cjs`, `${folder}/workspace`);
    onTestFinished(async () => {
      await server.stop();
    });
    const entry = /src="([^"]+\.js)"/.exec(await (await fetch(server.url)).text())![1];
    expect((await fetch(new URL(entry, server.url))).status).toBe(200);
    expect(await connectTo<Contract>(server.url).api.app.info()).toMatchObject({ shell: 'web' });

    const desktop = await launchDesktop(folder, ['--workspace', `${folder}/workspace`], { built: dist });
    expect(await (await desktop.connect()).api.app.info()).toMatchObject({ shell: 'desktop' });
  },
);
