import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

// What npm and the test runner tell their children about this checkout must not reach another project.
const OURS = /^(npm_config_local_prefix|HEADPOND_DIST|NODE_ENV|NODE_PATH)$/;

/** Runs programs in a folder, and gives their output. A failure's message holds all that they printed. */
export function shellIn(cwd: string, more: NodeJS.ProcessEnv = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !OURS.test(name));
  const env = { ...Object.fromEntries(inherited), ...more };
  return (program: string, ...args: string[]) =>
    promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 }).then(
      ({ stdout }) => stdout,
      (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)),
    );
}
