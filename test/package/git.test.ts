import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'vitest';
import { ROOT } from '../../build/paths.ts';
import { installAndUse } from './install-from.ts';

test('the last commit, by its git URL, builds itself and works', () =>
  installAndUse(`git+${pathToFileURL(path.resolve(ROOT))}`));
