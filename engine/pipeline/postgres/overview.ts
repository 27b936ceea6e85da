import { quotePath, quoteString } from '../../sql/syntax/names.ts';
import type { Context } from '../../workspace/context.ts';
import type { Capture } from './capture.ts';
import { readLedger } from './ledger.ts';
import { savedCapture } from './set-up.ts';

/** A capture's tables, for people. It does not connect to the server. */
export async function overviewOf(context: Context, capture: Capture) {
  const { engine } = context;
  const { url = '', options = {} } = (await savedCapture(engine, capture.name)) ?? {};
  const asText = options.asText ? `, asText => ${quoteString(options.asText)}` : '';
  const tables = (await capture.mirrors(context)).map(({ name, target, progress }) => {
    const table = quotePath(target.parts);
    return {
      name,
      table,
      /** Undefined until the table has been copied. */
      last: progress.last,
      check: `CHECK TABLE ${table}\nAGAINST read_postgres(${quoteString(url)}, table => ${quoteString(name)}${asText})`,
    };
  });
  return { slot: (await readLedger(engine, capture.name))?.slot, tables };
}
