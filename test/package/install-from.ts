import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ROOT } from '../../build/paths.ts';
import type { Contract } from '../../main/api/contract.ts';
import { connectTo } from '../main/web/support.ts';
import { tempFolder } from '../support/job.ts';
import { startServe } from '../support/serve.ts';
import { shellIn } from './shell.ts';

const PROGRAM = `
import { HeadpondError, openWorkspace, type Row } from 'headpond';
const workspace = await openWorkspace('workspace');
const rows: Row[] = (await workspace.sql('SELECT id FROM t')).rows;
// @ts-expect-error The types are real, and not any.
void workspace.nothing;
const failure: unknown = await workspace.sql('SELECT * FROM nowhere').catch((error) => error);
console.log(rows, failure instanceof HeadpondError && failure.code);
await workspace.close();
`;

/**
 * Settings under which an install has no compiler. Node 22 and later must need none. Node 20 would compile SQLite,
 * as this checkout's own install did, so the driver's installer is offered that binary as a prebuilt one.
 */
async function withoutCompiler(folder: string): Promise<NodeJS.ProcessEnv> {
  const none = { CC: 'false', CXX: 'false' };
  if (Number.parseInt(process.versions.node) >= 22) return { ...none, npm_config_build_from_source: 'true' };
  const driver = path.join(ROOT, 'node_modules/better-sqlite3-node20');
  const { version } = JSON.parse(await readFile(`${driver}/package.json`, 'utf8'));
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const archive = `${folder}/better-sqlite3-v${version}-${target}.tar.gz`;
  await shellIn(driver)('tar', '-czf', archive, 'build/Release/better_sqlite3.node');
  return { ...none, npm_config_better_sqlite3_local_prebuilds: folder };
}

/** Installs the package in a new project, and uses the command, the library and `serve` there. */
export async function installAndUse(source: string) {
  const folder = await tempFolder();
  const shell = shellIn(folder, { ...(await withoutCompiler(folder)), npm_config_prefer_offline: 'true' });
  await writeFile(`${folder}/package.json`, '{ "type": "module", "private": true }');
  await shell('npm', 'install', '--no-audit', '--no-fund', source);

  const headpond = (...args: string[]) =>
    shell('npx', '--no', '--', 'headpond', ...args, '--workspace', 'workspace');
  const script = 'CREATE TABLE t USING delta AS SELECT 1L AS id; SELECT * FROM t';
  expect(await headpond('sql', '--format', 'csv', '-e', script)).toBe('id\n1\n');
  expect(await headpond('run', 'first-hudi-table')).toContain('| id |');
  const stream = "STREAM read_files('in', format => 'json', schema => 'id INT, at INT')";
  await headpond(
    'sql',
    '-e',
    `CREATE PIPELINE p AS APPLY CHANGES INTO u USING delta FROM ${stream} KEYS (id) SEQUENCE BY at`,
  );
  await headpond('export', 'p', '--to', 'spark', 'job');
  expect(await readdir(`${folder}/job/cdc`)).toContain('runner.py');

  await writeFile(`${folder}/program.ts`, PROGRAM);
  const tsc = path.join(ROOT, 'node_modules/typescript/bin/tsc');
  await shell('node', tsc, '--strict', '--module', 'nodenext', '--target', 'es2023', 'program.ts');
  expect(await shell('node', 'program.js')).toBe('[ { id: 1n } ] not-found\n');

  const server = await startServe(`${folder}/node_modules/.bin/headpond`, `${folder}/workspace`);
  onTestFinished(() => server.stop());
  const entry = /src="([^"]+\.js)"/.exec(await (await fetch(server.url)).text())![1];
  expect((await fetch(new URL(entry, server.url))).status).toBe(200);
  expect(await connectTo<Contract>(server.url).api.app.info()).toMatchObject({ shell: 'web' });
}
