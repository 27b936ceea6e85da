import { inject, test } from 'vitest';
import { installAndUse } from './install-from.ts';

test("npm pack's tarball works with only its own dependencies", () => installAndUse(inject('tarball')));
