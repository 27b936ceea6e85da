import { writeFileSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import type { Contract } from '../../../main/api/contract.ts';
import { createClient } from '../../../renderer/host/client.ts';
import { bridgeTransport } from '../../../renderer/host/transports.ts';
import { builtFolder } from '../../support/command.ts';
import { standIn } from './stand-in.ts';

export const PATIENTLY = { timeout: 30_000, interval: 10 };

let launches = 0;

/** Runs the built main and preload scripts against the stand-in, with their user data in `folder`. */
export async function launchDesktop(
  folder: string,
  args: string[],
  { isFirstInstance = true, built = '' } = {},
) {
  const original = built || (await builtFolder());
  // A module runs once for each path, so every launch has a copy.
  const dist = `${original}-${++launches}`;
  await cp(original, dist, { recursive: true });
  if (!built) {
    await mkdir(`${dist}/renderer`);
    await writeFile(`${dist}/renderer/index.html`, '<title>Headpond</title>');
  }
  await mkdir(`${dist}/node_modules/electron`, { recursive: true });
  // Nothing is awaited from here until the bundle has run, or the app would be ready too soon.
  const desktop = standIn({ userData: `${folder}/profile`, isFirstInstance });
  const names = Object.keys(desktop.electron).join(', ');
  writeFileSync(`${dist}/node_modules/electron/package.json`, '{ "type": "module", "main": "index.js" }');
  writeFileSync(`${dist}/node_modules/electron/index.js`, `export const { ${names} } = globalThis.electron;`);

  vi.stubGlobal('electron', desktop.electron);
  const { argv } = process;
  process.argv = ['Headpond', ...args];
  try {
    createRequire(import.meta.url)(path.join(dist, 'boot.cjs'));
  } finally {
    process.argv = argv;
  }

  async function quit() {
    desktop.app.quit();
    await vi.waitFor(() => expect(desktop.seen.exitCode).toBe(0), PATIENTLY);
  }
  onTestFinished(quit);

  const window = (index = 0) => vi.waitUntil(() => desktop.windows[index], PATIENTLY);
  const connect = async (index = 0) => createClient<Contract>(bridgeTransport((await window(index)).bridge!));
  return { ...desktop, window, connect, quit };
}
