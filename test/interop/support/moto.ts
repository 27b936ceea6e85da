import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { installPython } from './install.ts';
import { freePort, untilUp } from './ports.ts';

/** moto on loopback, standing in for Glue, which cannot be installed. */
export async function startMoto() {
  const python = await installPython('moto', `${import.meta.dirname}/moto-requirements.txt`);
  const port = await freePort();
  const server = spawn(python, ['-m', 'moto.server', '--host', '127.0.0.1', '--port', `${port}`], {
    stdio: 'ignore',
  });
  const exited = once(server, 'exit');
  const endpoint = `http://127.0.0.1:${port}`;
  await untilUp(() => fetch(`${endpoint}/moto-api/`));
  return {
    endpoint,
    async stop() {
      server.kill('SIGKILL');
      await exited;
    },
  };
}
