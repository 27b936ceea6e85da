import { unsupported } from '../../core/errors.ts';
import { REDACTED, redactValue } from '../../core/secrets.ts';
import type { Relation } from '../../duck/relation.ts';
import type { Context } from '../../workspace/context.ts';
import { argumentsOf } from '../resolve.ts';
import { settingName, TIME_ZONE } from '../settings.ts';
import type { CallProcedure, SetSetting } from '../syntax/tree.ts';
import { textRows } from './inspect/listing.ts';

const S3_ACCESS = /\bfs\.s3a?\.(.+\.)?(endpoint|access\.key|secret\.key)$/;

export function set({ session, job }: Context, { key, value, typed }: SetSetting): Relation | void {
  const { settings } = session;
  if (value !== undefined && S3_ACCESS.test(key ?? '')) {
    job.warn({
      message: "Hadoop's fs.s3a settings do not change where or how Headpond reaches S3.",
      hint: 'Use AWS_ENDPOINT_URL, AWS_PROFILE and the other standard variables.',
    });
  }
  if (key !== undefined && value !== undefined) return settings.set(key, value, typed);
  const all = new Map([[TIME_ZONE, 'UTC'], ...settings.values]);
  const keys = key === undefined ? [...all.keys()].sort() : [key];
  return textRows(
    ['key', 'value'],
    keys.map((name) => {
      const held = all.get(settingName(name));
      if (held === undefined) return [name, '<undefined>'];
      return [name, settings.isSecret(name) ? REDACTED : redactValue(name, held)];
    }),
  );
}

export async function call(context: Context, statement: CallProcedure): Promise<Relation | void> {
  const procedures = new Map(Object.entries(context.engine.handlers.procedures));
  const procedure = procedures.get(statement.name);
  if (procedure) return procedure(context, await argumentsOf(context, statement));
  throw unsupported(`The procedure ${statement.name}`, {
    hint: `The procedures are ${[...procedures.keys()].sort().join(', ')}.`,
  });
}
