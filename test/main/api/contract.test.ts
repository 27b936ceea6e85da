import { readdir, readFile } from 'node:fs/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HeadpondError } from '../../../engine/core/errors.ts';
import type { Contract } from '../../../main/api/contract.ts';
import { readCells } from '../../../renderer/host/cells.ts';
import { upload } from '../../../renderer/host/upload.ts';
import { testCommand } from '../../support/command.ts';
import { tempFolder } from '../../support/job.ts';
import { startServe } from '../../support/serve.ts';
import { launchDesktop, PATIENTLY } from '../electron/support.ts';
import { connectTo } from '../web/support.ts';

/** Each host as it is built, with the renderer's own client. */
const HOSTS = {
  async web() {
    const { bin, workspace } = await testCommand();
    const server = await startServe(bin, workspace);
    onTestFinished(async () => {
      await server.stop();
    });
    const first = connectTo<Contract>(server.url);
    return {
      api: first.api,
      workspace,
      reload: async () => {
        first.sockets[0].terminate();
        return connectTo<Contract>(server.url).api;
      },
      savedText: async (saved) => {
        const response = await fetch(new URL(saved.url, server.url));
        expect(response.headers.get('Content-Disposition')).toContain('a_b.csv');
        expect((await fetch(new URL(saved.url, server.url))).status).toBe(404);
        return response.text();
      },
      quit: async () => expect(await server.stop('SIGINT')).toBe(0),
    };
  },

  async desktop() {
    const folder = await tempFolder();
    const workspace = `${folder}/workspace`;
    const { connect, window, seen, quit } = await launchDesktop(folder, ['--workspace', workspace]);
    seen.chosen = `${folder}/chosen.csv`;
    return {
      api: (await connect()).api,
      workspace,
      reload: async () => {
        (await window()).webContents.reload();
        return (await connect()).api;
      },
      savedText: (saved) => readFile(saved.path, 'utf8'),
      quit,
    };
  },
};

const ENDLESS = 'SELECT 1; SELECT sum(id % 7) FROM range(1000000000000000)';

async function run(api, text: string, options = {}) {
  const outputs: any[] = [];
  const notebook = { ref: { kind: 'notebook', name: 'a.md' }, settings: {}, cells: [] };
  const onUpdate = (output) => outputs.push(output);
  await api.notebooks.run({ notebook, cell: { kind: 'sql', text } }, { onUpdate, ...options });
  return outputs.at(-1).result;
}

describe.each(['web', 'desktop'] as const)('the %s host', (kind) => {
  test('answers with values, pages and files, and fails with errors that keep their details', async () => {
    const { api, workspace, savedText } = await HOSTS[kind]();
    expect(await api.app.info()).toMatchObject({ workspace, shell: kind });

    const { id, rowCount } = await run(api, "SELECT id + 9007199254740993 AS n, '=x' AS s FROM range(3)");
    const view = { sort: [{ column: 0, descending: true }] };
    const { arrow } = await api.results.page({ id, offset: 0, limit: 1, view });
    expect([rowCount, readCells(arrow)]).toEqual([3, [[9007199254740995n, '=x']]]);
    const saved = await api.results.export({ id, name: '../a/b', format: 'csv', view });
    expect(await savedText(saved)).toMatch(/^n,s\n9007199254740995,'=x\n/);
    await api.results.release({ id });
    await expect(api.results.page({ id, offset: 0, limit: 1 })).rejects.toThrow('no longer held');

    const error = await run(api, 'SELECT *\nFROM nowhere').catch((thrown) => thrown);
    expect(error).toBeInstanceOf(HeadpondError);
    expect({ ...error }).toMatchObject({
      code: 'not-found',
      hint: expect.stringContaining('SHOW TABLES'),
      span: { start: 14, end: 21 },
      place: { line: 2, column: 6 },
    });
    await expect(api.results.page({ id, offset: -1, limit: 1 })).rejects.toThrow(/bad input[^]*offset/);
    await expect((api as any).constructor.name(1)).rejects.toMatchObject({ code: 'not-found' });

    const bytes = new Uint8Array(5 * 2 ** 20).map((_, i) => i % 251);
    const file = await upload(api.files, new File([bytes], '../events.csv.gz'));
    expect(file).toBe(`${workspace}/uploads/events.csv.gz`);
    expect((await readFile(file)).equals(bytes)).toBe(true);
    await upload(api.files, new File([], 'events.csv.gz'));
    const { entries } = await api.files.list({ folder: 'uploads' });
    expect(entries.map(({ name }) => name)).toEqual(['events-2.csv.gz', 'events.csv.gz']);
  });

  test('cancels a job, frees what a page leaves behind, and quits with work running', async () => {
    const { api, workspace, reload, quit } = await HOSTS[kind]();
    const controller = new AbortController();
    const cancelSoon = () => setTimeout(() => controller.abort(), 50);
    await expect(
      run(api, ENDLESS, { signal: controller.signal, onUpdate: cancelSoon }),
    ).rejects.toMatchObject({
      code: 'cancelled',
    });

    const { id } = await run(api, 'SELECT 1');
    await api.files.beginUpload();
    expect(await readdir(`${workspace}/uploads`)).toHaveLength(1);
    const next = await reload();
    await expect(next.results.page({ id, offset: 0, limit: 1 })).rejects.toThrow('no longer held');
    await vi.waitFor(async () => expect(await readdir(`${workspace}/uploads`)).toEqual([]), PATIENTLY);

    await new Promise((onUpdate) => void run(next, ENDLESS, { onUpdate }).catch(() => undefined));
    await quit();
  });
});
