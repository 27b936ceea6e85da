import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { transform } from 'esbuild';
import { afterEach, expect, test, vi } from 'vitest';
import { parseScript } from '../../engine/sql/syntax/parse.ts';
import { builtFolder } from '../support/command.ts';
import { tempFolder } from '../support/job.ts';
import { testWorkspace } from '../support/workspace.ts';
import { examplesOf, PAGES } from './pages.ts';

const LANGUAGES = ['sql', 'sh', 'ts', 'markdown'];
/** What must never run in a test, unless a marker has replaced it. */
const REACHES_OUT = /\b(s3[an]?|https?|spark):\/\/|\w:9092|\bnpm |\bnpx (?!headpond)/;

afterEach(() => void vi.unstubAllEnvs());

/** A reader's computer: one folder is their home, their working folder and their workspace. */
async function reader() {
  const folder = await tempFolder();
  vi.stubEnv('HOME', folder);
  vi.stubEnv('HEADPOND_WORKSPACE', folder);
  const { sql } = await testWorkspace({ folder });

  async function save(name: string, content: string) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await writeFile(path.join(folder, name), content);
  }

  async function sh(script: string) {
    const env = { ...process.env, NODE: process.execPath, BUILT: await builtFolder() };
    const commands = 'headpond() { "$NODE" "$BUILT/headpond.cjs" "$@"; }; npx() { "$@"; }';
    const running = promisify(execFile)('bash', ['-ec', `${commands}\n${script}`], { cwd: folder, env });
    running.child.stdin!.end();
    return (await running).stdout;
  }

  /** A comment after `console.log` is what it must print. */
  async function ts(code: string) {
    const library = JSON.stringify(path.join(await builtFolder(), 'index.js'));
    await save('example.mjs', (await transform(code.replace("'headpond'", library), { loader: 'ts' })).code);
    const printed = (await sh('"$NODE" example.mjs')).replace(/\s/g, '');
    for (const [, shown] of code.matchAll(/console\.log\(.*\/\/(.*)/g))
      expect(printed).toContain(shown.replace(/\s/g, ''));
  }

  async function markdown(notebook: string) {
    await save('example.md', notebook);
    await sh('headpond run example.md');
  }

  return { save, sql, sh, ts, markdown };
}

/** All that can be checked of an example without its server: that SQL parses, and that flags exist. */
async function checkSpelling({ language, code }, sh) {
  if (language === 'sql') parseScript(code);
  const commands = code.replaceAll('\\\n', ' ').matchAll(/headpond ((?:pipeline )?\w+)(.*)/g);
  for (const [, command, rest] of language === 'sh' ? commands : []) {
    const help = await sh(`headpond ${command} --help`);
    expect(help).toContain(`Usage: headpond ${command}`);
    // What follows `--` is another program's.
    const [own] = rest.split(' -- ');
    for (const flag of own.match(/ --[\w-]+/g) ?? []) expect(help).toContain(`${flag} `);
  }
}

const pages = PAGES.map((page) => ({
  page,
  examples: examplesOf(page).filter(({ language }) => LANGUAGES.includes(language)),
})).filter(({ examples }) => examples.length > 0);

test.each(pages)("$page's examples run, in order", async ({ examples }) => {
  const computer = await reader();
  async function attempt(example) {
    if (example.notRun?.startsWith('needs')) await checkSpelling(example, computer.sh);
    if (example.notRun) return;
    expect(example.code, 'Mark it <!-- not run: why -->').not.toMatch(REACHES_OUT);
    for (const { name, value } of example.files) await computer.save(name, `${value}\n`);
    for (const setup of example.setups) await computer.sql(setup);
    await computer[example.language](example.code);
  }
  const failures: string[] = [];
  for (const example of examples)
    await attempt(example).catch((error) => failures.push(`${example.place}: ${error.message}`));
  expect(failures).toEqual([]);
});

test('examples of every language are found, and most of them run', () => {
  const examples = pages.flatMap((page) => page.examples);
  const run = examples.filter(({ notRun }) => !notRun);
  expect(new Set(run.map(({ language }) => language))).toEqual(new Set(LANGUAGES));
  expect(run.length).toBeGreaterThan(examples.length / 2);
});
