import { shown } from '../../merge/reasons.ts';
import type { Evidence } from './evidence.ts';
import type { Finding } from './finding.ts';
import { shrink } from './shrink.ts';

/** A key with more events than this is shrunk from its newest. */
const MOST_EVENTS = 512;

/** The fewest events that show one of a finding's cases, in their order of arrival. */
export async function smallestExample(
  evidence: Evidence,
  finding: Finding,
  index: number,
): Promise<readonly number[]> {
  const { duck, key, k, s } = evidence;
  const [blamed] = await duck.rows<{ ids: bigint[] }>(
    `SELECT ids FROM ${finding.cases} WHERE rowid = ${index}`,
  );
  const suspects = blamed?.ids.map(Number) ?? [];
  if (!finding.shows)
    return suspects.slice(0, finding.kind === 'null-ordering' || finding.kind === 'unapplied-delete' ? 1 : 2);

  const parts = key.map(({ type }, i) => shown(`${k[i]}`, type));
  const events = await duck.rows<{ id: bigint }>(`
    FROM (SELECT id FROM ${evidence.events} WHERE problem IS NULL
      AND (kind = 'truncate' OR [${parts.join(', ')}] = (SELECT parts FROM ${finding.cases} WHERE rowid = ${index}))
    ORDER BY ${s.map((part) => `${part} DESC`).join(', ')} LIMIT ${MOST_EVENTS}) ORDER BY id`);
  return shrink(
    events.map(({ id }) => Number(id)),
    suspects,
    finding.shows,
  );
}
