import * as z from 'zod';
import manifest from '../../package.json' with { type: 'json' };
import { handler } from './handler.ts';

export const app = {
  info: handler(z.void(), (_, { engine, shell }) => ({
    version: manifest.version,
    workspace: engine.folder,
    shell: shell.kind,
  })),
};
