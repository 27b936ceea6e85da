/**
 * `npx playwright test --config test/e2e/screens` visits every page, with its dialogs, empty states and errors, and
 * leaves a picture of each in both themes in `test-results/screens`. They are for looking at, so CI does not run it.
 */
import path from 'node:path';
import { defineConfig } from '@playwright/test';
import { ROOT } from '../../../build/paths.ts';
import suite from '../playwright.config.ts';

export default defineConfig(suite, {
  testMatch: '*.screens.ts',
  globalSetup: '../build.ts',
  outputDir: path.join(ROOT, 'test-results', 'screens-failures'),
  timeout: 600_000,
  use: {
    launchOptions: { ...suite.use?.launchOptions, ignoreDefaultArgs: ['--hide-scrollbars'] },
  },
});
