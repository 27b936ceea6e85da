import { defineConfig } from 'vitest/config';

/** These install the package's dependencies from the registry, so they take a minute or two. */
export default defineConfig({
  test: {
    include: ['test/package/*.test.ts'],
    globalSetup: 'test/package/pack.ts',
    maxWorkers: '100%',
    testTimeout: 900_000,
    hookTimeout: 120_000,
  },
});
