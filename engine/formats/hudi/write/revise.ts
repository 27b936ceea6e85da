import { FILE } from '../../../codecs/parquet/footer.ts';
import { planPatch } from '../../../codecs/parquet/patch.ts';
import { copyableFooter, type Revision, splice, type SpliceOptions } from '../../../codecs/parquet/splice.ts';
import { field, LONG } from '../../../core/types.ts';
import type { Duck } from '../../../duck/duck.ts';
import { type InPlace, updatedColumns } from '../../../table/files/in-place.ts';

/** A number that differs for each row that an instant writes. */
export const NUMBER = '_hp_number';

export interface BaseRevision extends Revision {
  /** Where the rows keep their places. Its `changes` have NUMBER, from which `stamps` make meta columns, by name. */
  readonly inPlace?: InPlace & { readonly stamps: ReadonlyMap<string, string> };
}

/** Writes a base file's next version by copying the columns or else the row groups that do not change, if it can. */
export async function revise(
  duck: Duck,
  revision: BaseRevision,
  localPath: string,
  options: SpliceOptions,
): Promise<{ rows: number } | undefined> {
  return (await patch(duck, revision, localPath, options)) ?? splice(duck, revision, localPath, options);
}

async function patch(duck: Duck, revision: BaseRevision, localPath: string, options: SpliceOptions) {
  const { inPlace, storedPath } = revision;
  if (!inPlace || !(await copyableFooter(storedPath, options))) return undefined;
  const { schema, assigned, stored, stamps } = inPlace;
  const plan = await planPatch(duck, revision, [...stamps.keys(), ...assigned], options);
  if (!plan) return undefined;

  // Long texts are slow to hold and to update, so only each new row's number is, and its stamps are made from that.
  const updated = await updatedColumns(duck, {
    ...inPlace,
    schema: [...schema, field(NUMBER, LONG)],
    assigned: [...assigned, NUMBER],
    stored: `SELECT *, NULL::BIGINT AS ${NUMBER} FROM (${stored})`,
  });
  const columns = Array.from(stamps, ([name, sql]) => `if(${NUMBER} IS NULL, s.${name}, ${sql}) AS ${name}`);
  const between = (first: number, last: number) =>
    `SELECT ${columns.join(', ')}, u.* FROM (FROM (${stored}) WHERE ${revision.rowNumber} BETWEEN ${first} AND ${last}) s
     POSITIONAL JOIN (${updated.between(first, last)}) u`;
  const footer = await plan.write(between, localPath).finally(updated.release);
  return footer && { rows: footer.number(FILE.rows) ?? 0 };
}
