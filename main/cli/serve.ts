import { once } from 'node:events';
import type { Command } from 'commander';
import { wholeNumber, withEngine } from './command.ts';
import { say, writeResult } from './terminal.ts';

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('open the workbench in a browser, on 127.0.0.1')
    .option('--port <n>', 'the port (default: any free one)', wholeNumber(0, 65_535))
    .action(({ port = 0 }: { port?: number }, command: Command) =>
      withEngine(command, async (engine, { signal }) => {
        const [{ contract }, { serveApi }, { startWebHost }] = await Promise.all([
          import('../api/contract.ts'),
          import('../api/server.ts'),
          import('../web/server.ts'),
        ]);
        const api = serveApi(engine, contract);
        const host = await startWebHost(api, port);
        try {
          await writeResult([`${host.url}\n`]);
          say(`Headpond is serving ${engine.folder}. Open that address in a browser; Ctrl-C stops it.`);
          if (!signal.aborted) await once(signal, 'abort');
        } finally {
          await host.close();
          await api.close();
        }
      }),
    );
}
