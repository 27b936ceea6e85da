import type { z } from 'zod';
import { attempt } from '../../engine/core/errors.ts';
import type { Engine } from '../../engine/workspace/context.ts';

/** A small file of conveniences in the workspace. One that is missing or damaged counts as empty. */
export function storedJson<Value extends object>(name: string, schema: z.ZodType<Value>) {
  async function read({ storage, folder }: Engine): Promise<Value> {
    const bytes = await storage.read(`${folder}/${name}`);
    return attempt(() => schema.parse(JSON.parse(String(bytes)))) ?? schema.parse({});
  }
  function change(engine: Engine, edit: (value: Value) => Value): Promise<void> {
    const { storage, folder } = engine;
    return storage.lock(`${folder}/.${name}.lock`, async () => {
      const value = { version: 1, ...edit(await read(engine)) };
      await storage.write(`${folder}/${name}`, `${JSON.stringify(value, null, 2)}\n`);
    });
  }
  return { read, change };
}
