import path from 'node:path';
import { _electron, expect, test } from '@playwright/test';
import { installedElectron } from '../../build/electron-binary.ts';
import { DIST, ROOT } from '../../build/paths.ts';

const executablePath = installedElectron(path.join(ROOT, 'node_modules/electron'));
test.skip(
  !executablePath,
  "Electron's binary is not installed: run `node node_modules/electron/install.js`.",
);

test('the desktop app opens the railway lesson, with no Node in its page', async () => {
  const folder = (name: string) => test.info().outputPath(name);
  const app = await _electron.launch({
    executablePath,
    args: [
      path.join(DIST, 'boot.cjs'),
      `--user-data-dir=${folder('profile')}`,
      '--workspace',
      folder('workspace'),
    ],
  });
  const page = await app.firstWindow();
  await expect(page.getByText(/railway station/i).first()).toBeVisible();
  expect(page.url()).toMatch(/^headpond:\/\/app\//);
  expect(await page.evaluate('[typeof require, typeof process]')).toEqual(['undefined', 'undefined']);
  await app.close();
});
