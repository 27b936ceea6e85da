import { existsSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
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
    notebooks: positionals.filter((name) => /\.md$/i.test(name)).map(toPath),
  };
}

/** Linux's file managers pass URLs. */
function toPath(name: string): string {
  return name.startsWith('file:///') ? fileURLToPath(name) : path.resolve(name);
}

/** The workspace whose `notebooks` folder holds this file, and so has the tables that it names. */
export function homeOf(notebook: string): string | undefined {
  const folder = path.dirname(notebook);
  const workspace = path.dirname(folder);
  const isHome = path.basename(folder) === 'notebooks' && existsSync(path.join(workspace, 'headpond.sqlite'));
  return isHome ? workspace : undefined;
}
