import { defineConfig } from 'vitest/config';

/** These install the package from the registry, and on Node 20 compile SQLite, so they take minutes. */
export default defineConfig({ test: { include: ['test/package/*.test.ts'], testTimeout: 900_000 } });
