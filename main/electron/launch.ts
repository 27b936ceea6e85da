import path from 'node:path';
import { parseArgs } from 'node:util';

/** What a launch asks for. */
export interface Launch {
  readonly workspace?: string;
  readonly memoryLimit?: string;
  readonly notebooks: readonly string[];
}

/** Chromium's own switches are among the arguments, so unknown ones are let be. */
export function readLaunch(args: readonly string[]): Launch {
  const { values, positionals } = parseArgs({
    args: [...args],
    options: { workspace: { type: 'string' }, 'memory-limit': { type: 'string' } },
    strict: false,
  });
  const { workspace, 'memory-limit': memoryLimit } = values;
  return {
    workspace: typeof workspace === 'string' ? path.resolve(workspace) : undefined,
    memoryLimit: typeof memoryLimit === 'string' ? memoryLimit : undefined,
    notebooks: positionals.filter((name) => /\.md$/i.test(name)).map((name) => path.resolve(name)),
  };
}
